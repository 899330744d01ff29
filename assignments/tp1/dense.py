"""Checks for the dense layer."""

from functools import partial
from typing import Any

import numpy as np

from grader import contracts
from grader.checks import Array, Rng, Unit
from grader.contracts import Tuning

from .losses import L2

SHAPES = [{"N": 7, "D": 5, "C": 3}, {"N": 4, "D": 9, "C": 6}, {"N": 3, "D": 4, "C": 10}]
IDENTITY = [shape | {"activation": "identity"} for shape in SHAPES]
RELU = [shape | {"activation": "relu"} for shape in SHAPES]


def draw(
    rng: Rng, N: int, D: int, C: int, activation: str = "relu", bias: float = 1, gap: float = 0.05
) -> dict[str, Any]:
    """The pre-activations have both signs, and none is within `gap` of ReLU's kink."""
    while True:
        X, W, b = rng.randn(N, D), rng.randn(D, C), bias * rng.randn(C)
        H = X @ W + b
        if np.abs(H).min() > gap and H.min() < 0 < H.max():
            return {"X": X, "W": W, "b": b, "activation": activation, "upstream": rng.randn(N, C)}


def layer_with(Dense: Any, W: Array, b: Array, activation: str, reg: float = 0.0) -> Any:
    layer = Dense(*W.shape, activation=activation)
    layer.W, layer.b, layer.reg = W, b, reg
    return layer


def check_dense(forward: Unit, backward: Unit) -> None:
    ahead: dict[str, Tuning] = {
        "output": {"id": "affine", "title": "Without an activation, the output is the affine map of the input."},
        "activation": {"title": "The activation is applied.", "cases": RELU, "ordinary": True},
        "loop_free": {"inputs": partial(draw, gap=0)},
    }
    back: dict[str, Tuning] = {
        "dX": {"id": "input_gradient", "weight": 2},
        "dW": {"id": "weight_gradient", "weight": 2},
        "db": {"id": "bias_gradient"},
        "dW_penalty": {"id": "weight_penalty", "inputs": draw, "cases": IDENTITY[:2] + RELU},
        "db_penalty": {"id": "bias_penalty", "inputs": draw, "cases": IDENTITY[:2] + RELU, "weight": 0.5},
        "second_call": {"cases": RELU[:1]},
        "numerical_gradient": {"inputs": draw, "cases": [{"N": 4, "D": 2, "C": 3}, {"N": 3, "D": 2, "C": 5}]},
        "loop_free": {"inputs": partial(draw, bias=0, gap=1e-6), "weight": 2.5},
    }
    contracts.layer(
        forward,
        backward,
        inputs=draw,
        backward_inputs=partial(draw, bias=0),  # a forward pass that mishandles the bias keeps the right ReLU mask
        returns=("A", "dX", "dW", "db"),
        wrt=("X", "W", "b"),
        build=layer_with,
        penalty="reg",
        loop_free={"N": "samples", "D": "inputs", "C": "outputs"},
        vary={"activation": ["relu"]},
        mistakes=L2,
        on_forward={"cases": IDENTITY, "checks": ahead},
        on_backward={"cases": IDENTITY + RELU[:2], "checks": back},
    )
