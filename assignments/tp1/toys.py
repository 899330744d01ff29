"""Stand-ins for a training loop's neighbours. Their loss ignores the batch, so any sampler takes one path."""

from typing import Any

import numpy as np

from grader.checks import Array, Rng


def numbered_samples(N: int) -> tuple[Array, Array]:
    """Sample i holds i in each of its 4 features, and its class is i modulo 3."""
    return np.arange(N, dtype=float).repeat(4).reshape(N, 4), np.arange(N) % 3


class Bowl:
    """A quadratic loss with the signature of the linear losses. It notes the batches that it is given."""

    def __init__(self, rng: Rng) -> None:
        self.bottom = rng.randn(4, 3)
        self.batches: list[tuple[Array, Array]] = []

    def __call__(self, X: Array, W: Array, y: Array, reg: float) -> tuple[float, Array]:
        self.batches.append((np.array(X), np.array(y)))
        offset = (1 + reg) * W - self.bottom
        return np.abs(offset).sum(), offset


class Dial:
    """A layer whose scores are its own parameter, with a loss to match. It notes the batches it is trained on."""

    def __init__(self, rng: Rng) -> None:
        self.W, self.b, self.goal = rng.randn(3), np.zeros(3), rng.randn(3)
        self.dW, self.db, self.reg = np.zeros(3), np.zeros(3), 0.0
        self.batches: list[tuple[Array, Array]] = []

    def forward(self, X: Array, **_options: Any) -> Array:
        self.X = np.array(X)
        return np.tile(self.W, (len(X), 1))

    def loss(self, scores: Array, t: Array, reg: float, _parameters: Any) -> tuple[float, Array, Array]:
        self.batch = self.X, np.array(t)
        offset = scores - self.goal
        return np.abs(offset).mean() + reg, offset / len(scores), np.exp(-(scores**2))

    def backward(self, dA: Array, **_options: Any) -> Array:
        self.batches.append(self.batch)
        self.dW = dA.sum(axis=0) + self.reg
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
