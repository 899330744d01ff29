"""The runner's cache and budget, and the one comparison with the answer key."""

import ast
import contextlib
import dataclasses

import pytest

from grader.errors import AuthoringError
from grader.grading.locate import search_in
from grader.repair.functions import UNEDITED, written
from grader.running import runner as runners
from grader.running.definition import Definition
from grader.running.harness import Harness
from grader.running.runner import Runner
from grader.sandbox.process import StoppedError
from grader.sandbox.session import History
from grader.submission.files import Files
from grader.submission.planning.planner import plan_program
from grader.submission.program import LoadMode
from tests.support import GOOD, appended, with_limits, wrapped

COUNTS_ITS_CALLS = appended("CALLS = []", files=wrapped("CALLS.append(1) or len(CALLS), dW"))


@contextlib.contextmanager
def harness_on(context, files):
    unit, search = context.loaded.assignment.units["softmax_vec"], search_in(context, Files.of(files), ())
    candidate = search.candidates(unit.target)[0]
    program = plan_program(search.tree, {unit.target: candidate.symbol}, LoadMode(), is_live=False)
    with Runner(Definition(unit, search.tree, candidate, program), context.conditions, History()) as runner:
        yield Harness(runner, context.key, context.rubric, context.loaded.course.root), unit


def first_loss(outcomes):
    return outcomes[0].values["loss"].item()


def returning(harness, code):
    """The function under test, and the change that makes it return this."""
    function = next(each for each in harness.definition.functions if harness.definition.contains(each.key))
    statement = function.node.body[-1]
    assert isinstance(statement, ast.Return)
    return function, {statement.value: written(code, statement)}


def test_run_always_runs_and_recall_only_once(context):
    with harness_on(context, COUNTS_ITS_CALLS) as (harness, unit):
        runner, check = harness.runner, unit["data_loss"]

        assert first_loss(runner.run(check)) < first_loss(runner.run(check))
        assert first_loss(runner.run_cached(check)) == first_loss(runner.run_cached(check))
        assert first_loss(runner.run_cached(check)) != first_loss(runner.run_cached(check, draw=1))
        with runner.fresh() as fresh:
            assert first_loss(fresh.run_cached(check)) == 1


def test_a_patch_holds_for_its_own_runner_alone(context):
    with harness_on(context, GOOD) as (harness, unit):
        runner, check = harness.runner, unit["data_loss"]
        patched = runner.with_patch(UNEDITED.with_edit(*returning(harness, "7, W")))

        assert first_loss(patched.run_cached(check)) == 7
        assert first_loss(runner.run_cached(check)) != 7


def test_edits_are_counted_and_one_that_ends_its_child_is_passed_over(context):
    with harness_on(context, GOOD) as (harness, unit):
        runner, check = harness.runner, unit["data_loss"]
        harmless, fatal = (
            UNEDITED.swaps_with(*returning(harness, code))
            for code in ("7, W", "__import__('ctypes').CDLL(None)._exit(1)")
        )
        list(runner.try_edits(check, 0, [harmless] * 3, cost=5))
        assert runner.budget.edits == runners.EDITS_FOR_A_UNIT - 15

        before, lost, after = runner.try_edits(check, 0, [harmless, fatal, harmless])
        assert (first_loss([before]), lost, first_loss([after])) == (7, None, 7)
        assert runner.budget.edits < runners.EDITS_FOR_A_UNIT - runners.EDITS_PER_STOP

        runner.budget.edits = 0
        with pytest.raises(StoppedError):
            list(runner.try_edits(check, 0, [fatal]))


def test_after_a_hang_there_is_less_time(context):
    with harness_on(with_limits(context, seconds=0.2), wrapped("sum(iter(int, 1)), dW")) as (harness, unit):
        with pytest.raises(StoppedError):
            harness.run(unit["data_loss"])

        assert harness.runner.budget.seconds == 0.2 * runners.AFTER_A_HANG


def test_each_result_may_follow_another_version_of_the_reference(context):
    with harness_on(context, GOOD) as (harness, unit):
        check = unit["unusual_inputs"]
        slip = (next(each for each in harness.variants if each.id == "missing-mean" and each.is_stock),)
        right, wrong = context.key.answer(check), context.key.expected(check, slip)
        mixed = tuple(
            one.model_copy(update={"values": one.values | {n: v for n, v in other.values.items() if "dW" in n}})
            for one, other in zip(right, wrong, strict=True)
        )

        assert harness.fit(check, right, [(), slip]) == [()]
        assert harness.fit(check, wrong, [(), slip]) == [slip]
        assert set(harness.fit(check, mixed, [(), slip])) == {(), slip}
        assert harness.fit(check, mixed, [()]) is harness.fit(check, mixed, [slip]) is None


def test_an_answer_that_a_recorded_key_lacks_is_a_fault_and_no_pass(context):
    with harness_on(context, GOOD) as (harness, unit):
        recorded = dataclasses.replace(harness, key=dataclasses.replace(context.key, reference=None))
        seen = context.key.answer(unit["data_loss"])

        with pytest.raises(AuthoringError, match="own cases"):
            recorded.cases(unit["data_loss"], seen, draw=12345)
