"""The fifth stage. One mistake costs once: tells a failure's consequences from further mistakes."""

from collections.abc import Mapping
from dataclasses import replace

from grader.checks.claims import Trial
from grader.checks.declare import Check
from grader.checks.verdicts import GENERAL_CAUSES, Fault, Verdict
from grader.results import UNDECIDED
from grader.text import _, joined

Verdicts = Mapping[Check, Verdict]


def settle(verdicts: Verdicts) -> Verdicts:
    """Unit by unit, in the order given, each in the light of those before."""
    settled = dict(verdicts)
    for unit in dict.fromkeys(check.unit for check in verdicts):
        checks = [check for check in unit.checks if check in verdicts]
        for check in checks:
            settled.update(check.type.consequences(check, settled))
        for check in checks:
            settled[check] = _in_the_light_of_prerequisites(check, settled)
    for check in verdicts:
        settled.update(_moved_factor(check, settled))
    return settled


def _in_the_light_of_prerequisites(check: Check, verdicts: Verdicts) -> Verdict:
    verdict = verdicts[check]
    relied_on = [each for each in check.prerequisites if each in verdicts]
    failed = [each for each in relied_on if not verdicts[each].passed]
    stands_alone = verdict.status in (*UNDECIDED, "missing") or verdict.fault is not Fault.RESULT or verdict.waived
    if stands_alone:
        return verdict
    if verdict.passed:
        blockers = _undeserved_by(check, failed, verdicts)
        return _blocked(check, blockers, verdicts) if blockers else _perhaps_by_luck(check, verdict, failed)
    if verdict.status == "timeout" and not failed and (slow := _slow_neighbours(relied_on, verdicts)):
        return replace(_blocked(check, slow, verdicts), waived=True)
    blockers = _accounting_for(check, failed, verdicts)
    return _blocked(check, blockers, verdicts) if blockers else verdict


def _blocked(check: Check, blockers: list[Check], verdicts: Verdicts) -> Verdict:
    evidence = replace(verdicts[check].evidence, location=None, other_lines=(), finding="", replacement="")
    slips = tuple(sorted(_explaining(check, blockers, verdicts)))
    verdict = replace(
        verdicts[check], diagnosis=None, hint="", slips=slips, evidence=evidence, blocked_by=_names(blockers)
    )
    for each in blockers:
        if verdicts[each].status in UNDECIDED:
            message = _("This check depends on one that has no verdict yet.")
            return replace(verdict, status=verdicts[each].status, message=message)
    return replace(verdict, status="blocked", message=_fix_first(check, _roots(blockers, verdicts)))


def _explaining(check: Check, blockers: list[Check], verdicts: Verdicts) -> set[str]:
    """Their mistakes, if there is evidence that the check hides no other.

    It passed; or the same edit mends it; or it has the same diagnosis; or they lie in other units, and its own is right
    wherever it can run.
    """
    causes, ordinary = _causes_in(blockers, verdicts), [each for each in check.unit.ordinary if each in verdicts]
    are_elsewhere = all(each.unit is not check.unit for each in _roots(blockers, verdicts))
    witnesses = [check] if check in ordinary else ordinary
    works_somewhere = bool(witnesses) and all(any(case.passed for case in verdicts[each].cases) for each in witnesses)
    if verdicts[check].passed or _is_mended_with(check, blockers, verdicts) or (are_elsewhere and works_somewhere):
        return causes
    return causes & {verdicts[check].diagnosis}


def _accounting_for(check: Check, failed: list[Check], verdicts: Verdicts) -> list[Check]:
    """The checks whose failure may be the reason for this one's."""
    verdict = verdicts[check]
    if verdict.fails_by_itself:
        failed = [each for each in failed if each.unit is check.unit]
    has_a_cause_of_its_own = verdict.diagnosis not in (None, *GENERAL_CAUSES, *_causes_in(failed, verdicts))
    if verdict.mend is not None and all(verdicts[each].mend for each in failed):
        has_a_cause_of_its_own = not _is_mended_with(check, failed, verdicts)
    return [] if has_a_cause_of_its_own else failed


def _is_mended_with(check: Check, others: list[Check], verdicts: Verdicts) -> bool:
    return verdicts[check].mend is not None and any(verdicts[each].mend is verdicts[check].mend for each in others)


def _causes_in(failed: list[Check], verdicts: Verdicts) -> set[str]:
    return {cause for each in failed for cause in (verdicts[each].diagnosis, *verdicts[each].slips) if cause}


def _undeserved_by(check: Check, failed: list[Check], verdicts: Verdicts) -> list[Check]:
    """A pass is no evidence if it could have been luck, or ran on another unit that the student did not write.

    Code of the unit's own that gives the reference's results is right, whatever stands beside it.
    """
    is_compared = check.type.compares_with_reference or check.judge is Trial.same_as_reference
    is_right_by_itself = check.unit.target and (is_compared or check.type.is_about_method)
    unwritten = []
    for each in () if is_right_by_itself else failed:
        is_unwritten = verdicts[each].status == "missing" or verdicts[each].fault is Fault.NOT_OWN_WORK
        if is_unwritten and each.unit is not check.unit:
            unwritten.append(each)
    return unwritten or [each for each in failed if each in check.requires]


def _perhaps_by_luck(check: Check, verdict: Verdict, failed: list[Check]) -> Verdict:
    """A pass that proves little by itself names what is wrong in the ordinary case. `Shares` weighs that."""
    wrong = [each for each in failed if each in each.unit.ordinary]
    if check.type.is_a_second_opinion and check.unit.target:  # a backward pass stands on its own merits
        wrong = [each for each in wrong if each.unit is check.unit]
    elif check.unit.target and check.kind != "training":
        wrong = []
    return replace(verdict, blocked_by=_names(wrong))


def _slow_neighbours(relied_on: list[Check], verdicts: Verdicts) -> list[Check]:
    """Code that is right may be too slow to be trained, which its own unit is charged for."""
    neighbours = (each for unit in dict.fromkeys(each.unit for each in relied_on) for each in unit.checks)
    return [each for each in neighbours if each in verdicts and verdicts[each].fault is Fault.SLOW]


def _roots(blockers: list[Check], verdicts: Verdicts) -> list[Check]:
    """A student is never sent to a check that is itself blocked."""
    roots = []
    for each in blockers:
        if verdicts[each].status == "blocked":
            roots += _roots([other for other in verdicts if other.name in verdicts[each].blocked_by], verdicts)
        else:
            roots.append(each)
    return roots


def _names(checks: list[Check]) -> tuple[str, ...]:
    return tuple(check.name for check in checks)


def _fix_first(check: Check, blockers: list[Check]) -> str:
    units = dict.fromkeys(f"`{each.unit.id}`" for each in blockers if each.unit is not check.unit)
    if not units:
        return _("This check depends on an earlier one of this unit. Fix that first.")
    return _("This check depends on {names}. Fix that first.", names=joined(units, ", "))


def _moved_factor(check: Check, verdicts: Verdicts) -> Verdicts:
    """Two units are each off by a factor, yet this check finds them exact together: the second is not charged."""
    if not (verdicts[check].passed and check.kind == "gradient" and check.type.compares_with_reference):
        return {}
    failed = [each for each in check.prerequisites if each in verdicts and verdicts[each].status == "failed"]
    scaled = [each for each in failed if verdicts[each].is_scaled]
    units = list(dict.fromkeys(each.unit for each in scaled))
    if len(units) != 2 or check.unit in units:
        return {}
    hint = _(
        "A factor has moved between `{first}` and `{second}`. Together they are exact, but neither follows "
        "the statement. This is charged once.",
        first=units[0].id,
        second=units[1].id,
    )
    return {each: replace(verdicts[each].named("moved-factor", hint), waived=each.unit is units[1]) for each in scaled}
