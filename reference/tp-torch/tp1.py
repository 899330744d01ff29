"""Two operations whose gradients are written by hand, in the form that torch's autograd can chain.

`forward` computes the output, and gives `ctx.save_for_backward` the tensors that `backward` will need.
`backward` gets the gradient of the final loss for that output, and returns one gradient for each input of `forward`.
"""

from typing import Any

from torch import Tensor
from torch.autograd import Function


class MSE(Function):
    """The squared distance between a prediction and its target, averaged over the batch."""

    @staticmethod
    def forward(ctx: Any, yhat: Tensor, y: Tensor) -> Tensor:
        """From two (N, C) tensors, return the single number ‖yhat - y‖² / N."""
        # BEGIN SOLUTION
        errors = yhat - y
        ctx.save_for_backward(errors)
        return (errors**2).sum() / len(errors)
        # END SOLUTION

    @staticmethod
    def backward(ctx: Any, grad_output: Tensor) -> tuple[Tensor, Tensor]:
        """`grad_output` is a single number, and need not be 1. Return the gradients for `yhat` and `y`."""
        # BEGIN SOLUTION
        (errors,) = ctx.saved_tensors
        grad_yhat = grad_output * 2 * errors / len(errors)
        return grad_yhat, -grad_yhat  # raising the target does what lowering the prediction does
        # END SOLUTION


class Linear(Function):
    """An affine map of each row."""

    @staticmethod
    def forward(ctx: Any, X: Tensor, W: Tensor, b: Tensor) -> Tensor:
        """From X (N, D), W (D, C) and b (C,), return the (N, C) tensor XW + b."""
        # BEGIN SOLUTION
        ctx.save_for_backward(X, W)
        return X @ W + b
        # END SOLUTION

    @staticmethod
    def backward(ctx: Any, grad_output: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """`grad_output` is (N, C). Return the gradients for `X`, `W` and `b`, each in the shape of its input."""
        # BEGIN SOLUTION
        X, W = ctx.saved_tensors
        grad_X = grad_output @ W.T
        # Every row uses the same weights and the same bias, so their shares add up.
        grad_W = X.T @ grad_output
        grad_b = grad_output.sum(dim=0)
        return grad_X, grad_W, grad_b
        # END SOLUTION


mse = MSE.apply
linear = Linear.apply
