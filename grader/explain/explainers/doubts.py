"""Causes that may be the grader's, though the failure itself does not show it. The check is then held."""

from collections.abc import Iterable

from grader.explain import Cause, Failure, Stage, explainer
from grader.running.doubts import doubt_about
from grader.sandbox.replies import Problem


@explainer(Stage.RESULTS, 20)
def statement_that_could_not_run(failure: Failure) -> Cause | None:
    """If a top-level statement that the unit needs could not be run here, no failure of the unit is certain."""
    return _held(failure, failure.harness.runner.loading.needed_failures)


@explainer(Stage.RESULTS, 50)
def borrowed_by_a_toy(failure: Failure) -> Cause | None:
    """The code used an attribute that a toy only inherits from the student's class, so the toy may be at fault."""
    names = [outcome.borrowed for outcome in failure.seen if outcome.borrowed and failure.verdict.status == "failed"]
    return _held(failure, (Problem(type="", message="", hold_reason="toy", subject=each) for each in names))


def _held(failure: Failure, problems: Iterable[Problem]) -> Cause | None:
    for problem in problems:
        if doubt := doubt_about(problem, failure.harness.definition.tree):
            return Cause([failure.check], instead={failure.check: doubt})
    return None
