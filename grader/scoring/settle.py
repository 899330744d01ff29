"""One mistake costs once: tells the consequences of a failure from further mistakes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from grader.checks.causes import Explanation, Size
from grader.checks.claims import Trial
from grader.checks.declare import Check
from grader.checks.mistakes import Borrowing, Precision, Slowness
from grader.checks.space import Space
from grader.checks.types.base import Role
from grader.checks.types.differences import MatchesDifferences
from grader.results import UNDECIDED, CheckResult, Evidence
from grader.scoring.blame import with_blame
from grader.text import _, joined


def settle(known: Mapping[Check, Explanation]) -> dict[Check, CheckResult]:
    """Each check in the order given, in the light of those before it. The results have no points yet."""
    settlement = _Settlement(known, {check: _by_itself(each) for check, each in known.items()})
    for check in known:
        settlement.results[check] = settlement.after_its_prerequisites(check)
    return with_blame(known, settlement.results)


def _by_itself(known: Explanation) -> CheckResult:
    check, verdict, mistake = known.check, known.verdict, known.mistake
    return CheckResult(
        id=check.id,
        title=check.title,
        kind=check.kind,
        status=verdict.status,
        message=verdict.message,
        diagnosis=mistake.id if mistake else None,
        hint=mistake.hint if mistake else "",
        advice=verdict.advice,
        blocked_by=_names(known.charged_to) if verdict.status == "blocked" else (),
        slips=verdict.slips,
        is_a_small_slip=known.repair is not None and known.repair.size is Size.ONE_EDIT,
        outlasts_the_edits=any(cause.outlasts_the_edits for cause in known.found),
        waived=bool(known.charged_to),
        evidence=_with_its_lines(known),
    )


def _with_its_lines(known: Explanation) -> Evidence:
    """An edit's own words are used only if it names the mistake. Otherwise the line is tied to the wrong output."""
    evidence, cause = known.verdict.evidence, next((each for each in known.causes if each.place), None)
    if cause is None or cause.place is None:
        return evidence
    evidence = replace(evidence, **vars(cause.place))
    if cause is not known.repair or (cause.place.finding and cause.mistake == known.mistake):
        return evidence
    name = evidence.comparison.name if evidence.comparison else ""
    return replace(evidence, finding=_("`{name}` goes wrong here.", name=name) if name.isidentifier() else "")


@dataclass(frozen=True)
class _Settlement:
    known: Mapping[Check, Explanation]
    results: dict[Check, CheckResult]

    def after_its_prerequisites(self, check: Check) -> CheckResult:
        result = self.results[check]
        if result.status in (*UNDECIDED, "missing") or result.waived or self.known[check].verdict.mistake:
            return result
        relied_on = [each for each in check.prerequisites if each in self.results]
        failed = [each for each in relied_on if self.results[each].status != "passed"]
        if result.status == "passed":
            blockers = self._making_a_pass_worthless(check, failed)
            return self._blocked(check, blockers) if blockers else replace(result, blocked_by=_luck(check, failed))
        if result.status == "timeout" and not failed and (slow := self._slow_checks_beside(relied_on)):
            return replace(self._blocked(check, slow), waived=True)
        if self.known[check].verdict.fails_by_itself:
            failed = [each for each in failed if each.unit is check.unit]
        return self._blocked(check, failed) if failed and not self._has_its_own_cause(check, failed) else result

    def _has_its_own_cause(self, check: Check, failed: list[Check]) -> bool:
        """If it and all of `failed` have repairs, its repair must differ. Otherwise it needs a specific new mistake.

        Central differences need no more than a repair of their own. A space that fails in its usual case only repeats
        what the checks before it have seen.
        """
        are_all_repaired = all(self.known[each].repair for each in failed)
        if self.known[check].repair and (are_all_repaired or isinstance(check.type, MatchesDifferences)):
            return not self._shares_a_repair(check, failed)
        cases = self.known[check].verdict.cases
        if isinstance(check.cases, Space) and cases and not cases[0].passed:
            return False
        return self.known[check].is_specific and self.results[check].diagnosis not in self._mistakes_in(failed)

    def _shares_a_repair(self, check: Check, others: list[Check]) -> bool:
        repair = self.known[check].repair
        return repair is not None and any(self.known[each].repair is repair for each in others)

    def _mistakes_in(self, failed: list[Check]) -> set[str]:
        """The ids of their diagnoses, of any that a later one replaced, and of those that block them."""
        names: set[str] = set()
        for check in failed:
            names.update(self.results[check].slips)
            if diagnosis := self.results[check].diagnosis:
                named = filter(None, (cause.mistake for cause in self.known[check].causes))
                names |= {diagnosis, *(each.id for each in named if each.precision > Precision.CODE)}
        return names

    def _making_a_pass_worthless(self, check: Check, failed: list[Check]) -> list[Check]:
        """The failed prerequisites that block a pass: those in a missing or borrowed unit, or else those it requires.

        Other units do not matter to a check that compares its own unit with the reference.
        """
        required = [each for each in failed if each in check.requires]
        is_compared = check.role is not Role.PROPERTY or check.judge is Trial.same_as_reference
        if check.unit.target and is_compared:
            return required
        return [each for each in failed if each.unit is not check.unit and self._is_unwritten(each)] or required

    def _is_unwritten(self, check: Check) -> bool:
        return self.results[check].status == "missing" or isinstance(self.known[check].mistake, Borrowing)

    def _slow_checks_beside(self, relied_on: list[Check]) -> list[Check]:
        """Code that is right may be too slow to be trained. Its own unit is charged for that."""
        units = {each.unit for each in relied_on}
        return [it for it, each in self.known.items() if it.unit in units and isinstance(each.mistake, Slowness)]

    def _blocked(self, check: Check, blockers: list[Check]) -> CheckResult:
        """It shows no diagnosis and no line of its own, and waits if a blocker does."""
        result, roots = self.results[check], self._roots(blockers)
        statuses = (self.results[each].status for each in blockers)
        undecided = next((status for status in statuses if status in UNDECIDED), None)
        evidence = replace(result.evidence, location=None, other_lines=(), finding="", replacement="")
        if any(self.results[each].status == "missing" for each in roots):
            evidence = replace(evidence, charts=())  # a stub's flat curve may look better than the reference's
        return replace(
            result,
            status=undecided or "blocked",
            message=_("This check depends on one that has no verdict yet.") if undecided else _fix_first(check, roots),
            diagnosis=None,
            hint="",
            blocked_by=_names(blockers),
            slips=tuple(sorted(self._mistakes_that_explain(check, blockers))),
            evidence=evidence,
        )

    def _mistakes_that_explain(self, check: Check, blockers: list[Check]) -> set[str]:
        """The blockers' mistakes, if there is evidence that this check hides no other.

        It passed; or the same edit mends it; or it has the same diagnosis; or the blockers lie in other units, and
        its own unit is right in some case.
        """
        mistakes, result = self._mistakes_in(blockers), self.results[check]
        ordinary = [each for each in check.unit.ordinary if each in self.known]
        witnesses = [self.known[each].verdict for each in ([check] if check in ordinary else ordinary)]
        works_somewhere = bool(witnesses) and all(any(case.passed for case in each.cases) for each in witnesses)
        are_elsewhere = all(each.unit is not check.unit for each in self._roots(blockers))
        if result.status == "passed" or self._shares_a_repair(check, blockers) or (are_elsewhere and works_somewhere):
            return mistakes
        return mistakes & {result.diagnosis}

    def _roots(self, blockers: list[Check]) -> list[Check]:
        """Follows blocked checks back, so that a student is sent to a failure that they can fix."""
        roots = []
        for each in blockers:
            if self.results[each].status == "blocked":
                roots += self._roots([other for other in self.results if other.name in self.results[each].blocked_by])
            else:
                roots.append(each)
        return roots


def _luck(check: Check, failed: list[Check]) -> tuple[str, ...]:
    """The wrong main results that may make a pass mere luck, as when a network learns with a wrong gradient."""
    wrong = [each for each in failed if each in each.unit.ordinary]
    if check.unit.target and check.role is Role.SECOND_OPINION:  # a backward pass does not depend on its forward pass
        return _names([each for each in wrong if each.unit is check.unit])
    return _names(wrong) if check.unit.target is None or check.kind == "training" else ()


def _names(checks: list[Check]) -> tuple[str, ...]:
    return tuple(check.name for check in checks)


def _fix_first(check: Check, roots: list[Check]) -> str:
    units = dict.fromkeys(f"`{each.unit.id}`" for each in roots)
    if all(each.unit is check.unit for each in roots):
        return _("This check depends on an earlier one of this unit. Fix that first.")
    return _("This check depends on {names}. Fix that first.", names=joined(units, ", "))
