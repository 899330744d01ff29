"""What all contracts share: declaring their checks and mistakes as the author has tuned them."""

import difflib
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypedDict, Unpack

from grader.checks.claims import Claim, Findings, Judge, Trial
from grader.checks.declare import AuthorsLine, Check, Probe, Unit
from grader.checks.mistakes import Variant, Wrapper
from grader.checks.types.base import Cases, CheckType, HasProperty, MatchesReference
from grader.checks.types.growth import Axes
from grader.checks.types.loop_free import LoopFree
from grader.results import Kind
from grader.text import Text, _

Inputs = Callable[..., dict[str, Any]]
"""From `rng` and a case, draws the arguments of a call, by name and in order."""

SIZES = [(7, 5, 3, 4, 6), (4, 9, 6, 3, 5), (12, 15, 10, 2, 3)]
"""Within a case all sizes differ, so that no axis can stand in for another."""
USUAL_LABELS = {"N": _("samples"), "D": _("features"), "C": _("classes")}
DECLARED_LAST = ("numerical_gradient", "second_call", "unusual_inputs", "loop_free", "own_loops")
OF_A_NEW_CHECK = ("like", "inputs", "cases", "outputs", "judge", "strength")
"""With none of these, a name that is close to a stock check's is a misspelling, and adds no check."""
OF_THE_DRIVER = ("inputs", "outputs", "strength")


class Tuning(TypedDict, total=False):
    """What to change in one of a contract's checks. Under a new name and with a `title`, it adds a check."""

    id: str
    title: str
    like: str
    """For a new check: the contract's check whose probe it uses."""
    inputs: Inputs
    outputs: Sequence[str]
    """Which of the results it looks at."""
    strength: float
    """The value of the penalty's argument."""
    judge: Judge
    cases: Cases
    kind: Kind
    weight: float
    after: Sequence[str | Unit | Check]
    """A string names an earlier check of the contract, or is `unit.check` for a layer's forward pass."""
    requires: Sequence[str | Check]
    ordinary: bool
    seconds: float
    tolerance: float
    threshold: float
    settings: Sequence[str]


class Terms(TypedDict, total=False):
    """What every contract takes."""

    cases: Cases
    checks: Mapping[str, Tuning | float | None]
    """A number is a weight, and None drops the check."""
    mistakes: Mapping[str, str | None]
    """Another id for a stock mistake, or None to drop it."""
    unusual: Mapping[str, Inputs | Cases | None]
    """For a kind of unusual input: other inputs, other cases, or None to leave it out."""
    tolerance: float
    loop_free: bool | Mapping[str, str]
    """A mapping says what each size counts."""
    cap: Mapping[str, int]
    naive: Unit


class Contract:
    """A probe here is a method of the driver: a frozen record, which is all that travels to the sandbox."""

    def __init__(self, unit: Unit, driver: Any, terms: Terms, related: Iterable[Unit] = ()) -> None:
        if unknown := terms.keys() - Terms.__optional_keys__:
            raise TypeError(f"a contract takes no `{min(unknown)}`")
        if unit.target is None:
            raise ValueError(f"{unit.id} needs a target to have a contract")
        self.unit, self.driver, self.terms = unit, driver, terms
        self._renames = dict(terms.get("mistakes", {}))
        self._place = _authors_line()
        self._named: dict[str, Check | None] = {check.name: check for each in related for check in each.checks}
        self._stock: dict[str, tuple[Probe, CheckType, Tuning]] = {}

    def declare(
        self,
        name: str,
        probe: Probe,
        check_type: CheckType | None = None,
        /,
        usual: Tuning | None = None,
        **own: Unpack[Tuning],
    ) -> None:
        """`usual` holds what it shares with other checks. The author's tuning goes over both."""
        check_type, defaults = check_type or MatchesReference(), (usual or Tuning()) | own
        self._stock[name] = probe, check_type, defaults
        tuning = self.terms.get("checks", {}).get(name, Tuning())
        if tuning is None:
            self._named[name] = None
            return
        if isinstance(tuning, int | float):
            tuning = Tuning(weight=tuning)
        if unknown := tuning.keys() - Tuning.__optional_keys__:
            raise TypeError(f"the check `{name}` takes no `{min(unknown)}`")
        shared = {key: value for key, value in self.terms.items() if key in ("cases", "tolerance")}
        check = self._check(probe, check_type, {"id": name, **shared, **defaults, **tuning})
        self._named[name] = self._named[check.id] = self.unit.add(check)

    def declare_added(self, usual_probe: Probe, /, **defaults: Unpack[Tuning]) -> None:
        """The author's own checks. Unless they say otherwise, they rely on those that the unit has so far."""
        usual: Tuning = {"kind": "behaviour", "after": self.unit.correctness, **defaults}
        for name, tuning in self.terms.get("checks", {}).items():
            is_stock = name in self._named or name in DECLARED_LAST
            if is_stock or not isinstance(tuning, dict) or "title" not in tuning:
                continue
            if tuning.keys().isdisjoint(OF_A_NEW_CHECK) and (
                meant := difflib.get_close_matches(name, self._named, 1, 0.75)
            ):
                raise ValueError(f"the contract of {self.unit.id} has no check `{name}`. Did you mean `{meant[0]}`?")
            if "like" not in tuning:
                self.declare(name, usual_probe, HasProperty() if "judge" in tuning else MatchesReference(), **usual)
            elif tuning["like"] in self._stock:
                probe, check_type, its_defaults = self._stock[tuning["like"]]
                self.declare(name, probe, check_type, **its_defaults)
            else:
                raise self._unknown(tuning["like"])

    def declare_loop_free(self, probe: Probe, sizes: Iterable[str], /, **defaults: Unpack[Tuning]) -> None:
        labels = self.terms.get("loop_free", False)
        if not labels:
            self._named["loop_free"] = None
            return
        if labels is True:
            labels = {size: USUAL_LABELS.get(size, _("values along `{axis}`", axis=size)) for size in sizes}
        marked = {size: label if isinstance(label, Text) else Text(label) for size, label in labels.items()}
        axes = Axes(marked, self.terms.get("cap", {}))
        settings: Tuning = {"title": _("There is no loop over the data."), "kind": "vectorization", **defaults}
        settings["cases"] = axes.timed()
        self.declare("loop_free", probe, LoopFree(axes, self.terms.get("naive")), **settings)

    def know(self, mistake: str, hint: str, *forms: Wrapper) -> None:
        """Without forms, it is a cause that a judge names."""
        variant_id = self._renames.get(mistake, mistake)
        if variant_id is None:
            return
        self.unit.hints[variant_id] = hint
        for form, wrapper in enumerate(forms, start=1):
            variant = Variant(variant_id, hint, unit=self.unit.id, form=-form, wrapper=wrapper, place=str(self._place))
            self.unit.variants.append(variant)

    def close(self, possible_mistakes: Iterable[str]) -> None:
        """Refuses a name that the author misspelled."""
        for name in self.terms.get("checks", {}).keys() - self._named.keys():
            raise self._unknown(name)
        known = sorted(possible_mistakes)
        for name in self._renames.keys() - known:
            raise ValueError(f"the contract of {self.unit.id} has no mistake `{name}`. It has: {', '.join(known)}")

    def _check(self, probe: Probe, check_type: CheckType, settings: dict[str, Any]) -> Check:
        driver = replace(self.driver, **{key: settings.pop(key) for key in OF_THE_DRIVER if key in settings})
        settings.pop("like", None)
        for key in ("after", "requires"):
            settings[key] = self._resolved(settings.get(key, ()))
        title = settings.pop("title")
        return Check(
            unit=self.unit,
            title=title if isinstance(title, Text) else Text(title),
            type=check_type,
            probe=partial(probe, driver),
            judge=partial(_with_causes_renamed, settings.pop("judge", Trial.same_as_reference), self._renames),
            place=self._place,
            is_from_a_contract=True,
            **settings,
        )

    def _resolved(self, relied_on: Iterable[str | Unit | Check]) -> list[Unit | Check]:
        found: list[Unit | Check] = []
        for each in relied_on:
            if not isinstance(each, str):
                found.append(each)
            elif each not in self._named:
                raise self._unknown(each)
            elif check := self._named[each]:
                found.append(check)
        return found

    def _unknown(self, name: str) -> ValueError:
        known = ", ".join(self._named)
        return ValueError(
            f"the contract of {self.unit.id} has no check `{name}`. It has: {known}. A new one needs a title"
        )


def sizes_of(inputs: Inputs) -> list[str]:
    """The parameters, after `rng`, that a case must give."""
    parameters = list(inspect.signature(inputs).parameters.values())[1:]
    required = [each for each in parameters if each.default is each.empty]
    return [each.name for each in required if each.kind is each.POSITIONAL_OR_KEYWORD]


def with_cases(terms: Terms, inputs: Inputs) -> Terms:
    """Unless the author gives cases, each size that `inputs` takes gets its own small values."""
    names = sizes_of(inputs)
    return {"cases": [dict(zip(names, sizes, strict=False)) for sizes in SIZES], **terms}


def _with_causes_renamed(judge: Judge, renames: Mapping[str, str | None], trial: Trial) -> Findings:
    for finding in judge(trial):
        if isinstance(finding, Claim) and finding.cause is not None:
            yield replace(finding, cause=renames.get(finding.cause, finding.cause))
        else:
            yield finding


def _authors_line() -> AuthorsLine:
    frame = inspect.currentframe()
    while frame and frame.f_back and Path(frame.f_code.co_filename).parent == Path(__file__).parent:
        frame = frame.f_back
    assert frame is not None
    return AuthorsLine(Path(frame.f_code.co_filename), frame.f_lineno)
