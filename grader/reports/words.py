"""Wording and ordering that the terminal and the page share."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

from grader.results import CheckResult, Deduction, Result, Status, UnitResult
from grader.text import Translator, _

STATUS_LABELS: dict[Status, str] = {
    "passed": _("Passed"),
    "failed": _("Failed"),
    "missing": _("Not written"),
    "error": _("Error"),
    "timeout": _("Out of time"),
    "blocked": _("Blocked"),
    "pending": _("Awaits the instructor"),
    "not_graded": _("Not graded"),
}
_WORST_FIRST: tuple[Status, ...] = ("not_graded", "pending", "missing", "timeout", "error", "failed", "blocked")
# Control characters, and those that reorder text, other than the tab and the line feed.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text)


@dataclass(frozen=True)
class Badge:
    style: str
    """A status, or `marked` or `advice`."""
    label: str


def unit_status(unit: UnitResult) -> Status:
    statuses = {check.status for check in unit.faults}
    return next((status for status in _WORST_FIRST if status in statuses), "passed")


def unit_badge(unit: UnitResult, result: Result) -> Badge:
    return Badge("marked", _("Marked")) if is_set_by_hand(unit) else _badge(unit_status(unit), is_manual(unit), result)


def check_badge(check: CheckResult, result: Result) -> Badge:
    if check.kind == "advice" and check.status == "failed":
        return Badge("advice", _("Advice"))
    return _badge(check.status, check.kind == "manual", result)


def _badge(status: Status, is_by_hand: bool, result: Result) -> Badge:
    """A person's mark neither passes nor fails, and once the grade is set, nothing awaits any more."""
    if status == "pending" and result.score is not None:
        return Badge("pending", _("Not marked"))
    if is_by_hand and status != "pending":
        return Badge("marked", _("Marked"))
    return Badge(status, STATUS_LABELS[status])


def is_set_by_hand(unit: UnitResult) -> bool:
    return bool(unit.remarks) and not is_manual(unit)


def is_manual(unit: UnitResult) -> bool:
    return all(check.kind == "manual" for check in unit.checks)


def needs_expected_prefix(check: CheckResult) -> bool:
    """Whether to put "Expected:" before the title, which beside a failure would otherwise read as a fact."""
    return check.status in ("failed", "error", "timeout") and check.kind != "manual"


def reasons_to_wait(result: Result) -> list[str]:
    """Why a check that no person marks has no verdict. One that holds at several places is given once."""
    waiting = (unit for unit in result.units if unit.score is None and not is_manual(unit))
    checks = (check for unit in waiting for check in unit.checks if check.score is None and not check.blocked_by)
    flagged = {}
    for flag in reversed(result.flags):
        without_its_place, _bracket, _place = flag.detail.rpartition(" (")
        flagged[without_its_place or flag.detail] = flag.detail
    reasons = (next((flagged[each] for each in flagged if each in it.message), it.message) for it in checks)
    return list(dict.fromkeys(reasons))


def deductions(unit: UnitResult) -> list[Deduction]:
    """Those to list, with one line for each reason. While a check awaits a person, they would not add up."""
    is_decided = all(check.score is not None for check in unit.checks)
    listed: dict[str, Deduction] = {}
    for each in (it for it in unit.deductions if it.points and is_decided):
        before = listed.get(each.reason)
        listed[each.reason] = replace(before, points=before.points + each.points) if before else each
    return list(listed.values())


def has_advice(unit: UnitResult) -> bool:
    return any(check.advice or (check.kind == "advice" and check.status == "failed") for check in unit.checks)


def is_repeat(check: CheckResult, before: Sequence[CheckResult]) -> bool:
    """Whether a check only says again what an earlier one of its unit did."""
    earlier = (other for other in before if other.status not in ("passed", "blocked"))
    return check.status == "blocked" or any(cause_of(check) == cause_of(other) for other in earlier)


def repeats_a_hint(check: CheckResult, before: Sequence[CheckResult]) -> bool:
    return any(other.hint == check.hint for other in before)


def cause_of(check: CheckResult) -> Hashable:
    """The same for checks that show one mistake."""
    place = check.evidence.location
    line = place and place.position
    if check.status == "failed" and not (line or check.hint):
        return check.id
    return check.hint or check.status, line


def uncovered_note(result: Result, translate: Translator) -> str:
    return _("Points that this self-check did not cover: {points}.", points=translate.number(result.uncovered))


def points(score: float | None, maximum: float, translate: Translator) -> str:
    return f"{'–' if score is None else translate.number(score)} / {translate.number(maximum)}"
