"""The rules on points, one by one, and the edits that they rest on."""

import pytest

from grader.reports.words import deductions
from tests.support import checks, diagnoses, run, share

ACTIVATIONS, OPTIMIZERS = "nonlinearities.py", "optimizers.py"
SLOPES = "    shares = dA * np.minimum(H, 0)\n"
WRONG_SLOPES = (SLOPES, SLOPES.replace("minimum", "maximum"))
WRONG_GRADIENT = ("return A, dA * derivative, shares", "return A, dA / derivative, shares")
SHORTCUT_NORM = "bias=False),\n                nn.BatchNorm2d(out_channels),\n            )"


@pytest.fixture
def graded(context_for):
    def grade(rubric, path, unit, *edits):
        context = context_for(rubric)
        text = context.loaded.solution[path]
        for old, new in edits:
            assert old in text
            text = text.replace(old, new, 1)
        return run(context, context.loaded.solution | {path: text}, unit, finds_lines=True)

    return grade


@pytest.fixture
def prelu(graded):
    return lambda *edits: graded("tp-optim", ACTIVATIONS, "prelu", *edits)


def marked(result):
    return {check.evidence.location.code.strip() for check in checks(result).values() if check.evidence.location}


def before_the_slopes(statement):
    return SLOPES, f"    {statement}\n{SLOPES}"


def test_two_slips_cost_more_than_either_and_their_deductions_add_up(prelu):
    one, other, both = prelu(WRONG_SLOPES), prelu(WRONG_GRADIENT), prelu(WRONG_SLOPES, WRONG_GRADIENT)
    (unit,) = both.units

    assert 0 < both.score < min(one.score, other.score)
    assert len(deductions(unit)) == 2
    assert sum(each.points for each in deductions(unit)) == pytest.approx(unit.max_score - unit.score)


@pytest.mark.parametrize("statement", ["assert H.shape[0] == H.shape[1]", "print(slopes.shape)"])
def test_sound_work_behind_a_crash_loses_a_quarter(prelu, statement):
    result = prelu(before_the_slopes(statement))

    assert (share(result), marked(result)) == (pytest.approx(0.75), {statement})


def test_a_misspelt_function_is_a_slip(prelu):
    assert share(prelu(("np.minimum(H, 0)\n    return", "np.minimun(H, 0)\n    return"))) == pytest.approx(0.75)


def test_an_indexed_expression_is_no_table_to_store_into(prelu):
    result = prelu((SLOPES, "    every = H < 1e9\n    shares = (1 + dA * H)[every].reshape(H.shape)\n"))

    assert result.score is not None


def test_a_mistake_behind_a_crash_is_charged_too(prelu):
    crash = before_the_slopes("assert H.shape[0] == H.shape[1]")
    noise = (SLOPES, "    shares = np.cos(5 * dA) + np.sin(H)\n")

    assert prelu(crash, noise).score < prelu(crash, WRONG_SLOPES).score < prelu(crash).score


def test_a_misnamed_method_is_a_slip_if_it_is_right_under_its_proper_name(graded):
    misnamed = ("def step(", "def update(")
    right = graded("tp-optim", OPTIMIZERS, "momentum", misnamed)
    noise = graded("tp-optim", OPTIMIZERS, "momentum", misnamed, ("self.lr * velocity", "np.cos(velocity)"))

    assert (share(right), diagnoses(right)) == (0.75, {"misnamed-method"})
    assert noise.score == 0


def test_one_reason_is_given_once(prelu):
    (unit,) = prelu((SLOPES, "    raise NotImplementedError\n")).units

    assert [(each.reason, each.points) for each in deductions(unit)] == [("It is not written.", pytest.approx(0.8))]


@pytest.mark.parametrize(
    ("unit", "old", "new", "line"),
    [
        (
            "adagrad",
            "            self.squares[name] = squares\n",
            "",
            "squares = self.squares.get(name, 0) + gradient**2",
        ),
        (
            "momentum",
            "            velocity = self.momentum * self.velocity.get(name, 0)",
            "            if not self.velocity.get(name):\n                self.velocity[name] = 0\n"
            "            velocity = self.momentum * self.velocity[name]",
            "if not self.velocity.get(name):",
        ),
    ],
)
def test_state_that_is_not_stored_or_is_taken_for_a_truth_value_is_a_slip(graded, unit, old, new, line):
    result = graded("tp-optim", OPTIMIZERS, unit, (old, new))

    assert marked(result) == {line}
    assert result.score > 0


@pytest.mark.slow
def test_a_result_that_is_thrown_away_gets_its_line(graded):
    result = graded("tp-torch", "attention.py", "attention", ("scores = scores.masked_fill", "scores.masked_fill"))

    assert [line.partition("(")[0] for line in marked(result)] == ["scores.masked_fill"]


@pytest.mark.slow
def test_a_fault_on_the_next_batch_size_is_ordinary_even_under_one_setting(graded):
    kept = "is_future = vars(self).setdefault('mask', is_future)\n            scores = scores.masked"

    assert share(graded("tp-torch", "attention.py", "attention", ("scores = scores.masked", kept))) <= 0.75


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "diagnosis"),
    [
        (SHORTCUT_NORM, "bias=False),\n            )", "layer-missing"),
        ("nn.ReLU(),", "nn.ReLU(), nn.Conv2d(out_channels, out_channels, 1),", "layer-extra"),
    ],
)
def test_a_module_that_is_one_layer_off_is_not_wiped_out(graded, old, new, diagnosis):
    result = graded("tp-torch", "residual.py", "basic_block", (old, new))

    assert diagnoses(result) == {diagnosis}
    assert 0.4 < share(result) <= 0.75
