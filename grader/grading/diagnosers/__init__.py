"""The fourth stage: names the cause of each fault. The first diagnoser that has an answer decides."""

from collections.abc import Callable
from dataclasses import replace

from grader.checks.verdicts import Fault, Verdict
from grader.grading.assessed import Assessed
from grader.grading.context import Context
from grader.grading.diagnosers import excuses, numeric, sizes, state, variants
from grader.grading.diagnosers.inquiry import Inquiry
from grader.grading.judge import grader_fault
from grader.grading.observe import Observed, Observer

DIAGNOSERS: tuple[Callable[[Inquiry], Verdict | None], ...] = (
    variants.convention,
    variants.inherited_convention,
    excuses.statement_that_could_not_run,
    variants.stated_by_the_judge,
    variants.inherited_variants,
    variants.slip,
    excuses.borrowed_by_a_toy,
    sizes.one_kind_of_input,
    sizes.hard_coded_size,
    numeric.pattern,
    state.leftover_state,
)


def diagnose(context: Context, judged: Assessed, observed: Observed, observer: Observer) -> Assessed:
    assessed = judged
    for check in observed:
        if assessed.verdicts[check].is_fault and assessed.verdicts[check].fault is Fault.RESULT:
            verdict = _diagnosed(Inquiry(context, assessed, check, observer))
            assessed = replace(assessed, verdicts={**assessed.verdicts, check: verdict})
    return assessed


def _diagnosed(inquiry: Inquiry) -> Verdict:
    try:
        found = next(filter(None, (diagnoser(inquiry) for diagnoser in DIAGNOSERS)), inquiry.verdict)
    except Exception as error:
        return grader_fault(inquiry.context, error)
    if found.diagnosis in inquiry.context.rubric.accept:
        return replace(found, status="passed")
    return replace(found, is_scaled=numeric.is_scaled(inquiry))
