import numpy as np
import pytest
import torch
import torch.nn.functional as F
from numpy.testing import assert_allclose

BINARY = {
    "binary_perceptron_loss": ((-1, 1), lambda s, t: F.margin_ranking_loss(s, torch.zeros_like(s), t)),
    "binary_hinge_loss": ((-1, 1), lambda s, t: F.margin_ranking_loss(s, torch.zeros_like(s), t, margin=1)),
    "logistic_regression_loss": ((0, 1), lambda s, t: F.binary_cross_entropy_with_logits(s, t.double())),
}
MULTICLASS = {
    "multiclass_perceptron_loss": lambda S, t: S.max(1).values.mean() + F.nll_loss(S, t),
    "one_vs_all_hinge_loss": lambda S, t: S.shape[1] * F.multi_margin_loss(S, t),
}
PENALTIES = {
    "l1_weight_penalty": lambda W: torch.linalg.vector_norm(W, 1),
    "l2_weight_penalty": lambda W: torch.linalg.vector_norm(W) ** 2 / 2,
}


def assert_agrees(result, function, W):
    weights = torch.tensor(W, requires_grad=True)
    expected = function(weights)
    expected.backward()
    assert_allclose(result[0], expected.item(), atol=1e-12)
    assert_allclose(result[1], weights.grad.numpy(), atol=1e-12, strict=True)


@pytest.mark.parametrize("name", BINARY)
@pytest.mark.parametrize(("N", "D", "scale"), [(30, 5, 1), (1, 4, 1), (9, 3, 5000)])
def test_binary_losses_agree_with_autograd(reference, name, N, D, scale):
    rng, (labels, loss) = np.random.RandomState(0), BINARY[name]
    X, w, t = rng.randn(N, D), scale * rng.randn(D), rng.choice(labels, N)

    result = getattr(reference("tp-linear", "two_classes"), name)(X, w, t)

    assert_agrees(result, lambda w: loss(torch.tensor(X) @ w, torch.tensor(t)), w)


@pytest.mark.parametrize("name", MULTICLASS)
@pytest.mark.parametrize(("N", "D", "C"), [(30, 5, 3), (1, 4, 6), (8, 3, 2)])
def test_multiclass_losses_agree_with_autograd(reference, name, N, D, C):
    rng = np.random.RandomState(0)
    X, W, t = rng.randn(N, D), rng.randn(D, C), rng.randint(C, size=N)

    result = getattr(reference("tp-linear", "many_classes"), name)(X, W, t)

    assert_agrees(result, lambda W: MULTICLASS[name](torch.tensor(X) @ W, torch.tensor(t)), W)


@pytest.mark.parametrize("name", PENALTIES)
@pytest.mark.parametrize("shape", [(5,), (4, 3)])
def test_penalties_agree_with_autograd(reference, name, shape):
    W = np.random.RandomState(0).randn(*shape)
    W[0] = 0

    result = getattr(reference("tp-linear", "penalties"), name)(W, 0.7)

    assert_agrees(result, lambda W: 0.7 * PENALTIES[name](W), W)


@pytest.mark.parametrize("decay", [False, True])
@pytest.mark.parametrize(("name", "size"), [("fit_full_batch", 11), ("fit_stochastic", 1), ("fit_minibatch", 4)])
def test_descents_follow_torch(reference, monkeypatch, name, size, decay):
    rng = np.random.RandomState(0)
    X, w, t, order = rng.randn(11, 3), rng.randn(3), rng.randint(2, size=11), rng.permutation(11)
    weights, expected = torch.tensor(w, requires_grad=True), []
    optimizer = torch.optim.SGD([weights], lr=0.3)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda done: 1 / (done + 1) if decay else 1)
    for _ in range(3):
        for batch in torch.tensor(order).split(size):
            scores, labels = torch.tensor(X)[batch] @ weights, torch.tensor(t)[batch]
            loss = F.binary_cross_entropy_with_logits(scores, labels.double())
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            expected.append(loss.item())
        schedule.step()
    monkeypatch.setattr(np.random, "permutation", lambda _N: order)
    fit = getattr(reference("tp-linear", "fitting"), name)
    logistic, start = reference("tp-linear", "two_classes").logistic_regression_loss, w.copy()
    options = {"batch_size": size} if name == "fit_minibatch" else {}

    final, history = fit(logistic, X, w, t, 0.3, 3, decay=decay, **options)

    assert_allclose(history, expected)
    assert_allclose(final, weights.detach())
    assert_allclose(w, start)


def test_the_perceptron_learns_from_zero_weights(reference):
    loss = reference("tp-linear", "two_classes").binary_perceptron_loss
    X, t = np.array([[1.0, 2], [1, -1]]), np.array([1, -1])

    w, _ = reference("tp-linear", "fitting").fit_full_batch(loss, X, np.zeros(2), t, 1, 5)

    assert_allclose(np.sign(X @ w), t)


def test_the_lectures_worked_scores(reference):
    """Slide 7: the scores are -6.96, -9.56 and 8.2."""
    loss = reference("tp-linear", "many_classes").multiclass_perceptron_loss
    X, W = np.array([[1, 1.1, -2]]), np.array([[-2, -3.6, 0.5], [-4, 2.4, 4.1], [-6, 4, -4.9]]).T

    assert_allclose([loss(X, W, np.array([t]))[0] for t in range(3)], [8.2 + 6.96, 8.2 + 9.56, 0])


def test_the_lectures_worked_update(reference):
    """Slides 11 and 12. The first score is -1.06, which the slide misprints as -1.6."""
    loss = reference("tp-linear", "many_classes").multiclass_perceptron_loss
    X, W = np.array([[1, 0.4, -1]]), np.array([[-2, 3.6, 0.5], [-4, 2.4, 4.1], [-6, 4, -4.9]]).T

    W, history = reference("tp-linear", "fitting").fit_stochastic(loss, X, W, np.array([0]), lr=1, epochs=1)

    assert_allclose(history, [0.5 + 1.06])
    assert_allclose(W.T, [[-1, 4, -0.5], [-4, 2.4, 4.1], [-7, 3.6, -3.9]])
