"""Code that passes each case when that is the first thing a new process does."""

from grader.checks.verdicts import Verdict
from grader.grading.cases import judge_cases
from grader.grading.diagnosers.inquiry import Inquiry
from grader.text import _


def leftover_state(inquiry: Inquiry) -> Verdict | None:
    if not (inquiry.can_be_compared and inquiry.attempt.program.may_keep_state):
        return None
    context, check, outcomes = inquiry.context, inquiry.check, list(inquiry.seen())
    for index in range(len(outcomes)):
        alone = inquiry.observer.run_alone(check, index)
        if alone is None:
            return None
        outcomes[index] = alone
        if not judge_cases(context, check, tuple(outcomes), context.key.reference(check))[index].passed:
            return None
    hint = _(
        "The first call is right, and later ones are not: something is kept from one call to the next. "
        "Look for a global variable, a class attribute or a default argument that you change."
    )
    return inquiry.verdict.named("leftover-state", hint)
