"""One mistake costs once: tells a failure's consequences from further mistakes."""

import dataclasses
from collections.abc import Mapping

from grader.checks.declare import Check
from grader.checks.diagnosis import GENERAL_CAUSES
from grader.grading.loops import LOOP_CAUSES
from grader.results import UNDECIDED, CheckResult
from grader.text import _, joined

Verdicts = dict[str, CheckResult]
"""By `unit.check`."""


def settle(checks: Mapping[Check, CheckResult], earlier: Verdicts) -> Verdicts:
    """The verdicts of one unit, in the light of each other and of those before."""
    known = earlier | {check.name: result for check, result in checks.items()}
    for check in checks:
        if check.method == "differences" and known[check.name].status == "passed":
            known |= _consistent_gradients(check, known)
    for check in checks:
        known[check.name] = _blocked(check, known) or known[check.name]
    return {check.name: known[check.name] for check in checks}


def _consistent_gradients(differences: Check, known: Verdicts) -> Verdicts:
    """The gradient differs from the reference's only because what it differentiates does."""
    failed = [each for each in differences.prerequisites if each.name in known and known[each.name].status == "failed"]
    values = [each for each in failed if each.kind == "value"]
    hint = _("This gradient is right for what your code computes. Fix the value first, then derive it again.")
    return {
        each.name: dataclasses.replace(
            known[each.name],
            diagnosis="consistent-gradient",
            hint=hint,
            waived=any(value.unit is not each.unit for value in values),
        )
        for each in failed
        if values and each.kind == "gradient" and each.unit is differences.unit and not known[each.name].diagnosis
    }


def _is_not_own_work(result: CheckResult) -> bool:
    return result.status == "missing" or result.diagnosis == "delegates"


def _blocked(check: Check, known: Verdicts) -> CheckResult | None:
    result = known[check.name]
    relied_on = [each for each in check.prerequisites if each.name in known]
    if result.status in (*UNDECIDED, "missing") or result.diagnosis in LOOP_CAUSES or result.waived:
        return None
    causes = [each for each in relied_on if known[each.name].status != "passed"]
    if result.status == "passed":
        stubs = [each for each in causes if each.unit is not check.unit and _is_not_own_work(known[each.name])]
        causes = stubs or [each for each in causes if each in check.requires]
    elif result.status == "timeout" and not causes:  # right, but too slow to be trained
        neighbours = (each for unit in {each.unit: None for each in relied_on} for each in unit.checks)
        causes = [
            each for each in neighbours if each.name in known and known[each.name].diagnosis in ("loop", "too-slow")
        ]
    elif result.diagnosis not in (None, *GENERAL_CAUSES, *(known[each.name].diagnosis for each in causes)):
        return None  # it matches a variant of its own
    if not causes:
        return None
    names = dict.fromkeys(f"`{each.unit.id}`" for each in causes if each.unit is not check.unit)
    message = _("This check depends on {names}. Fix that first.", names=joined(names, ", "))
    message = message if names else _("This check depends on an earlier one of this unit. Fix that first.")
    undecided = next((known[each.name] for each in causes if known[each.name].status in UNDECIDED), None)
    if undecided:
        message = _("This check depends on one that has no verdict yet.")
    return dataclasses.replace(
        result,
        status=undecided.status if undecided else "blocked",
        message=message,
        diagnosis=None,
        hint="",
        blocked_by=tuple(each.name for each in relied_on),
    )


def moved_factors(checks: Mapping[str, Check], known: Verdicts, scaled: set[str]) -> Verdicts:
    """Two units are each off by a factor, yet exact together: the second is not charged.

    `scaled` names the failed checks whose observations are all multiples of the reference's.
    """
    changed: Verdicts = {}
    for check in (checks[name] for name, result in known.items() if result.status == "passed"):
        if check.method != "reference" or check.kind != "gradient":
            continue
        failed = [each for each in check.prerequisites if each.name in known and known[each.name].status == "failed"]
        units = list({each.unit: None for each in failed if each.name in scaled})
        if len(units) != 2 or check.unit in units:
            continue
        hint = _(
            "A factor has moved between `{first}` and `{second}`. Together they are exact, but neither follows "
            "the statement. This is charged once.",
            first=units[0].id,
            second=units[1].id,
        )
        for each in (each for each in failed if each.name in scaled):
            waived = each.unit is units[1]
            changed[each.name] = dataclasses.replace(
                known[each.name], diagnosis="moved-factor", hint=hint, waived=waived
            )
    return changed
