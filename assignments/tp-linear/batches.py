"""Inputs for the losses, built around chosen margins so that no sample is near a kink.

A sample's margin is the lead of its true class: its signed score when there are two classes, and otherwise
the true class's score less that of its best rival. The losses have their kinks where a lead is 0 or 1.
"""

from collections.abc import Callable, Sequence

import numpy as np

from grader.checks import Array, Rng

Batch = dict[str, Array]

MIXED = (-1.2, 0.4, 1.05, -0.4, 0.95, 2.0, -0.05, 0.05)
"""Samples that are misclassified, right by less than 1, and right by more, some of them only just."""
CLEAR = (1.2, 2.0, 1.6)
UNDISPUTED = (-0.4, 1.2, -1.2)
"""None is right by less than 1, where the lecture's hinge gradient departs from the derivative."""
WIDE = (-25.0, 12.0, -8.0, 0.4, 30.0)
JITTER = 0.02


def signed(rng: Rng, N: int, D: int, margins: Sequence[float] = MIXED) -> Batch:
    """Labels of -1 and +1. The first is -1, and the two do not alternate in step with the margins."""
    X, w = rng.randn(N, D), rng.randn(D)
    w *= rng.uniform(1.2, 1.6) / np.linalg.norm(w)
    t = np.resize([-1, 1, 1, 1, -1, -1, 1], N)
    scores = t * (np.resize(margins, N) + rng.uniform(-JITTER, JITTER, N))
    return {"X": X + np.outer(scores - X @ w, w) / (w @ w), "W": w, "t": t}


def zero_or_one(rng: Rng, N: int, D: int, margins: Sequence[float] = MIXED) -> Batch:
    batch = signed(rng, N, D, margins)
    return batch | {"t": (batch["t"] + 1) // 2}


def mild(rng: Rng, N: int, D: int) -> Batch:
    """The scores stay small, whatever is then done to `X`."""
    batch = zero_or_one(rng, N, D)
    return batch | {"W": batch["W"] / 4}


def spread(draw: Callable[..., Batch], margins: Sequence[float], rng: Rng, **sizes: int) -> Batch:
    """The same margins, from features that go from small to large, and weights that go the other way."""
    batch, scales = draw(rng, margins=margins, **sizes), np.geomspace(0.02, 20, sizes["D"])
    return batch | {"X": batch["X"] * scales, "W": (batch["W"].T / scales).T}


def saturated(rng: Rng, N: int, D: int) -> Batch:
    batch = zero_or_one(rng, N, D)
    return batch | {"W": 5000 * batch["W"]}


def ranked(rng: Rng, N: int, D: int, C: int, margins: Sequence[float] = MIXED, spacing: float = 0.8) -> Batch:
    """The rivals' scores are `spacing` apart. D must be at least C. A short batch lacks the last class."""
    rows, t = np.arange(N), rng.randint(C - (N < C), size=N)
    lots = rng.rand(N, C)
    lots[rows, t] = 1
    scores = -spacing * lots.argsort().argsort()
    scores[rows, t] = np.resize(margins, N)
    scores += rng.uniform(-JITTER, JITTER, (N, C)) + rng.randn(N, 1) - scores.mean(axis=1, keepdims=True)

    directions, triangle = np.linalg.qr(rng.randn(D, C))
    directions *= np.sign(np.diag(triangle))  # the same from any linear algebra library
    X, lengths = rng.randn(N, D), rng.uniform(0.8, 1.6, C)
    return {"X": X + (scores / lengths - X @ directions) @ directions.T, "W": directions * lengths, "t": t}


def one_rival(rng: Rng, N: int, D: int, C: int) -> Batch:
    """At most one class is within the margin. With more, the lecture's gradient departs from the derivative."""
    return ranked(rng, N, D, C, UNDISPUTED, spacing=2.8)


def scattered(rng: Rng, N: int, D: int, C: int) -> Batch:
    """For any sizes. Samples are drawn again until float32 could not put them on the other side of a kink."""
    X, W, t = rng.randn(N, D), rng.randn(D, C) / np.sqrt(D), rng.randint(C, size=N)
    while True:
        scores = X @ W
        ordered, leads = np.sort(scores), scores[np.arange(N), t][:, None] - scores
        near = (ordered[:, -1] - ordered[:, -2] < 1e-4) | (np.abs(leads - 1) < 1e-4).any(axis=1)
        if not near.any():
            return {"X": X, "W": W, "t": t}
        X[near] = rng.randn(near.sum(), D)
