from itertools import pairwise

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from numpy.testing import assert_allclose

ACTIVATIONS = [
    ("sigmoid", (), torch.sigmoid),
    ("tanh", (), torch.tanh),
    ("relu", (), F.relu),
    ("leaky_relu", (), F.leaky_relu),
    ("leaky_relu", (0.3,), F.leaky_relu),
    ("elu", (), F.elu),
    ("elu", (1.7,), F.elu),
]
OPTIMIZERS = [
    ("Momentum", {"momentum": 0.7}, torch.optim.SGD, {"momentum": 0.7}),
    ("AdaGrad", {"eps": 0.1}, torch.optim.Adagrad, {"eps": 0.1}),
    ("RMSProp", {}, torch.optim.RMSprop, {}),
    ("RMSProp", {"decay": 0.8, "eps": 0.1}, torch.optim.RMSprop, {"alpha": 0.8, "eps": 0.1}),
    ("Adam", {}, torch.optim.Adam, {}),
    ("Adam", {"beta1": 0.6, "beta2": 0.9, "eps": 0.1}, torch.optim.Adam, {"betas": (0.6, 0.9), "eps": 0.1}),
]


@pytest.fixture
def rng():
    np.random.seed(0)
    return np.random.RandomState(1)


@pytest.mark.parametrize(("name", "alpha", "oracle"), ACTIVATIONS)
@pytest.mark.parametrize("scale", [2, 1000])
def test_activations_agree_with_autograd_and_never_overflow(reference, rng, name, alpha, oracle, scale):
    H, dA = scale * rng.randn(6, 4), rng.randn(6, 4)
    H[0, 0] = 0
    inputs = torch.tensor(H, requires_grad=True)
    expected = oracle(inputs, *alpha)
    expected.backward(torch.tensor(dA))

    with np.errstate(over="raise", invalid="raise"):
        A, dH = getattr(reference("tp-optim", "nonlinearities"), f"{name}_forward_backward")(H, dA, *alpha)

    assert_allclose(A, expected.detach(), atol=1e-12)
    assert_allclose(dH, inputs.grad, atol=1e-12)


def test_prelu_agrees_with_autograd(reference, rng):
    H, dA, alpha = rng.randn(6, 4), rng.randn(6, 4), np.array([0.25, -0.5, 0, 1.5])
    inputs, slopes = (torch.tensor(each, requires_grad=True) for each in (H, alpha))
    expected = F.prelu(inputs, slopes)
    expected.backward(torch.tensor(dA))

    results = reference("tp-optim", "nonlinearities").prelu_forward_backward(H, dA, alpha)

    for ours, theirs in zip(results, (expected.detach(), inputs.grad, slopes.grad), strict=True):
        assert_allclose(ours, theirs)


@pytest.mark.parametrize(("name", "settings", "oracle", "its_settings"), OPTIMIZERS)
def test_optimizers_follow_torch(reference, rng, name, settings, oracle, its_settings):
    params = {"W": rng.randn(3, 4), "U": rng.randn(3, 4), "b": rng.randn(4)}
    tensors = {key: torch.tensor(value) for key, value in params.items()}
    ours = getattr(reference("tp-optim", "optimizers"), f"{name}Optimizer")(lr=0.05, **settings)
    theirs = oracle(tensors.values(), lr=0.05, **its_settings)

    for _step in range(20):
        grads = {key: rng.randn(*value.shape) for key, value in params.items()}
        for key, tensor in tensors.items():
            tensor.grad = torch.tensor(grads[key])
        theirs.step()
        params = ours.step(params, grads)
        for key, tensor in tensors.items():
            assert_allclose(params[key], tensor, atol=1e-12)


@pytest.mark.parametrize(
    ("name", "oracle"), [("xavier", torch.nn.init.xavier_normal_), ("he", torch.nn.init.kaiming_normal_)]
)
def test_initial_weights_have_the_spread_of_torch(reference, rng, name, oracle):
    W = getattr(reference("tp-optim", "initializers"), f"{name}_weights")(300, 900)
    expected = oracle(torch.empty(900, 300), generator=torch.Generator().manual_seed(0))

    assert W.shape == (300, 900)
    assert_allclose(W.std(), expected.std(), rtol=0.01)
    assert abs(W.mean()) < 0.01 * W.std()


def deviations(activation, draw):
    """The lecture's experiment: a signal's standard deviation after each of ten layers of 500."""
    A, found = np.random.randn(300, 500), []
    for _layer in range(10):
        A = activation(A @ draw(500, 500), A)[0]
        found.append(A.std())
    return found


def test_tanh_layers_vanish_and_saturate_as_in_the_lecture(reference, rng):
    tanh = reference("tp-optim", "nonlinearities").tanh_forward_backward

    small, large = deviations(tanh, lambda *shape: 0.01 * rng.randn(*shape)), deviations(tanh, rng.randn)

    assert_allclose(small[:4], [0.213, 0.0476, 0.0106, 0.00238], rtol=0.02)
    assert_allclose(large, 0.982, rtol=0.002)


def test_under_relu_he_keeps_the_signal_and_xavier_loses_it(reference, rng):
    relu = reference("tp-optim", "nonlinearities").relu_forward_backward
    initializers = reference("tp-optim", "initializers")

    assert all(0.5 < each < 1.3 for each in deviations(relu, initializers.he_weights))
    assert all(b < 0.85 * a for a, b in pairwise(deviations(relu, initializers.xavier_weights)))


def test_the_numerical_gradient_agrees_with_autograd_and_leaves_x_alone(reference, rng):
    x = rng.randn(2, 3, 2)
    inputs = torch.tensor(x, requires_grad=True)
    inputs.sin().prod().backward()

    estimate = reference("tp-optim", "finite_differences").estimate_gradient(lambda x: np.sin(x).prod(), x)

    assert_allclose(estimate, inputs.grad, rtol=1e-6)
    assert np.array_equal(x, inputs.detach())


def test_the_numerical_gradient_gives_the_lectures_figures(reference):
    W = np.array([0.34, -1.11, 0.78])
    rises = np.array([1.25322, 1.25353, 1.25347]) - 1.25347

    estimate = reference("tp-optim", "finite_differences").estimate_gradient(
        lambda moved: 1.25347 + rises @ (moved - W) / 1e-4, W, 1e-4
    )

    assert_allclose(estimate, [-2.5, 0.6, 0], atol=1e-9)
