"""The last stage: gives verdicts their points. The arithmetic is exact, and each figure is rounded once."""

import dataclasses
import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, TypeVar

from grader.checks.declare import Assignment
from grader.course.rubric import LatePolicy, ManualItem, Rubric
from grader.results import UNDECIDED, Adjustment, CheckResult, Result, Status, UnitResult
from grader.text import _

T = TypeVar("T", CheckResult, UnitResult)


def rounded(points: Fraction) -> float:
    """To two decimals, halves upwards."""
    return math.floor(points * 100 + Fraction(1, 2)) / 100


class Scores:
    """Needs no student code, so a stored result can be scored again under other points and credits."""

    def __init__(self, verdicts: Mapping[str, CheckResult], assignment: Assignment, rubric: Rubric) -> None:
        self._verdicts, self._rubric = verdicts, rubric
        units = (assignment.units[name] for name in rubric.units)
        self._points = {name: points for unit in units for name, points in rubric.points(unit).items()}

    def possible(self, names: Iterable[str]) -> Fraction:
        return sum((self._points[name] for name in names), Fraction(0))

    def earned(self, names: Iterable[str]) -> Fraction:
        return sum((self._points[name] * self._share(name) for name in names), Fraction(0))

    def is_decided(self, names: Iterable[str]) -> bool:
        return not any(self._verdicts[name].status in UNDECIDED and self._points[name] for name in names)

    def figures(self, names: list[str]) -> dict[str, float | None]:
        score = rounded(self.earned(names)) if self.is_decided(names) else None
        return {"score": score, "max_score": rounded(self.possible(names))}

    def _share(self, name: str) -> Fraction:
        verdict = self._verdicts[name]
        if verdict.status == "blocked" or self.rests_on_a_fault(verdict):
            return self._share_of(verdict.blocked_by)
        if verdict.status == "passed" or verdict.waived:
            return Fraction(1)
        return self._rubric.credit.get(verdict.diagnosis or "", Fraction(0))

    def rests_on_a_fault(self, verdict: CheckResult) -> bool:
        """It passed, but with results that are wrong in a way that the rubric gives nothing for."""
        return not all(self._rubric.credit.get(slip) for slip in verdict.slips)

    def _share_of(self, causes: tuple[str, ...]) -> Fraction:
        if not causes or any(self._verdicts[cause].status == "missing" for cause in causes):
            return Fraction(0)
        if possible := self.possible(causes):
            return self.earned(causes) / possible
        return sum(map(self._share, causes), Fraction(0)) / len(causes)


def verdicts_of(result: Result) -> dict[str, CheckResult]:
    return {f"{unit.id}.{check.id}": check for unit in result.units for check in unit.checks}


@dataclass(frozen=True)
class ByHand:
    """What the instructor and the calendar add to the checks."""

    marks: Mapping[str, Fraction] = field(default_factory=dict)
    days_late: Fraction | None = Fraction(0)
    """None if the work is known to be late, but not by how much."""
    override: Fraction | None = None
    reason: str = ""
    comment: str = ""
    held_because: str = ""
    """Why there is no grade yet, whatever the rest says."""


def score(
    result: Result,
    assignment: Assignment,
    rubric: Rubric,
    only: Collection[str] | None = None,
    by_hand: ByHand | None = None,
) -> Result:
    """`only` names the units to keep."""
    return score_exactly(result, assignment, rubric, only, by_hand or ByHand())[0]


def score_exactly(
    result: Result, assignment: Assignment, rubric: Rubric, only: Collection[str] | None, by_hand: ByHand
) -> tuple[Result, Fraction | None]:
    """With the grade before it is rounded, for a platform that scales it."""
    checked = tuple(unit for unit in result.units if unit.id in assignment.units)
    scores = Scores(verdicts_of(dataclasses.replace(result, units=checked)), assignment, rubric)
    units, everything = [], []
    for unit in (unit for unit in checked if only is None or unit.id in only):
        names = [f"{unit.id}.{check.id}" for check in unit.checks]
        checks = (_with(check, scores.figures([name])) for name, check in zip(names, unit.checks, strict=True))
        units.append(_with(unit, scores.figures(names) | {"checks": tuple(checks)}))
        everything += names
    earned, possible = scores.earned(everything), scores.possible(everything)
    for name, item in rubric.manual.items() if only is None else ():
        units.append(_manual(name, item, by_hand.marks.get(name)))
        earned, possible = earned + by_hand.marks.get(name, 0), possible + item.points
    total, adjustments = _adjusted(earned, possible, rubric.late, by_hand)
    is_decided = by_hand.override is not None or all(unit.score is not None for unit in units)
    total = total if is_decided else None
    scored = dataclasses.replace(
        result,
        units=tuple(units),
        score=None if total is None else rounded(total),
        max_score=rounded(possible),
        earned=rounded(earned),
        adjustments=adjustments,
        comment="" if by_hand.held_because else by_hand.comment,
    )
    return scored, total


def _manual(name: str, item: ManualItem, mark: Fraction | None) -> UnitResult:
    status: Status = "pending" if mark is None else "passed" if mark == item.points else "failed"
    earned, possible = None if mark is None else rounded(mark), rounded(item.points)
    check = CheckResult("mark", _("Marked by the instructor."), "manual", status, score=earned, max_score=possible)
    return UnitResult(name, item.title or name, (check,), earned, possible)


def _adjusted(
    earned: Fraction, possible: Fraction, late: LatePolicy | None, by_hand: ByHand
) -> tuple[Fraction | None, tuple[Adjustment, ...]]:
    """An override is final. Otherwise each day that is begun costs a share of the maximum."""
    if by_hand.held_because:
        return None, (Adjustment(by_hand.held_because, None),)
    if by_hand.override is not None:
        reason = _("The instructor set the grade: {reason}", reason=by_hand.reason)
        return by_hand.override, (Adjustment(reason, rounded(by_hand.override - earned)),)
    if late and by_hand.days_late is None:
        return None, (Adjustment(_("Handed in late. The instructor will say by how much."), None),)
    days = math.ceil(by_hand.days_late - late.grace_minutes / (24 * 60)) if late and by_hand.days_late else 0
    if not late or days <= 0:
        return earned, ()
    penalty = min(earned, possible * min(days * late.per_day, late.at_most))
    return earned - penalty, (Adjustment(_("Days late: {days}", days=days), -rounded(penalty)),)


def _with(record: T, changes: Mapping[str, Any]) -> T:
    return dataclasses.replace(record, **changes)
