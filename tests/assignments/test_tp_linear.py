"""Correct work passes however it is written, and what only looks like work does not."""

import textwrap

import numpy as np
import pytest

from grader.checks.mistakes import Variant
from grader.course.course import BUNDLED, Course
from grader.course.solution import REGION
from grader.grading.context import open_context
from grader.grading.pipeline import grade
from grader.running.variants import apply_variants
from grader.submission.files import Files
from tests.support import share

pytestmark = pytest.mark.slow

RATE = "(lr / (epoch + 1) if decay else lr)"


def descent(batches, call="value, g = loss(X[b], W, t[b])"):
    return f"""
        N, history = len(X), []
        for epoch in range(epochs):
            for b in {batches}:
                {call}
                W -= {RATE} * g
                history.append(value)
        return W, np.array(history)
    """


TEXTBOOK = {
    "perceptron": """
        M = np.sign(X @ w) != t
        return -np.sum(t[M] * (X[M] @ w)) / len(t), -(t[M, None] * X[M]).sum(axis=0) / len(t)
    """,
    "hinge": """
        X, w, t = np.matrix(X), np.matrix(w).T, np.matrix(t).T
        slack = np.maximum(0, 1 - np.multiply(t, X * w))
        return slack.mean(axis=0), -X.T * np.multiply(t, slack > 0) / len(X)
    """,
    "logistic": """
        p = 1 / (1 + np.exp(-X @ w))
        dp = (1 - t) / (1 - p + 1e-4) - t / (p + 1e-4)
        return -np.mean(t * np.log(p + 1e-4) + (1 - t) * np.log(1 - p + 1e-4)), dp * p * (1 - p) @ X / len(X)
    """,
    "multiclass": """
        S, dW = X @ W, np.zeros_like(W)
        np.add.at(dW.T, S.argmax(1), X)
        np.subtract.at(dW.T, t, X)
        return np.mean(S.max(1) - np.einsum("nd,dn->n", X, W[:, t])), dW / len(X)
    """,
    "one_vs_all": """
        S, T = X @ W, np.eye(W.shape[1])[t]
        H = np.clip(1 + S - (S * T).sum(1, keepdims=True), 0, None)
        return H.sum(1).mean() - 1, X.T @ (np.sign(H) - T * np.sign(H).sum(1, keepdims=True)) / len(X)
    """,
    "l1": "return reg * np.linalg.norm(W.ravel(), 1), reg * W / (abs(W) + 1e-8)",
    "l2": "cost = reg / 2 * np.vdot(W, W)\nW = W.copy()\nW *= reg\nreturn cost, W",
    "full_batch": descent(
        "[np.random.permutation(N)]",
        "value, g = loss(X[b], W, t[b])[0], loss(X, W, t)[1]",
    ),
    "stochastic": "return fit_minibatch(loss, X, W, t, lr, epochs, 1, decay)",
    "minibatch": descent("np.random.default_rng().integers(N, size=(N // batch_size, batch_size))"),
}
SAMPLERS = [
    ("stochastic", descent("[slice(n, n + 1) for n in range(N)]")),
    ("minibatch", descent("np.array_split(np.arange(N), N // batch_size)")),
    ("minibatch", descent("np.array_split(np.arange(N), -(-N // batch_size))")),
    ("minibatch", descent("np.random.permutation(N)[N % batch_size :].reshape(-1, batch_size)")),
    ("stochastic", descent("np.arange(N)[:, None]", "print(loss(X, W, t)); value, g = loss(X[b], W, t[b])")),
    (
        "full_batch",
        descent(
            "[[loss(X[[n]], W, t[[n]]) for n in range(N)]]",
            "value, g = (sum(parts) for parts in zip(*b))",
        ),
    ),
]


@pytest.fixture(scope="module")
def context():
    course = Course(BUNDLED)
    with open_context(course.load("tp-linear"), course.rubric(course.rubric_path("tp-linear"))) as opened:
        yield opened


def rewritten(context, bodies):
    """The reference, with other bodies for these units."""
    loaded, variants = context.loaded, []
    for unit, body in bodies.items():
        target = loaded.assignment.units[unit].target
        text = loaded.solution[target.file]
        old = REGION.search(text, text.index(f"def {target.name}("))[2].strip()
        variants.append(Variant("rewritten", "", unit=unit, form=0, replace={old: textwrap.dedent(body).strip()}))
    return apply_variants(loaded.solution, loaded.assignment, variants)


def graded(context, files, only=None):
    return grade(context, Files.of(files), "student", only=only)


def faults(result):
    return {f"{unit.id}.{check.id}": check.diagnosis for unit in result.units for check in unit.faults}


def test_other_formulas_get_full_marks(context):
    assert faults(graded(context, rewritten(context, TEXTBOOK))) == {}


def test_float32_gets_full_marks(context):
    def cast(region):
        names = ["w" if "X @ w" in region[2] else "W", *(["X"] if "X" in region[2] else [])]
        return "".join(f"    {name} = {name}.astype(np.float32)\n" for name in names) + region[2]

    files = {path: REGION.sub(cast, text) for path, text in context.loaded.solution.items()}

    assert faults(graded(context, files)) == {}


def test_all_of_the_lectures_forms_together_get_full_marks(context):
    loaded = context.loaded
    forms = {(each.id, each.unit): each for each in loaded.variants if each.id in context.rubric.accept}

    result = graded(context, apply_variants(loaded.solution, loaded.assignment, forms.values()))

    assert share(result) == 1
    assert {check.diagnosis for unit in result.units for check in unit.checks} == {None, *context.rubric.accept}


@pytest.mark.parametrize(("unit", "body"), SAMPLERS, ids=range(len(SAMPLERS)))
def test_any_sampler_passes(context, unit, body):
    assert faults(graded(context, rewritten(context, {unit: body}), [unit])) == {}


def test_one_l2_convention_for_the_value_and_another_for_the_gradient_fails(context):
    files = rewritten(context, {"l2": "return reg * np.linalg.norm(W), reg * W"})

    assert list(faults(graded(context, files, ["l2"]))) == ["l2.numerical_gradient"]


def test_a_loop_costs_only_its_own_check(context):
    files = rewritten(context, {"l1": "return reg * sum(abs(x) for x in W.flat), reg * np.sign(W)"})

    assert faults(graded(context, files, ["l1"])) == {"l1.loop_free": "loop"}


@pytest.mark.parametrize("stub", ["None", "0.0, np.zeros_like({W})", "0, {W}", "{W}, []"])
def test_stubs_earn_nothing(context, stub):
    files = {
        path: REGION.sub(f"    return {stub.format(W='w' if path == 'two_classes.py' else 'W')}\n", text)
        for path, text in context.loaded.solution.items()
    }

    assert graded(context, files).score == 0


def test_the_boundary_is_drawn_between_the_classes(context):
    (unit,) = graded(context, context.loaded.solution, ["plane"]).units
    (chart,) = unit.checks[0].evidence.charts
    assert [series.role for series in chart.series] == ["points", "points", "student", "reference"]

    *classes, line, _reference = (np.array(each.x) + 1j * np.array(each.y) for each in chart.series)
    first, second = (np.sign(((points - line[0]) / (line[1] - line[0])).imag).mean() for points in classes)
    assert abs(first - second) > 1.6
