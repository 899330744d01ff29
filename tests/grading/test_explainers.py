"""An explainer is one file, whose causes reach the report and change no verdict."""

import re
import sys
import textwrap

import pytest

from grader import explain
from grader.course.course import Course
from grader.explain import explainers
from grader.explain.assessment import Assessment
from grader.explain.explaining import all_explainers, general_mistakes
from grader.grading import pipeline
from grader.grading.context import open_context
from tests.support import checks, diagnoses, run, with_rubric, wrapped, write

EXAMPLE = textwrap.dedent(re.search(r"(?s)    from grader.*?(?=\nExplainers run)", explain.__doc__)[0])
MIXES = wrapped("loss + np.sin(len(X) - 1), dW")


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
    assert checks(run(context, MIXES, "softmax_vec"))["softmax_vec.data_loss"].diagnosis == "one-sample-only"
    add_a_file(EXAMPLE)
    check = checks(run(with_rubric(context, credit={"samples-mixed": 1}), MIXES, "softmax_vec"))[
        "softmax_vec.data_loss"
    ]

    assert (check.status, check.diagnosis, check.hint) == (
        "failed",
        "samples-mixed",
        "It is right for one sample, and mixes up several.",
    )
    assert check.score > 0
    assert "samples-mixed" in general_mistakes()


def test_code_that_dies_when_an_explainer_runs_it_again_is_still_graded(context, add_a_file):
    add_a_file(EXAMPLE)
    files = wrapped("loss + np.sin(len(X)) if len(X) > 1 else __import__('ctypes').CDLL(None)._exit(1), dW")

    assert checks(run(context, files, "softmax_vec"))["softmax_vec.data_loss"].status == "failed"


def test_an_explainer_that_another_file_imports_runs_once(add_a_file):
    before = len(all_explainers())
    add_a_file("from grader.explain.explainers.patterns import pattern")

    assert len(all_explainers()) == before


def test_an_explainer_that_raises_costs_the_student_nothing(context, add_a_file):
    add_a_file(EXAMPLE.replace("return Cause([failure.check], MIXED)", "return 1 / 0"))
    result = run(context, MIXES, "softmax_vec")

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


DOUBLING = {
    "reference/hw/m.py": "def fast(x):\n    return 2 * x\n\n\ndef f(x):\n    # BEGIN SOLUTION\n"
    "    return [2 * each for each in x]\n    # END SOLUTION\n",
    "reference/hw.variants.yaml": "short: {hint: Too short., forms: [{units: f, replace: {'in x': 'in x[1:]'}}]}",
    "rubrics/hw.yaml": "assignment: hw\nunits: {f: 1}\nhidden: [f.secret]\n",
    "assignments/hw/checks.py": '''
from grader.checks import Assignment, holds

assignment = Assignment("hw")
unit = assignment.unit("f", "f", "m.py:f")

@unit.matches_reference(cases=[{"N": 5}, {"N": 6}])
def value(f, rng, N):
    """It doubles."""
    return {"y": f(rng.randn(N))}

@unit.matches_reference(lambda trial: [holds(abs(trial.seen["y"] - trial.expected["y"]).max() < 1e-6, "Wrong.")])
def secret(f, rng):
    """Its judge raises against the variant."""
    return {"y": f(rng.randn(137))}

@unit.own_loops(["fast"], forfeit=True)
def loops(f, rng):
    """It has a loop."""
    x = rng.randn(9)
    return lambda: {"y": f(x)}
''',
}


def doubled(folder, body):
    course = Course(write(folder, DOUBLING))
    with open_context(course.load("hw"), course.rubric(course.rubric_path("hw"))) as context:
        work = f"def fast(x):\n    return 2 * x\n\n\ndef f(x):\n    return {body}\n"
        return run(context, {"m.py": work}, finds_lines=True)


def test_a_fault_in_explaining_a_hidden_check_stays_in_that_check(tmp_path):
    result = doubled(tmp_path, "[3 * each for each in x]")

    assert (checks(result)["f.value"].status, checks(result)["f.secret"].status) == ("failed", "not_graded")
    assert "broadcast" not in str(result)


def test_work_that_only_calls_supplied_code_earns_nothing_once_its_slip_is_mended(tmp_path):
    result = doubled(tmp_path, "fast(z)")

    assert (result.score, diagnoses(result)) == (0, {"delegates"})
