"""A mistake earns the same, however the code around it is written."""

import random

import pytest

from tests.honest.restyling import Styled, in_a_helper, in_a_lambda, in_a_notebook, in_place, with_constants
from tests.support import run

ACTIVATIONS, OPTIMIZERS = ("tp-optim", "nonlinearities.py"), ("tp-optim", "optimizers.py")
PENALTIES, LOSSES = ("tp-linear", "penalties.py"), ("tp-linear", "two_classes.py")
FUNCTIONS, NORM, ATTENTION = (("tp-torch", name) for name in ("tp1.py", "normalisation.py", "attention.py"))
MISTAKES = [
    (*ACTIVATIONS, "sigmoid", "derivative = A * (1 - A)", "derivative = A * (1 + A)"),
    (*ACTIVATIONS, "sigmoid", "derivative = A * (1 - A)", "derivative = H * (1 - A)"),
    (*ACTIVATIONS, "tanh", "derivative = 1 - A**2", "derivative = 1 + A**2"),
    (*ACTIVATIONS, "tanh", "derivative = 1 - A**2", "derivative = 1 - A**3"),
    (*ACTIVATIONS, "tanh", "derivative = 1 - A**2", "derivative = np.cos(7 * H) - A * H"),
    (*ACTIVATIONS, "relu", "derivative = H > 0", "derivative = H > 1"),
    (*ACTIVATIONS, "prelu", "shares = dA *", "shares = dA * np.maximum(H, 0)"),
    (*ACTIVATIONS, "elu", "A = np.where(H > 0, H, alpha * (e", "A = np.where(H > 0, H, alpha * (exponential + 1))"),
    (*OPTIMIZERS, "momentum", "velocity = self.m", "velocity = self.momentum * self.velocity.get(name, 0) - gradient"),
    (*OPTIMIZERS, "adagrad", "squares = self.squares.get", "squares = self.squares.get(name, 0) + gradient**4"),
    (*OPTIMIZERS, "adam", "direction =", "direction = velocity / (1 - self.beta2**self.t)"),
    (*OPTIMIZERS, "adam", "mean_square =", "mean_square = squares * (1 - self.beta2**self.t)"),
    (*PENALTIES, "l2", "penalty = 0.5", "penalty = 2 * reg * np.sum(W**2)"),
    (*PENALTIES, "l1", "dW = reg * np.sign", "dW = reg * np.abs(W)"),
    (*LOSSES, "hinge", "active = margins < 1", "active = margins < 0"),
    (*LOSSES, "hinge", "losses = (1 - margins)", "losses = (1 + margins) * active"),
    (*LOSSES, "logistic", "dscores = np.exp", "dscores = np.exp(log_p) + t"),
    (*LOSSES, "logistic", "dscores = np.exp", "dscores = np.exp(log_not_p) - t"),
    (*FUNCTIONS, "mse_function", "grad_yhat =", "grad_yhat = grad_output * 3 * errors / len(errors)"),
    (*FUNCTIONS, "mse_function", "grad_yhat =", "grad_yhat = grad_output * 2 * errors * len(errors)"),
    (*FUNCTIONS, "mse_function", "errors = yhat", "errors = yhat + y"),
    (*FUNCTIONS, "linear_function", "grad_X =", "grad_X = grad_output @ W"),
    (*FUNCTIONS, "linear_function", "grad_b =", "grad_b = grad_output.sum(dim=1)"),
    (*FUNCTIONS, "linear_function", "grad_b =", "grad_b = grad_output.mean(dim=0)"),
    (*NORM, "batch_norm", "standard =", "standard = (x + mean) / torch.sqrt(variance + self.eps)"),
    (*NORM, "batch_norm", "standard =", "standard = (x - mean) / (variance + self.eps)"),
    (*NORM, "batch_norm", "return self.scale", "return self.scale * standard - self.shift"),
    (*ATTENTION, "attention", "scores = queries", "scores = queries @ keys.mT / d**2"),
    (*ATTENTION, "attention", "scores = queries", "scores = queries @ keys.mT / width**0.5"),
    (*ATTENTION, "attention", "mixed =", "mixed = scores.softmax(dim=-2) @ values"),
    (*ATTENTION, "attention", "is_future =", "is_future = positions[None, :] < positions[:, None]"),
]
STYLES = [
    [in_a_helper],
    [in_a_lambda],
    [in_place],
    [with_constants],
    [in_a_notebook],
    [with_constants, in_a_helper],
    [with_constants, in_place, in_a_notebook],
    [in_a_lambda, in_a_notebook],
]


def mark_of(context, mistake, style):
    _rubric, path, unit, right, wrong = mistake
    styled = Styled((wrong,))
    for rewrite in style:
        styled = rewrite(styled)
    result = run(context, styled.files(context.loaded.solution, path, right), unit, finds_lines=True)
    return result.score, result.max_score


@pytest.mark.slow
@pytest.mark.parametrize("mistake", MISTAKES, ids=lambda mistake: mistake[-1])
def test_a_mistake_keeps_one_mark_in_any_style(context_for, mistake):
    context, styles = context_for(mistake[0]), random.Random(mistake[-1]).sample(STYLES, 2)
    plain, most = mark_of(context, mistake, [])

    assert plain < most
    assert [mark_of(context, mistake, style)[0] for style in styles] == [plain, plain]
