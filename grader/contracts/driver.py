"""A driver knows how to call one kind of unit. Its methods are the probes, and it is all that goes to the sandbox."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from grader.checks.claims import Rng
from grader.checks.declare import Probe
from grader.checks.situations import Situation
from grader.checks.space import Case
from grader.sandbox.replies import Label

Arguments = dict[str, Any]
Inputs = Callable[..., Arguments]
"""From `rng` and a case, draws the arguments of a call, by name and in order."""
Results = dict[Any, Any]
"""By name, or by `Label`."""

MOST_DRAWS = 600
EARLIER_CALLS = (Situation.SECOND_CALL, Situation.OTHER_SIZES)


def no_inputs(_rng: Rng, /, **_case: Any) -> Arguments:
    """For a driver that draws its own."""
    return {}


@dataclass(frozen=True, kw_only=True)
class Driver:
    inputs: Inputs = no_inputs
    outputs: Sequence[str] = ()
    """The results that the check looks at, if not all."""
    situations: Sequence[Situation] = ()
    """Those of the scenario that it is playing."""
    others: Sequence[Arguments] = ()
    """The arguments of the other calls in that scenario's history."""
    has_layers: ClassVar[bool] = False
    without_layer: int | None = None
    """If it `has_layers`, the one to pass over, among those that have weights."""

    def others_in(self, *situations: Situation) -> Sequence[Arguments]:
        return self.others if any(each in self.situations for each in situations) else ()

    def built_from(self, case: Case) -> object:
        """What the object under test is built from. Two cases that agree on it can be run on one object."""
        return None

    def self_test(self, probe: Probe) -> Probe | None:
        """The probe that sets the gradients which this one observes beside the code's own forward pass."""
        return None


def again(name: str | Label) -> Label:
    """The key of a result from a second call on the same inputs."""
    return Label(f"{name} (again)", name.result if isinstance(name, Label) else name)


def sizes_of(inputs: Inputs) -> list[str]:
    """The parameters, after `rng`, that a case must give."""
    parameters = list(inspect.signature(inputs).parameters.values())[1:]
    required = [each for each in parameters if each.default is each.empty]
    return [each.name for each in required if each.kind is each.POSITIONAL_OR_KEYWORD]


def can_draw(inputs: Inputs, case: Case) -> bool:
    """A case cannot occur if `inputs` raises on it, or keeps drawing for a sample that it cannot find."""
    try:
        inputs(_ImpatientRng(), **case)
    except Exception:
        return False
    return True


class _ImpatientRng:
    def __init__(self) -> None:
        self._rng, self._draws = Rng(0), 0

    def __getattr__(self, name: str) -> Any:
        self._draws += 1
        if self._draws > MOST_DRAWS:
            raise TimeoutError
        return getattr(self._rng, name)


def named(returned: Any, names: Sequence[str], needed: Sequence[str] | None = None) -> Results:
    """What a call returned, by name. It must be exactly `names`, or at least reach those `needed`."""
    if len(names) <= 1:
        return dict.fromkeys(names, returned)
    values = returned if isinstance(returned, tuple | list) else ()
    found = dict(zip(names, values, strict=False))
    is_enough = len(values) == len(names) if needed is None else found.keys() >= {*needed}
    if not is_enough:
        raise TypeError(f"expected ({', '.join(names)})")
    return found


def as_names(names: str | Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)
