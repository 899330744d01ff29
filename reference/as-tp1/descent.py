"""Three forms of gradient descent. Each trains `model` in place, and returns the loss of every step."""

import torch
from losses import Loss
from modules import Module
from torch import Tensor


# BEGIN SOLUTION
def step(model: Module, loss: Loss, x: Tensor, y: Tensor, epsilon: float) -> float:
    """Update the model on one batch, and return the batch's loss before the update."""
    model.zero_grad()
    ypred = model.forward(x)
    value = loss.forward(y, ypred)
    model.backward_update_gradient(x, loss.backward(y, ypred))
    model.update_parameters(epsilon)
    return float(value)


# END SOLUTION
def batch_descent(model: Module, loss: Loss, x: Tensor, y: Tensor, epsilon: float, epochs: int) -> list[float]:
    """An epoch is one step, on all the examples.

    Each step is θ ← θ − ε ∂L/∂θ, for the loss L of its examples.
    """
    # BEGIN SOLUTION
    history = []
    for _ in range(epochs):
        history.append(step(model, loss, x, y, epsilon))
    return history
    # END SOLUTION


def stochastic_descent(model: Module, loss: Loss, x: Tensor, y: Tensor, epsilon: float, epochs: int) -> list[float]:
    """An epoch is N steps, each on one example drawn at random.

    Each step is θ ← θ − ε ∂L/∂θ, for the loss L of its examples.
    """
    # BEGIN SOLUTION
    history = []
    for _ in range(epochs * len(x)):
        row = torch.randint(len(x), size=(1,))  # indexing with a tensor keeps the batch axis
        history.append(step(model, loss, x[row], y[row], epsilon))
    return history
    # END SOLUTION


def minibatch_descent(
    model: Module, loss: Loss, x: Tensor, y: Tensor, epsilon: float, epochs: int, batch_size: int
) -> list[float]:
    """An epoch splits the examples into batches, the last of which may be short, and takes a step on each.

    Each step is θ ← θ − ε ∂L/∂θ, for the loss L of its examples.
    """
    # BEGIN SOLUTION
    history = []
    for _ in range(epochs):
        for rows in torch.split(torch.randperm(len(x)), batch_size):
            history.append(step(model, loss, x[rows], y[rows], epsilon))
    return history
    # END SOLUTION
