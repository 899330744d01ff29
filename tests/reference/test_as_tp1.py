import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize(
    ("name", "low", "expected"),
    [
        ("MSE", 0, lambda y, p: F.mse_loss(p, y, reduction="sum")),
        ("PerceptronLoss", -1, lambda y, p: F.relu(-y * p).sum()),
        ("CrossEntropy", 0, lambda y, p: F.binary_cross_entropy(p, y, reduction="sum")),
    ],
)
def test_losses_agree_with_autograd(reference, name, low, expected):
    loss = getattr(reference("as-tp1", "losses"), name)()
    y, ypred = torch.where(torch.rand(7, 3) < 0.5, 1.0, low), torch.rand(7, 3, requires_grad=True)
    value = expected(y, ypred) / 7

    assert_close(loss.forward(y, ypred), value)
    assert_close(loss.backward(y, ypred), torch.autograd.grad(value, ypred)[0])


@pytest.mark.parametrize(("name", "expected"), [("Sigmoid", torch.sigmoid), ("Tanh", torch.tanh), ("Lineaire", None)])
def test_modules_agree_with_autograd(reference, name, expected):
    module = getattr(reference("as-tp1", "modules"), name)(*([] if expected else [3, 5]))
    x = torch.randn(7, 3, requires_grad=True)
    output = expected(x) if expected else F.linear(x, module.weight.T, module.bias)
    delta = torch.randn_like(output)

    assert_close(module.forward(x), output)
    assert_close(module.backward_delta(x, delta), torch.autograd.grad(output, x, delta)[0])


def test_batch_descent_follows_torch(reference):
    model, twin = reference("as-tp1", "modules").Lineaire(3, 2), torch.nn.Linear(3, 2)
    twin.load_state_dict({"weight": model.weight.T, "bias": model.bias})
    x, y, optimizer, expected = (torch.randn(9, 3), torch.randn(9, 2), torch.optim.SGD(twin.parameters(), 0.1), [])
    for _ in range(5):
        optimizer.zero_grad()
        (loss := (twin(x) - y).square().sum(1).mean()).backward()
        optimizer.step()
        expected.append(loss.item())

    history = reference("as-tp1", "descent").batch_descent(model, reference("as-tp1", "losses").MSE(), x, y, 0.1, 5)

    assert history == pytest.approx(expected, rel=1e-5)
    assert_close(model.forward(x), twin(x))
