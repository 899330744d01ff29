"""What the five checks observe, and on which sizes.

Every contender gets a copy of this file, so it imports nothing of the grader.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

Loss = Callable[..., tuple[Any, Any]]
Rng = np.random.RandomState
Observed = dict[str, Any]

SIZES = [{"N": 64, "D": 10, "C": 5}, {"N": 7, "D": 4, "C": 3}]
STEP = 2**-8
TOLERANCE = 1e-4
DIFFERENCES_TOLERANCE = 3e-3
POINTS = {"value": 1, "gradient": 2, "penalty": 4, "large_scores": 8, "differences": 16}
"""Powers of two, so that two scores are equal only if the same checks passed."""


def _draw(rng: Rng, N: int, D: int, C: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return rng.randn(D, C), rng.randn(N, D), rng.randint(C, size=N)


def value(loss: Loss, rng: Rng, **sizes: int) -> Observed:
    """The loss is the mean cross-entropy."""
    return {"loss": loss(*_draw(rng, **sizes), 0.0)[0]}


def gradient(loss: Loss, rng: Rng, **sizes: int) -> Observed:
    """The gradient is right."""
    return {"gradient": loss(*_draw(rng, **sizes), 0.0)[1]}


def penalty(loss: Loss, rng: Rng, **sizes: int) -> Observed:
    """The penalty counts in the loss and in the gradient."""
    total, slope = loss(*_draw(rng, **sizes), 0.5)
    return {"loss": total, "gradient": slope}


def large_scores(loss: Loss, rng: Rng, **sizes: int) -> Observed:
    """Large scores do not overflow."""
    W, X, y = _draw(rng, **sizes)
    return {"loss": loss(1000 * W, X, y, 0.0)[0]}


def differences(loss: Loss, rng: Rng, **sizes: int) -> Observed:
    """The gradient agrees with central differences of your own loss."""
    W, X, y = _draw(rng, **sizes)
    shifts = STEP * np.eye(W.size).reshape(-1, *W.shape)
    rises = [loss(W + shift, X, y, 0.5)[0] - loss(W - shift, X, y, 0.5)[0] for shift in shifts]
    return {"gradient": (loss(W, X, y, 0.5)[1], np.reshape(rises, W.shape) / (2 * STEP))}
