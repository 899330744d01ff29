"""Causes that are ours, though the failure itself does not show it."""

from grader.checks.verdicts import Verdict
from grader.grading.diagnosers.inquiry import Inquiry
from grader.grading.doubts import doubt_about
from grader.sandbox.replies import Problem


def statement_that_could_not_run(inquiry: Inquiry) -> Verdict | None:
    """If a top-level statement that the unit needs could not be run here, no fault of the unit is certain."""
    for problem in inquiry.observer.loading.needed_failures:
        if doubt := doubt_about(problem, inquiry.attempt.tree):
            return doubt
    return None


def borrowed_by_a_toy(inquiry: Inquiry) -> Verdict | None:
    """A toy ran a method of the student's own class, which knows nothing of the toy."""
    if inquiry.verdict.status != "failed":
        return None
    for outcome in inquiry.seen():
        if outcome.borrowed:
            problem = Problem(type="", message="", obstacle="toy", subject=outcome.borrowed)
            return doubt_about(problem, inquiry.attempt.tree)
    return None
