"""Checks for the activation functions."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from grader.checks import Array, Findings, Rng, Trial, Unit, _, central_differences, holds

SHAPES = [{"N": 7, "D": 5}, {"N": 4, "D": 9}, {"N": 1, "D": 6}]
AXES = {"N": "rows", "D": "columns"}


def draw(rng: Rng, N: int, D: int) -> tuple[Array, Array]:
    """H and dA. H goes from near the kink at 0, but never on it, to saturation, on both sides."""
    half = N * D // 2
    sides = -np.geomspace(0.02, 9, half), np.geomspace(0.02, 9, N * D - half)
    H = rng.permutation(np.hstack(sides)) * rng.uniform(0.8, 1.2, N * D)
    return H.reshape(N, D), rng.randn(N, D)


def slopes(rng: Rng, D: int) -> Array:
    """Of both signs, and below 1, where the lecture's `max` form of PReLU is the same function."""
    return rng.permutation(np.linspace(-0.4, 0.8, D)) + rng.uniform(0.01, 0.05, D)


def outputs(function: Any, H: Array, dA: Array, *alpha: Any) -> dict[str, Any]:
    names = ("A", "dH", "dalpha") if alpha and np.ndim(alpha[0]) else ("A", "dH")
    returned = function(H, dA, *alpha)
    if not isinstance(returned, tuple | list) or len(returned) != len(names):
        raise TypeError(f"expected ({', '.join(names)})")
    return dict(zip(names, returned, strict=True))


def values(function: Any, H: Array, dA: Array, *alpha: Any) -> dict[str, Any]:
    """The derivative at 0 is a matter of convention, but the value is not."""
    H[0, 0] = 0
    return {"A": outputs(function, H, dA, *alpha)["A"]}


def loss(function: Any, H: Array, dA: Array, *alpha: Any) -> Any:
    """A loss whose gradient for the activations is dA."""
    return np.sum(outputs(function, H, dA, *alpha)["A"] * dA)


def check_activation(unit: Unit, alphas: Sequence[float] = ()) -> None:
    """`alphas` holds a setting for each shape, if the function has one."""
    settings = [{"alpha": alpha} for alpha in alphas] or [{}] * len(SHAPES)
    cases = [shape | setting for shape, setting in zip(SHAPES, settings, strict=True)]

    @unit.matches_reference(cases=cases, weight=2)
    def value(function: Any, rng: Rng, N: int, D: int, **setting: float) -> dict[str, Any]:
        """The activations are right."""
        return values(function, *draw(rng, N, D), *setting.values())

    @unit.matches_reference(cases=cases, kind="gradient", weight=2.5)
    def gradient(function: Any, rng: Rng, N: int, D: int, **setting: float) -> dict[str, Any]:
        """The gradient for the pre-activations is right."""
        return {"dH": outputs(function, *draw(rng, N, D), *setting.values())["dH"]}

    @unit.matches_differences(cases=cases[:1], weight=0.5, after=[value, gradient])
    def numerical_gradient(function: Any, rng: Rng, N: int, D: int, **setting: float) -> dict[str, Any]:
        """The backward pass agrees with central differences of your own activations."""
        (H, dA), alpha = draw(rng, N, D), setting.values()
        numeric = central_differences(lambda shifted: loss(function, shifted, dA, *alpha), H)
        return {"dH": (outputs(function, H, dA, *alpha)["dH"], numeric)}

    @unit.loop_free(AXES)
    def loop_free(function: Any, rng: Rng, N: int, D: int) -> Callable[[], Any]:
        """There is no loop over the entries of an array."""
        H, dA = draw(rng, N, D)
        return lambda: outputs(function, H, dA, *alphas[:1])


def check_prelu(unit: Unit) -> None:
    @unit.matches_reference(cases=SHAPES, weight=1.5)
    def value(function: Any, rng: Rng, N: int, D: int) -> dict[str, Any]:
        """The activations are right."""
        return values(function, *draw(rng, N, D), slopes(rng, D))

    @unit.matches_reference(cases=SHAPES, kind="gradient", weight=1.5)
    def gradient(function: Any, rng: Rng, N: int, D: int) -> dict[str, Any]:
        """The gradient for the pre-activations is right."""
        return {"dH": outputs(function, *draw(rng, N, D), slopes(rng, D))["dH"]}

    @unit.matches_reference(cases=SHAPES, kind="gradient", weight=3)
    def slope_gradient(function: Any, rng: Rng, N: int, D: int) -> dict[str, Any]:
        """The gradient for the slopes is right."""
        return {"dalpha": outputs(function, *draw(rng, N, D), slopes(rng, D))["dalpha"]}

    @unit.matches_differences(cases=SHAPES[:1], weight=0.5, after=[value, gradient, slope_gradient])
    def numerical_gradient(function: Any, rng: Rng, N: int, D: int) -> dict[str, Any]:
        """The backward pass agrees with central differences of your own activations."""
        (H, dA), alpha = draw(rng, N, D), slopes(rng, D)
        claimed = outputs(function, H, dA, alpha)
        return {
            "dH": (claimed["dH"], central_differences(lambda moved: loss(function, moved, dA, alpha), H)),
            "dalpha": (claimed["dalpha"], central_differences(lambda moved: loss(function, H, dA, moved), alpha)),
        }

    @unit.loop_free(AXES, weight=1.5)
    def loop_free(function: Any, rng: Rng, N: int, D: int) -> Callable[[], Any]:
        """There is no loop over the entries of an array."""
        inputs = *draw(rng, N, D), slopes(rng, D)
        return lambda: outputs(function, *inputs)


def stays_finite(trial: Trial) -> Findings:
    message = _(
        "With pre-activations of ±1000, the result is not finite. An exponential overflows, and infinity "
        "times zero, or over infinity, is NaN."
    )
    yield holds(all(not isinstance(each, str) and np.isfinite(each).all() for each in trial.seen.values()), message)


def check_stability(unit: Unit) -> None:
    @unit.judged_by(stays_finite, kind="advice", after=[unit])
    def stability(function: Any, rng: Rng) -> dict[str, Any]:
        """With large pre-activations, the result stays finite."""
        with np.errstate(all="ignore"):
            return outputs(function, np.array([[-1000.0, 1000.0]]), rng.randn(1, 2))
