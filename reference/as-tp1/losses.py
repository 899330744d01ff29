"""Losses. The target `y` comes first, unlike in torch, and has the same (N, C) shape as `ypred`."""

import torch
from torch import Tensor


class Loss:
    def forward(self, y: Tensor, ypred: Tensor) -> Tensor:
        """Return the loss of a batch."""
        raise NotImplementedError

    def backward(self, y: Tensor, ypred: Tensor) -> Tensor:
        """Return the (N, C) gradient of the loss for `ypred`."""
        raise NotImplementedError


class MSE(Loss):
    """The squared distance between a prediction and its target."""

    def forward(self, y: Tensor, ypred: Tensor) -> Tensor:
        """The loss of one example is Σ (ŷ − y)², over its outputs."""
        # BEGIN SOLUTION
        squared_errors = (ypred - y) ** 2
        return squared_errors.sum() / len(y)
        # END SOLUTION

    def backward(self, y: Tensor, ypred: Tensor) -> Tensor:
        """Return ∂L/∂ŷ."""
        # BEGIN SOLUTION
        return 2 * (ypred - y) / len(y)
        # END SOLUTION


class PerceptronLoss(Loss):
    """How far each output is on the wrong side of 0. The targets are -1 or +1."""

    def forward(self, y: Tensor, ypred: Tensor) -> Tensor:
        """The loss of one example is Σ max(0, −yŷ), over its outputs."""
        # BEGIN SOLUTION
        return torch.clamp(-y * ypred, min=0).sum() / len(y)
        # END SOLUTION

    def backward(self, y: Tensor, ypred: Tensor) -> Tensor:
        """Return ∂L/∂ŷ."""
        # BEGIN SOLUTION
        # A score of exactly 0 counts as wrong, or weights that start at zero would never move.
        is_wrong = y * ypred <= 0
        return -y * is_wrong / len(y)
        # END SOLUTION


class CrossEntropy(Loss):
    """The binary cross-entropy. The targets are 0 or 1, and the predictions lie strictly between."""

    def forward(self, y: Tensor, ypred: Tensor) -> Tensor:
        """The loss of one example is −Σ (y ln ŷ + (1 − y) ln(1 − ŷ)), over its outputs."""
        # BEGIN SOLUTION
        likelihood = torch.where(y == 1, ypred, 1 - ypred)  # the probability given to the right answer
        return -torch.log(likelihood).sum() / len(y)
        # END SOLUTION

    def backward(self, y: Tensor, ypred: Tensor) -> Tensor:
        """Return ∂L/∂ŷ."""
        # BEGIN SOLUTION
        slopes = torch.where(y == 1, -1 / ypred, 1 / (1 - ypred))
        return slopes / len(y)
        # END SOLUTION
