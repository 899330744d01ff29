"""Stand-ins for a training loop's neighbours. Their loss ignores the batch, so any sampler takes one path."""

from collections.abc import Callable
from typing import Any

import numpy as np

from grader.checks import Array, Rng

Loss = Callable[[Array, Array, Array, float], tuple[float, Array]]


def numbered_samples(N: int) -> tuple[Array, Array]:
    """Sample i holds i in each of its 4 features, and its class is i modulo 3."""
    return np.arange(N, dtype=float).repeat(4).reshape(N, 4), np.arange(N) % 3


def bowl(rng: Rng) -> Loss:
    """A quadratic loss with the signature of the linear losses."""
    bottom = rng.randn(4, 3)

    def bowl_forward_backward(X: Array, W: Array, y: Array, reg: float) -> tuple[float, Array]:
        offset = (1 + reg) * W - bottom
        return np.abs(offset).sum(), offset

    return bowl_forward_backward


class Ledger:
    """A loss whose calls take turns in moving one weight each, which tells a step from a call that only watches."""

    def __init__(self) -> None:
        self.calls: list[tuple[Array, Array, Array]] = []

    def forward_backward(self, X: Array, W: Array, y: Array, reg: float) -> tuple[float, Array]:
        gradient = np.zeros((4, 3))
        gradient.flat[len(self.calls) % gradient.size] = 1
        self.calls.append((np.array(X), np.array(y), np.array(W)))
        return 1 + 1 / len(self.calls), gradient

    def batches(self, final: Array) -> list[tuple[Array, Array]]:
        """Those whose weight is the next to move. If none ever moves, all of them."""
        used, following, current = [], np.asarray(final), np.asarray(final)
        for turn, (X, y, W) in reversed(list(enumerate(self.calls))):
            if not np.array_equal(W, current):
                following, current = current, W
            if W.flat[turn % W.size] != following.flat[turn % W.size]:
                used.append((X, y))
        return used[::-1] or [(X, y) for X, y, _W in self.calls]


class Dial:
    """A layer whose scores come from its weights alone, with a loss to match. It notes its training batches."""

    def __init__(self, rng: Rng) -> None:
        self.W, self.b, self.goal = rng.randn(4, 3), np.zeros(3), rng.randn(3)
        self.dW, self.db, self.reg = np.zeros((4, 3)), np.zeros(3), 0.0
        self.dim_input, self.dim_output, self.weight_scale, self.activation_id = 4, 3, 1.0, "identity"
        self.batches: list[tuple[Array, Array]] = []

    def forward(self, X: Array, *_settings: Any, **_options: Any) -> Array:
        self.X = np.array(X)
        return np.tile(self.W.sum(axis=0), (len(X), 1))

    def loss(self, scores: Array, t: Array, reg: float, model_params: Any) -> tuple[float, Array, Array]:
        self.batch = self.X, np.array(t)
        offset = scores - self.goal
        return np.abs(offset).mean() + reg, offset / len(scores), np.full(np.shape(scores), 1 / 3)

    def backward(self, dA: Array, *_settings: Any, **_options: Any) -> Array:
        self.batches.append(self.batch)
        self.dW = np.tile(dA.sum(axis=0) + self.reg, (4, 1)) / 4
        return np.zeros((len(dA), 4))

    def reset(self) -> None:
        pass

    def get_params(self) -> dict[str, Array]:
        return {"W": self.W, "b": self.b}

    def get_gradients(self) -> dict[str, Array]:
        return {"W": self.dW, "b": self.db}


def describe_batches(batches: list[tuple[Array, Array]]) -> dict[str, Any]:
    rows = [np.atleast_2d(X)[:, 0] for X, _y in batches]
    labels = [np.ravel(y) for _X, y in batches]
    nothing = [np.empty(0)]
    return {
        "sizes": [len(each) for each in rows],
        "samples": np.hstack(nothing + rows),
        "labels": np.hstack(nothing + labels),
    }
