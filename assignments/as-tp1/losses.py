"""Checks for the three losses. A value may come for each entry, for each example or for the batch."""

from collections.abc import Callable
from typing import Any

import numpy as np

from grader.checks import Array, Findings, Rng, Trial, Unit, _, holds

from .blackbox import call_loss, loss_gradient, watching_autograd
from .linear import FLOAT32
from .scales import best_scale, by_hand, same_up_to_scale

SHAPES = [{"N": 7, "C": 3}, {"N": 5, "C": 1}, {"N": 4, "C": 11}]
GUARDED = 0.032
"""A guard of 0.01 in a logarithm or a denominator moves a result by up to 4.6 %, for probabilities from 0.3 to 0.7."""

Draw = Callable[[Rng, int, int, float], tuple[Array, Array]]
"""Targets and predictions. The last argument is the share of the targets that are high."""


def real_values(rng: Rng, N: int, C: int, high: float) -> tuple[Array, Array]:
    return rng.randn(N, C) + 2 * high, rng.randn(N, C)


def signed_scores(rng: Rng, N: int, C: int, high: float) -> tuple[Array, Array]:
    """The margins lie on both sides of 0 and of 1, and on neither."""
    y = np.where(rng.rand(N, C) < high, 1.0, -1.0)
    margins = rng.permutation(np.resize([-1.5, 0.5, 1.5, -0.5], N * C)).reshape(N, C)
    return y, y * (margins + rng.uniform(-0.3, 0.3, (N, C)))


def probabilities(rng: Rng, N: int, C: int, high: float) -> tuple[Array, Array]:
    """Against equal targets the predictions are all high, so that mistaking one target for the other shows."""
    return (rng.rand(N, C) < high).astype(float), rng.uniform(0.3 if high == 0.5 else 0.6, 0.7, (N, C))


def batches(N: int) -> dict[str, tuple[int, float]]:
    """Two sizes, which tell a mean from a constant, and targets all high or all low, which show a lost term."""
    return {"": (N, 0.5), " (y=max)": (2 * N + 1, 1), " (y=min)": (N, 0)}


def values(loss: Any, rng: Rng, draw: Draw, N: int, C: int) -> dict[str, Any]:
    return {
        f"loss{label}": total(call_loss(loss.forward, *draw(rng, n, C, high)))
        for label, (n, high) in batches(N).items()
    }


def gradients(loss: Any, rng: Rng, draw: Draw, N: int, C: int) -> dict[str, Any]:
    return {f"gradient{label}": loss_gradient(loss, *draw(rng, n, C, high)) for label, (n, high) in batches(N).items()}


def total(value: Any) -> Any:
    return value if value is None else np.sum(value)


def sizes_of(trial: Trial, prefix: str) -> dict[str, int]:
    sizes = {prefix + label: n for label, (n, _high) in batches(trial.sizes["N"]).items()}
    return {name: n for name, n in sizes.items() if name in trial.expected}


def same_loss(trial: Trial) -> Findings:
    yield from by_hand(trial)
    for prefix in ("loss", "gradient"):
        yield from same_up_to_scale(trial, sizes_of(trial, prefix), True)


def consistent(trial: Trial) -> Findings:
    value, gradient = (best_scale(trial, sizes_of(trial, prefix), True) for prefix in ("loss", "gradient"))
    message = _(
        "The value and the gradient use different factors: a sum in one and a mean in the other, or a half in "
        "only one. Training still works, but a numerical check of the gradient would not."
    )
    yield holds(value == gradient, message)


def check_loss(unit: Unit, draw: Draw, tolerance: float = FLOAT32) -> None:
    @unit.matches_reference(same_loss, cases=SHAPES, weight=2, tolerance=tolerance)
    def value(Loss: Any, rng: Rng, N: int, C: int) -> dict[str, Any]:
        """The loss is right, as a sum or a mean."""
        return values(Loss(), rng, draw, N, C)

    @unit.matches_reference(same_loss, cases=SHAPES, kind="gradient", weight=3, tolerance=tolerance)
    def gradient(Loss: Any, rng: Rng, N: int, C: int) -> dict[str, Any]:
        """The gradient for the prediction is right, as a sum or a mean."""
        with watching_autograd() as used:
            return gradients(Loss(), rng, draw, N, C) | {"autograd": len(used)}

    @unit.judged_by(consistent, cases=SHAPES[:1], kind="advice", after=[unit])
    def same_factor(Loss: Any, rng: Rng, N: int, C: int) -> dict[str, Any]:
        """The value and the gradient use the same factor."""
        return values(Loss(), rng, draw, N, C) | gradients(Loss(), rng, draw, N, C)

    @unit.loop_free({"N": "examples", "C": "outputs"}, judge=same_loss, tolerance=tolerance)
    def loop_free(Loss: Any, rng: Rng, N: int, C: int) -> Callable[[], Any]:
        """There is no loop over the data."""
        loss, batch = Loss(), draw(rng, N, C, 0.5)
        return lambda: {"loss": total(call_loss(loss.forward, *batch)), "gradient": call_loss(loss.backward, *batch)}
