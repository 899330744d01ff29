"""Checks for an activation: a module without parameters."""

from collections.abc import Callable
from typing import Any

from grader.checks import Findings, Rng, Trial, Unit

from .blackbox import backward, watching_autograd
from .linear import FLOAT32
from .scales import by_hand

SHAPES = [{"N": 7, "C": 3}, {"N": 5, "C": 1}, {"N": 2, "C": 6}]


def same_by_hand(trial: Trial) -> Findings:
    yield from by_hand(trial)
    yield trial.close("gradient", trial.seen["gradient"], trial.expected["gradient"])


def check_activation(unit: Unit) -> None:
    @unit.matches_reference(cases=SHAPES, weight=2, tolerance=FLOAT32)
    def value(Activation: Any, rng: Rng, N: int, C: int) -> dict[str, Any]:
        """The function is applied to each entry."""
        return {"output": Activation().forward(2 * rng.randn(N, C))}

    @unit.matches_reference(same_by_hand, cases=SHAPES, kind="gradient", weight=3, tolerance=FLOAT32, after=[value])
    def gradient(Activation: Any, rng: Rng, N: int, C: int) -> dict[str, Any]:
        """`backward_delta` returns the gradient of the loss for the input."""
        module, x = Activation(), 1.5 * rng.randn(N, C)
        with watching_autograd() as used:
            module.forward(x)
            return {"gradient": backward(module, "backward_delta", x, rng.randn(N, C)), "autograd": len(used)}

    @unit.loop_free({"N": "examples", "C": "outputs"}, tolerance=FLOAT32)
    def loop_free(Activation: Any, rng: Rng, N: int, C: int) -> Callable[[], Any]:
        """There is no loop over the data."""
        module, x, delta = Activation(), rng.randn(N, C), rng.randn(N, C)
        return lambda: {"output": module.forward(x), "gradient": backward(module, "backward_delta", x, delta)}
