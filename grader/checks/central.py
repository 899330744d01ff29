"""The textbook's numerical gradient. It could be the answer to an assignment, so it travels only where it is used."""

import sys
from collections.abc import Callable
from typing import Any

import cloudpickle
import numpy as np

from grader.checks.claims import Array
from grader.checks.types.differences import RADIUS

cloudpickle.register_pickle_by_value(sys.modules[__name__])


def central_differences(function: Callable[[Array], Any], at: Array, step: float = RADIUS) -> Array:
    """The gradient of a scalar function, from two calls for each entry."""
    gradient = np.zeros(at.shape)
    for index in np.ndindex(at.shape):
        shift = np.zeros(at.shape)
        shift[index] = step
        rise = np.asarray(function(at + shift), float) - np.asarray(function(at - shift), float)
        gradient[index] = rise.item() / (2 * step)
    return gradient
