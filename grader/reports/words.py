"""Wording and ordering that the terminal and the page share."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from grader.results import CheckResult, Result, Status, UnitResult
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


def unit_status(unit: UnitResult) -> Status:
    statuses = {check.status for check in unit.faults}
    return next((status for status in _WORST_FIRST if status in statuses), "passed")


def has_advice(unit: UnitResult) -> bool:
    return any(check.advice or (check.kind == "advice" and check.status == "failed") for check in unit.checks)


def is_repeat(check: CheckResult, before: Sequence[CheckResult]) -> bool:
    """Whether a check only says again what an earlier one of its unit did."""
    return check.status == "blocked" or any(
        _cause(check) == _cause(other) for other in before if other.status != "passed"
    )


def _cause(check: CheckResult) -> object:
    return check.hint or (check.id if check.status == "failed" else (check.status, check.evidence.location))


def uncovered_note(result: Result, translate: Translator) -> str:
    return _("Points that this self-check did not cover: {points}.", points=translate.number(result.uncovered))


def points(score: float | None, maximum: float, translate: Translator) -> str:
    return f"{'–' if score is None else translate.number(score)} / {translate.number(maximum)}"


@dataclass
class Fix:
    """One cause, wherever it shows, and the points that it costs there and further on."""

    check: CheckResult
    units: list[UnitResult]
    points: float = 0


def first_fixes(result: Result, count: int = 3) -> list[Fix]:
    """By points at stake. What a blocked or a passed check loses goes to the fault that is the reason."""
    fixes: dict[object, Fix] = {}
    causes: dict[str, list[Fix]] = {}
    for unit in result.units:
        decided = [check for check in unit.checks if check.score is not None and check.kind not in ("manual", "advice")]
        own = []
        for check in (check for check in decided if check.status not in ("passed", "blocked")):
            is_shared = check.diagnosis and not check.evidence.location
            fix = fixes.setdefault(_cause(check) if is_shared else (unit.id, _cause(check)), Fix(check, []))
            fix.units += [] if unit in fix.units[-1:] else [unit]
            causes[f"{unit.id}.{check.id}"] = [fix]
            own.append(fix)
        for check in decided:
            behind = [fix for name in check.blocked_by for fix in causes.get(name, [])]
            reasons = causes.setdefault(f"{unit.id}.{check.id}", behind or own[:1])
            for fix in reasons:
                fix.points += (check.max_score - (check.score or 0)) / len(reasons)
    return sorted(fixes.values(), key=lambda fix: -round(fix.points, 2))[:count]
