"""Code that is right in some cases and wrong in others. The failure is narrowed to what sets those cases apart."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import replace

from grader.checks.mistakes import Variants
from grader.checks.situations import EVERYDAY, LEFTOVER_STATE, Situation
from grader.checks.space import Scenario, Space
from grader.checks.types.base import Role
from grader.checks.verdicts import JudgedCase
from grader.explain import Cause, Failure, Mistake, Precision, Size, Stage, explainer
from grader.text import _, joined

BY_SITUATION = {each: Mistake(each.diagnosis, each.hint, Precision.GENERAL) for each in Situation}
IN_THE_PROCESS = Mistake(
    LEFTOVER_STATE,
    _(
        "The first call is right, and later ones are not: something is kept from one call to the next. "
        "Look for a global variable, a class attribute or a default argument that you change."
    ),
    Precision.GENERAL,
)
HARD_CODED_SIZE = Mistake(
    "hard-coded-size",
    _(
        "The code only runs properly when {axis} is {size}, a number that is written in it. "
        "Read the sizes from the arrays' shapes."
    ),
    Precision.GENERAL,
)
TAKE_AXES = ("size", "sum", "mean", "max", "transpose", "swapaxes", "permute")


@explainer(Stage.RESULTS, 60, [*BY_SITUATION.values(), HARD_CODED_SIZE])
def narrowed(failure: Failure) -> Cause | None:
    """The cause is the earlier cases in the process, a number in the code, or the fewest choices that still fail."""
    check, cases = failure.check, failure.verdict.cases
    if not cases or check.role is Role.SECOND_OPINION:
        return None
    may_keep_state = failure.harness.definition.program.may_keep_state
    if failure.can_be_compared and may_keep_state and all(map(failure.passes_alone, range(len(cases)))):
        return Cause([check], IN_THE_PROCESS, Size.ONE_STEP, is_everyday=True)
    if isinstance(check.cases, Space):
        return _in_a_space(failure, check.cases)
    mistake = _hard_coded(failure, cases) if failure.can_be_compared else None
    return Cause([check], mistake) if mistake else None


def _in_a_space(failure: Failure, space: Space) -> Cause | None:
    """The usual case must pass. The mistake is named only if all the choices that fail have the same diagnosis."""
    check, harness, known = failure.check, failure.harness, failure.assessment.checks
    if not all(known[each].verdict.passed for each in check.unit.ordinary if each in known):
        return None
    conventions = [each for each in failure.assessment.followed if each[-1] in harness.conventions]
    judged = {each: harness.cases(check, failure.seen, each) for each in [(), *conventions]}
    followed = max(judged, key=lambda each: sum(case.passed for case in judged[each]))
    failed = [at for at, case in enumerate(judged[followed]) if not case.passed]
    if not failed or failed[0] == 0:
        return None
    alone = [space.scenarios[at] for at in failed if len(space.scenarios[at]) == 1]
    scenario, case = _fewest_choices(failure, space.scenarios[failed[0]], judged[followed][failed[0]], followed)
    verdict = check.type.verdict_on([case], harness)
    message = joined([space.contrast(scenario), verdict.message])
    verdict = replace(verdict, status="failed" if verdict.status == "missing" else verdict.status, message=message)
    # Of two choices that fail together, the later is the more particular: a history, and not a setting.
    mistakes = [BY_SITUATION[each[-1].situation] for each in alone or [scenario]]
    mistake = mistakes[0] if len(set(mistakes)) == 1 else None
    instead = {check: replace(verdict, cases=failure.verdict.cases)}
    is_everyday = any(map(_is_everyday, [*alone, scenario]))
    return Cause([check], mistake, Size.ONE_STEP, instead=instead, is_everyday=is_everyday)


def _is_everyday(scenario: Scenario) -> bool:
    """Whether real use meets it, at least under some settings."""
    situations = {choice.situation for choice in scenario} - {Situation.ONE_SETTING}
    return bool(situations) and situations.issubset(EVERYDAY)


def _fewest_choices(
    failure: Failure, scenario: Scenario, case: JudgedCase, followed: Variants
) -> tuple[Scenario, JudgedCase]:
    """Drops each choice without which it still fails. A self-check has no answers for those cases, and drops none."""
    space = failure.check.cases
    assert isinstance(space, Space)
    for choice in scenario:
        others = tuple(each for each in scenario if each is not choice)
        if len(others) > 1 and space.allows(others):
            judged = failure.judged_on([space.case(others)], followed)
            if judged and not judged[0].passed:
                scenario, case = others, judged[0]
    return scenario, case


def _hard_coded(failure: Failure, cases: Sequence[JudgedCase]) -> Mistake | None:
    """It works at one size of an axis and at no other, and that number is written in it."""
    candidate = failure.harness.definition.candidate
    for axis, size in _only_working_sizes(cases):
        if candidate and candidate.node and size in _numbers_in(candidate.node, axis):
            return HARD_CODED_SIZE.filled_in(axis=axis, size=size)
    return None


def _only_working_sizes(cases: Sequence[JudgedCase]) -> Iterator[tuple[str, int]]:
    """Sizes of 1 and 2 are left out, since most code holds those numbers."""
    working = [case.sizes for case in cases if case.passed] or [case.sizes for case in cases if case.claims]
    if not working or len(cases) - len(working) < 2:
        return
    for axis, size in working[0].items():
        at_that_size = [case.sizes for case in cases if case.sizes.get(axis) == size] if type(size) is int else []
        if at_that_size == working and size > 2:
            yield axis, size


def _numbers_in(node: ast.AST, axis: str) -> set[object]:
    """The constants in some code, less those that name an axis. Where this size is a parameter, it is not fixed."""
    match node:
        case ast.Constant(number):
            return {number}
        case ast.arguments(args=parameters) if any(each.arg == axis for each in parameters):
            return set()
        case ast.keyword("axis" | "axes" | "dim") | ast.Subscript(ast.Attribute(attr="shape")):
            return set()
        case ast.Call(ast.Attribute(array, name), arguments) if name in TAKE_AXES:
            parts: list[ast.AST] = [
                array,
                *(each for each in arguments if not isinstance(each, ast.Constant | ast.Tuple)),
            ]
        case _:
            parts = list(ast.iter_child_nodes(node))
    return set().union(*(_numbers_in(each, axis) for each in parts))
