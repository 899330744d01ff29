"""What to fix first: the faults of a result, gathered by cause and ranked by the points that they cost."""

from collections.abc import Hashable
from dataclasses import dataclass

from grader.reports.words import cause_of, is_set_by_hand
from grader.results import CheckResult, Location, Result, UnitResult
from grader.text import Translator, _

MOST_LINES = 4


@dataclass
class Fix:
    """One cause, wherever it shows, and the points that it costs there and further on."""

    checks: list[CheckResult]
    units: list[UnitResult]
    points: float = 0
    is_a_bound: bool = False
    """The points include those of blocked checks, which may hide further mistakes."""

    @property
    def is_proven(self) -> bool:
        """Whether an edit mends it, so that the blocked checks could be run with that edit."""
        return any(check.is_a_small_slip for check in self.checks)

    def at_stake(self, translate: Translator) -> str:
        points = translate.number(self.points)
        if self.is_a_bound:
            return translate(_("Points at stake: up to {points}", points=points))
        return translate(_("Points at stake: {points}", points=points))

    @property
    def check(self) -> CheckResult:
        return self._telling[0]

    @property
    def lines(self) -> list[Location]:
        places = {place.label: place for check in self._telling for place in marked_lines(check)}
        return list(places.values())[:MOST_LINES]

    @property
    def _telling(self) -> list[CheckResult]:
        """A line that an edit has proved says more than one where an exception was raised."""
        proved = [check for check in self.checks if check.is_a_small_slip]
        return proved or [check for check in self.checks if check.evidence.location][:1] or self.checks[:1]

    @property
    def functions(self) -> list[str]:
        """The one that holds the line, or else the units' own definitions."""
        place = self.check.evidence.location
        if place and place.function:
            return [place.function]
        names = (unit.source.start.function for unit in self.units if unit.source)
        return list(dict.fromkeys(filter(None, names)))

    @property
    def message(self) -> str:
        is_about_several = self.check.status == "missing" and len(self.units) > 1
        return _("These are not written yet, or were not found.") if is_about_several else self.check.message


def marked_lines(check: CheckResult) -> list[Location]:
    places = filter(None, (check.evidence.location, *check.evidence.other_lines))
    return sorted(places, key=lambda place: (place.file, place.cell or 0, place.line))


def first_fixes(result: Result, count: int = 3) -> list[Fix]:
    """By points at stake. What a blocked or a passed check loses goes to the fault that is the reason.

    A proven fix is not promised the points that would still be lost with it in place.
    """
    fixes: dict[Hashable, Fix] = {}
    causes: dict[str, list[Fix]] = {}
    for unit in (unit for unit in result.units if not is_set_by_hand(unit)):
        decided = [check for check in unit.checks if check.score is not None and check.kind not in ("manual", "advice")]
        own: list[Fix] = []
        for check in (check for check in decided if check.status not in ("passed", "blocked")):
            fix = _with_the_same_hint(check, own) or fixes.setdefault(_key(check, unit), Fix([], []))
            fix.checks.append(check)
            fix.units += [] if unit in fix.units[-1:] else [unit]
            causes[f"{unit.id}.{check.id}"] = [fix]
            own.append(fix)
        for check in decided:
            behind = [fix for name in check.blocked_by for fix in causes.get(name, [])]
            reasons = causes.setdefault(f"{unit.id}.{check.id}", behind or own[:1])
            is_held_back = check.status == "passed" or check.kind == "vectorization"
            lasts = check.outlasts_the_edits or (is_held_back and any(each.outlasts_the_edits for each in decided))
            gaining = [fix for fix in reasons if check in fix.checks or not (lasts and fix.is_proven)]
            for fix in gaining if (lost := check.max_score - (check.score or 0)) else ():
                fix.points += lost / len(gaining)
                fix.is_a_bound |= check.status == "blocked" and not fix.is_proven
    return sorted(fixes.values(), key=lambda fix: -round(fix.points, 2))[:count]


def _with_the_same_hint(check: CheckResult, of_its_unit: list[Fix]) -> Fix | None:
    return next((fix for fix in of_its_unit if check.hint and fix.check.hint == check.hint), None)


def _key(check: CheckResult, unit: UnitResult) -> Hashable:
    """One line, or one named mistake, may be behind several units. So may all that is not written."""
    is_shared = check.evidence.location or check.diagnosis or check.status == "missing"
    return cause_of(check) if is_shared else (unit.id, cause_of(check))
