"""Inverted dropout."""

from typing import Any

import numpy as np

from layers.Layer import Layer


class Dropout(Layer):
    """In training, sets each entry to zero with probability `drop_rate`, and scales up the others."""

    def __init__(self, drop_rate: float = 0.2) -> None:
        self.drop_rate = drop_rate

    def forward(self, X: np.ndarray, mode: str = "train", seed: int | None = None, **kwargs: Any) -> np.ndarray:
        """Return an array shaped like X, which may have any number of axes.

        In training, an entry x becomes 0 with probability p, the drop rate, and otherwise x/(1 − p). In a test, A = X.

        Args:
            mode: "train", or "test" to leave X as it is.
            seed: equal seeds give equal masks. Without one, every call draws a new mask.
        """
        # BEGIN SOLUTION
        if mode == "test":
            return X
        uniform = np.random.random if seed is None else np.random.default_rng(seed).random
        kept = uniform(X.shape) >= self.drop_rate

        # This scale keeps each entry's expected value, so there is nothing to correct at test time.
        self.cache = kept / (1 - self.drop_rate)
        return X * self.cache
        # END SOLUTION

    def backward(self, dA: np.ndarray, mode: str = "train", **kwargs: Any) -> np.ndarray:
        """From the gradient for the output of the last `forward`, return the gradient for its input.

        That is ∂L/∂X, from ∂L/∂A.
        """
        # BEGIN SOLUTION
        if mode == "test":
            return dA
        return dA * self.cache
        # END SOLUTION
