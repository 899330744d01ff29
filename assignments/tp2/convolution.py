"""Checks for the naive convolution. Each brings in one option, so that a slip in it costs that check alone."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from grader import contracts
from grader.checks import Array, Rng, Unit
from grader.contracts import Tuning, despite_forward

from .windows import fit_exactly, positions

Case = dict[str, Any]

FAST = ["Conv2DCython", "Conv2DMat"]
GRID = 0.19


def case(N: int, C: int, height: int, width: int, F: int, filter_size: Any, **options: Any) -> Case:
    """The windows must tile the padded image exactly, as the statement promises."""
    return {"N": N, "C": C, "height": height, "width": width, "F": F, "filter_size": filter_size} | options


PLAIN = [case(2, 3, 6, 7, 4, 3), case(3, 2, 5, 5, 5, 2), case(5, 4, 7, 5, 3, 4), case(4, 5, 2, 3, 2, 1)]
SINGLE = [case(1, 2, 4, 5, 3, 2), case(2, 1, 5, 4, 3, 3), case(3, 2, 4, 3, 1, 2), case(2, 3, 4, 4, 5, 4)]
PADDED = [case(2, 3, 5, 6, 4, 3, padding=1), case(3, 2, 4, 3, 2, 2, padding=2), case(2, 2, 4, 5, 3, 5, padding=1)]
STRIDED = [case(2, 3, 7, 9, 4, 3, stride=2), case(3, 2, 8, 5, 2, 2, stride=3), case(2, 2, 6, 8, 3, 2, stride=2)]
PAIRS = [
    case(2, 3, 5, 6, 2, (2, 3)),
    case(2, 2, 6, 4, 3, (4, 1)),
    case(2, 3, 7, 6, 2, 3, stride=(2, 1)),
    case(2, 2, 6, 8, 3, 2, stride=(2, 3)),
    case(2, 3, 4, 5, 2, 3, padding=(2, 1)),
    case(2, 2, 5, 4, 3, 3, padding=(0, 1)),
    case(3, 2, 3, 4, 2, 2, padding=(1, 0)),
]
# Here a misread pair of strides gives wrong values, which tell more than the error that it raises elsewhere.
ONE_ROW = case(2, 2, 3, 7, 3, 3, stride=(1, 2))
RELU = [case(2, 3, 5, 6, 4, 3, activation="relu"), case(3, 2, 5, 4, 2, 2, activation="relu")]
TOGETHER = [
    case(2, 2, 4, 3, 3, (2, 3), stride=(2, 1), padding=(1, 2), activation="relu"),
    case(2, 2, 3, 3, 2, 3, stride=2, padding=1, activation="relu"),
]
EXPLORED = [case(2, 3, 5, 7, 4, 3, stride=1, padding=0)]
VARIED: dict[str, list[Any]] = {
    "height": [3],
    "width": [5],
    "filter_size": [1, (2, 3)],
    "stride": [2],
    "padding": [1],
    "activation": ["relu"],
}


def draw(
    rng: Rng, N: int, C: int, height: int, width: int, F: int, filter_size: Any, bias: float = 1, **options: Any
) -> Case:
    """Products of X and W lie on a grid and b halfway between, which keeps clear of ReLU's kink."""
    assert fit_exactly(
        np.add((height, width), 2 * np.asarray(options.get("padding", 0))), filter_size, options.get("stride", 1)
    )
    X = GRID * rng.randint(-9, 10, (N, C, height, width))
    W = GRID * rng.randint(-9, 10, (F, C, *np.broadcast_to(filter_size, 2)))
    b = bias * GRID**2 * (rng.choice(np.r_[-40:-10, 10:40], F, replace=False) + 0.5)
    return {"X": X, "W": W, "b": b, "filter_size": filter_size, **options}


def with_upstream(rng: Rng, **case: Any) -> Case:
    """The incoming gradient has the statement's shape, whatever the student's forward pass returns."""
    drawn = draw(rng, **case)
    X, W = drawn["X"], drawn["W"]
    padded = np.add(X.shape[2:], 2 * np.asarray(case.get("padding", 0)))
    return drawn | {"upstream": rng.randn(len(X), len(W), *positions(padded, W.shape[2:], case.get("stride", 1)))}


def pixels(rng: Rng, **case: Any) -> Case:
    drawn = draw(rng, **case)
    return drawn | {"X": rng.randint(256, size=drawn["X"].shape)}


def large(rng: Rng, **case: Any) -> Case:
    drawn = with_upstream(rng, **case)
    return drawn | {name: 30 * drawn[name] for name in ("X", "W", "upstream")}


def layer_with(Conv: Any, W: Array, b: Array, reg: float = 0.0, **options: Any) -> Any:
    layer = Conv(len(W), channels=W.shape[1], **options)
    layer.W, layer.b, layer.reg = W, b, reg
    return layer


def gradient(title: str, cases: list[Case], weight: float, ahead: list[str], *after: str) -> Tuning:
    """A check of the backward pass, which relies on some checks of the forward pass, and on some of its own."""
    relied_on = [f"conv_forward.{name}" for name in ("filters", *ahead)]
    return {"title": title, "cases": cases, "weight": weight, "after": [*relied_on, *after]}


LENGTH_ONE, TWO_SIZES = "It works when an axis has length 1.", "Each size may be a (vertical, horizontal) pair."
FORWARD: dict[str, Tuning] = {
    "output": {"id": "filters", "title": "Each output is the response of one filter to one window.", "weight": 3},
    "bias": {"title": "Each filter's bias is added, once.", "inputs": draw},
    "single": {"title": LENGTH_ONE, "cases": SINGLE},
    "padding": {"title": "`padding` surrounds the images with zeros.", "cases": PADDED, "weight": 1.5},
    "stride": {"title": "The window moves by `stride`.", "cases": STRIDED, "weight": 1.5},
    "pairs": {"title": TWO_SIZES, "cases": PAIRS, "after": ["filters", "padding", "stride"]},
    "activation": {"title": "The activation is applied.", "inputs": draw, "cases": RELU, "after": ["filters", "bias"]},
    "together": {
        "title": "All the options work together.",
        "inputs": draw,
        "cases": TOGETHER,
        "weight": 0.5,
        "after": ["filters", "bias", "single", "padding", "stride", "pairs", "activation"],
    },
    "unusual_inputs": {"inputs": draw, "cases": EXPLORED},
}
BASICS = ("dX", "dW", "db")
OPTIONS = ("padded_weights", "padded_input", "strided_weights", "strided_input")
FOR_W: Tuning = {"outputs": ["dW"]}
FOR_X: Tuning = {"outputs": ["dX"]}
BACKWARD: dict[str, Tuning] = {
    "dW": gradient("With `reg = 0`, `dW` is right.", PLAIN, 2, []) | {"id": "weight_gradient"},
    "db": gradient("With `reg = 0`, `db` is right.", PLAIN, 1, []) | {"id": "bias_gradient"},
    "dX": gradient("The gradient for the input is returned.", PLAIN, 2, []) | {"id": "input_gradient"},
    "padded_weights": gradient("With padding, `dW` is right.", PADDED, 0.5, ["padding"], "dW") | FOR_W,
    "padded_input": gradient("With padding, `dX` is right.", PADDED, 2, ["padding"], "dX") | FOR_X,
    "strided_weights": gradient("With a stride, `dW` is right.", STRIDED, 0.5, ["stride"], "dW") | FOR_W,
    "strided_input": gradient("With a stride, `dX` is right.", STRIDED, 1, ["stride"], "dX") | FOR_X,
    "pairs": gradient(TWO_SIZES, [*PAIRS, ONE_ROW], 1, ["pairs", "single"], *BASICS, *OPTIONS),
    "single": gradient(LENGTH_ONE, SINGLE, 0.5, ["single"], *BASICS),
    "activation": gradient(
        "Every gradient passes back through the activation.", RELU, 1.5, ["bias", "activation"], *BASICS
    ),
    "together": gradient(
        "All the options work together.",
        TOGETHER,
        0.5,
        ["bias", "single", "padding", "stride", "pairs", "activation", "together"],
        *(*BASICS, *OPTIONS, "pairs", "single", "activation"),
    ),
    "numerical_gradient": gradient(
        "The gradients agree with central differences of your own forward pass.",
        TOGETHER,
        0.5,
        ["bias", "padding", "stride", "pairs", "activation"],
        *(*BASICS, *OPTIONS, "pairs", "activation"),
    )
    | {"inputs": draw},
    "unusual_inputs": {"cases": EXPLORED, "weight": 0.5},
    "dW_penalty": {"id": "weight_penalty", "after": ["conv_forward.filters"]},
    "db_penalty": {"id": "bias_penalty", "weight": 0.5, "after": ["conv_forward.filters"]},
    "second_call": {"cases": EXPLORED, "after": ["conv_forward.filters", *BASICS]},
}


def check_convolution(forward: Unit, backward: Unit) -> None:
    contracts.layer(
        forward,
        backward,
        inputs=partial(draw, bias=0),
        backward_inputs=with_upstream,
        returns=("A", *BASICS),
        wrt=("X", "W", "b"),
        build=layer_with,
        penalty="reg",
        cases=PLAIN,
        mistakes={f"penalty-{slip}": f"l2-{slip}" for slip in ("missing-from-gradient", "doubled", "halved", "over-n")},
        vary=VARIED,
        on_forward={"checks": FORWARD, "unusual": {"integer-values": pixels}},
        on_backward={"checks": BACKWARD, "unusual": {"large-values": large}},
    )
    check_own_work(forward, "forward", "im2col", after=[])
    check_own_work(backward, "backward", "col2im", after=[forward])


def check_own_work(unit: Unit, method: str, helper: str, after: list[Unit]) -> None:
    shortcuts = [*(f"{name}.{method}" for name in FAST), helper]

    @unit.own_loops(instead_of=shortcuts, forfeit=True, cases=PLAIN[2:3], weight=0.5, after=after)
    def own_loops(Conv: Any, rng: Rng, **case: Any) -> Callable[[], Any]:
        """The naive version has loops of its own."""
        arguments = with_upstream(rng, bias=int(method == "backward"), **case)
        X, dA = arguments.pop("X"), arguments.pop("upstream")
        layer = layer_with(Conv, **arguments)
        if method == "forward":
            return lambda: {"A": layer.forward(X)}
        return despite_forward(lambda: layer.forward(X), lambda _A: {"dX": layer.backward(dA)})
