"""Causes that may be the grader's, though the failure itself does not show it. The check is then held."""

from collections.abc import Iterable, Iterator

from grader.explain import Cause, Failure, Failures, Stage, explainer
from grader.running.doubts import doubt_about
from grader.sandbox.replies import Problem


@explainer(Stage.RESULTS, 20)
def statement_that_could_not_run(failures: Failures) -> Iterator[Cause]:
    """If a top-level statement that the unit needs could not be run here, no failure of the unit is certain."""
    for failure in failures.unexplained:
        yield from _held(failure, failure.harness.runner.loading.needed_failures)


@explainer(Stage.RESULTS, 50)
def borrowed_by_a_toy(failures: Failures) -> Iterator[Cause]:
    """A toy ran a method of the student's own class, which knows nothing of the toy."""
    for failure in failures.unexplained:
        if failure.verdict.status == "failed":
            names = (outcome.borrowed for outcome in failure.seen if outcome.borrowed)
            yield from _held(failure, (Problem(type="", message="", hold_reason="toy", subject=each) for each in names))


def _held(failure: Failure, problems: Iterable[Problem]) -> Iterator[Cause]:
    for problem in problems:
        if doubt := doubt_about(problem, failure.harness.definition.tree):
            yield Cause([failure.check], instead={failure.check: doubt})
            return
