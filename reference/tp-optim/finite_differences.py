"""A gradient that needs no calculus, to check a backward pass against."""

from collections.abc import Callable

import numpy as np


def estimate_gradient(f: Callable[[np.ndarray], float], x: np.ndarray, h: float = 1e-5) -> np.ndarray:
    """Estimate the gradient of `f` at `x` by central differences, one entry at a time.

    Entry i is (f(x + h·eᵢ) − f(x − h·eᵢ))/2h, where eᵢ is 1 at that entry and 0 elsewhere.

    Args:
        f: maps an array shaped like `x` to a number.
        x: an array of floats, with any number of axes.
        h: how far an entry is moved, each way.

    Returns:
        An array shaped like `x`.
    """
    # BEGIN SOLUTION
    gradient = np.empty(x.shape)
    for index in np.ndindex(x.shape):
        shift = np.zeros(x.shape)
        shift[index] = h
        gradient[index] = (f(x + shift) - f(x - shift)) / (2 * h)
    return gradient
    # END SOLUTION
