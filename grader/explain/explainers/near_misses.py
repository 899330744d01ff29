"""Results that are one step from right, though no edit may reach that step. Such work is a slip, and not nonsense."""

import ast
import contextlib
import difflib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, product

from grader.checks.causes import MarkedLines
from grader.checks.declare import Check
from grader.checks.mistakes import Wrapper
from grader.checks.situations import WITHOUT_LAYER
from grader.checks.space import Space
from grader.checks.verdicts import JudgedCase, Verdict
from grader.errors import AuthoringError
from grader.explain import Cause, Failure, Failures, Mistake, Precision, Size, Stage, joint_explainer
from grader.repair.functions import Function
from grader.running.checking import run_checks
from grader.running.definition import Definition
from grader.running.harness import Harness
from grader.sandbox.process import StoppedError
from grader.sandbox.session import LoadError
from grader.text import _

MOST_LAYERS, MOST_RENAMINGS = 8, 3
MISNAMED_METHOD = Mistake("misnamed-method", _("The method `{given}` must be called `{wanted}`."))
LAYER_MISSING = Mistake("layer-missing", _("The module is right, except that it lacks one layer."))
LAYER_EXTRA = Mistake("layer-extra", _("The module is right, except that it has one layer too many."))
ONE_SAMPLE_ONLY = Mistake(
    "one-sample-only",
    _("It is right for one sample, and not for several. Follow the axis of the samples through each line."),
    Precision.SYMPTOM,
)


@joint_explainer(Stage.RESULTS, 5, [MISNAMED_METHOD])
def misnamed_method(failures: Failures) -> Iterator[Cause]:
    """A class lacks a method of the starter's, and has one that nothing calls. It is run with that in its place."""
    if not (first := next(iter(failures), None)) or first.check.unit.target is None:
        return
    definition, checks = first.harness.definition, [each.check for each in failures]
    for method, wanted in islice(_renamings(definition, first.check.unit.target.name), MOST_RENAMINGS):
        with first.harness.runner.fresh({first.check.unit.target.name: (_renaming(method, wanted),)}) as runner:
            verdicts = run_checks(replace(first.harness, runner=runner), checks)
        if mended := [check for check, each in verdicts.items() if each.passed]:
            failed = Verdict("error", _("The class has no method `{name}`.", name=wanted))
            mistake = MISNAMED_METHOD.filled_in(given=method.node.name, wanted=wanted)
            yield Cause(checks, instead=dict.fromkeys(checks, failed))
            place = MarkedLines(definition.tree.locate(*method.key))
            yield Cause(mended, mistake, Size.ONE_EDIT, place, only_stops=True)
            return


def _renamings(definition: Definition, name: str) -> Iterator[tuple[Function, str]]:
    """Each method that could be meant for one that the starter's class has, the closest in spelling first."""
    own = {each.node.name: each for each in definition.functions if each.owner and definition.contains(each.key)}
    node = definition.candidate.node if definition.candidate else None
    parts = list(ast.walk(node)) if isinstance(node, ast.ClassDef) else []
    defined = {each.name for each in parts if isinstance(each, ast.FunctionDef)}
    called = {each.attr for each in parts if isinstance(each, ast.Attribute)}
    starters = definition.methods_in_the_starter(name)
    for wanted in sorted(starters - defined) if parts else ():
        unused = own.keys() - called - starters
        yield from ((own[each], wanted) for each in difflib.get_close_matches(wanted, unused, cutoff=0))


def _renaming(method: Function, wanted: str) -> Wrapper:
    """A closure, so that the child gets it without importing this module."""
    given = method.node.name
    return lambda cls: type(cls.__name__, (cls,), {wanted: vars(cls)[given]})


@joint_explainer(Stage.RESULTS, 45, [LAYER_MISSING, LAYER_EXTRA])
def one_layer_off(failures: Failures) -> Iterator[Cause]:
    """A module with other parameters is compared again, with one layer passed over in it or in the reference."""
    unnamed = [each for each in failures if each.check.has_layers and not each.explanation.mistake]
    first = next((each for each in unnamed if each.check in each.check.unit.ordinary), None)
    if first is None or unnamed[0].check is not first.check.unit.checks[0]:
        return
    with first.harness.runner.fresh() as runner:
        harness = Harness(runner, first.harness.key, first.harness.rubric, first.harness.course)
        for layer, mistake in product(range(MOST_LAYERS), (LAYER_MISSING, LAYER_EXTRA)):
            if _fits(first, harness, mistake, layer):
                explained = [each.check for each in unnamed if _fits(each, harness, mistake, layer)]
                yield Cause(explained, mistake, Size.ONE_STEP)
                return


def _fits(failure: Failure, harness: Harness, mistake: Mistake, layer: int) -> bool:
    """A self-check has no answers for a reference that lacks a layer."""
    check, judged = failure.check, list[JudgedCase]()
    cases = [{**case, WITHOUT_LAYER: layer} for case in check.cases]
    with contextlib.suppress(LoadError, StoppedError, AuthoringError):
        if mistake is LAYER_EXTRA:
            judged = harness.cases(check, harness.run(check, "bare", cases))
        elif failure.seen:
            judged = harness.cases(check, failure.seen, cases=cases)
    return bool(judged) and all(case.passed for case in judged)


@joint_explainer(Stage.RESULTS, 80, [ONE_SAMPLE_ONLY])
def right_for_one_sample(failures: Failures) -> Iterator[Cause]:
    """The unit's space fails in its usual case, and passes with a single sample. Zeros may do that by chance."""
    for space in (each for each in failures if _passes_only_with_one_sample(each.check, each.verdict.cases)):
        relied_on = {space.check, *space.check.prerequisites}
        alike = [each for each in failures if each.check.unit is space.check.unit and each.check in relied_on]
        if not any(each.explanation.mistake and each.explanation.mistake.id == "zeros" for each in alike):
            unexplained = [each.check for each in alike if not each.explanation.is_specific]
            yield Cause(unexplained, ONE_SAMPLE_ONLY, Size.ONE_STEP)


def _passes_only_with_one_sample(check: Check, cases: Sequence[JudgedCase]) -> bool:
    if not (isinstance(check.cases, Space) and cases) or cases[0].passed:
        return False
    alone = (case for case in cases if case.sizes == {**cases[0].sizes, "N": 1})
    return any(case.passed and case.outcome.values for case in alone)
