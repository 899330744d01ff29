"""Checks for the dense layer."""

from collections.abc import Callable
from typing import Any

import numpy as np

from grader.checks import Array, Check, Rng, Unit, central_differences

SHAPES = [{"N": 7, "D": 5, "C": 3}, {"N": 4, "D": 9, "C": 6}, {"N": 1, "D": 4, "C": 10}, {"N": 3, "D": 2, "C": 1}]
IDENTITY = [shape | {"activation": "identity"} for shape in SHAPES]
RELU = [shape | {"activation": "relu"} for shape in SHAPES[:3]]
AXES = {"N": "samples", "D": "inputs", "C": "outputs"}


def draw(rng: Rng, N: int, D: int, C: int, bias: float = 1, gap: float = 0.05) -> tuple[Array, Array, Array]:
    """X, W and b, with pre-activations of both signs, none within `gap` of ReLU's kink."""
    while True:
        X, W, b = rng.randn(N, D), rng.randn(D, C), bias * rng.randn(C)
        H = X @ W + b
        if np.abs(H).min() > gap and H.min() < 0 < H.max():
            return X, W, b


def layer_with(Dense: Any, W: Array, b: Array, activation: str, reg: float = 0.0) -> Any:
    layer = Dense(*W.shape, activation=activation)
    layer.W, layer.b, layer.reg = W, b, reg
    return layer


def both_passes(layer: Any, X: Array, dA: Array) -> dict[str, Any]:
    layer.forward(X)
    return {"dX": layer.backward(dA), "dW": layer.dW, "db": layer.db}


def gradients(Dense: Any, rng: Rng, N: int, D: int, C: int, activation: str) -> dict[str, Any]:
    """With no bias, so that a forward pass that mishandles it still has the right ReLU mask."""
    X, W, b = draw(rng, N, D, C, bias=0)
    return both_passes(layer_with(Dense, W, b, activation), X, rng.randn(N, C))


def penalty(Dense: Any, rng: Rng, name: str, N: int, D: int, C: int, activation: str) -> dict[str, Any]:
    (X, W, b), dA = draw(rng, N, D, C), rng.randn(N, C)
    on, off = (both_passes(layer_with(Dense, W, b, activation, reg), X, dA) for reg in (rng.uniform(0.6, 0.9), 0.0))
    return {f"{name}(reg) - {name}(0)": on[name] - off[name]}


def check_forward(unit: Unit) -> None:
    @unit.matches_reference(cases=IDENTITY, weight=2)
    def affine(Dense: Any, rng: Rng, activation: str, **shape: int) -> dict[str, Any]:
        """Without an activation, the output is the affine map of the input."""
        X, W, b = draw(rng, **shape)
        return {"A": layer_with(Dense, W, b, activation).forward(X)}

    @unit.matches_reference(cases=RELU, after=[affine])
    def activation(Dense: Any, rng: Rng, activation: str, **shape: int) -> dict[str, Any]:
        """The activation is applied."""
        X, W, b = draw(rng, **shape)
        return {"A": layer_with(Dense, W, b, activation).forward(X)}

    @unit.loop_free(AXES)
    def loop_free(Dense: Any, rng: Rng, N: int, D: int, C: int) -> Callable[[], Any]:
        """There is no loop over the data."""
        X, W, b = draw(rng, N, D, C, gap=0)
        layer = layer_with(Dense, W, b, "relu")
        return lambda: {"A": layer.forward(X)}


def check_backward(unit: Unit, forward: Unit) -> None:
    @unit.matches_reference(cases=IDENTITY + RELU, kind="gradient", weight=2, after=[forward])
    def weight_gradient(Dense: Any, rng: Rng, **case: Any) -> dict[str, Any]:
        """With `reg = 0`, `dW` is right."""
        return {"dW": gradients(Dense, rng, **case)["dW"]}

    @unit.matches_reference(cases=IDENTITY + RELU, kind="gradient", after=[forward])
    def bias_gradient(Dense: Any, rng: Rng, **case: Any) -> dict[str, Any]:
        """With `reg = 0`, `db` is right."""
        return {"db": gradients(Dense, rng, **case)["db"]}

    @unit.matches_reference(cases=IDENTITY + RELU, kind="gradient", weight=2, after=[forward])
    def input_gradient(Dense: Any, rng: Rng, **case: Any) -> dict[str, Any]:
        """The gradient for the input is returned."""
        return {"dX": gradients(Dense, rng, **case)["dX"]}

    @unit.matches_reference(cases=IDENTITY[:2] + RELU, kind="gradient")
    def weight_penalty(Dense: Any, rng: Rng, **case: Any) -> dict[str, Any]:
        """`reg` adds the penalty's gradient to `dW`."""
        return penalty(Dense, rng, "dW", **case)

    @unit.matches_reference(cases=IDENTITY[:2] + RELU, kind="gradient", weight=0.5)
    def bias_penalty(Dense: Any, rng: Rng, **case: Any) -> dict[str, Any]:
        """`reg` adds the penalty's gradient to `db`."""
        return penalty(Dense, rng, "db", **case)

    first_call: list[Unit | Check] = [forward, weight_gradient, bias_gradient, input_gradient]

    @unit.matches_reference(cases=RELU[:2], kind="behaviour", after=first_call)
    def second_call(Dense: Any, rng: Rng, activation: str, N: int, D: int, C: int) -> dict[str, Any]:
        """A second pass replaces the gradients of the first."""
        X, W, b = draw(rng, N, D, C, bias=0)
        layer = layer_with(Dense, W, b, activation)
        both_passes(layer, rng.randn(N, D), rng.randn(N, C))
        return both_passes(layer, X, rng.randn(N, C))

    @unit.matches_differences(cases=[{"N": 4, "D": 2, "C": 3}, {"N": 3, "D": 2, "C": 5}], after=first_call)
    def numerical_gradient(Dense: Any, rng: Rng, N: int, D: int, C: int) -> dict[str, Any]:
        """The gradients agree with central differences of your own forward pass."""
        (X, W, b), dA = draw(rng, N, D, C), rng.randn(N, C)
        claimed = both_passes(layer_with(Dense, W, b, "relu"), X, dA)

        def output(X: Array, W: Array, b: Array) -> Any:
            return np.sum(layer_with(Dense, W, b, "relu").forward(X) * dA)

        return {
            "dX": (claimed["dX"], central_differences(lambda shifted: output(shifted, W, b), X)),
            "dW": (claimed["dW"], central_differences(lambda shifted: output(X, shifted, b), W)),
            "db": (claimed["db"], central_differences(lambda shifted: output(X, W, shifted), b)),
        }

    @unit.loop_free(AXES, weight=2.5, after=[forward])
    def loop_free(Dense: Any, rng: Rng, N: int, D: int, C: int) -> Callable[[], Any]:
        """There is no loop over the data."""
        (X, W, b), dA = draw(rng, N, D, C, bias=0, gap=1e-6), rng.randn(N, C)
        layer = layer_with(Dense, W, b, "relu", reg=1e-9)
        layer.forward(X)
        return lambda: {"dX": layer.backward(dA), "dW": layer.dW, "db": layer.db}
