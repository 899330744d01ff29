"""Checks for the five losses, which share a signature."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from grader.checks import Check, Findings, Rng, Trial, Unit, _, central_differences, holds

from .batches import CLEAR, UNDISPUTED, Batch, one_rival, ranked, scattered, signed, zero_or_one


@dataclass(frozen=True)
class Family:
    """How to draw the inputs of a kind of loss."""

    gradient: str
    axes: dict[str, str]
    shapes: list[dict[str, int]]
    """Within a shape all sizes differ, so that no axis can stand in for another."""
    draw: Callable[..., Batch]
    draw_for_differences: Callable[..., Batch]
    draw_any_size: Callable[..., Batch]


TWO_CLASSES = Family(
    "dw",
    {"N": "samples", "D": "features"},
    [{"N": 7, "D": 5}, {"N": 4, "D": 9}, {"N": 14, "D": 3}, {"N": 1, "D": 4}],
    draw=signed,
    draw_for_differences=signed,
    draw_any_size=signed,
)
MANY_CLASSES = Family(
    "dW",
    {"N": "samples", "D": "features", "C": "classes"},
    [
        {"N": 7, "D": 5, "C": 3},
        {"N": 4, "D": 9, "C": 6},
        {"N": 19, "D": 12, "C": 4},
        {"N": 8, "D": 3, "C": 2},
        {"N": 1, "D": 7, "C": 5},
    ],
    draw=ranked,
    draw_for_differences=one_rival,
    draw_any_size=scattered,
)


def check_correctness(unit: Unit, family: Family) -> list[Check]:
    name, draw, draw_for_differences = family.gradient, family.draw, family.draw_for_differences

    @unit.matches_reference(cases=family.shapes, weight=3)
    def value(loss: Any, rng: Rng, **shape: int) -> dict[str, Any]:
        """The loss is right, and is the mean over the batch."""
        result, _gradient = loss(*draw(rng, **shape))
        return {"loss": result}

    @unit.matches_reference(cases=family.shapes, kind="gradient", weight=3.5)
    def gradient(loss: Any, rng: Rng, **shape: int) -> dict[str, Any]:
        """The gradient is right."""
        _value, result = loss(*draw(rng, **shape))
        return {name: result}

    @unit.matches_differences(cases=family.shapes[:1], after=[value, gradient])
    def numerical_gradient(loss: Any, rng: Rng, **shape: int) -> dict[str, Any]:
        """The gradient agrees with central differences of your own loss."""
        X, W, t = draw_for_differences(rng, margins=UNDISPUTED, **shape)
        return {name: (loss(X, W, t)[1], central_differences(lambda V: loss(X, V, t)[0], W))}

    return [value, gradient]


def check_loops(unit: Unit, family: Family) -> None:
    name, draw = family.gradient, family.draw_any_size

    @unit.loop_free(family.axes, weight=2)
    def loop_free(loss: Any, rng: Rng, **shape: int) -> Callable[[], Any]:
        """There is no loop over the data."""
        inputs = draw(rng, **shape)
        return lambda: dict(zip(("loss", name), loss(*inputs), strict=True))


def check_with_margin(unit: Unit, family: Family) -> None:
    name, draw, basics = family.gradient, family.draw, check_correctness(unit, family)

    @unit.matches_reference(cases=family.shapes[:2], kind="behaviour", weight=0.5, after=basics)
    def nothing_to_correct(loss: Any, rng: Rng, **shape: int) -> dict[str, Any]:
        """It works on a batch in which every sample is right by a wide margin."""
        result, gradient = loss(*draw(rng, margins=CLEAR, **shape))
        return {"loss": result, name: gradient}

    check_loops(unit, family)


def stays_finite(trial: Trial) -> Findings:
    message = _(
        "With scores in the thousands, the result is not finite: the sigmoid rounds to 0 or 1, and one of the "
        "logarithms is infinite. Write the loss in terms of the score, without forming the probability."
    )
    results = trial.seen.values()
    yield holds(all(not isinstance(each, str) and np.isfinite(each).all() for each in results), message)


def check_logistic(unit: Unit) -> None:
    family = replace(TWO_CLASSES, draw=zero_or_one, draw_for_differences=zero_or_one, draw_any_size=zero_or_one)
    check_correctness(unit, family)

    @unit.judged_by(stays_finite, kind="advice", after=[unit])
    def stability(loss: Any, rng: Rng) -> dict[str, Any]:
        """With large scores, the result stays finite."""
        X, w, t = zero_or_one(rng, N=7, D=5)
        with np.errstate(all="ignore"):
            result, gradient = loss(X, 5000 * w, t)
        return {"loss": result, "dw": gradient}

    check_loops(unit, family)
