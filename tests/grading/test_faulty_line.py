"""The line at fault is proved by an edit, or narrowed down by tracing, with no variant to help."""

import copy
import dataclasses
from fractions import Fraction

import pytest

from grader.authoring.release import release
from grader.course.course import Course
from grader.explain.lines import repairing
from grader.grading.context import open_context
from grader.places.place import Place
from grader.reports.files import as_json
from grader.running.inputs import FRESH
from grader.running.runner import Runner
from grader.selfcheck.handout import Handout
from tests.support import DENSE, GOOD, LOSS, ROOT, checks, edited, notebook, run, share, with_rubric, write

GRADIENT = "dW = X.T.dot(P - np.eye(C)[y]) / N"
CRASHES = edited(GRADIENT, "dW = X.dot(P - np.eye(C)[y]) / N")
SOFTMAX = """\
import numpy as np

def softmax(X, W):
    # BEGIN SOLUTION
    S = X @ W
    {}
    return P / P.sum(axis=1, keepdims=True)
    # END SOLUTION
"""
SOFTMAX_COURSE = {
    "assignments/hw/checks.py": '''\
from grader.checks import Assignment

assignment = Assignment("hw")
softmax = assignment.unit("softmax", "Softmax", "soft.py:softmax")

@softmax.matches_reference()
def large_scores(softmax, rng):
    """Large scores do not overflow."""
    return {"P": softmax(rng.randn(20, 4), 1000 * rng.randn(4, 3))}
''',
    "reference/hw/soft.py": SOFTMAX.format("P = np.exp(S - S.max(axis=1, keepdims=True))"),
    "rubrics/hw.yaml": "format: 1\nassignment: hw\nunits: {softmax: 1}\nshow_fixes: yes\n",
}


@pytest.fixture(scope="module")
def bare(context):
    key = copy.copy(context.key)
    key.variants = ()
    return dataclasses.replace(context, key=key)


def searched(context, files, *only):
    return run(context, files, *only, finds_lines=True)


def marked(result):
    return {place.code for check in checks(result).values() if (place := check.evidence.location)}


def found(result):
    return next(check for check in checks(result).values() if check.status in ("failed", "error") and check.max_score)


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        (GRADIENT, "dW = X.T.dot(P + np.eye(C)[y]) / N", "edit-sign"),
        (GRADIENT, "dW = X.dot(P - np.eye(C)[y]) / N", "edit-product"),
        (GRADIENT, "dW = X.T.dot(S - np.eye(C)[y]) / N", "edit-name"),
        ("loss = -np.mean(np.log(P[range(N), y]))", "loss = -np.mean(np.log2(P[range(N), y]))", "factor"),
        ("P /= np.sum(P, axis=1)[:, None]", "P /= np.max(P, axis=1)[:, None]", "edit-function"),
    ],
)
def test_one_edit_proves_the_line_and_names_the_kind(bare, old, new, kind):
    result = searched(bare, edited(old, new), "softmax_vec")

    assert marked(result) == {new}
    assert kind in {check.diagnosis for check in checks(result).values()}


def test_the_part_of_the_line_and_its_function_are_given(bare):
    place = found(
        searched(bare, edited("(P - np.eye(C)[y]) / N", "(S - np.eye(C)[y]) / N"), "softmax_vec")
    ).evidence.location

    assert (place.function, place.code[slice(*place.span)]) == ("softmax_ce_forward_backward", "S")


def test_the_fault_is_followed_into_a_helper(bare):
    result = searched(bare, edited("dW + reg * W", "dW - reg * W"), "softmax_vec")

    assert found(result).evidence.location.function == "penalised"


def test_two_faults_in_one_unit_are_both_found(bare):
    files = edited("-np.mean(np.log(P[range(N), y]))", "np.mean(np.log(P[range(N), y]))")
    result = searched(bare, edited(GRADIENT, GRADIENT.replace("P -", "P +"), files=files), "softmax_vec")

    assert marked(result) == {"loss = np.mean(np.log(P[range(N), y]))", GRADIENT.replace("P -", "P +")}


def test_an_edit_that_only_makes_up_for_an_earlier_line_gives_way_to_it(bare):
    wrong = "N, C = X.shape[1], W.shape[1]\n    S = X.dot(W)\n    P"
    files = edited(wrong.replace("[1], W", "[0], W"), wrong)

    assert marked(searched(bare, files, "softmax_vec")) == {"N, C = X.shape[1], W.shape[1]"}


def test_a_size_that_was_left_at_1_is_marked_where_it_is_set(bare):
    mean = "loss = -np.mean(np.log(P[range(N), y]))"
    files = edited(mean, "count = 1\n    loss = -np.sum(np.log(P[range(N), y])) / count")
    files = edited(GRADIENT, GRADIENT.replace("/ N", "/ count"), files=files)

    assert marked(searched(bare, files, "softmax_vec")) == {"count = 1"}


@pytest.mark.parametrize(
    ("wrong", "fix"),
    [
        ("P = np.exp(S)", "S = S - S.max(-1, keepdims=True)\nP = np.exp(S)"),
        ("P = np.exp(X @ W)", "P = np.exp(X @ W - (X @ W).max(-1, keepdims=True))"),
    ],
)
def test_an_overflow_is_marked_at_its_exponential(tmp_path, wrong, fix):
    course = Course(write(tmp_path, SOFTMAX_COURSE))
    with open_context(course.load("hw"), course.rubric(course.rubric_path("hw"))) as context:
        check = found(searched(context, {"soft.py": SOFTMAX.format(wrong)}))

    assert (check.diagnosis, check.evidence.location.code, check.evidence.replacement) == ("edit-overflow", wrong, fix)


def test_a_missing_term_is_found_though_every_line_is_right_as_far_as_it_goes(bare):
    result = searched(bare, edited(" + self.reg * self.W", "", DENSE), "dense_backward")

    assert marked(result) == {'self.dW = self.cache["X"].T.dot(dH)'}


def test_an_edit_that_fits_only_the_inputs_seen_proves_nothing(bare, monkeypatch):
    passes = repairing.passes
    monkeypatch.setattr(repairing, "passes", lambda *given: FRESH not in given and passes(*given))

    assert not found(searched(bare, CRASHES, "softmax_vec")).is_a_small_slip


def test_where_no_edit_works_tracing_says_how_far_the_code_is_right(bare):
    wrong = "dW = np.sin(X.T).dot(np.cos(P))"
    check = found(searched(bare, edited(GRADIENT, wrong), "softmax_vec"))

    assert (check.evidence.location.code, check.is_a_small_slip, check.score) == (wrong, False, 0)
    assert "`P` is right, as line 25 leaves it. The mistake is on line 27" in check.evidence.finding


def test_when_a_variant_names_the_cause_its_line_is_still_found(context):
    check = found(searched(context, edited(GRADIENT, GRADIENT.removesuffix(" / N")), "softmax_vec"))

    assert (check.diagnosis, check.evidence.location.line) == ("missing-mean", 27)


def test_a_crash_that_one_edit_mends_earns_a_slips_share(bare):
    with_credit, without = (
        searched(with_rubric(bare, slip_credit=share), CRASHES, "softmax_vec")
        for share in (Fraction(1, 2), Fraction(0))
    )

    assert found(with_credit).status == "error"
    assert without.score < with_credit.score <= 0.75 * with_credit.max_score + 0.005


def test_the_replacement_is_shown_only_if_the_rubric_asks(bare):
    assert found(searched(bare, CRASHES, "softmax_vec")).evidence.replacement == ""
    shown = found(searched(with_rubric(bare, show_fixes=True), CRASHES, "softmax_vec")).evidence.replacement
    assert shown.startswith("dW = X.T @ (P - ")


def test_a_hidden_check_shows_no_line_and_no_kind_of_mistake(bare):
    result = searched(with_rubric(bare, hidden=["softmax_vec"], show_fixes=True), CRASHES, "softmax_vec")

    assert (marked(result), found(result).hint) == (set(), "")
    assert b"X.T @" not in as_json(result)


def test_the_line_is_found_in_a_notebook(bare):
    helper, rest = CRASHES[LOSS].split("def softmax_ce_naive_forward_backward")
    files = {"work.ipynb": notebook(helper, "def softmax_ce_naive_forward_backward" + rest)}
    check = found(searched(bare, files, "softmax_vec"))

    assert (check.evidence.location.cell, check.evidence.location.line, check.is_a_small_slip) == (2, 20, True)


def test_the_line_is_found_in_an_autograd_function(context_for):
    context = context_for("tp-torch")
    files = edited("errors = yhat - y", "errors = yhat + y", "tp1.py", context.loaded.solution)

    assert marked(searched(context, files, "mse_function")) == {"errors = yhat + y"}


def test_a_call_that_works_in_place_is_marked_and_not_the_return_that_it_spoils(context_for):
    context = context_for("tp-torch")
    files = edited(
        "return grad_yhat, -grad_yhat",
        "grad_y = grad_yhat.neg_()\n        return grad_yhat, grad_y",
        "tp1.py",
        context.loaded.solution,
    )

    assert marked(searched(context, files, "mse_function")) == {"grad_y = grad_yhat.neg_()"}


def test_an_edit_that_mends_only_by_a_convention_gives_way_to_an_earlier_one(context_for):
    context = context_for("tp-optim")
    old = "gradient[index] = (f(x + shift) - f(x - shift)) / (2 * h)"
    lines = ["above = f(x + shift)", "shift[index] -= h", "gradient[index] = (above - f(x + shift)) / (2 * h)"]
    files = edited(old, "\n        ".join(lines), "finite_differences.py", context.loaded.solution)

    assert marked(searched(context, files, "numerical_gradient")) == {"shift[index] -= h"}


def test_a_statement_is_taken_out_of_no_grad(context_for):
    context = context_for("tp-torch")
    variance = "variance = x.var(dim=0, correction=0)"
    old = "mean, variance = x.mean(dim=0), x.var(dim=0, correction=0)\n            with torch.no_grad():"
    new = f"mean = x.mean(dim=0)\n            with torch.no_grad():\n                {variance}"
    files = edited(old, new, "normalisation.py", context.loaded.solution)

    assert marked(searched(context, files, "batch_norm")) == {
        f"{variance}  # the running statistics are a record, and no part of the graph"
    }


@pytest.mark.parametrize(
    ("path", "unit", "call", "method"),
    [
        ("attention.py", "attention", "super().__init__()", "SelfAttention.__init__"),
        ("tp1.py", "linear_function", "ctx.save_for_backward(X, W)", "Linear.forward"),
    ],
)
def test_a_forgotten_call_is_a_slip_in_the_method_that_lacks_it(context_for, path, unit, call, method):
    context = with_rubric(context_for("tp-torch"), show_fixes=True)
    result = searched(context, edited(call, "", path, context.loaded.solution), unit)

    assert (found(result).diagnosis, found(result).evidence.location.function) == ("edit-missing-call", method)
    assert found(result).evidence.replacement.startswith(call + "\n")
    assert result.score > 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("H = np.empty((N, F, out_height, out_width))", "H = np.empty((N, F, out_height - 1, out_width))"),
        ("left : left + FW]\n            H[", "j : left + FW]\n            H["),
    ],
    ids=["the shape of an empty array", "a slice that raises on the next line"],
)
def test_a_line_that_only_sets_sizes_is_found_early(context_for, monkeypatch, old, new):
    monkeypatch.setattr(repairing, "EDITS_FOR_A_CHECK", 1500)
    context = context_for("tp2")
    files = edited(old, new, "layers/Conv.py", context.loaded.solution)

    (line,) = marked(searched(context, files, "conv_forward"))
    assert line.endswith(new.partition("\n")[0])


def test_an_edit_that_makes_a_loop_endless_stops_nothing(bare):
    loop = """i = 0
    dW = 0
    while i < N:
        dW = dW + np.outer(X[i], P[i] + np.eye(C)[y[i]]) / N
        i += 1"""
    result = searched(bare, edited(GRADIENT, loop), "softmax_vec")

    assert checks(result)["softmax_vec.data_gradient"].evidence.location.line == 30


def test_an_edit_that_stops_its_child_is_passed_over(bare):
    wrong = "dW = X.T.dot(S - np.eye(C)[y]) / N"
    crash = "if np.array_equal(dW, X.T.dot(S + np.eye(C)[y]) / N): import ctypes; ctypes.CDLL(None).abort()"
    result = searched(bare, edited(GRADIENT, f"{wrong}\n    exec({crash!r})"), "softmax_vec")

    assert (found(result).diagnosis, marked(result)) == ("edit-name", {wrong})


def test_a_result_with_too_many_axes_is_wrong_and_stops_nothing(bare):
    result = run(bare, edited(GRADIENT, "return loss, W.reshape(*W.shape, *[1] * 8)"), "softmax_vec")

    assert checks(result)["softmax_vec.data_gradient"].status == "failed"
    assert checks(result)["softmax_vec.data_loss"].status == "passed"


def test_a_rubric_can_do_without_the_search(bare):
    result = searched(with_rubric(bare, find_lines=False), edited("(P - np.eye", "(P + np.eye"), "softmax_vec")

    assert (marked(result), found(result).is_a_small_slip) == (set(), False)


def test_correct_work_is_never_searched(context, monkeypatch):
    monkeypatch.setattr(Runner, "fresh", None)

    assert share(searched(context, GOOD)) == 1


@pytest.mark.slow
def test_the_self_check_finds_the_same_lines_and_never_shows_a_replacement(context, tmp_path):
    release(Place(with_rubric(context, show_fixes=True)), tmp_path / "tp1")
    with Handout(tmp_path / "tp1").opened() as opened:
        recorded = dataclasses.replace(opened, launcher=context.launcher)
    slips = {path: (ROOT / "examples/slips" / path).read_bytes() for path in GOOD}

    for files in (slips, CRASHES, edited(GRADIENT, "dW = np.sin(X.T).dot(np.cos(P))")):
        ours, theirs = searched(context, files), searched(recorded, files)
        assert (marked(theirs), theirs.score) == (marked(ours), ours.score)
        assert not any(check.evidence.replacement for check in checks(theirs).values())


def test_beside_a_forward_pass_that_no_edit_mends_the_backward_pass_is_searched_against_that(bare):
    files = edited("H = X @", "X = X + np.cos(np.arange(X.shape[1])); H = X @", DENSE, bare.loaded.solution)
    files = edited("return dH @ self.W.T", "return -dH @ self.W.T", DENSE, files)

    assert "return -dH @ self.W.T" in marked(searched(bare, files, "dense_backward"))
