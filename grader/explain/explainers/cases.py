"""Code that works in some cases and not in others, where the cases themselves show the cause."""

import ast
from collections.abc import Iterator

from grader.checks.mistakes import INPUT_KIND, UNUSUAL_INPUTS
from grader.explain import Cause, Failure, Mistake, Precision, Stage, explainer
from grader.text import _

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
def one_kind_of_input(failure: Failure) -> Cause | None:
    """It is right on ordinary inputs, and on every kind of unusual input but one."""
    kinds = {case.sizes.get(INPUT_KIND) for case in failure.verdict.cases if not case.passed}
    checks = failure.assessment.checks
    if not all(checks[each].verdict.passed for each in failure.check.unit.ordinary if each in checks):
        return None
    return next((Cause([failure.check], mistake) for mistake in ON_ONE_KIND if kinds == {mistake.id}), None)


@explainer(Stage.RESULTS, 65, [HARD_CODED_SIZE])
def hard_coded_size(failure: Failure) -> Cause | None:
    """It works at one size of an axis and at no other, and that number is written in it."""
    candidate = failure.harness.definition.candidate
    for axis, size in _only_working_sizes(failure) if failure.can_be_compared else ():
        if candidate and candidate.node and size in _numbers_in(candidate.node):
            return Cause([failure.check], HARD_CODED_SIZE.filled_in(axis=axis, size=size))
    return None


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
def leftover_state(failure: Failure) -> Cause | None:
    """Each case passes when it is the first thing that a new process does."""
    may_keep_state = failure.can_be_compared and failure.harness.definition.program.may_keep_state
    if may_keep_state and all(map(failure.passes_alone, range(len(failure.seen)))):
        return Cause([failure.check], LEFTOVER_STATE)
    return None
