"""Modules: functions of a batch, with one example per row, that can pass a gradient back."""

import torch
from torch import Tensor


class Module:
    """A module without parameters needs only `forward` and `backward_delta`.

    In both backward methods, `x` is the module's input, and `delta` the gradient of the loss for its output.
    """

    def forward(self, x: Tensor) -> Tensor:
        """Return the output for a batch."""
        raise NotImplementedError

    def backward_delta(self, x: Tensor, delta: Tensor) -> Tensor:
        """Return the gradient of the loss for `x`."""
        raise NotImplementedError

    def backward_update_gradient(self, x: Tensor, delta: Tensor) -> None:
        """Add the gradient of the loss for the parameters to the one that is stored."""

    def update_parameters(self, epsilon: float) -> None:
        """Take a step of size `epsilon` against the stored gradient."""

    def zero_grad(self) -> None:
        """Clear the stored gradient."""

    def initialize_parameters(self) -> None:
        """Give the parameters their first values."""


class Lineaire(Module):
    """An affine map from (N, n_in) inputs to (N, n_out) outputs."""

    def __init__(self, n_in: int, n_out: int) -> None:
        self.n_in, self.n_out = n_in, n_out
        self.initialize_parameters()
        self.zero_grad()

    def initialize_parameters(self) -> None:
        """Give W and b small first values."""
        # BEGIN SOLUTION
        self.weight = torch.randn(self.n_in, self.n_out) / self.n_in**0.5
        self.bias = torch.zeros(self.n_out)
        # END SOLUTION

    def zero_grad(self) -> None:
        """Set the stored ∂L/∂W and ∂L/∂b to 0."""
        # BEGIN SOLUTION
        self.weight_gradient = torch.zeros_like(self.weight)
        self.bias_gradient = torch.zeros_like(self.bias)
        # END SOLUTION

    def forward(self, x: Tensor) -> Tensor:
        """Map each example xᵢ to Wᵀxᵢ + b."""
        # BEGIN SOLUTION
        return x @ self.weight + self.bias
        # END SOLUTION

    def backward_update_gradient(self, x: Tensor, delta: Tensor) -> None:
        """Add ∂L/∂W and ∂L/∂b, for this batch, to those that are stored."""
        # BEGIN SOLUTION
        # Each example adds the outer product of its input and its delta; the matrix product sums them.
        self.weight_gradient += x.T @ delta
        self.bias_gradient += delta.sum(dim=0)
        # END SOLUTION

    def update_parameters(self, epsilon: float) -> None:
        """W ← W − ε ∂L/∂W, and likewise for b."""
        # BEGIN SOLUTION
        self.weight -= epsilon * self.weight_gradient
        self.bias -= epsilon * self.bias_gradient
        # END SOLUTION

    def backward_delta(self, x: Tensor, delta: Tensor) -> Tensor:
        """Return ∂L/∂x."""
        # BEGIN SOLUTION
        return delta @ self.weight.T
        # END SOLUTION


class Sigmoid(Module):
    """1 / (1 + exp(-x)), entry by entry."""

    def forward(self, x: Tensor) -> Tensor:
        """Return σ(x) = 1/(1 + e⁻ˣ)."""
        # BEGIN SOLUTION
        return 1 / (1 + torch.exp(-x))
        # END SOLUTION

    def backward_delta(self, x: Tensor, delta: Tensor) -> Tensor:
        """Return ∂L/∂x."""
        # BEGIN SOLUTION
        output = self.forward(x)
        return delta * output * (1 - output)
        # END SOLUTION


class Tanh(Module):
    """The hyperbolic tangent, entry by entry."""

    def forward(self, x: Tensor) -> Tensor:
        """Return tanh x = (eˣ − e⁻ˣ)/(eˣ + e⁻ˣ)."""
        # BEGIN SOLUTION
        return torch.tanh(x)
        # END SOLUTION

    def backward_delta(self, x: Tensor, delta: Tensor) -> Tensor:
        """Return ∂L/∂x."""
        # BEGIN SOLUTION
        output = self.forward(x)
        return delta * (1 - output**2)
        # END SOLUTION
