"""Assignments, their units, and the ways to declare a check on a unit."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypedDict, Unpack, get_args

import cloudpickle

from grader.checks.claims import Judge, Trial
from grader.checks.mistakes import Variant
from grader.checks.types import differences
from grader.checks.types.base import Cases, CheckType, HasProperty, MatchesReference, Role
from grader.checks.types.growth import Axes
from grader.checks.types.loop_free import LoopFree
from grader.checks.types.own_loops import OwnLoops
from grader.results import CORRECTNESS, Kind
from grader.submission.search import Target
from grader.text import Text

Probe = Callable[..., Any]
Declarer = Callable[[Probe], "Check"]
Data = Callable[..., tuple[dict[str, Any], dict[str, Any]]]


@dataclass(frozen=True)
class Dataset:
    """Data that does not come with the course. A rubric names its folder, under `data`."""

    name: str
    read: Callable[[Path], Any]
    """It raises `ValueError`, with words for the instructor, if the folder does not hold the data."""


class Options(TypedDict, total=False):
    kind: Kind
    weight: float
    """Its share of the unit's points, relative to the other checks. The default is 1."""
    cases: Cases
    """Keyword arguments for the probe, which runs once for each."""
    after: "Sequence[Unit | Check]"
    """What it relies on. If one of those fails and then this does, this one is blocked and not charged again."""
    requires: "Sequence[Check]"
    """Checks without which passing would be luck. If one fails, this one earns no more than it does."""
    ordinary: bool
    """It tries the value or a gradient in the ordinary case, so its failure caps the unit's points."""
    data: Data
    """Draws two dicts outside the sandbox: more arguments for the probe, and what only the judge sees."""
    on: Dataset
    """It runs only if the rubric names this data set, which `data` is then given after `rng`."""
    unless: Dataset
    """It runs only if the rubric does not."""
    reads: tuple[str, ...]
    """Endings of file names. The probe gets `files`: each such file of the hand-in, or None if it is too large."""
    seconds: float
    """More time, for code whose cost the reference says nothing about."""
    tolerance: float
    threshold: float
    """A number for the judge, which a rubric may change."""


@dataclass(frozen=True)
class AuthorsLine:
    file: Path
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(frozen=True, eq=False)
class Check:
    unit: "Unit"
    id: str
    title: str
    type: CheckType
    probe: Probe
    judge: Judge
    place: AuthorsLine
    is_from_a_contract: bool = False
    """Then `place` is where the contract is called, and not a probe's definition."""
    is_an_own_test: bool = False
    """It runs one of the instructor's own tests. Its probe gets `home`, the globals of the unit's file."""
    kind: Kind = "value"
    weight: float = 1
    cases: Cases = ({},)
    after: "Sequence[Unit | Check]" = ()
    requires: "Sequence[Check]" = ()
    ordinary: bool | None = None
    data: Data | None = None
    on: Dataset | None = None
    unless: Dataset | None = None
    reads: tuple[str, ...] = ()
    seconds: float = 0
    tolerance: float | None = None
    threshold: float = 0
    settings: Sequence[str] = ()
    """The numbers in its cases that must make a difference to the reference."""
    against_itself: Probe | None = None
    """For a check of gradients: a probe that sets them beside the same code's forward pass, in the same cases."""
    has_layers: bool = False
    """Its probe passes over one layer of the module, in a case that has `WITHOUT_LAYER`."""

    @property
    def name(self) -> str:
        return f"{self.unit.id}.{self.id}"

    @property
    def role(self) -> Role:
        return self.type.role

    @cached_property
    def packed(self) -> bytes:
        """The probe and what it refers to, and nothing else of the assignment."""
        return cloudpickle.dumps(self.type.prepared(self.probe))

    @cached_property
    def self_test(self) -> "Check | None":
        """A check that needs no reference but for its shapes, and has the very same inputs as this one."""
        if self.against_itself is None:
            return None
        return replace(self, probe=self.against_itself, against_itself=None)

    @property
    def is_direct(self) -> bool:
        """Whether it may be the only check to see a mistake, unlike one that combines units or is a second opinion."""
        return self.unit.target is not None and self.kind in CORRECTNESS and self.role is not Role.SECOND_OPINION

    @property
    def can_be_repaired(self) -> bool:
        """Whether it looks at the unit's own code, and is cheap enough to be run again for each of many edits."""
        is_costly = bool(self.data or self.reads or self.seconds)
        return self.unit.target is not None and self.kind in CORRECTNESS and not is_costly

    @property
    def prerequisites(self) -> list["Check"]:
        """The checks that it relies on. A unit in `after` stands for all its checks of correctness."""
        named = [*self.after, *self.requires]
        if self.role is Role.METHOD:
            named.append(self.unit)
        found: list[Check] = []
        for each in named:
            found += each.correctness if isinstance(each, Unit) else [each]
        return [check for check in dict.fromkeys(found) if check is not self]


@dataclass(eq=False)
class Unit:
    """One thing that a student writes."""

    id: str
    title: str
    target: Target | None
    uses: tuple[Target, ...]
    checks: list[Check] = field(default_factory=list)
    """As declared, but with those about the method after those about the result."""
    variants: list[Variant] = field(default_factory=list)
    """The mistakes that its contract knows."""
    hints: dict[str, str] = field(default_factory=dict)
    """By id, for those and for each mistake that one of its judges names."""
    forbidden: tuple[str, ...] = ()
    """Functions that its code may not call, by their full names."""
    part: "Part | None" = None
    is_live: bool = False
    """Its probes get the student's own objects, and not stand-ins that turn everything into arrays."""
    libraries: tuple[str, ...] = ()
    """What its probes need imported."""
    reads: tuple[str, ...] = ()
    """Further top-level names of its file that must be loaded."""

    def use_torch(self, *libraries: str) -> None:
        self.is_live, self.libraries = True, (*self.libraries, "torch", *libraries)

    @property
    def correctness(self) -> list[Check]:
        return [check for check in self.checks if check.kind in CORRECTNESS]

    @property
    def ordinary(self) -> list[Check]:
        """The checks of the unit's main results: by default, its first of a value and its first of a gradient."""
        firsts = [next((each for each in self.checks if each.kind == kind), None) for kind in ("value", "gradient")]
        chosen = [check for check in self.checks if (check in firsts if check.ordinary is None else check.ordinary)]
        return chosen if self.target else []

    @property
    def targets(self) -> tuple[Target, ...]:
        return (self.target, *self.uses) if self.target else self.uses

    def __getitem__(self, check_id: str) -> Check:
        return {check.id: check for check in self.checks}[check_id]

    def check(
        self, check_type: CheckType, judge: Judge = Trial.same_as_reference, **options: Unpack[Options]
    ) -> Declarer:
        """A check of any type. The methods below are this one, for the types that come with the grader."""
        return partial(self._declare, check_type, judge, options)

    def matches_reference(self, judge: Judge = Trial.same_as_reference, **options: Unpack[Options]) -> Declarer:
        """The probe must observe what it does with the reference. Variants are recognised here."""
        return self.check(MatchesReference(), judge, **options)

    def matches_differences(self, **options: Unpack[Options]) -> Declarer:
        """The probe returns `{name: (the student's gradient, nearby(their output, the point))}`."""
        settings: Options = {"kind": "gradient", "tolerance": differences.TOLERANCE, **options}
        return self.check(differences.MatchesDifferences(), differences.agrees_with_differences, **settings)

    def judged_by(self, judge: Judge, **options: Unpack[Options]) -> Declarer:
        """A judge of your own looks at what the probe observed."""
        settings: Options = {"kind": "behaviour", **options}
        return self.check(HasProperty(), judge, **settings)

    def loop_free(
        self,
        axes: Mapping[str, str],
        *,
        naive: "Unit | None" = None,
        cap: Mapping[str, int] | None = None,
        judge: Judge = Trial.same_as_reference,
        **options: Unpack[Options],
    ) -> Declarer:
        """The probe sets up inputs of the given sizes, and returns a function that makes the call to measure.

        `axes` maps each size to what it counts, the samples first, and `cap` gives the most that one may be.
        `naive` is a unit with the same signature, drawn beside this one. If reading the result takes further
        calls, the function can leave them to a second one, which it returns.
        """
        grown = Axes({name: Text(label) for name, label in axes.items()}, cap or {})
        settings: Options = {**options, "kind": "vectorization", "cases": grown.timed()}
        return self.check(LoopFree(grown, naive), judge, **settings)

    def own_loops(self, instead_of: Iterable[str], *, forfeit: bool = False, **options: Unpack[Options]) -> Declarer:
        """The unit must have a loop of its own, and not only call one of these. The probe is as for `loop_free`.

        With `forfeit`, a unit that only calls one fails all of its checks. That suits code that is supplied.
        """
        settings: Options = {"kind": "vectorization", **options}
        return self.check(OwnLoops(tuple(instead_of), forfeit), **settings)

    def _declare(self, check_type: CheckType, judge: Judge, options: Options, probe: Probe) -> Check:
        title = (inspect.getdoc(probe) or "").partition("\n\n")[0].replace("\n", " ")
        if not title:
            raise ValueError(f"{probe.__name__} needs a docstring: it is the title that students read")
        place = AuthorsLine(Path(probe.__code__.co_filename), probe.__code__.co_firstlineno)
        return self.add(Check(self, probe.__name__, Text(title), check_type, probe, judge, place, **options))

    def add(self, check: Check) -> Check:
        if any(other.id.lower() == check.id.lower() for other in self.checks):
            raise ValueError(f"{self.id} already has a check named {check.id}")
        if check.kind not in get_args(Kind) or not 0 <= check.weight < float("inf") or not check.cases:
            raise ValueError(f"{check.name} needs a known kind, a weight of 0 or more, and at least one case")
        self.checks.append(check)
        self.checks.sort(key=lambda each: each.role is Role.METHOD)
        return check


@dataclass(frozen=True)
class Part:
    """Units that a rubric may pass over in silence. Their files are then no part of the assignment."""

    name: str
    files: tuple[str, ...]


def _target_of(used: str | Unit) -> Target:
    if isinstance(used, str):
        return Target.parse(used)
    if used.target is None:
        raise ValueError(f"{used.id} has no target to use")
    return used.target


class Assignment:
    """`extends` names an assignment whose files this one's project also holds.

    With `tensors`, the code under test is given torch tensors in place of the probes' arrays. `lends` lists files of
    earlier work, which students get with gaps. Where a hand-in lacks one, grading uses the reference's.
    """

    def __init__(
        self, title: str, *, extends: str | None = None, tensors: bool = False, lends: Sequence[str] = ()
    ) -> None:
        self.title, self.extends, self.tensors, self.lends = Text(title), extends, tensors, tuple(lends)
        self.units: dict[str, Unit] = {}

    def unit(
        self,
        unit_id: str,
        title: str,
        target: str | None = None,
        *,
        uses: "Iterable[str | Unit]" = (),
        torch: bool = False,
        forbid: Iterable[str] = (),
        part: Part | None = None,
    ) -> Unit:
        """`target` is `folder/file.py:name` or `...:Class.method`; a unit that only combines others has none.

        A probe's first argument is the target. With `uses`, which holds targets or units, it is a namespace of all
        of them, by name. With `torch`, probes work on the student's real modules and tensors. The id is kept in
        lower case, as a rubric's names are.
        """
        unit_id = unit_id.lower()
        if unit_id in self.units:
            raise ValueError(f"there is already a unit named {unit_id}")
        own, used = Target.parse(target) if target else None, tuple(map(_target_of, uses))
        if not (own or used):
            raise ValueError(f"{unit_id} needs a target, or something that it uses")
        if own and self.lends and own.file in (None, "", *self.lends):
            raise ValueError(f"{unit_id} is graded, so its target must name a file that the assignment does not lend")
        forbidden = (forbid,) if isinstance(forbid, str) else tuple(forbid)
        unit = self.units[unit_id] = Unit(unit_id, Text(title), own, used, forbidden=forbidden, part=part)
        if torch:
            unit.use_torch()
        return unit

    @property
    def datasets(self) -> dict[str, Dataset]:
        return {check.on.name: check.on for check in self.checks.values() if check.on}

    @property
    def checks(self) -> dict[str, Check]:
        return {check.name: check for unit in self.units.values() for check in unit.checks}
