"""Checks for the three losses and the two activations. A loss may come for each entry, example or batch."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from grader import contracts
from grader.checks import Array, Rng, Unit, _
from grader.contracts import despite_forward

from .blackbox import backward, call_loss, loss_gradient
from .linear import FLOAT32

Inputs = Callable[..., dict[str, Array]]

AXES = {"N": "examples", "C": "outputs"}
EQUAL_TARGETS: dict[str, dict[str, Any]] = {
    _("a larger batch of high targets"): {"high": 1},
    _("a batch of low targets"): {"high": 0},
}
"""They show a term that is lost."""
GUARDED = 0.032
"""A guard of 0.01 in a logarithm or a denominator moves a result by up to 4.6 %, for probabilities from 0.3 to 0.7."""


def real_values(rng: Rng, N: int, C: int, high: float = 0.5) -> dict[str, Array]:
    """`high` is the share of the targets that are high."""
    return {"y": rng.randn(N, C) + 2 * high, "ypred": rng.randn(N, C)}


def signed_scores(rng: Rng, N: int, C: int, high: float = 0.5) -> dict[str, Array]:
    """The margins lie on both sides of 0 and of 1, and on neither."""
    y = np.where(rng.rand(N, C) < high, 1.0, -1.0)
    margins = rng.permutation(np.resize([-1.5, 0.5, 1.5, -0.5], N * C)).reshape(N, C)
    return {"y": y, "ypred": y * (margins + rng.uniform(-0.3, 0.3, (N, C)))}


def probabilities(rng: Rng, N: int, C: int, high: float = 0.5) -> dict[str, Array]:
    """Against equal targets the predictions are all high, so that mistaking one target for the other shows."""
    return {"y": (rng.rand(N, C) < high).astype(float), "ypred": rng.uniform(0.3 if high == 0.5 else 0.6, 0.7, (N, C))}


def total(loss: Any, y: Array, ypred: Array) -> Any:
    value = call_loss(loss.forward, y, ypred)
    return value if value is None else np.sum(value)


def scaled(inputs: Inputs, factors: dict[str, float], rng: Rng, **case: Any) -> dict[str, Array]:
    return {name: factors.get(name, 1) * array for name, array in inputs(rng, **case).items()}


LARGE_ERRORS = partial(scaled, real_values, {"y": 10, "ypred": 10})
LARGE_SCORES = partial(scaled, signed_scores, {"ypred": 15})


def check_loss(unit: Unit, inputs: Inputs, large: Inputs | None = None, tolerance: float = FLOAT32) -> None:
    """A score of exactly 0 is the perceptron's kink, and a target of 0 an ordinary one of the cross-entropy."""
    contracts.loss(
        unit,
        inputs=inputs,
        returns=("loss", "gradient"),
        wrt="ypred",
        passes=(total, loss_gradient),
        by_hand=True,
        reduction="any",
        variations=EQUAL_TARGETS,
        cases=[{"N": 7, "C": 3}, {"N": 5, "C": 1}, {"N": 4, "C": 11}],
        unusual={"large-values": large, "exact-zeros": None, "integer-values": None},
        tolerance=tolerance,
        loop_free=AXES,
    )


def input_gradient(module: Any, x: Array, delta: Array) -> Any:
    return despite_forward(lambda: module.forward(x), lambda _y: backward(module, "backward_delta", x, delta))()


def check_activation(unit: Unit) -> None:
    contracts.activation(
        unit,
        inputs=lambda rng, N, C: {"x": 1.5 * rng.randn(N, C), "delta": rng.randn(N, C)},
        returns=("output", "gradient"),
        wrt="x",
        passes=(lambda module, x, delta: module.forward(x), input_gradient),
        by_hand=True,
        cases=[{"N": 7, "C": 3}, {"N": 5, "C": 1}, {"N": 2, "C": 6}],
        tolerance=FLOAT32,
        loop_free=AXES,
        checks={"gradient": {"weight": 3, "after": ["value"]}, "numerical_gradient": None},
    )
