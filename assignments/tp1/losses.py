"""Checks for the four linear losses, which share a signature."""

from collections.abc import Callable
from typing import Any

import numpy as np

from grader.checks import Array, Findings, Rng, Trial, Unit, _, central_differences, holds

# Within a shape all sizes differ, so that no axis can stand in for another.
SHAPES = [{"N": 7, "D": 5, "C": 3}, {"N": 4, "D": 9, "C": 6}, {"N": 12, "D": 15, "C": 10}, {"N": 1, "D": 4, "C": 5}]
AXES = {"N": "samples", "D": "features", "C": "classes"}
FAINT = 1e-9
"""A `reg` at which the penalty's code runs, while a mistake in it does not show."""


def batch(rng: Rng, N: int, D: int, C: int, gap: float = 0.05) -> tuple[Array, Array, Array]:
    """Each sample's best score leads by `gap`. The first sample is misclassified, and the last is not."""
    while True:
        X, W = rng.randn(N, D), rng.randn(D, C) * 0.8 / np.sqrt(D)
        for _attempt in range(20):
            scores = X @ W
            ranked = np.sort(scores)
            tied = ranked[:, -1] - ranked[:, -2] < gap
            if not tied.any():
                y = rng.randint(C, size=N)
                y[-1], y[0] = scores[-1].argmax(), scores[0].argmin()
                return X, W, y
            X[tied] = rng.randn(tied.sum(), D)


def check_pair(naive: Unit, vectorized: Unit, vectorized_name: str) -> None:
    check_correctness(naive)
    check_correctness(vectorized)

    @naive.own_loops(instead_of=[vectorized_name], cases=[{"N": 12, "D": 5, "C": 7}], weight=1)
    def own_loops(loss: Any, rng: Rng, N: int, D: int, C: int) -> Callable[[], Any]:
        """The naive version does its own work."""
        return measured_call(loss, rng, N, D, C)

    @vectorized.loop_free(AXES, naive=naive, weight=6)
    def loop_free(loss: Any, rng: Rng, N: int, D: int, C: int) -> Callable[[], Any]:
        """There is no loop over the data."""
        return measured_call(loss, rng, N, D, C)


def measured_call(loss: Any, rng: Rng, N: int, D: int, C: int) -> Callable[[], Any]:
    X, W, y = batch(rng, N, D, C, gap=1e-4)
    return lambda: dict(zip(("loss", "dW"), loss(X, W, y, FAINT), strict=True))


def check_correctness(unit: Unit) -> None:
    @unit.matches_reference(cases=SHAPES, weight=3)
    def data_loss(loss: Any, rng: Rng, **shape: int) -> dict[str, Any]:
        """With `reg = 0`, the loss is the mean over the batch."""
        value, _gradient = loss(*batch(rng, **shape), 0.0)
        return {"loss": value}

    @unit.matches_reference(cases=SHAPES, kind="gradient", weight=4)
    def data_gradient(loss: Any, rng: Rng, **shape: int) -> dict[str, Any]:
        """With `reg = 0`, the gradient is right."""
        _value, gradient = loss(*batch(rng, **shape), 0.0)
        return {"dW": gradient}

    @unit.matches_reference(cases=SHAPES)
    def penalty(loss: Any, rng: Rng, **shape: int) -> dict[str, Any]:
        """`reg` adds the L2 penalty to the loss."""
        inputs = batch(rng, **shape)
        return {"loss(reg) - loss(0)": loss(*inputs, rng.uniform(0.6, 0.9))[0] - loss(*inputs, 0.0)[0]}

    @unit.matches_reference(cases=SHAPES, kind="gradient")
    def penalty_gradient(loss: Any, rng: Rng, **shape: int) -> dict[str, Any]:
        """`reg` adds the penalty's gradient."""
        inputs = batch(rng, **shape)
        return {"dW(reg) - dW(0)": loss(*inputs, rng.uniform(0.6, 0.9))[1] - loss(*inputs, 0.0)[1]}

    @unit.matches_differences(
        cases=[{"N": 5, "D": 4, "C": 3}], after=[data_loss, data_gradient, penalty, penalty_gradient]
    )
    def numerical_gradient(loss: Any, rng: Rng, **shape: int) -> dict[str, Any]:
        """The gradient agrees with central differences of your own loss."""
        X, W, y = batch(rng, **shape)
        return {"dW": (loss(X, W, y, 0.3)[1], central_differences(lambda V: loss(X, V, y, 0.3)[0], W))}


def stays_finite(trial: Trial) -> Findings:
    message = _(
        "With scores in the thousands, the result is not finite. The softmax is the same if a constant is "
        "taken from all of a sample's scores: choose one that keeps the exponentials small."
    )
    gradient = trial.seen["gradient"]
    yield holds(not isinstance(gradient, str) and np.isfinite(gradient).all(), message)


def check_stability(unit: Unit) -> None:
    @unit.judged_by(stays_finite, kind="advice", after=[unit])
    def stability(loss: Any, rng: Rng) -> dict[str, Any]:
        """With large scores, the result stays finite."""
        X, W, y = batch(rng, N=4, D=5, C=3)
        with np.errstate(all="ignore"):
            return {"gradient": loss(X, 5000 * W, y, 0.0)[1]}
