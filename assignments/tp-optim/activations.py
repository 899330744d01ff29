"""Checks for the activation functions."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from grader import contracts
from grader.checks import Rng, Unit, _
from grader.contracts import preactivations

SHAPES: list[dict[str, Any]] = [{"N": 7, "D": 5}, {"N": 4, "D": 9}, {"N": 2, "D": 6}]
AXES = {"N": "rows", "D": "columns"}
OVERFLOW = _(
    "With pre-activations of ±1000, the result is not finite. An exponential overflows, and infinity "
    "times zero, or over infinity, is NaN."
)
STABILITY = contracts.stays_finite(lambda rng: {"H": np.array([[-1000.0, 1000.0]]), "dA": rng.randn(1, 2)}, OVERFLOW)


def check_activation(unit: Unit, alphas: Sequence[float] = (), has_exponential: bool = False) -> None:
    """`alphas` holds a setting for each shape, if the function has one."""
    cases, checks = SHAPES, {"stability": STABILITY} if has_exponential else {}
    if alphas:
        cases = [shape | {"alpha": alpha} for shape, alpha in zip(SHAPES, alphas, strict=True)]
        checks["loop_free"] = {"inputs": partial(preactivations, alpha=alphas[0])}
    vary = {"alpha": [*alphas[1:], contracts.DEFAULT]} if alphas else {}
    contracts.activation(unit, cases=cases, vary=vary, loop_free=AXES, checks=checks)


def with_slopes(rng: Rng, N: int, D: int) -> dict[str, Any]:
    """Slopes of both signs, and below 1, where the lecture's `max` form of PReLU is the same function."""
    slopes = rng.permutation(np.linspace(-0.4, 0.8, D)) + rng.uniform(0.01, 0.05, D)
    return preactivations(rng, N, D, alpha=slopes)


def check_prelu(unit: Unit) -> None:
    contracts.activation(
        unit,
        inputs=with_slopes,
        returns=("A", "dH", "dalpha"),
        wrt=("H", "alpha"),
        cases=SHAPES,
        loop_free=AXES,
        checks={"value": 1.5, "gradient": 1.5, "dalpha": {"id": "slope_gradient", "weight": 3}, "loop_free": 1.5},
    )
