"""Tests the reference against itself, since every other check takes it on trust."""

from collections.abc import Iterator

from grader.checks.declare import Check, Unit
from grader.checks.space import Space, case_in_words
from grader.checks.types.differences import is_exact
from grader.grading.context import Context


def faults_of_the_reference(context: Context, unit: Unit) -> list[str]:
    """For each check, the first case in which the reference raises, is not finite, or has a wrong gradient."""
    faults = (next(_faults_in(context, check), None) for check in context.checks_of(unit))
    return list(filter(None, faults))


def _faults_in(context: Context, check: Check) -> Iterator[str]:
    def fault(index: int, what: str) -> str:
        case = f" with {case_in_words(check.cases[index])}," if check.cases[index] else ""
        return f"{check.place}: in {check.name},{case} {what}"

    advice = " Mend it, or rule that out with `vary` or `unusual`." if isinstance(check.cases, Space) else ""
    for index in context.key.left_out(check):
        problem = context.key.answer(check)[index].problem
        what = f"raises `{problem.type}: {problem.message}`" if problem else "returns NaN or infinity"
        yield fault(index, f"the reference {what}.{advice}")
    if not (check.self_test and context.key.reference):
        return
    for index, outcome in enumerate(context.key.reference.runner(check.unit).run(check.self_test, "bare")):
        if outcome.problem:
            yield fault(index, f"the reference's gradients cannot be tested: `{outcome.problem.message}`.")
        for name, table in outcome.values.items():
            if isinstance(table, str):
                yield fault(index, f"the reference's `{name}` is {table}.")
            elif not is_exact(table):
                what = f"the reference's `{name}` is not the gradient of its forward pass, or the inputs lie on a kink."
                yield fault(index, what + advice)
