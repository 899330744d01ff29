"""Gives checks their points, and adds them up. The arithmetic is exact, and the total is rounded once."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction

from grader.checks.declare import Assignment, Unit
from grader.results import UNDECIDED, Adjustment, CheckResult, Deduction, LineComment, Result, Status, UnitResult
from grader.rubric import LatePolicy, ManualItem, Rubric
from grader.scoring.deductions import UnitMarker
from grader.scoring.faults import Faults
from grader.scoring.rounding import Points, adding_up, rounded, shared_out, to_hundredths, total_of
from grader.text import _, joined


def verdicts_of(result: Result) -> dict[str, CheckResult]:
    return {f"{unit.id}.{check.id}": check for unit in result.units for check in unit.checks}


@dataclass(frozen=True)
class SetPoints:
    points: Fraction
    reason: str
    is_accepted: bool = False
    """The behaviour is accepted as right."""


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
    line_comments: tuple[LineComment, ...] = ()
    line_deductions: tuple[tuple[str, Fraction], ...] = ()
    """The text and the cost of each comment that deducts. It counts once, however many lines have it."""


@dataclass(frozen=True)
class Subtotal:
    """The exact points of a unit or a question. It is undecided while some of them await a person."""

    points: Points
    is_decided: bool


@dataclass(frozen=True)
class Checked:
    """What the checks alone earn. It holds all that the course has to say, so it can be stored and marked later."""

    result: Result
    points: dict[str, list[Points]]
    """By unit, the exact points of each check."""

    @property
    def subtotals(self) -> dict[str, Subtotal]:
        subtotals = {}
        for unit in self.result.units:
            points = self.points[unit.id]
            subtotals[unit.id] = Subtotal(total_of(points), not any(map(_awaits_points, unit.checks, points)))
        return subtotals


@dataclass(frozen=True)
class Total:
    """A grade, and the points of its units and questions in hundredths that add up."""

    exact: Fraction | None
    """Before any rounding. None while it awaits a person."""
    points: Points
    """Before the adjustments."""
    for_comments: tuple[Adjustment, ...]
    adjustments: tuple[Adjustment, ...]
    """For lateness, an override or a hold."""
    parts: dict[str, Points]
    scores: dict[str, float | None]


def score(
    result: Result,
    assignment: Assignment,
    rubric: Rubric,
    only: Collection[str] | None = None,
    by_hand: ByHand | None = None,
) -> Result:
    """`only` names the units to keep."""
    checked = score_checks(result, assignment, rubric, only)
    return with_points(
        checked, rubric if only is None else rubric.model_copy(update={"manual": {}}), by_hand or ByHand()
    )


def score_checks(
    result: Result, assignment: Assignment, rubric: Rubric, only: Collection[str] | None = None
) -> Checked:
    declared = {assignment.units[unit.id]: unit for unit in result.units if unit.id in assignment.units}
    faults = Faults({unit[check.id]: check for unit, each in declared.items() for check in each.checks}, rubric)
    units, points = [], {}
    for unit, verdicts in declared.items():
        if only is None or unit.id in only:
            explained, points[unit.id] = _score_unit(unit, verdicts, faults, rubric)
            units.append(explained)
    return Checked(replace(result, units=tuple(units)), points)


def add_up(of_checks: Mapping[str, Subtotal], rubric: Rubric, by_hand: ByHand) -> Total:
    """Points that a person set replace those of the unit's checks."""
    subtotals = dict(of_checks)
    for name in of_checks.keys() & by_hand.units.keys():
        subtotals[name] = Subtotal(Points(by_hand.units[name].points, of_checks[name].points.possible), True)
    for name, item in rubric.manual.items():
        is_decided = name in by_hand.marks or not item.points
        subtotals[name] = Subtotal(Points(by_hand.marks.get(name, Fraction(0)), item.points), is_decided)
    exact_parts = [each.points for each in subtotals.values()]
    points = total_of(exact_parts)
    parts = dict(zip(subtotals, adding_up(exact_parts, points.rounded()), strict=True))
    scores = {name: float(parts[name].earned) if each.is_decided else None for name, each in subtotals.items()}
    left, for_comments = _after_the_comments(points, by_hand)
    exact, adjustments = _adjusted(left, rubric.late, by_hand)
    is_decided = by_hand.override is not None or None not in scores.values()
    return Total(exact if is_decided else None, points, for_comments, adjustments, parts, scores)


def with_points(checked: Checked, rubric: Rubric, by_hand: ByHand) -> Result:
    total, units = add_up(checked.subtotals, rubric, by_hand), []
    for unit in checked.result.units:
        points, whole, by_a_person = checked.points[unit.id], total.parts[unit.id], by_hand.units.get(unit.id)
        units.append(_set_to(by_a_person, unit, points, whole) if by_a_person else _shown_as(unit, points, whole))
    units += [_manual(name, item, by_hand, total.parts[name]) for name, item in rubric.manual.items()]
    return replace(
        checked.result,
        units=tuple(units),
        score=None if total.exact is None else rounded(total.exact),
        max_score=rounded(total.points.possible),
        earned=rounded(total.points.earned),
        adjustments=(*total.for_comments, *total.adjustments),
        line_comments=() if by_hand.held_because else by_hand.line_comments,
        comment="" if by_hand.held_because else by_hand.comment,
    )


def _score_unit(unit: Unit, result: UnitResult, faults: Faults, rubric: Rubric) -> tuple[UnitResult, list[Points]]:
    marker = UnitMarker(unit, faults, rubric)
    mark, checks, points = marker.mark, [], []
    for verdict in result.checks:
        check = unit[verdict.id]
        reason = mark.reasons[mark.of_checks[check]] if check in mark.of_checks else ""
        if verdict.waived and marker.worth[check] and not reason:
            reason = _("The mistake is charged elsewhere, so it costs nothing here.")
        checks.append(replace(verdict, score_reason="" if verdict.status in (*UNDECIDED, "missing") else reason))
        points.append(Points(mark.left[check], marker.worth[check]))
    return replace(result, checks=tuple(checks), deductions=tuple(marker.deductions())), points


def _awaits_points(check: CheckResult, points: Points) -> bool:
    return check.status in UNDECIDED and points.possible > 0


def _shown_as(unit: UnitResult, points: list[Points], whole: Points) -> UnitResult:
    """With its checks' points rounded so that they add up to `whole`."""
    checks = []
    for check, exact, shown in zip(unit.checks, points, adding_up(points, whole), strict=True):
        earned = None if _awaits_points(check, exact) else float(shown.earned)
        checks.append(replace(check, score=earned, max_score=float(shown.possible)))
    earned = None if any(check.score is None for check in checks) else float(whole.earned)
    deductions = unit.deductions if earned is None else _adding_up_to(whole.lost, unit.deductions)
    return replace(unit, checks=tuple(checks), score=earned, max_score=float(whole.possible), deductions=deductions)


def _adding_up_to(lost: Fraction, deductions: tuple[Deduction, ...]) -> tuple[Deduction, ...]:
    exact = [Fraction(each.points) for each in deductions]
    shown = shared_out(lost, [each * lost / (sum(exact) or 1) for each in exact])
    return tuple(
        replace(each, points=float(points), at_stake=float(points) if each.at_stake == each.points else each.at_stake)
        for each, points in zip(deductions, shown, strict=True)
    )


def _set_to(by_a_person: SetPoints, unit: UnitResult, points: list[Points], whole: Points) -> UnitResult:
    if by_a_person.is_accepted:
        return _accepted(by_a_person.reason, unit, points, whole)
    of_checks = total_of(points).rounded()
    reason = _("The instructor set this unit's points: {reason}", reason=by_a_person.reason)
    remark = Adjustment(reason, float(whole.earned - of_checks.earned))
    unit = _shown_as(unit, points, of_checks)
    return replace(unit, score=float(whole.earned), max_score=float(whole.possible), remarks=(remark,))


def _accepted(comment: str, unit: UnitResult, points: list[Points], whole: Points) -> UnitResult:
    """Nothing in it still calls the work wrong."""
    checks = tuple(CheckResult(it.id, it.title, it.kind, "passed") if it in unit.faults else it for it in unit.checks)
    remark = Adjustment(joined(filter(None, [_("The instructor accepts this as right."), comment])), 0)
    right = replace(unit, checks=checks, deductions=(), remarks=(remark,))
    return _shown_as(right, [Points(each.possible, each.possible) for each in points], whole)


def _manual(name: str, item: ManualItem, by_hand: ByHand, whole: Points) -> UnitResult:
    mark, remarks = by_hand.marks.get(name), () if by_hand.held_because else by_hand.remarks.get(name, ())
    status: Status = "pending" if mark is None else "passed" if mark == item.points else "failed"
    check = CheckResult("mark", _("The instructor marks this."), "manual", status)
    unit = UnitResult(name, item.title or name, (check,), remarks=remarks)
    return _shown_as(unit, [Points(mark or Fraction(0), item.points)], whole)


def _after_the_comments(points: Points, by_hand: ByHand) -> tuple[Points, tuple[Adjustment, ...]]:
    """They take no more than there is, and nothing from a grade that is set or held."""
    left, adjustments = points.earned, []
    for text, cost in () if by_hand.held_because or by_hand.override is not None else by_hand.line_deductions:
        before, left = left, max(left - cost, Fraction(0))
        reason = _("A comment on your code: {text}", text=text)
        adjustments.append(Adjustment(reason, float(to_hundredths(left) - to_hundredths(before))))
    return Points(left, points.possible), tuple(adjustments)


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
