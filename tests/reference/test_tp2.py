import numpy as np
import pytest
import torch
import torch.nn.functional as F
from numpy.testing import assert_allclose, assert_array_equal

ACTIVATIONS = {"identity": lambda H: H, "relu": F.relu}


def tracked(*arrays):
    return [torch.tensor(array, requires_grad=True) for array in arrays]


@pytest.mark.parametrize("name", ["Conv2DNaive", "Conv2DMat", "Conv2DCython"])
@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize(
    ("shape", "size", "stride", "padding"),
    [
        ((2, 3, 6, 7), 3, 1, 0),
        ((1, 1, 5, 7), 3, 2, 1),
        ((3, 2, 6, 5), (2, 3), (2, 1), (0, 2)),
        ((2, 2, 5, 7), (4, 1), (1, 3), (1, 0)),
    ],
)
def test_convolution_agrees_with_autograd(reference, name, activation, shape, size, stride, padding):
    rng = np.random.RandomState(0)
    layer = getattr(reference("tp2", "layers.Conv"), name)(4, size, shape[1], stride, padding, 1, activation)
    X, layer.W, layer.b, layer.reg = rng.randn(*shape), rng.randn(*layer.W.shape), rng.randn(4), 0.7
    x, W, b = tracked(X, layer.W, layer.b)
    expected = ACTIVATIONS[activation](F.conv2d(x, W, b, stride, padding))
    dA = rng.randn(*expected.shape)
    ((expected * torch.tensor(dA)).sum() + 0.35 * (W.square().sum() + b.square().sum())).backward()

    assert_allclose(layer.forward(X), expected.detach())
    assert_allclose(layer.backward(dA), x.grad, atol=1e-12)
    assert_allclose(layer.get_gradients()["W"], W.grad)
    assert_allclose(layer.get_gradients()["b"], b.grad)


@pytest.mark.parametrize("name", ["MaxPool2DNaive", "MaxPool2DCython"])
@pytest.mark.parametrize("has_ties", [False, True])
@pytest.mark.parametrize(("size", "stride"), [(2, 2), (3, 1), (2, 3), ((4, 2), (1, 3))])
def test_pooling_agrees_with_autograd(reference, name, has_ties, size, stride):
    rng = np.random.RandomState(0)
    layer, X = getattr(reference("tp2", "layers.MaxPool"), name)(size, stride), rng.randn(2, 3, 8, 14)
    X = X.round() if has_ties else X
    (x,) = tracked(X)
    expected = F.max_pool2d(x, size, stride)
    dA = rng.randn(*expected.shape)
    expected.backward(torch.tensor(dA))

    assert_array_equal(layer.forward(X), expected.detach())
    assert_allclose(layer.backward(dA), x.grad, atol=1e-12)


def test_dropout_agrees_with_torch_wherever_both_keep_an_entry(reference):
    X, dA = np.random.RandomState(0).randn(2, 300, 200)
    layer, (x,) = reference("tp2", "layers.Dropout").Dropout(0.3), tracked(X)
    expected = F.dropout(x, 0.3)
    expected.backward(torch.tensor(dA))

    A, dX = layer.forward(X, seed=0), layer.backward(dA)

    both = (A != 0) & (expected.detach().numpy() != 0)
    assert_allclose([np.mean(A == 0), both.mean()], [0.3, 0.7**2], atol=0.02)
    assert_allclose(A[both], expected.detach().numpy()[both])
    assert_allclose(dX[both], x.grad.numpy()[both])
    assert_array_equal(dX == 0, A == 0)
    assert_array_equal(layer.forward(X, mode="test"), X)
    assert_array_equal(layer.backward(dA, mode="test"), dA)


@pytest.mark.parametrize("mode", ["train", "test"])
@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize(("name", "shape"), [("BatchNorm", (7, 3)), ("SpatialBatchNorm", (2, 3, 4, 5))])
def test_batch_norm_agrees_with_autograd(reference, mode, activation, name, shape):
    rng = np.random.RandomState(0)
    layer = getattr(reference("tp2", "layers.BatchNorm"), name)(3, activation=activation)
    (X, dA), (layer.gamma, layer.beta), layer.reg = rng.randn(2, *shape), rng.randn(2, 3), 0.7
    layer.forward(X)
    features = X.swapaxes(0, 1).reshape(3, -1)
    running = torch.tensor(0.1 * features.mean(axis=1)), torch.tensor(0.1 * features.var(axis=1))
    x, gamma, beta = tracked(X, layer.gamma, layer.beta)
    expected = ACTIVATIONS[activation](F.batch_norm(x, *running, gamma, beta, training=mode == "train"))
    ((expected * torch.tensor(dA)).sum() + 0.35 * (gamma.square().sum() + beta.square().sum())).backward()

    assert_allclose(layer.forward(X, mode=mode), expected.detach())
    assert_allclose(layer.backward(dA, mode=mode), x.grad, atol=1e-12)
    assert_allclose(layer.get_gradients()["y"], gamma.grad)
    assert_allclose(layer.get_gradients()["b"], beta.grad)


def test_the_columns_are_laid_out_as_in_the_courses_module(reference):
    module, rng = reference("tp2", "utils.cython.im2col"), np.random.RandomState(0)
    X, geometry = rng.randn(2, 3, 6, 5), (2, 3, 6, 5, 2, 3, 1, 2, 2, 1)
    options = {"kernel_size": (2, 3), "padding": (1, 2), "stride": (2, 1)}
    unfolded = F.unfold(torch.tensor(X), **options)

    columns = module.im2col(X, *geometry)

    assert_array_equal(columns, np.hstack(unfolded.numpy()))
    assert_allclose(module.col2im(columns, *geometry), F.fold(unfolded, (6, 5), **options))


def test_the_layers_train_with_those_of_tp1(reference):
    def new(module, name, *args, **options):
        return getattr(reference("tp2", module), name)(*args, **options)

    np.random.seed(0)
    model = new("model.Model", "Model")
    model.add(new("layers.Conv", "Conv2DNaive", 3, weight_scale=0.3))
    model.add(new("layers.BatchNorm", "SpatialBatchNorm", 3, activation="relu"))
    model.add(new("layers.MaxPool", "MaxPool2DNaive", 2, 2))
    model.add(new("layers.Dropout", "Dropout", 0.1))
    model.add(new("layers.Flatten", "Flatten"))
    model.add(new("layers.Dense", "Dense", 12, 2))
    model.add_loss(reference("tp2", "utils.model_loss").cross_entropy_loss)
    model.reset()
    X, y = np.random.randn(6, 1, 6, 6), np.arange(6) % 2

    optimizer = new("model.Solver", "SGD", 0.3, model)
    new("model.Solver", "solver", X, y, X, y, 1e-3, optimizer, num_iter=40, verbose=False)

    assert_array_equal(model.predict(X), y)
