"""Assignments, their units, and the five ways to declare a check on a unit."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Literal, TypedDict, Unpack, get_args

import cloudpickle

from grader.checks import gradients, growth
from grader.checks.claims import Judge, Rng, Trial
from grader.results import CORRECTNESS, Kind
from grader.submission.search import Target
from grader.text import Text

Probe = Callable[..., Any]
Declarer = Callable[[Probe], "Check"]
Method = Literal["reference", "differences", "judged", "loop_free", "own_loops"]
Data = Callable[[Rng], tuple[dict[str, Any], dict[str, Any]]]


class Options(TypedDict, total=False):
    kind: Kind
    weight: float
    """Its share of the unit's points, relative to the other checks. The default is 1."""
    cases: Sequence[Mapping[str, Any]]
    """Keyword arguments for the probe, which runs once for each."""
    after: "Sequence[Unit | Check]"
    """What it relies on. If one of those fails and then this does, this one is blocked and not charged again."""
    requires: "Sequence[Check]"
    """Checks without which passing would be luck. If one fails, this one is blocked whatever it observed."""
    data: Data
    """Draws two dicts outside the sandbox: more arguments for the probe, and what only the judge sees."""
    tolerance: float
    threshold: float
    """A number for the judge, which a rubric may change."""


@dataclass(frozen=True, eq=False)
class Check:
    unit: "Unit"
    id: str
    title: str
    probe: Probe
    method: Method
    judge: Judge
    place: str
    kind: Kind = "value"
    weight: float = 1
    cases: Sequence[Mapping[str, Any]] = ({},)
    after: "Sequence[Unit | Check]" = ()
    requires: "Sequence[Check]" = ()
    data: Data | None = None
    tolerance: float | None = None
    threshold: float = 0
    axes: Mapping[str, str] = field(default_factory=dict)
    naive: "Unit | None" = None
    shortcuts: tuple[str, ...] = ()
    forfeit: bool = False

    @property
    def name(self) -> str:
        return f"{self.unit.id}.{self.id}"

    @property
    def is_about_loops(self) -> bool:
        return self.method in ("loop_free", "own_loops")

    @cached_property
    def packed(self) -> bytes:
        """The probe and what it refers to, and nothing else of the assignment."""
        return cloudpickle.dumps(self.probe)

    @property
    def prerequisites(self) -> list["Check"]:
        """A unit stands for its correctness checks, and a check on loops relies on its own unit's."""
        named = [*self.after, *self.requires, *([self.unit] if self.is_about_loops else [])]
        found = (each.correctness if isinstance(each, Unit) else [each] for each in named)
        return list({check: None for checks in found for check in checks if check is not self})


@dataclass(eq=False)
class Unit:
    """One thing that a student writes."""

    id: str
    title: str
    target: Target | None
    uses: tuple[Target, ...]
    checks: list[Check] = field(default_factory=list)

    @property
    def correctness(self) -> list[Check]:
        return [check for check in self.checks if check.kind in CORRECTNESS]

    def __getitem__(self, check_id: str) -> Check:
        return {check.id: check for check in self.checks}[check_id]

    def matches_reference(self, judge: Judge = Trial.same_as_reference, **options: Unpack[Options]) -> Declarer:
        """The probe must observe what it does with the reference. Variants are recognised here."""
        return partial(self._add, "reference", judge, options)

    def matches_differences(self, **options: Unpack[Options]) -> Declarer:
        """The probe returns `{name: (the student's gradient, central differences of their output)}`."""
        defaults = {"kind": "gradient", "tolerance": gradients.TOLERANCE}
        return partial(self._add, "differences", gradients.agrees_with_differences, defaults | options)

    def judged_by(self, judge: Judge, **options: Unpack[Options]) -> Declarer:
        """A judge of your own looks at what the probe observed."""
        return partial(self._add, "judged", judge, {"kind": "behaviour"} | options)

    def loop_free(
        self,
        axes: Mapping[str, str],
        *,
        naive: "Unit | None" = None,
        judge: Judge = Trial.same_as_reference,
        **options: Unpack[Options],
    ) -> Declarer:
        """The probe sets up inputs of the given sizes, and returns a function that makes the call to measure.

        `axes` maps each size to what it counts, the samples first. `naive` is a unit with the same
        signature, drawn beside this one. If reading the result takes further calls, the function can leave
        them to a second one, which it returns.
        """
        labels = {name: Text(label) for name, label in axes.items()}
        fixed = {"kind": "vectorization", "axes": labels, "naive": naive, "cases": growth.timed_cases(list(axes))}
        return partial(self._add, "loop_free", judge, options | fixed)

    def own_loops(self, instead_of: Iterable[str], *, forfeit: bool = False, **options: Unpack[Options]) -> Declarer:
        """The unit must do its own work, and not only call one of these. The probe is as for `loop_free`.

        With `forfeit`, a unit that only calls one fails all of its checks. That suits code that is supplied.
        """
        defaults = {"kind": "vectorization", "shortcuts": tuple(instead_of), "forfeit": forfeit}
        return partial(self._add, "own_loops", Trial.same_as_reference, defaults | options)

    def _add(self, method: Method, judge: Judge, options: Mapping[str, Any], probe: Probe) -> Check:
        title = (inspect.getdoc(probe) or "").partition("\n\n")[0].replace("\n", " ")
        if not title:
            raise ValueError(f"{probe.__name__} needs a docstring: it is the title that students read")
        place = f"{probe.__code__.co_filename}:{probe.__code__.co_firstlineno}"
        run = partial(gradients.flattened, probe) if method == "differences" else probe
        check = Check(self, probe.__name__, Text(title), run, method, judge, place, **options)
        if any(other.id == check.id for other in self.checks):
            raise ValueError(f"{self.id} already has a check named {check.id}")
        if check.kind not in get_args(Kind) or not 0 <= check.weight < float("inf") or not check.cases:
            raise ValueError(f"{check.name} needs a known kind, a weight of 0 or more, and at least one case")
        self.checks.append(check)
        return check


class Assignment:
    """`extends` names an assignment whose files this one's project also holds.

    With `tensors`, the code under test is given torch tensors in place of the probes' arrays.
    """

    def __init__(self, title: str, *, extends: str | None = None, tensors: bool = False) -> None:
        self.title, self.extends, self.tensors = Text(title), extends, tensors
        self.units: dict[str, Unit] = {}

    def unit(self, unit_id: str, title: str, target: str | None = None, *, uses: Iterable[str] = ()) -> Unit:
        """`target` is `folder/file.py:name` or `...:Class.method`; a unit that only combines others has none.

        A probe's first argument is the target. With `uses`, it is a namespace of all of them, by name.
        """
        if unit_id in self.units:
            raise ValueError(f"there is already a unit named {unit_id}")
        own, used = Target.parse(target) if target else None, tuple(map(Target.parse, uses))
        if not (own or used):
            raise ValueError(f"{unit_id} needs a target, or something that it uses")
        self.units[unit_id] = Unit(unit_id, Text(title), own, used)
        return self.units[unit_id]

    @property
    def checks(self) -> dict[str, Check]:
        return {check.name: check for unit in self.units.values() for check in unit.checks}
