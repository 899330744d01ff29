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
    """By points at stake, in every unit that the mistake spoils."""
    units = [unit for unit in result.units if not is_set_by_hand(unit)]
    fixes, by_check = _gathered(units)
    for unit in units:
        blocked = {check.id for check in unit.checks if check.status == "blocked"}
        for deduction in (each for each in unit.deductions if each.cause in by_check):
            fix = by_check[deduction.cause]
            fix.points += deduction.at_stake if fix.is_proven else max(deduction.at_stake, deduction.points)
            fix.is_a_bound |= not (fix.is_proven or blocked.isdisjoint(deduction.checks))
    return sorted(fixes, key=lambda fix: -round(fix.points, 2))[:count]


def _gathered(units: list[UnitResult]) -> tuple[list[Fix], dict[str, Fix]]:
    """The fixes, and by `unit.check` the one that may mend each check. A proven one would have mended a blocked one."""
    fixes: dict[Hashable, Fix] = {}
    by_check: dict[str, Fix] = {}
    for unit in units:
        own: list[Fix] = []
        for check in (each for each in unit.checks if each.score is not None and each.kind not in ("manual", "advice")):
            name = f"{unit.id}.{check.id}"
            if check.status not in ("passed", "blocked"):
                fix = by_check[name] = _with_the_same_hint(check, own) or fixes.setdefault(
                    _key(check, unit), Fix([], [])
                )
                fix.checks.append(check)
                fix.units += [] if unit in fix.units[-1:] else [unit]
                own.append(fix)
            elif unproven := [by_check[it] for it in check.blocked_by if it in by_check and not by_check[it].is_proven]:
                by_check[name] = unproven[0]
    return list(fixes.values()), by_check


def _with_the_same_hint(check: CheckResult, of_its_unit: list[Fix]) -> Fix | None:
    return next((fix for fix in of_its_unit if check.hint and fix.check.hint == check.hint), None)


def _key(check: CheckResult, unit: UnitResult) -> Hashable:
    """One line, or one named mistake, may be behind several units. So may all that is not written."""
    is_shared = check.evidence.location or check.diagnosis or check.status == "missing"
    return cause_of(check) if is_shared else (unit.id, cause_of(check))
