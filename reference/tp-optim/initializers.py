"""Initial weights that keep a signal's size from one layer to the next."""

import numpy as np


def xavier_weights(fan_in: int, fan_out: int) -> np.ndarray:
    """Draw (fan_in, fan_out) independent weights, of mean 0 and variance 2 / (fan_in + fan_out)."""
    # BEGIN SOLUTION
    # The forward pass calls for 1 / fan_in and the backward pass for 1 / fan_out: this lies between them.
    variance = 2 / (fan_in + fan_out)
    return np.sqrt(variance) * np.random.randn(fan_in, fan_out)
    # END SOLUTION


def he_weights(fan_in: int, fan_out: int) -> np.ndarray:
    """Draw (fan_in, fan_out) independent weights, of mean 0 and variance 2 / fan_in."""
    # BEGIN SOLUTION
    # A ReLU zeroes half of its inputs, which the factor of two makes up for.
    variance = 2 / fan_in
    return np.sqrt(variance) * np.random.randn(fan_in, fan_out)
    # END SOLUTION
