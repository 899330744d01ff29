"""Code that works in some cases and not in others, where the cases themselves show the cause."""

import ast
import contextlib
from collections.abc import Iterator
from dataclasses import replace

from grader.checks.mistakes import INPUT_KIND, UNUSUAL_INPUTS
from grader.explain import Cause, Failure, Failures, Mistake, Precision, Stage, explainer
from grader.sandbox.process import StoppedError
from grader.sandbox.session import LoadError
from grader.text import Text, _

ON_ONE_KIND = [Mistake(kind, hint, Precision.GENERAL) for kind, hint in UNUSUAL_INPUTS.items()]
HARD_CODED_SIZE = Mistake(
    "hard-coded-size",
    _(
        "The code only runs properly when {axis} is {size}, a number that is written in it. "
        "Read the sizes from the arrays' shapes."
    ),
    Precision.GENERAL,
)
LEFTOVER_STATE = Mistake(
    "leftover-state",
    _(
        "The first call is right, and later ones are not: something is kept from one call to the next. "
        "Look for a global variable, a class attribute or a default argument that you change."
    ),
    Precision.GENERAL,
)
TAKE_AXES = ("size", "sum", "mean", "max", "transpose", "swapaxes", "permute")


@explainer(Stage.RESULTS, 60, ON_ONE_KIND)
def one_kind_of_input(failures: Failures) -> Iterator[Cause]:
    """It is right on ordinary inputs, and on every kind of unusual input but one."""
    for failure in failures.unexplained:
        kinds = {case.sizes.get(INPUT_KIND) for case in failure.verdict.cases if not case.passed}
        checks = failure.assessment.checks
        if all(checks[each].verdict.passed for each in failure.check.unit.ordinary if each in checks):
            yield from (Cause([failure.check], mistake) for mistake in ON_ONE_KIND if kinds == {mistake.id})


@explainer(Stage.RESULTS, 65, [HARD_CODED_SIZE])
def hard_coded_size(failures: Failures) -> Iterator[Cause]:
    """It works at one size of an axis and at no other, and that number is written in it."""
    for failure in (each for each in failures.unexplained if each.can_be_compared):
        candidate = failure.harness.definition.candidate
        written = _numbers_in(candidate.node) if candidate and candidate.node else set()
        for axis, size in _only_working_sizes(failure):
            if size in written:
                hint = Text(HARD_CODED_SIZE.hint, axis=axis, size=size)
                yield Cause([failure.check], replace(HARD_CODED_SIZE, hint=hint))
                break


def _only_working_sizes(failure: Failure) -> Iterator[tuple[str, int]]:
    """Sizes of 1 and 2 are left out, since most code holds those numbers."""
    cases = dict(enumerate(failure.verdict.cases))
    working = [at for at, case in cases.items() if case.passed] or [at for at, case in cases.items() if case.claims]
    if not working or len(cases) - len(working) < 2:
        return
    for axis, size in cases[working[0]].sizes.items():
        if type(size) is int and size > 2 and working == [at for at in cases if cases[at].sizes.get(axis) == size]:
            yield axis, size


def _numbers_in(node: ast.AST) -> set[object]:
    """The constants in some code, less those that name an axis."""
    match node:
        case ast.Constant(number):
            return {number}
        case ast.keyword("axis" | "axes" | "dim") | ast.Subscript(ast.Attribute(attr="shape")):
            return set()
        case ast.Call(ast.Attribute(array, name), arguments) if name in TAKE_AXES:
            parts: list[ast.AST] = [
                array,
                *(each for each in arguments if not isinstance(each, ast.Constant | ast.Tuple)),
            ]
        case _:
            parts = list(ast.iter_child_nodes(node))
    return set().union(*map(_numbers_in, parts))


@explainer(Stage.RESULTS, 80, [LEFTOVER_STATE])
def leftover_state(failures: Failures) -> Iterator[Cause]:
    """Each case passes when it is the first thing that a new process does."""
    for failure in failures.unexplained:
        may_keep_state = failure.can_be_compared and failure.harness.definition.program.may_keep_state
        if may_keep_state and all(_passes_alone(failure, case) for case in range(len(failure.seen))):
            yield Cause([failure.check], LEFTOVER_STATE)


def _passes_alone(failure: Failure, case: int) -> bool:
    with contextlib.suppress(LoadError, StoppedError), failure.harness.runner.fresh() as runner:
        judged = failure.harness.case(failure.check, case, runner.run_case(failure.check, case, "plain"))
        return judged is not None and judged.passed
    return False
