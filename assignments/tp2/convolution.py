"""Checks for the naive convolution. Each brings in one option, so that a slip in it costs that check alone."""

from collections.abc import Callable
from typing import Any

import numpy as np

from grader.checks import Array, Check, Rng, Trial, Unit, central_differences

Case = dict[str, Any]

FAST = ["Conv2DCython", "Conv2DMat"]
GRID = 0.19
UNNAMED = Trial.same_as_reference
"""Compares without looking for a variant: with every option at once, several would fail in the same way."""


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


def draw(rng: Rng, N: int, C: int, height: int, width: int, F: int, filter_size: Any, **_options: Any) -> Any:
    """X, W and b. Products of X and W lie on a grid and b halfway between, which keeps clear of ReLU's kink."""
    X = GRID * rng.randint(-9, 10, (N, C, height, width))
    W = GRID * rng.randint(-9, 10, (F, C, *np.broadcast_to(filter_size, 2)))
    return X, W, GRID**2 * (rng.choice(np.r_[-40:-10, 10:40], F, replace=False) + 0.5)


def layer_with(Conv: Any, W: Array, b: Array, reg: float = 0.0, **case: Any) -> Any:
    options = {name: case[name] for name in ("stride", "padding", "activation") if name in case}
    layer = Conv(len(W), filter_size=case["filter_size"], channels=W.shape[1], **options)
    layer.W, layer.b, layer.reg = W, b, reg
    return layer


def output(Conv: Any, rng: Rng, case: Case, bias: float = 0) -> dict[str, Any]:
    X, W, b = draw(rng, **case)
    return {"A": layer_with(Conv, W, bias * b, **case).forward(X)}


def both_passes(layer: Any, X: Array, rng: Rng) -> dict[str, Any]:
    dA = rng.standard_normal(np.shape(layer.forward(X)))
    return {"dX": layer.backward(dA), "dW": layer.dW, "db": layer.db}


def gradients(Conv: Any, rng: Rng, case: Case, *names: str, reg: float = 0.0) -> dict[str, Any]:
    X, W, b = draw(rng, **case)
    found = both_passes(layer_with(Conv, W, b, reg, **case), X, rng)
    return {name: found[name] for name in names or found}


def penalty(Conv: Any, rng: Rng, case: Case, name: str) -> dict[str, Any]:
    seed = rng.randint(2**31)
    on, off = (gradients(Conv, Rng(seed), case, reg=reg)[name] for reg in (rng.uniform(0.6, 0.9), 0.0))
    return {f"{name}(reg) - {name}(0)": on - off}


def check_forward(unit: Unit) -> None:
    @unit.matches_reference(cases=PLAIN, weight=3)
    def filters(Conv: Any, rng: Rng, **case: Any) -> dict[str, Any]:
        """Each output is the response of one filter to one window."""
        return output(Conv, rng, case)

    @unit.matches_reference(cases=PLAIN, after=[filters])
    def bias(Conv: Any, rng: Rng, **case: Any) -> dict[str, Any]:
        """Each filter's bias is added, once."""
        return output(Conv, rng, case, bias=1)

    @unit.matches_reference(cases=SINGLE, after=[filters])
    def single(Conv: Any, rng: Rng, **case: Any) -> dict[str, Any]:
        """It works when an axis has length 1."""
        return output(Conv, rng, case)

    @unit.matches_reference(cases=PADDED, weight=1.5, after=[filters])
    def padding(Conv: Any, rng: Rng, **case: Any) -> dict[str, Any]:
        """`padding` surrounds the images with zeros."""
        return output(Conv, rng, case)

    @unit.matches_reference(cases=STRIDED, weight=1.5, after=[filters])
    def stride(Conv: Any, rng: Rng, **case: Any) -> dict[str, Any]:
        """The window moves by `stride`."""
        return output(Conv, rng, case)

    @unit.matches_reference(cases=PAIRS, after=[filters, padding, stride])
    def pairs(Conv: Any, rng: Rng, **case: Any) -> dict[str, Any]:
        """Each size may be a (vertical, horizontal) pair."""
        return output(Conv, rng, case)

    @unit.matches_reference(cases=RELU, after=[filters, bias])
    def activation(Conv: Any, rng: Rng, **case: Any) -> dict[str, Any]:
        """The activation is applied."""
        return output(Conv, rng, case, bias=1)

    @unit.judged_by(UNNAMED, cases=TOGETHER, kind="value", weight=0.5, after=unit.correctness)
    def together(Conv: Any, rng: Rng, **case: Any) -> dict[str, Any]:
        """All the options work together, on one batch after another."""
        X, W, b = draw(rng, **case)
        layer = layer_with(Conv, W, b, **case)
        layer.forward(rng.randn(3, *X.shape[1:]))
        return {"A": layer.forward(X)}

    shortcuts = [*(f"{name}.forward" for name in FAST), "im2col"]

    @unit.own_loops(instead_of=shortcuts, forfeit=True, cases=PLAIN[:1], weight=0)
    def own_loops(Conv: Any, rng: Rng, **case: Any) -> Callable[[], Any]:
        """The naive version does its own work."""
        return lambda: output(Conv, rng, case)


def check_backward(unit: Unit, forward: Unit) -> None:
    ahead = {check.id: check for check in forward.checks}

    def gradient(cases: list[Case], weight: float, *after: Check) -> Callable[[Any], Check]:
        relied_on = [ahead["filters"], *after]
        return unit.matches_reference(cases=cases, kind="gradient", weight=weight, after=relied_on)

    @gradient(PLAIN, 2)
    def weight_gradient(Conv: Any, rng: Rng, **case: Any) -> dict[str, Any]:
        """With `reg = 0`, `dW` is right."""
        return gradients(Conv, rng, case, "dW")

    @gradient(PLAIN, 1)
    def bias_gradient(Conv: Any, rng: Rng, **case: Any) -> dict[str, Any]:
        """With `reg = 0`, `db` is right."""
        return gradients(Conv, rng, case, "db")

    @gradient(PLAIN, 2)
    def input_gradient(Conv: Any, rng: Rng, **case: Any) -> dict[str, Any]:
        """The gradient for the input is returned."""
        return gradients(Conv, rng, case, "dX")

    plain = [weight_gradient, bias_gradient, input_gradient]

    @gradient(PADDED, 0.5, ahead["padding"], weight_gradient)
    def padded_weights(Conv: Any, rng: Rng, **case: Any) -> dict[str, Any]:
        """With padding, `dW` is right."""
        return gradients(Conv, rng, case, "dW")

    @gradient(PADDED, 2, ahead["padding"], input_gradient)
    def padded_input(Conv: Any, rng: Rng, **case: Any) -> dict[str, Any]:
        """With padding, the gradient for the input is right."""
        return gradients(Conv, rng, case, "dX")

    @gradient(STRIDED, 0.5, ahead["stride"], weight_gradient)
    def strided_weights(Conv: Any, rng: Rng, **case: Any) -> dict[str, Any]:
        """With a stride, `dW` is right."""
        return gradients(Conv, rng, case, "dW")

    @gradient(STRIDED, 1, ahead["stride"], input_gradient)
    def strided_input(Conv: Any, rng: Rng, **case: Any) -> dict[str, Any]:
        """With a stride, the gradient for the input is right."""
        return gradients(Conv, rng, case, "dX")

    @gradient([*PAIRS, ONE_ROW], 1, ahead["pairs"], ahead["single"], *unit.correctness)
    def pairs(Conv: Any, rng: Rng, **case: Any) -> dict[str, Any]:
        """Each size may be a (vertical, horizontal) pair."""
        return gradients(Conv, rng, case)

    @gradient(SINGLE, 0.5, ahead["single"], *plain)
    def single(Conv: Any, rng: Rng, **case: Any) -> dict[str, Any]:
        """It works when an axis has length 1."""
        return gradients(Conv, rng, case)

    @gradient(RELU, 1.5, ahead["bias"], ahead["activation"], *plain)
    def activation(Conv: Any, rng: Rng, **case: Any) -> dict[str, Any]:
        """Every gradient passes back through the activation."""
        return gradients(Conv, rng, case)

    # Passing this excuses the failures that it relies on, so it relies only on what its cases also try.
    tried = [check for check in (*forward.correctness, *unit.correctness) if check.id != "single"]

    @unit.matches_differences(cases=TOGETHER, weight=0.5, after=tried)
    def numerical_gradient(Conv: Any, rng: Rng, **case: Any) -> dict[str, Any]:
        """The gradients agree with central differences of your own forward pass."""
        X, W, b = draw(rng, **case)
        layer = layer_with(Conv, W, b, **case)
        dA = rng.standard_normal(np.shape(layer.forward(X)))
        dX, dW, db = layer.backward(dA), layer.dW, layer.db

        def total(X: Array, W: Array, b: Array) -> Any:
            return np.sum(layer_with(Conv, W, b, **case).forward(X) * dA)

        return {
            "dX": (dX, central_differences(lambda shifted: total(shifted, W, b), X)),
            "dW": (dW, central_differences(lambda shifted: total(X, shifted, b), W)),
            "db": (db, central_differences(lambda shifted: total(X, W, shifted), b)),
        }

    @gradient(PLAIN, 1)
    def weight_penalty(Conv: Any, rng: Rng, **case: Any) -> dict[str, Any]:
        """`reg` adds the penalty's gradient to `dW`."""
        return penalty(Conv, rng, case, "dW")

    @gradient(PLAIN, 0.5)
    def bias_penalty(Conv: Any, rng: Rng, **case: Any) -> dict[str, Any]:
        """`reg` adds the penalty's gradient to `db`."""
        return penalty(Conv, rng, case, "db")

    @unit.matches_reference(cases=PLAIN[:2], kind="behaviour", after=[ahead["filters"], *plain])
    def second_call(Conv: Any, rng: Rng, **case: Any) -> dict[str, Any]:
        """A second pass replaces the gradients of the first."""
        X, W, b = draw(rng, **case)
        layer = layer_with(Conv, W, b, **case)
        both_passes(layer, rng.randn(*X.shape), rng)
        return both_passes(layer, X, rng)

    @unit.judged_by(UNNAMED, cases=TOGETHER, kind="gradient", weight=0.5, after=[forward, *unit.correctness])
    def together(Conv: Any, rng: Rng, **case: Any) -> dict[str, Any]:
        """All the options work together, the penalty included."""
        return gradients(Conv, rng, case, reg=0.7)

    shortcuts = [*(f"{name}.backward" for name in FAST), "col2im"]

    @unit.own_loops(instead_of=shortcuts, forfeit=True, cases=PLAIN[:1], weight=0, after=[forward])
    def own_loops(Conv: Any, rng: Rng, **case: Any) -> Callable[[], Any]:
        """The naive version does its own work."""
        return lambda: gradients(Conv, rng, case)
