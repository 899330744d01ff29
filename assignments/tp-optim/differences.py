"""Checks for the student's numerical gradient."""

from collections.abc import Callable
from typing import Any

import numpy as np

from grader.checks import Array, Rng, Unit

# The steps are large, so that rounding plays no part, even in float32.
CASES = [{"shape": (5,), "h": 0.1}, {"shape": (3, 4), "h": 0.25}, {"shape": (2, 3, 2), "h": 0.4}]
UNUSUAL = [{"shape": (3, 3), "h": 0.25, "size": 1}, {"shape": (1, 4), "h": 0.25, "size": 1}, CASES[0] | {"size": 6}]


def polynomial(rng: Rng, shape: tuple[int, ...], curvature: float) -> Callable[[Array], float]:
    """Each entry is coupled to the next. With no curvature, any kind of difference is exact, whatever its step."""
    linear, coupling, cubic = rng.randn(3, *shape)

    def f(x: Array) -> float:
        x = np.asarray(x)
        return float(np.sum(x * (linear + coupling * np.roll(x, 1) + curvature * cubic * x**2)))

    return f


def check_estimate(unit: Unit) -> None:
    @unit.matches_reference(cases=CASES, weight=3)
    def gradient(estimate: Any, rng: Rng, shape: tuple[int, ...], h: float) -> dict[str, Any]:
        """Every entry gets its own partial derivative, whatever the shape of `x`."""
        return {"gradient": estimate(polynomial(rng, shape, curvature=0), rng.randn(*shape), h)}

    @unit.matches_reference(cases=CASES, after=[gradient])
    def differences(estimate: Any, rng: Rng, shape: tuple[int, ...], h: float) -> dict[str, Any]:
        """The differences are central, with the step `h`."""
        return {"gradient": estimate(polynomial(rng, shape, curvature=1), rng.randn(*shape), h)}

    @unit.matches_reference(cases=UNUSUAL, kind="behaviour", weight=0.5, after=[gradient])
    def unusual_inputs(estimate: Any, rng: Rng, shape: tuple[int, ...], h: float, size: float) -> dict[str, Any]:
        """It works on larger numbers, on exact zeros, and on an array that is square or a single row."""
        x = size * rng.choice([-1, 1], shape) * rng.uniform(1, 2, shape)
        x.flat[0] = 0
        return {"gradient": estimate(polynomial(rng, shape, curvature=0), x, h)}
