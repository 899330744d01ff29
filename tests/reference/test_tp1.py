import numpy as np
import pytest
import torch
import torch.nn.functional as F
from numpy.testing import assert_allclose

SOFTMAXES = ["softmax_ce_naive_forward_backward", "softmax_ce_forward_backward"]
HINGES = ["hinge_naive_forward_backward", "hinge_forward_backward"]


def one_vs_one(scores, y):
    return F.relu(1 + scores.max(1).values - scores[torch.arange(len(y)), y]).mean()


@pytest.mark.parametrize("name", SOFTMAXES + HINGES)
@pytest.mark.parametrize(("N", "D", "C"), [(9, 5, 3), (1, 4, 6)])
def test_linear_losses_agree_with_autograd(reference, name, N, D, C):
    rng = np.random.RandomState(0)
    X, W, y = rng.randn(N, D), rng.randn(D, C), rng.randint(C, size=N)
    weights = torch.tensor(W, requires_grad=True)
    data_term = F.cross_entropy if name in SOFTMAXES else one_vs_one
    expected = data_term(torch.tensor(X) @ weights, torch.tensor(y)) + 0.35 * weights.square().sum()
    expected.backward()

    loss, dW = getattr(reference("tp1", "utils.loss"), name)(X, W, y.astype(np.uint32), 0.7)

    assert_allclose(loss, expected.item())
    assert_allclose(dW, weights.grad, atol=1e-12)


@pytest.mark.parametrize(
    ("w_scale", "x_scale", "hinge", "softmax"),
    [(5e-4, 5, 1.28220758164, 2.276854), (1e-4, 1, 1.011288303265, 2.30114875)],
)
def test_the_course_notebooks_constants(reference, w_scale, x_scale, hinge, softmax):
    rng = np.random.RandomState(0)
    W, X = rng.randn(3073, 10) * w_scale, rng.randn(1, 3073) * x_scale
    for name in SOFTMAXES + HINGES:
        loss, _ = getattr(reference("tp1", "utils.loss"), name)(X, W, np.array([1]), 0)
        assert_allclose(loss, hinge if name in HINGES else softmax, rtol=1e-6)


@pytest.mark.parametrize("name", SOFTMAXES)
def test_the_lectures_worked_batch(reference, name):
    function = getattr(reference("tp1", "utils.loss"), name)
    X, y = np.arange(1.0, 9).reshape(2, 4), np.array([2, 0])
    W = np.linalg.pinv(X) @ np.log([[0.1, 0.6, 0.3], [0.7, 0.25, 0.05]])

    first, first_gradient = function(X[:1], W, y[:1], 0)
    assert_allclose([first, function(X[1:], W, y[1:], 0)[0]], [1.20397, 0.35667], atol=1e-5)
    assert_allclose(first_gradient[:, 2], [-0.7, -1.4, -2.1, -2.8])
    summed = [[-1.4, -1.6, -1.8, -2], [1.85, 2.7, 3.55, 4.4], [-0.45, -1.1, -1.75, -2.4]]
    assert_allclose(2 * function(X, W, y, 0)[1].T, summed)


def test_the_lectures_worked_update(reference):
    classifier = reference("tp1", "model.LinearClassifier").LinearClassifier(
        reference("tp1", "utils.loss").hinge_forward_backward
    )
    classifier.W = np.array([[-2, 3.6, 0.5], [-4, 2.4, 4.1], [-6, 4, -4.9]]).T

    losses = classifier.train(np.array([[1, 0.4, -1]]), np.array([0]), learning_rate=1, reg=0, num_iter=1)

    assert_allclose(losses, [1 + 0.5 + 1.06])
    assert_allclose(classifier.W.T, [[-1, 4, -0.5], [-4, 2.4, 4.1], [-7, 3.6, -3.9]])


def test_training_a_network_follows_torch(reference):
    Dense, training = reference("tp1", "layers.Dense").Dense, reference("tp1", "model.Solver")
    rng, model = np.random.RandomState(0), reference("tp1", "model.Model").Model()
    for sizes, activation in [((4, 7), "relu"), ((7, 6), "relu"), ((6, 3), "identity")]:
        layer = Dense(*sizes, activation=activation)
        layer.W, layer.b = rng.randn(*sizes), rng.randn(sizes[1])
        model.add(layer)
    model.add_loss(reference("tp1", "utils.model_loss").cross_entropy_loss)
    X, y = rng.randn(8, 4), rng.randint(3, size=8)
    arrays = [array for layer in model.parameters().values() for array in layer.values()]
    tensors = W0, b0, W1, b1, W2, b2 = [torch.tensor(array, requires_grad=True) for array in arrays]
    optimizer, expected = torch.optim.SGD(tensors, lr=0.05, momentum=0.9), []
    for _ in range(5):
        scores = F.relu(F.relu(torch.tensor(X) @ W0 + b0) @ W1 + b1) @ W2 + b2
        loss = F.cross_entropy(scores, torch.tensor(y)) + 0.1 * sum(t.square().sum() for t in tensors)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        expected.append(loss.item())

    losses, _, _ = training.solver(X, y, X, y, 0.2, training.SGD(0.05, model, 0.9), num_iter=5)

    assert_allclose(losses, expected)
    for array, tensor in zip(arrays, tensors, strict=True):
        assert_allclose(array, tensor.detach())
