"""Activation functions, each with its backward pass.

Every function takes `H`, the (N, D) pre-activations, and `dA`, the (N, D) gradient of the loss for the
activations. It returns the activations `A` and the gradient of the loss for `H`, both (N, D), with no loop.
"""

import numpy as np


def sigmoid_forward_backward(H: np.ndarray, dA: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return `A = 1 / (1 + exp(-H))` and `dH`."""
    # BEGIN SOLUTION
    # logaddexp(0, x) is ln(1 + exp(x)), computed without overflow.
    A = np.exp(-np.logaddexp(0, -H))
    derivative = A * (1 - A)
    return A, dA * derivative
    # END SOLUTION


def tanh_forward_backward(H: np.ndarray, dA: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return `A`, the hyperbolic tangent of `H`, and `dH`."""
    # BEGIN SOLUTION
    A = np.tanh(H)
    derivative = 1 - A**2
    return A, dA * derivative
    # END SOLUTION


def relu_forward_backward(H: np.ndarray, dA: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return `A`, which is `H` where `H > 0` and 0 elsewhere, and `dH`."""
    # BEGIN SOLUTION
    A = np.maximum(H, 0)
    derivative = H > 0
    return A, dA * derivative
    # END SOLUTION


def leaky_relu_forward_backward(H: np.ndarray, dA: np.ndarray, alpha: float = 0.01) -> tuple[np.ndarray, np.ndarray]:
    """Return `A`, which is `H` where `H > 0` and `alpha * H` elsewhere, and `dH`."""
    # BEGIN SOLUTION
    A = np.where(H > 0, H, alpha * H)
    derivative = np.where(H > 0, 1, alpha)
    return A, dA * derivative
    # END SOLUTION


def prelu_forward_backward(
    H: np.ndarray, dA: np.ndarray, alpha: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A leaky ReLU whose slopes are learnt: `alpha` is (D,), one for each column of `H`.

    In column j, an entry x stays x if it is above 0, and otherwise becomes αⱼx.

    Returns:
        `A`, `dH`, and `dalpha`, the (D,) gradient of the loss for the slopes.
    """
    # BEGIN SOLUTION
    A = np.where(H > 0, H, alpha * H)
    derivative = np.where(H > 0, 1, alpha)

    # A slope acts on the negative entries of its column, in every sample, so their shares add up.
    shares = dA * np.minimum(H, 0)
    return A, dA * derivative, shares.sum(axis=0)
    # END SOLUTION


def elu_forward_backward(H: np.ndarray, dA: np.ndarray, alpha: float = 1.0) -> tuple[np.ndarray, np.ndarray]:
    """Return `A`, which is `H` where `H > 0` and `alpha * (exp(H) - 1)` elsewhere, and `dH`."""
    # BEGIN SOLUTION
    # np.where computes both branches everywhere, so large entries are kept out of the exponential.
    exponential = np.exp(np.minimum(H, 0))
    A = np.where(H > 0, H, alpha * (exponential - 1))
    derivative = np.where(H > 0, 1, alpha * exponential)
    return A, dA * derivative
    # END SOLUTION
