"""Puts noise, zeros and a constant in place of a unit, to find the checks that cannot fail."""

from dataclasses import replace
from functools import partial

import numpy as np

from grader.authoring.impostor import FILLINGS, impostor
from grader.checks.declare import Check, Unit
from grader.grading.context import Context
from grader.grading.pipeline import grade
from grader.running.judging import judge_case
from grader.sandbox.replies import Outcome
from grader.submission.files import Files


def fooled_by_impostors(context: Context, unit: Unit) -> list[str]:
    """An instructor's own tests are left out, since they may rightly ask for no more than a shape."""
    assert unit.target is not None
    context = replace(context, is_for_impostors=True)
    checks = [check for check in unit.correctness if context.rubric.weight(check) and not check.is_an_own_test]
    if not checks and any(check.is_an_own_test for check in unit.checks):
        return []
    problems: list[str] = []
    passes: list[set[Check]] = []
    for name in (each for each in FILLINGS if each != "zeros" or not _is_zero_by_design(context, checks)):
        wrappers = {unit.target.name: (partial(impostor, name, unit.target.method),)}
        files = Files.of(context.loaded.solution)
        result = grade(
            context, files, "verify", only=[unit.id], wrappers=wrappers, finds_lines=False, is_meant_to_fail=True
        )
        statuses = {unit[check.id]: check.status for check in result.units[0].checks}
        passed = {check for check, status in statuses.items() if status == "passed"}
        if "missing" not in statuses.values():  # a stub fails whatever its checks say
            passes.append(passed)
        if checks and passed.issuperset(checks):
            problems.append(
                f"{checks[0].place}: with {name} in place of {unit.id}, all its checks of correctness pass."
            )
    for check in checks:
        never_failed = bool(passes) and all(check in passed for passed in passes)
        is_about_a_result = check.kind in ("value", "gradient")
        if never_failed and (is_about_a_result or _accepts_anything(context, check)):
            problems.append(f"{check.place}: {check.name} passes with noise, zeros or a constant in place of the unit.")
    return problems


def _is_zero_by_design(context: Context, checks: list[Check]) -> bool:
    """The reference gives only zeros wherever a contract tries it, as a function that makes first weights may."""
    outcomes = (outcome for check in checks for outcome in context.key.answer(check))
    values = (value for outcome in outcomes for value in outcome.values.values() if not isinstance(value, str))
    return all(check.is_from_a_contract for check in checks) and not any(np.any(value) for value in values)


def _accepts_anything(context: Context, check: Check) -> bool:
    """A check may rightly watch what the unit does to a toy. Its judge must then refuse made-up observations."""
    for fill in FILLINGS.values():
        for index, expected in enumerate(context.key.answer(check)):
            values = {k: v if isinstance(v, str) else np.asarray(fill(v.shape)) for k, v in expected.own_values.items()}
            try:
                if not judge_case(
                    check, index, Outcome(values=values), expected, context.rubric, context.key.inputs
                ).passed:
                    return False
            except Exception:  # a judge need not expect what no probe could return
                return False
    return True
