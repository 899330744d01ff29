"""Stand-ins for the loss that a descent is given."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np

from grader.checks import Array, Rng

FEATURES = 4


def inseparable(N: int) -> tuple[Array, Array]:
    """Equal samples with different labels, so that no descent has a reason to stop early."""
    return np.ones((N, FEATURES)), np.arange(N) % 2


def bowl(rng: Rng, shape: tuple[int, ...]) -> Callable[[Array, Array, Array], tuple[float, Array]]:
    """A loss that ignores the batch, so that every order and every sampler takes the same path."""
    bottom = rng.randn(*shape)

    def bowl_loss(X: Array, W: Array, t: Array) -> tuple[float, Array]:
        offset = np.asarray(W) - bottom
        return np.abs(offset).sum(), offset

    return bowl_loss


class Ledger:
    """A loss whose every call moves a weight of its own, so the final weights tell which calls were used.

    A call made only to watch the loss is thus not taken for an update, and an update may be gathered from
    several calls. Sample i holds i in each feature, and its class is i.
    """

    SHAPE = (FEATURES, 2048)

    def __init__(self, N: int) -> None:
        self.t, self.W = np.arange(N), np.zeros(self.SHAPE)
        self.X = np.outer(self.t, np.ones(FEATURES))
        self.calls: list[tuple[int, Array, Array]] = []

    def loss(self, X: Array, W: Array, t: Array) -> tuple[float, Array]:
        gradient = np.zeros(self.SHAPE)
        gradient.flat[len(self.calls)] = 1
        self.calls.append((int(np.count_nonzero(W)), np.array(X), np.array(t)))
        return 1 + 1 / len(self.calls), gradient

    def updates(self, final: Array) -> dict[str, Any]:
        """The batches behind the final weights. Calls that saw the same weights are one update."""
        used = [call for call, weight in zip(self.calls, np.ravel(final), strict=False) if weight]
        batches: dict[int, list[float]] = defaultdict(list)
        for moment, X, _t in used:
            batches[moment].extend(np.atleast_2d(X)[:, 0])
        return {
            "sizes": [len(batch) for batch in batches.values()],
            "distinct": [len(set(batch)) for batch in batches.values()],
            "samples": [sample for batch in batches.values() for sample in batch],
            "labels": [float(label) for _moment, _X, t in used for label in np.ravel(t)],
            "keeps_axes": all(X.ndim == 2 and t.ndim == 1 for _moment, X, t in used),
        }


def sums_gradients(fit: Any, N: int = 8, **options: int) -> bool:
    """Whether a descent adds up the gradients of a batch, as the lecture does, and does not average them.

    With a slope of 1 and a rate of 1, sums travel N in an epoch, and means only 1 for each batch.
    """
    X, t = inseparable(N)
    W, _history = fit(lambda X, W, t: (1.0, np.ones(FEATURES)), X, np.zeros(FEATURES), t, 1.0, 1, **options)
    return bool(np.allclose(W, -N))
