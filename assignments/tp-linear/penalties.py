"""Checks for the two penalties."""

from collections.abc import Callable
from typing import Any

import numpy as np

from grader.checks import Array, Findings, Rng, Trial, Unit, _, central_differences, holds

CASES = [{"shape": (5, 3), "reg": 0.7}, {"shape": (4, 9), "reg": 0.15}, {"shape": (6,), "reg": 2.5}]


def weights(rng: Rng, shape: tuple[int, ...]) -> Array:
    """Both signs occur, and nothing is near the kink at 0."""
    signs = rng.permutation(np.resize([-1, 1, -1], np.prod(shape))).reshape(shape)
    return signs * rng.uniform(0.05, 2, shape)


def check_penalty(unit: Unit) -> None:
    @unit.matches_reference(cases=CASES, weight=3)
    def value(penalty: Any, rng: Rng, shape: tuple[int, ...], reg: float) -> dict[str, Any]:
        """The penalty is right, for a matrix and for a vector."""
        result, _gradient = penalty(weights(rng, shape), reg)
        return {"penalty": result}

    @unit.matches_reference(cases=CASES, kind="gradient", weight=3)
    def gradient(penalty: Any, rng: Rng, shape: tuple[int, ...], reg: float) -> dict[str, Any]:
        """The gradient is right."""
        _value, result = penalty(weights(rng, shape), reg)
        return {"dW": result}

    @unit.matches_differences(cases=CASES[:1], weight=2, after=[value, gradient])
    def numerical_gradient(penalty: Any, rng: Rng, shape: tuple[int, ...], reg: float) -> dict[str, Any]:
        """The gradient agrees with central differences of your own penalty."""
        W = weights(rng, shape)
        return {"dW": (penalty(W, reg)[1], central_differences(lambda V: penalty(V, reg)[0], W))}

    @unit.loop_free({"D": "features", "C": "classes"}, weight=2)
    def loop_free(penalty: Any, rng: Rng, D: int, C: int) -> Callable[[], Any]:
        """There is no loop over the weights."""
        W = weights(rng, (D, C))
        return lambda: dict(zip(("penalty", "dW"), penalty(W, 0.3), strict=True))


def finite_at_zero(trial: Trial) -> Findings:
    message = _(
        "The gradient is not finite where a weight is exactly 0, so training could not start from zeros. The "
        "absolute value has no derivative there: the usual choice is 0."
    )
    gradient = trial.seen["dW"]
    yield holds(not isinstance(gradient, str) and np.isfinite(gradient).all(), message)


def check_zero_weights(unit: Unit) -> None:
    @unit.judged_by(finite_at_zero, kind="advice", after=[unit])
    def zero_weights(penalty: Any, rng: Rng) -> dict[str, Any]:
        """A weight of 0 has a finite gradient."""
        W = weights(rng, (5, 3))
        W[1] = 0
        with np.errstate(all="ignore"):
            return {"dW": penalty(W, 0.3)[1]}
