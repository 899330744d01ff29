"""The last stage: gives verdicts their points. The arithmetic is exact, and the total is rounded once."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction

from grader.checks.declare import Assignment, Unit
from grader.course.rubric import LatePolicy, ManualItem, Rubric
from grader.grading.rounding import Points, adding_up, rounded, to_hundredths, total_of
from grader.grading.shares import Shares
from grader.results import UNDECIDED, Adjustment, CheckResult, Result, Status, UnitResult
from grader.text import _


def verdicts_of(result: Result) -> dict[str, CheckResult]:
    return {f"{unit.id}.{check.id}": check for unit in result.units for check in unit.checks}


@dataclass(frozen=True)
class SetPoints:
    points: Fraction
    reason: str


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
    units: Mapping[str, SetPoints] = field(default_factory=dict)
    remarks: Mapping[str, tuple[Adjustment, ...]] = field(default_factory=dict)
    """By manual item."""


@dataclass(frozen=True)
class _Scored:
    """A unit, and the exact points of each of its checks."""

    unit: UnitResult
    points: list[Points]
    set_to: SetPoints | None = None

    @property
    def total(self) -> Points:
        of_checks = total_of(self.points)
        return Points(self.set_to.points, of_checks.possible) if self.set_to else of_checks

    def shown_as(self, whole: Points) -> UnitResult:
        if self.set_to is None:
            return self._of_its_checks(whole)
        of_checks = total_of(self.points).rounded()
        reason = _("The instructor set this unit's points: {reason}", reason=self.set_to.reason)
        remark = Adjustment(reason, float(whole.earned - of_checks.earned))
        unit = self._of_its_checks(of_checks)
        return replace(unit, score=float(whole.earned), max_score=float(whole.possible), remarks=(remark,))

    def _of_its_checks(self, whole: Points) -> UnitResult:
        checks = []
        for check, exact, shown in zip(self.unit.checks, self.points, adding_up(self.points, whole), strict=True):
            awaits_points = check.status in UNDECIDED and exact.possible > 0
            earned = None if awaits_points else float(shown.earned)
            checks.append(replace(check, score=earned, max_score=float(shown.possible)))
        earned = None if any(check.score is None for check in checks) else float(whole.earned)
        return replace(self.unit, checks=tuple(checks), score=earned, max_score=float(whole.possible))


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
    checked = {assignment.units[unit.id]: unit for unit in result.units if unit.id in assignment.units}
    shares = Shares({unit[check.id]: check for unit, each in checked.items() for check in each.checks}, rubric)
    scored = [_checked(unit, each, shares, rubric) for unit, each in checked.items() if only is None or unit.id in only]
    scored = [replace(each, set_to=by_hand.units.get(each.unit.id)) for each in scored]
    if only is None:
        scored += [_manual(name, item, by_hand) for name, item in rubric.manual.items()]

    by_unit = [each.total for each in scored]
    points = total_of(by_unit)
    units = tuple(map(_Scored.shown_as, scored, adding_up(by_unit, points.rounded())))
    total, adjustments = _adjusted(points, rubric.late, by_hand)
    is_decided = by_hand.override is not None or all(unit.score is not None for unit in units)
    total = total if is_decided else None
    final = replace(
        result,
        units=units,
        score=None if total is None else rounded(total),
        max_score=rounded(points.possible),
        earned=rounded(points.earned),
        adjustments=adjustments,
        comment="" if by_hand.held_because else by_hand.comment,
    )
    return final, total


def _checked(unit: Unit, result: UnitResult, shares: Shares, rubric: Rubric) -> _Scored:
    worth, earned = rubric.points(unit), shares.of_unit(unit)
    checks, points = [], []
    for verdict in result.checks:
        check = unit[verdict.id]
        possible, share = worth[check.name], earned[check]
        checks.append(replace(verdict, score_reason=share.reason if possible else ""))
        points.append(Points(share.earned * possible, possible))
    return _Scored(replace(result, checks=tuple(checks)), points)


def _manual(name: str, item: ManualItem, by_hand: ByHand) -> _Scored:
    mark, remarks = by_hand.marks.get(name), () if by_hand.held_because else by_hand.remarks.get(name, ())
    status: Status = "pending" if mark is None else "passed" if mark == item.points else "failed"
    check = CheckResult("mark", _("The instructor marks this."), "manual", status)
    unit = UnitResult(name, item.title or name, (check,), remarks=remarks)
    return _Scored(unit, [Points(mark or Fraction(0), item.points)])


def _adjusted(
    points: Points, late: LatePolicy | None, by_hand: ByHand
) -> tuple[Fraction | None, tuple[Adjustment, ...]]:
    """An override is final. Otherwise each day that is begun costs a share of the maximum."""

    def changed_to(total: Fraction, reason: str) -> tuple[Fraction, tuple[Adjustment]]:
        return total, (Adjustment(reason, float(to_hundredths(total) - to_hundredths(points.earned))),)

    if by_hand.held_because:
        return None, (Adjustment(by_hand.held_because, None),)
    if by_hand.override is not None:
        return changed_to(by_hand.override, _("The instructor set the grade: {reason}", reason=by_hand.reason))
    if late and by_hand.days_late is None:
        return None, (Adjustment(_("Handed in late. The instructor will say by how much."), None),)
    days = math.ceil(by_hand.days_late - late.grace_minutes / (24 * 60)) if late and by_hand.days_late else 0
    if not late or days <= 0:
        return points.earned, ()
    penalty = min(points.earned, points.possible * min(days * late.per_day, late.at_most))
    return changed_to(points.earned - penalty, _("Days late: {days}", days=days))
