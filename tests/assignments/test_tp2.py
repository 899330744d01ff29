import math
import re

import numpy as np
import pytest

from grader.checks.mistakes import Variant
from grader.contracts import masks, stochastic
from grader.course.course import BUNDLED, Course
from grader.course.recognition import recognise
from grader.course.solution import REGION
from grader.grading.context import open_context
from grader.grading.pipeline import grade
from grader.running.judging import judge_case
from grader.running.variants import apply_variants
from grader.submission.files import Files
from tests.assignments import tp2_forms as forms
from tests.support import share

pytestmark = pytest.mark.slow

COURSE = Course(BUNDLED)
TP2 = COURSE.load("tp2")
DROPOUT, CONV, POOL = "layers/Dropout.py", "layers/Conv.py", "layers/MaxPool.py"


@pytest.fixture(scope="module")
def context():
    with open_context(TP2, COURSE.rubric(COURSE.rubric_path("tp2"))) as opened:
        yield opened


@pytest.fixture
def no_variants(context, monkeypatch):
    """Running every variant of a unit takes seconds, and `grader verify` shows that each is named."""
    monkeypatch.setattr(context.key, "variants", [])


def graded(context, files, *only):
    return grade(context, Files.of(files), "student", only=only or None, finds_lines=False)


def edited(unit, replace):
    return apply_variants(TP2.solution, TP2.assignment, [Variant("edit", "", unit=unit, form=0, replace=replace)])


def redefined(path, naive_class):
    """The file with another naive class, placed after the fast ones."""
    return {path: re.sub(r"(?s)class \w+Naive\(.*?(?=\nclass )", "", TP2.solution[path]) + naive_class}


def faults(result):
    return {f"{unit.id}.{check.id}": check for unit in result.units for check in unit.faults}


def diagnoses(result):
    return {check.diagnosis for check in faults(result).values()} - {None}


@pytest.mark.parametrize("mask", forms.SAMPLERS)
def test_any_correct_sampler_passes(context, mask):
    files = {DROPOUT: forms.DROPOUT.format(mask=mask)}
    assert not faults(graded(context, files, "dropout_forward", "dropout_backward"))


@pytest.mark.parametrize(
    ("mask", "named"),
    [
        ("np.random.rand(*X.shape) < p", {"keep-and-drop-swapped"}),
        ("np.random.rand(*X.shape) < 0.5", set()),
        ("np.random.randn(*X.shape) < keep", set()),
        ("np.random.rand(*X.shape) >= 1.1 * p", set()),
        ("np.random.rand(*X.shape) >= p + 0.1 * np.sign(X)", set()),
    ],
)
def test_a_wrong_sampler_fails(context, mask, named):
    result = graded(context, {DROPOUT: forms.DROPOUT.format(mask=mask)}, "dropout_forward")
    assert "dropout_forward.rate" in faults(result)
    assert diagnoses(result) == named


def binomial_tails(n, p, margin):
    k = np.arange(n + 1)
    log_choices = np.r_[0, np.cumsum(np.log((n - k[:-1]) / k[1:]))]
    return np.exp(log_choices + k * np.log(p) + (n - k) * np.log1p(-p))[np.abs(k / n - p) > margin].sum()


def test_a_correct_dropout_fails_less_than_once_in_a_million(context, monkeypatch):
    checks = [check for check in TP2.assignment.checks.values() if check.unit.id.startswith("dropout")]
    sample_sizes, claims, margin = set(), 0, masks.margin
    monkeypatch.setattr(masks, "margin", lambda n: sample_sizes.add(n) or margin(n))
    for check in checks:
        for index, seen in enumerate(context.key.answer(check)):
            claims += len(judge_case(check, index, seen, seen, context.rubric, context.key.inputs).claims)
    rates = [0.5, *(case["drop_rate"] for case in stochastic.RATES)]
    entries = min(map(math.prod, (stochastic.ROWS, stochastic.IMAGES)))

    assert sample_sizes
    assert all(binomial_tails(n, p, margin(n)) < masks.RISK for n in sample_sizes for p in rates)
    assert all(p**entries + (1 - p) ** entries < masks.RISK for p in rates)
    assert claims < 400
    assert claims * 2 * masks.RISK < 1e-6


def test_other_correct_layers_get_full_marks_with_tp1_wrong(context):
    tp1 = dict.fromkeys(("layers/Dense.py", "utils/model_loss.py", "model/Solver.py"), "def broken(:\n")
    layers = redefined(CONV, forms.SHIFTED_CONVOLUTION) | redefined(POOL, forms.MASKED_POOLING)
    result = graded(context, TP2.solution | tp1 | layers)
    assert not faults(result)
    assert share(result) == 1


def test_a_loop_for_every_product_is_fast_enough_and_tp1_may_be_left_as_stubs(context):
    layers = {path: TP2.solution[path] for path in (DROPOUT, POOL)} | redefined(CONV, forms.SCALAR_CONVOLUTION)
    assert share(graded(context, TP2.starter | layers)) == 1


def test_the_cython_module_need_not_be_there(context):
    assert "utils.cython.im2col" in TP2.solution[POOL]
    assert not faults(graded(context, {POOL: TP2.solution[POOL]}, "maxpool_forward", "maxpool_backward"))


@pytest.mark.parametrize(
    ("unit", "replace"),
    [
        ("conv_backward", {"= dW +": "= dW.swapaxes(2, 3) +"}),
        ("conv_backward", {"= dW +": "= dW / len(dA) +"}),
        ("maxpool_backward", {"row, column = ": "column, row = "}),
        ("maxpool_backward", {"c, top + row, left + column]": "c][X[n, c] == window.max()]"}),
    ],
)
@pytest.mark.usefixtures("no_variants")
def test_a_gradient_that_tiny_or_square_inputs_would_hide_fails(context, unit, replace):
    result = graded(context, edited(unit, replace), unit)
    assert result.score < 0.9 * result.max_score


@pytest.mark.usefixtures("no_variants")
def test_a_size_written_in_the_code_is_named(context):
    files = edited("conv_forward", {"padded[n, :,": "padded[n, [*range(3)],"})
    assert diagnoses(graded(context, files, "conv_forward")) == {"hard-coded-size"}


@pytest.mark.usefixtures("no_variants")
def test_a_slip_in_the_forward_pass_does_not_hide_one_in_the_backward_pass(context):
    slips = [
        Variant("edit", "", unit="conv_forward", form=0, replace={'["forward"](H)': '["forward"](H).squeeze()'}),
        Variant("edit", "", unit="conv_backward", form=0, replace={"dW[f] +=": "dW[f] ="}),
    ]
    result = graded(context, apply_variants(TP2.solution, TP2.assignment, slips), "conv_forward", "conv_backward")
    charged = {name for name, check in faults(result).items() if check.status != "blocked"}
    assert charged == {"conv_forward.single", "conv_backward.weight_gradient"}


def test_layers_that_only_call_the_fast_ones_earn_nothing(context):
    calls = """
class Conv2DNaive(Conv2D):
    def forward(self, X, **kwargs):
        return Conv2DCython.forward(self, X)

    def backward(self, dA, **kwargs):
        return Conv2DMat.backward(self, dA)
"""
    inherits = "\nclass MaxPool2DNaive(MaxPool2DCython):\n    pass\n"
    result = graded(context, TP2.starter | redefined(CONV, calls) | redefined(POOL, inherits))
    assert result.score == 0
    assert diagnoses(result) == {"delegates"}


@pytest.mark.usefixtures("no_variants")
def test_layers_that_hand_back_their_input_earn_nothing(context):
    def stub(path):
        returns = iter(["X", "dA"])
        return REGION.sub(lambda region: f"{region[1]}return {next(returns)}\n", TP2.solution[path])

    result = graded(context, {path: stub(path) for path in (DROPOUT, CONV, POOL)})
    assert result.score == 0
    assert {check.status for unit in result.units[:-1] for check in unit.checks} == {"missing"}


@pytest.mark.parametrize("name", ["tp1", "tp2"])
@pytest.mark.parametrize("state", ["starter", "solution"])
def test_a_tree_is_recognised(name, state):
    assert recognise(COURSE, Files.of(getattr(COURSE.load(name), state))).stem == name
