import ast
import dataclasses

import pytest

from grader.explain.explainers.cases import _numbers_in
from grader.grading.context import open_key
from grader.running.variants import apply_variants
from tests.support import (
    DENSE,
    GOOD,
    ROOT,
    appended,
    checks,
    diagnoses,
    edited,
    in_softmax,
    run,
    share,
    statuses,
    wrapped,
)

GRADIENT = "softmax_vec.data_gradient"


def with_variants(context, *wanted):
    forms = [next(v for v in context.key.variants if (v.id, v.unit) == each) for each in wanted]
    return apply_variants(context.loaded.solution, context.loaded.assignment, forms)


@pytest.mark.parametrize(
    ("gradient", "diagnosis", "words"),
    [
        ("dW * W.shape[1]", "factor", "C times too large"),
        ("dW / W.shape[0]", "factor", "D times too small"),
        ("-dW", "gradient-sign", "wrong sign"),
        ("2 * dW", "factor", "twice"),
        ("dW / 2", "factor", "half"),
        ("3.7 * dW", "factor", "3.7 times"),
        ("dW.T", "transposed", "transposed"),
        ("dW.sum(axis=0)", "wrong-shape", "shape"),
        ("dW + 0.25", "offset", "+0.25"),
        ("dW / 0", "not-finite", "NaN"),
        ("np.vstack([dW[:-1], dW[-1:] + 1])", "some-rows", "rows"),
        ("np.hstack([dW[:, :-1], dW[:, -1:] * 0])", "some-columns", "columns"),
    ],
)
def test_general_causes(context, gradient, diagnosis, words):
    check = checks(run(context, wrapped(f"loss, {gradient}"), "softmax_vec"))[GRADIENT]

    assert (check.status, check.diagnosis) == ("failed", diagnosis)
    assert words in check.hint


def test_zeros_are_named(context):
    result = run(context, edited("return dH.dot(self.W.T)", "return 0 * dH.dot(self.W.T)", DENSE), "dense_backward")
    assert diagnoses(result) == {"zeros"}


@pytest.mark.parametrize("gradient", ["np.sin(dW)", "dW * (2 if len(X) > 5 else 3)"])
def test_no_cause_is_named_unless_it_explains_every_case(context, gradient):
    check = checks(run(context, wrapped(f"loss, {gradient}"), "softmax_vec"))[GRADIENT]
    assert (check.status, check.diagnosis) == ("failed", None)


def test_a_hard_coded_size_is_named(context):
    check = checks(run(context, edited("P - np.eye(C)[y]", "P - np.eye(10)[y]"), "softmax_vec"))[GRADIENT]
    assert (check.diagnosis, "C is 10" in check.hint) == ("hard-coded-size", True)


@pytest.mark.parametrize(("signature", "numbers"), [("x, length=50", set()), ("x, other=50", {50})])
def test_the_default_of_a_size_that_is_passed_is_no_hard_coded_size(signature, numbers):
    assert _numbers_in(ast.parse(f"def f({signature}): pass"), "length") == numbers


def test_state_from_an_earlier_call_is_named(context):
    files = appended("calls = []", files=wrapped("calls.append(loss) or sum(calls), dW"))
    assert checks(run(context, files, "softmax_vec"))["softmax_vec.data_loss"].diagnosis == "leftover-state"


def test_a_gradient_that_is_right_for_a_wrong_loss_is_said_to_be(context):
    result = checks(run(context, in_softmax("X = X**3 / 4"), "softmax_vec"))

    assert result[GRADIENT].diagnosis == "consistent-gradient"
    assert result["softmax_vec.numerical_gradient"].status == "passed"


def test_two_mistakes_in_one_function_are_both_found(context):
    files = with_variants(context, ("l2-spectral", "hinge_vec"), ("lecture-hinge", "hinge_vec"))
    files = {
        path: text.replace("total_loss / N", "total_loss").replace("gradient / N", "gradient")
        for path, text in files.items()
    }
    assert diagnoses(run(context, files, "hinge_vec")) == {"missing-mean", "l2-spectral"}


def test_a_factor_that_only_moved_is_charged_once(context):
    files = edited("(P - np.eye(C)[t]) / N", "P - np.eye(C)[t]", "utils/model_loss.py")
    files = edited(".T.dot(dH) +", ".T.dot(dH) / len(dH) +", DENSE, files)
    files = edited("np.sum(dH, axis=0)", "np.mean(dH, axis=0)", DENSE, files)
    result = run(context, files)

    assert share(run(context, files, "cross_entropy")) == 1  # an appeal on one unit agrees

    assert diagnoses(result) == {"moved-factor"}
    assert [unit.id for unit in result.units if unit.score < unit.max_score] == ["dense_backward"]


def test_a_consequence_is_blocked_and_earns_the_credit_of_the_slip(context):
    result = run(context, edited("(P - np.eye(C)[t]) / N", "(P - np.eye(C)[t])", "utils/model_loss.py"))

    blocked = checks(result)["mlp.backpropagation"]
    assert (blocked.status, blocked.diagnosis) == ("blocked", None)
    assert "`cross_entropy`" in blocked.message
    assert blocked.score == blocked.max_score / 2


def test_the_starter_earns_nothing(context):
    result = run(context, context.loaded.starter)

    assert result.score == 0
    assert {unit.id: statuses(result, unit.id) for unit in result.units} == {
        unit.id: {"blocked" if unit.id == "mlp" else "missing"} for unit in result.units
    }


@pytest.mark.parametrize("stub", ["return 0, np.zeros_like(W)", "return None", "return 0.0, W", "pass\nreturn"])
def test_a_stub_that_does_not_raise_earns_nothing_even_for_being_loop_free(context, stub):
    result = run(context, in_softmax(stub), "softmax_vec", "linear_classifier")

    assert (result.units[0].score, statuses(result, "softmax_vec")) == (0, {"missing"})
    assert checks(result)["linear_classifier.softmax_digits"].score == 0


def test_a_written_backward_is_blocked_by_a_forward_stub(context):
    files = edited('self.cache = {"X"', 'raise NotImplementedError\n        self.cache = {"X"', DENSE)
    result = run(context, files, "dense_backward")
    assert (result.score, "missing" in statuses(result)) == (0, False)


def test_the_worst_entry_is_shown_with_enough_digits(context):
    check = checks(
        run(context, wrapped("loss, dW + 0.002 * (np.arange(dW.size) == 13).reshape(dW.shape)"), "softmax_vec")
    )[GRADIENT]

    comparison = check.evidence.comparison
    assert (comparison.index, comparison.wrong, "`dW[4, 1]`" in check.message) == ((4, 1), 1, True)
    assert float(comparison.returned) - float(comparison.expected) == pytest.approx(0.002, abs=1e-6)


@pytest.mark.slow
def test_verdicts_do_not_depend_on_the_seed(context):
    folder = ROOT / "examples/slips"
    files = GOOD | {path: (folder / path).read_text("utf-8") for path in GOOD}
    verdicts = set()
    for seed in range(3):
        key = open_key(context.loaded, context.launcher, f"seed {seed}")
        result = run(dataclasses.replace(context, key=key), files)
        key.close()
        verdicts.add(tuple((name, each.status, each.diagnosis) for name, each in checks(result).items()))
    assert len(verdicts) == 1
