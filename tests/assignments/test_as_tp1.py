"""Whatever the statement leaves open is accepted."""

import pytest

from grader.course.recognition import recognise
from grader.submission.files import Files
from tests.support import checks, diagnoses, edited, notebook, run, share, statuses

pytestmark = pytest.mark.slow

# Weights as (out, in) with the bias folded in, started at zero; means and halves; the prediction first.
OTHER_STYLE = """
import {library} as T
class linear:
    def __init__(self, a, b):
        self.shape = (b, a + 1)
    def initialize_parameters(self):
        self.p = T.zeros(self.shape, dtype=T.float64)
    def zero_grad(self):
        self.g = 0
    def forward(self, x):
        self.x = T.hstack([x, x[:, :1] * 0 + 1])
        return self.x @ self.p.T
    def backward_update_gradient(self, delta):
        self.g = self.g + delta.T @ self.x / len(delta)
    def update_parameters(self, gradient_step=1e-3):
        self.p = self.p - gradient_step * self.g
    def backward_delta(self, x, delta):
        return (delta @ self.p)[:, :-1]
class MSELoss:
    def forward(self, yhat, y):
        return ((y - yhat) ** 2).mean(1) / 2
    def backward(self, yhat, y):
        return yhat - y
class Hinge:
    def forward(self, y, p):
        self.wrong = y * p < 0
        return -(y * p)[self.wrong].sum()
    def backward(self, y, p):
        return -y * self.wrong / y.shape[0] / y.shape[1]
class BCE:
    def forward(self, y, p):
        return -y * T.log(p + 0.01) - (1 - y) * T.log(1 - p + 0.01)
    def backward(self, y, p):
        return (p - y) / (p * (1 - p) + 0.01)
def sigmoid(x):
    return 1 / (1 + T.exp(-x))
class Sigmoide:
    def forward(self, x):
        return sigmoid(x)
    def backward_delta(self, x, delta):
        return delta * sigmoid(x) * sigmoid(-x)
class TanH:
    def forward(self, x):
        return T.tanh(x)
    def backward_delta(self, x, delta):
        return delta / T.cosh(x) ** 2
"""
IN_TORCH, IN_NUMPY = (OTHER_STYLE.format(library=library) for library in ("torch", "numpy"))


@pytest.fixture(scope="module")
def context(context_for):
    return context_for("as-tp1")


def test_another_style_in_a_notebook_gets_full_marks_with_advice(context):
    descent = context.loaded.solution["descent.py"].replace("float(value)", "value.sum()")
    linear = IN_TORCH.replace("gradient(self, delta)", "gradient(self, x, delta)").replace("yhat, y)", "y, yhat)")
    result = run(context, {"tp.ipynb": notebook(linear), "descent.py": descent})

    assert (share(result), statuses(result)) == (1, {"passed"})
    assert checks(result)["mse.same_factor"].status == "failed"


def test_the_numpy_edition_is_recognised_and_has_its_own_names(context_for, course):
    multiclass = "class CrossEntropy:\n    def forward(self, y, p):\n        return p.sum()\n"
    files = {"nn.py": IN_NUMPY + multiclass}

    assert recognise(course, Files.of(files)).stem == "as-tp1-numpy"
    assert share(run(context_for("as-tp1-numpy"), files)) == 1
    assert statuses(run(context_for("as-tp1-numpy"), {"nn.py": multiclass}, "bce")) == {"missing"}


@pytest.mark.parametrize(
    ("old", "new", "unit", "diagnosis"),
    [
        ("return yhat - y", "return y - yhat", "mse", {"wrong-sign"}),
        ("return yhat - y", "return (yhat - y) ** 3", "mse", set()),
        ("self.g + delta.T", "delta.T", "linear_gradient", {"gradient-assigned"}),
        ("T.log(p + 0.01)", "T.log2(p)", "bce", set()),
        ("(delta @ self.p)[:, :-1]", "(delta @ self.p)[:, 1:]", "linear_delta", set()),
        ("self.x @ self.p.T", "(self.x @ self.p.T).relu()", "linear_forward", set()),
    ],
)
def test_mistakes_in_that_style_are_still_caught(context, old, new, unit, diagnosis):
    result = run(context, {"nn.py": IN_TORCH.replace(old, new)}, unit)
    assert ("failed" in statuses(result), diagnoses(result)) == (True, diagnosis)


def test_a_descent_that_casts_its_inputs_fails(context):
    files = edited("step(model, loss, x, y,", "step(model, loss, x.trunc(), y,", "descent.py", context.loaded.solution)
    assert "failed" in statuses(run(context, files, "descent_batch"))
