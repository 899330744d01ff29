"""Checks for the two autograd functions."""

import inspect
from typing import Any

from grader import contracts
from grader.checks import Array, Rng, Unit


def predictions(rng: Rng, N: int, C: int) -> dict[str, Array]:
    return {"yhat": rng.randn(N, C), "y": rng.randn(N, C)}


def affine(rng: Rng, N: int, D: int, C: int) -> dict[str, Array]:
    return {"X": rng.randn(N, D), "W": rng.randn(D, C), "b": rng.randn(C)}


def apply_linear(Linear: Any, X: Any, W: Any, b: Any) -> Any:
    """The names of its parameters may say that the weights come first."""
    names = [name.lower() for name in inspect.signature(Linear.forward).parameters]
    has_weights_first = len(names) == 4 and names[1].startswith("w") and not names[2].startswith("w")
    return Linear.apply(W, X, b) if has_weights_first else Linear.apply(X, W, b)


def check_mse(unit: Unit) -> None:
    contracts.function(
        unit, inputs=predictions, wrt=("yhat", "y"), is_a_loss=True, loop_free={"N": "rows", "C": "columns"}
    )


def check_linear(unit: Unit) -> None:
    axes = {"N": "rows", "D": "inputs", "C": "outputs"}
    contracts.function(unit, inputs=affine, wrt=("X", "W", "b"), apply=apply_linear, loop_free=axes)
