"""An explainer is one file, whose causes reach the report and change no verdict."""

import sys

import pytest

from grader.explain import explainers
from grader.explain.assessment import Assessment
from grader.explain.explaining import all_explainers, general_mistakes
from grader.grading import pipeline
from tests.support import checks, run, with_rubric, wrapped

ROUNDING = """
from grader.explain import Cause, Mistake, Precision, Stage, explainer

ROUNDED = Mistake("rounded", "The results are rounded.", Precision.GENERAL)


@explainer(Stage.RESULTS, 75, [ROUNDED])
def rounded(failures):
    for failure in failures.unexplained:
        if all(value == value.round() for each in failure.seen for value in each.values.values() if not value.ndim):
            yield Cause([failure.check], ROUNDED)
"""
ROUNDS = wrapped("round(loss), dW")


@pytest.fixture
def add_a_file(tmp_path, monkeypatch):
    def add(text):
        (tmp_path / "added.py").write_text(text)
        all_explainers.cache_clear()

    monkeypatch.setattr(explainers, "__path__", [*explainers.__path__, str(tmp_path)])
    yield add
    sys.modules.pop(f"{explainers.__name__}.added", None)
    all_explainers.cache_clear()


def test_a_new_explainer_names_its_mistake_and_a_rubric_may_credit_it(context, add_a_file):
    assert checks(run(context, ROUNDS, "softmax_vec"))["softmax_vec.data_loss"].diagnosis is None
    add_a_file(ROUNDING)
    check = checks(run(with_rubric(context, credit={"rounded": 1}), ROUNDS, "softmax_vec"))["softmax_vec.data_loss"]

    assert (check.status, check.diagnosis, check.hint) == ("failed", "rounded", "The results are rounded.")
    assert check.score > 0
    assert "rounded" in general_mistakes()


def test_an_explainer_that_raises_costs_the_student_nothing(context, add_a_file):
    add_a_file(ROUNDING.replace("yield Cause([failure.check], ROUNDED)", "yield 1 / 0"))
    result = run(context, ROUNDS, "softmax_vec")

    assert (result.score, checks(result)["softmax_vec.data_loss"].status) == (None, "not_graded")
    assert checks(result)["softmax_vec.data_gradient"].status == "passed"
    assert "ZeroDivisionError" in result.flags[0].detail


def test_checks_that_one_edit_mends_share_one_cause_and_keep_their_verdicts(context, monkeypatch):
    made, seen = {}, {}
    with_verdicts, redact = Assessment.with_verdicts, pipeline.redact
    monkeypatch.setattr(Assessment, "with_verdicts", lambda self, new: made.update(new) or with_verdicts(self, new))
    monkeypatch.setattr(pipeline, "redact", lambda *given: seen.update(given[2]) or redact(*given))
    run(context, wrapped("loss, -dW"), "softmax_vec", finds_lines=True)
    unit = context.loaded.assignment.units["softmax_vec"]
    known = seen[unit].checks

    assert all(each.first_verdict is made[check] for check, each in known.items())
    assert {unit["data_gradient"], unit["numerical_gradient"]} <= set(known[unit["data_gradient"]].repair.explains)
