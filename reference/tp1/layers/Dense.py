"""The fully connected layer."""

from typing import Any

import numpy as np

from utils.activations import get_activation


class Dense:
    """An affine map followed by an activation.

    Attributes:
        W, b: the (dim_input, dim_output) weights and the (dim_output,) bias.
        dW, db: their gradients, set by `backward`.
        reg: the strength of the L2 penalty, set by the model.
        activation: the function under "forward", and its derivative under "backward".
        cache: whatever `forward` keeps for `backward`.
    """

    def __init__(
        self,
        dim_input: int = 3072,
        dim_output: int = 10,
        weight_scale: float | None = 1e-4,
        activation: str = "identity",
    ) -> None:
        """With `weight_scale=None`, the weights follow He's rule for ReLU and Xavier's otherwise."""
        if weight_scale is None:
            weight_scale = np.sqrt((2 if activation == "relu" else 1) / dim_input)
        self.dim_input, self.dim_output, self.weight_scale = dim_input, dim_output, weight_scale
        self.activation_id = activation
        self.activation = get_activation(activation)
        self.reset()

    def reset(self) -> None:
        """Draw new weights, and forget everything else."""
        self.W = np.random.normal(0, self.weight_scale, (self.dim_input, self.dim_output))
        self.b = np.zeros(self.dim_output)
        self.dW: Any = 0
        self.db: Any = 0
        self.reg = 0.0
        self.cache: Any = None

    def forward(self, X: np.ndarray, **kwargs: Any) -> np.ndarray:
        """Map a (N, dim_input) batch to its (N, dim_output) activations, with no loop.

        A = f(H), where H = XW + b and f is the activation.
        """
        # BEGIN SOLUTION
        H = X @ self.W + self.b
        self.cache = X, H
        return self.activation["forward"](H)
        # END SOLUTION

    def backward(self, dA: np.ndarray, **kwargs: Any) -> np.ndarray:
        """Set `dW` and `db`, penalty included, and return the gradient for the input, with no loop.

        These are ∂L/∂W, ∂L/∂b and ∂L/∂X, where L includes (λ/2) (‖W‖² + ‖b‖²).

        Args:
            dA: (N, dim_output), the gradient of the loss for the output of the last `forward`.

        Returns:
            (N, dim_input), the gradient of the loss for that call's input.
        """
        # BEGIN SOLUTION
        X, H = self.cache
        dH = dA * self.activation["backward"](H)

        # The loss has already divided dA by N, so the samples' shares are summed here.
        self.dW = X.T @ dH + self.reg * self.W
        self.db = dH.sum(axis=0) + self.reg * self.b
        return dH @ self.W.T
        # END SOLUTION

    def get_params(self) -> dict[str, np.ndarray]:
        return {"W": self.W, "b": self.b}

    def get_gradients(self) -> dict[str, np.ndarray]:
        return {"W": self.dW, "b": self.db}
