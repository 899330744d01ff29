"""Activation functions. Each derivative takes the pre-activation H, not the activation's output."""

from collections.abc import Callable
from typing import Any

import numpy as np


def identity_forward(H: np.ndarray) -> np.ndarray:
    return H


def identity_backward(H: np.ndarray) -> float:
    return 1


def relu_forward(H: np.ndarray) -> np.ndarray:
    return np.maximum(H, 0)


def relu_backward(H: np.ndarray) -> np.ndarray:
    return (H > 0).astype(H.dtype)


Activation = dict[str, Callable[[np.ndarray], Any]]

ACTIVATIONS: dict[str, Activation] = {
    "identity": {"forward": identity_forward, "backward": identity_backward},
    "relu": {"forward": relu_forward, "backward": relu_backward},
}


def get_activation(name: str) -> Activation:
    """Return an activation function under "forward", and its derivative under "backward"."""
    return ACTIVATIONS[name]
