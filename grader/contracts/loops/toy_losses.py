"""Stand-ins for the loss that a training loop is given. They take tensors as well as arrays."""

import sys
from collections.abc import Callable
from itertools import groupby
from typing import Any

import numpy as np

from grader.checks.claims import Array, Rng
from grader.contracts.loops.log import FRACTION, Event, EventLog

FEATURES = 4
MOST_CALLS = 8192


def inseparable(N: int, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """Equal samples with different labels, so that no descent has a reason to stop early."""
    classes = shape[1] if len(shape) > 1 else 2
    return np.ones((N, shape[0])), np.arange(N) % classes


def bowl(rng: Rng, shape: tuple[int, ...], scale: float = 1) -> Callable[..., tuple[float, Any]]:
    """A loss that ignores the batch, so that every order and every sampler takes the same path."""
    bottom = scale * rng.randn(*shape)

    def bowl_loss(X: Any, W: Any, y: Any, reg: float = 0) -> tuple[float, Any]:
        offset = (1 + reg) * np.asarray(W) - bottom
        return np.abs(offset).sum(), _like(W, offset)

    return bowl_loss


class Ledger:
    """A loss whose every call moves a weight of its own, so the final weights tell which calls were used.

    A call made only to watch the loss is thus not taken for an update, and an update may be gathered from
    several calls. Sample i holds i + `FRACTION` in each feature, and its class is i.
    """

    def __init__(self, N: int) -> None:
        self.y, self.W = np.arange(N), np.zeros((MOST_CALLS // N + 1, N))
        self.X = np.outer(self.y + FRACTION, np.ones(len(self.W)))
        self.calls: list[tuple[int, Array, Array]] = []
        """For each, how many weights had moved, and its batch."""

    def loss(self, X: Any, W: Any, y: Any, reg: float = 0) -> tuple[float, Any]:
        gradient = np.zeros(self.W.shape)
        gradient.flat[len(self.calls)] = 1
        self.calls.append((int(np.count_nonzero(np.asarray(W))), np.array(np.asarray(X)), np.array(np.asarray(y))))
        return 1 + 1 / len(self.calls), _like(W, gradient)

    def updates(self, final: Array) -> dict[str, Any]:
        """The batches behind the final weights: calls that saw the same weights are one. If none moved, all calls."""
        used, log = [call for call, weight in zip(self.calls, np.ravel(final), strict=False) if weight], EventLog()
        for _moment, calls in groupby(used or self.calls, key=lambda call: call[0] if used else id(call)):
            for _moved, X, y in calls:
                log.gradient(np.atleast_2d(X)[:, 0] - FRACTION, y.ravel(), is_in_a_batch=(X.ndim, y.ndim) == (2, 1))
            log.note(Event.UPDATE)
        return log.observed | {"has_moved": bool(used)}


def _like(given: Any, array: Array) -> Any:
    torch = sys.modules.get("torch")
    return torch.as_tensor(array, dtype=given.dtype) if torch and torch.is_tensor(given) else array
