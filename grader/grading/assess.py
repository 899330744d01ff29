"""Runs the checks on one definition, and finds the causes that its results alone can show."""

from collections.abc import Mapping
from dataclasses import replace

from grader.checks.declare import Unit
from grader.checks.mistakes import CONSISTENT, Borrowing, Slowness
from grader.checks.types.base import Role
from grader.explain.assessment import Assessment
from grader.explain.explaining import Stage, explain
from grader.grading.context import Context
from grader.running.checking import run_checks
from grader.running.harness import Harness
from grader.running.problems import NOT_WRITTEN
from grader.running.runner import Runner


def assess(context: Context, runner: Runner, earlier: Mapping[Unit, Assessment]) -> Assessment:
    """The checks on the method come second, since they allow for the variants that the results have shown."""
    unit = runner.definition.unit
    slow = [it for it, each in earlier.items() if _is_slow(each)]
    right = {it: each.harness.runner for it, each in earlier.items() if each.harness and each.is_perfect}
    harness = Harness(runner, context.key, context.rubric, context.loaded.course.root, (), slow, right)
    harness = replace(harness, names_mistakes=not context.is_for_impostors)
    assessment = Assessment(unit, harness=harness, candidate=runner.definition.candidate)
    on_method = [check for check in context.checks_of(unit) if check.role is Role.METHOD]
    on_results = [check for check in context.checks_of(unit) if check not in on_method]
    with runner:
        for checks in (on_results, on_method):
            if assessment.is_missing:
                verdicts = dict.fromkeys(checks, NOT_WRITTEN)
            else:
                is_exact = assessment.is_perfect and any(it.mistake == CONSISTENT for it in assessment.checks.values())
                knowing = replace(harness, followed=assessment.followed, follows_its_forward_pass=is_exact)
                verdicts = run_checks(knowing, checks)
            assessment = explain(Stage.RESULTS, {unit: assessment.with_verdicts(verdicts)}, checks)[unit]
        loading = runner.loading
    return replace(assessment, output=runner.output, loading=loading)


def _is_slow(assessment: Assessment) -> bool:
    """A unit that only calls other code may be calling a slow version."""
    return any(isinstance(each.mistake, Slowness | Borrowing) for each in assessment.checks.values())
