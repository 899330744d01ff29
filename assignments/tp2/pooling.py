"""Checks for naive max-pooling."""

from collections.abc import Callable
from typing import Any

import numpy as np

from grader.checks import Array, Findings, Rng, Trial, Unit, _, central_differences, holds

LEVELS = 4


def case(N: int, C: int, height: int, width: int, pooling_size: Any, stride: Any) -> dict[str, Any]:
    """The windows must tile the image exactly, as the statement promises."""
    return {"N": N, "C": C, "height": height, "width": width, "pooling_size": pooling_size, "stride": stride}


TILED = [case(2, 3, 6, 8, 2, 2), case(3, 2, 6, 6, 3, 3), case(2, 4, 12, 8, 4, 4), case(4, 5, 4, 6, 2, 2)]
SINGLE = [case(1, 2, 4, 6, 2, 2), case(2, 1, 6, 4, 2, 2), case(2, 3, 4, 4, 4, 4)]
APART = [case(2, 3, 5, 8, 2, 3), case(3, 2, 7, 7, 3, 4)]
OVERLAPPING = [case(2, 3, 5, 6, 3, 1), case(3, 2, 7, 9, 3, 2), case(2, 2, 4, 3, 2, 1)]
PAIRS = [case(2, 3, 4, 9, (2, 3), (2, 3)), case(3, 2, 7, 4, (3, 2), (2, 1)), case(2, 2, 5, 7, 3, (1, 2))]


def draw(rng: Rng, N: int, C: int, height: int, width: int, pooling_size: Any, **_options: Any) -> Array:
    """Positive values that recur across an image, but never within a window, so that there is no tie."""
    rows, columns = np.broadcast_to(pooling_size, 2)
    ranks = rng.rand(N, C, rows * columns).argsort().reshape(N, C, rows, columns)
    tiled = np.tile(ranks, (height, width))[:, :, :height, :width]
    return 0.37 * (0.5 + tiled + rows * columns * rng.randint(LEVELS, size=tiled.shape))


def new_layer(Pool: Any, pooling_size: Any, stride: Any, **_shape: int) -> Any:
    return Pool(pooling_size=pooling_size, stride=stride)


def output(Pool: Any, rng: Rng, case: dict[str, Any], sign: int = 1) -> dict[str, Any]:
    return {"A": new_layer(Pool, **case).forward(sign * draw(rng, **case))}


def both_passes(layer: Any, X: Array, rng: Rng) -> dict[str, Any]:
    return {"dX": layer.backward(rng.standard_normal(np.shape(layer.forward(X))))}


def gradient(Pool: Any, rng: Rng, case: dict[str, Any], sign: int = 1) -> dict[str, Any]:
    return both_passes(new_layer(Pool, **case), sign * draw(rng, **case), rng)


def shared_once(trial: Trial) -> Findings:
    message = _(
        "When several entries of a window equal its maximum, their gradients should add up to the window's. "
        "Give it to one of them, or divide it among them."
    )
    yield holds(trial.close("dX", trial["dX"].sum(), trial.expected["dX"].sum()).holds, message)


def check_forward(unit: Unit) -> None:
    @unit.matches_reference(cases=TILED, weight=3)
    def maxima(Pool: Any, rng: Rng, **case: Any) -> dict[str, Any]:
        """Each output is the maximum of one window of one channel."""
        return output(Pool, rng, case)

    @unit.matches_reference(cases=TILED[:2], after=[maxima])
    def negative(Pool: Any, rng: Rng, **case: Any) -> dict[str, Any]:
        """A maximum may be negative."""
        return output(Pool, rng, case, sign=-1)

    @unit.matches_reference(cases=SINGLE, weight=0.5, after=[maxima])
    def single(Pool: Any, rng: Rng, **case: Any) -> dict[str, Any]:
        """It works when an axis has length 1."""
        return output(Pool, rng, case)

    @unit.matches_reference(cases=OVERLAPPING + APART, weight=2, after=[maxima])
    def stride(Pool: Any, rng: Rng, **case: Any) -> dict[str, Any]:
        """The window moves by `stride`."""
        return output(Pool, rng, case)

    @unit.matches_reference(cases=PAIRS, after=[maxima, stride])
    def pairs(Pool: Any, rng: Rng, **case: Any) -> dict[str, Any]:
        """Each size may be a (vertical, horizontal) pair."""
        return output(Pool, rng, case)

    @unit.own_loops(instead_of=["MaxPool2DCython.forward", "im2col"], forfeit=True, cases=TILED[:1], weight=0)
    def own_loops(Pool: Any, rng: Rng, **case: Any) -> Callable[[], Any]:
        """The naive version does its own work."""
        return lambda: output(Pool, rng, case)


def check_backward(unit: Unit, forward: Unit) -> None:
    ahead = {check.id: check for check in forward.checks}

    @unit.matches_reference(cases=TILED, kind="gradient", weight=3, after=[ahead["maxima"]])
    def routing(Pool: Any, rng: Rng, **case: Any) -> dict[str, Any]:
        """Each window's gradient goes to its maximum, and nowhere else."""
        return gradient(Pool, rng, case)

    @unit.matches_reference(cases=TILED[:2], kind="gradient", weight=0.5, after=[ahead["negative"], routing])
    def negative(Pool: Any, rng: Rng, **case: Any) -> dict[str, Any]:
        """A maximum may be negative."""
        return gradient(Pool, rng, case, sign=-1)

    @unit.matches_reference(cases=APART, kind="gradient", after=[ahead["stride"], routing])
    def stride(Pool: Any, rng: Rng, **case: Any) -> dict[str, Any]:
        """The window moves by `stride`."""
        return gradient(Pool, rng, case)

    @unit.matches_reference(cases=OVERLAPPING, kind="gradient", weight=2, after=[ahead["stride"], routing, stride])
    def overlap(Pool: Any, rng: Rng, **case: Any) -> dict[str, Any]:
        """Where windows overlap, their gradients add up."""
        return gradient(Pool, rng, case)

    @unit.matches_reference(cases=PAIRS, kind="gradient", after=[ahead["pairs"], routing, stride, overlap])
    def pairs(Pool: Any, rng: Rng, **case: Any) -> dict[str, Any]:
        """Each size may be a (vertical, horizontal) pair."""
        return gradient(Pool, rng, case)

    @unit.matches_differences(cases=[case(2, 2, 5, 4, (3, 2), (2, 1))], weight=0.5, after=[forward, *unit.checks])
    def numerical_gradient(Pool: Any, rng: Rng, **case: Any) -> dict[str, Any]:
        """The gradient agrees with central differences of your own forward pass."""
        layer, X = new_layer(Pool, **case), draw(rng, **case) * [[[[1]]], [[[-1]]]]
        dA = rng.randn(2, 2, 2, 3)  # not any shape, or two passes that hand back their input would agree
        layer.forward(X)
        dX = layer.backward(dA)
        return {"dX": (dX, central_differences(lambda x: np.sum(new_layer(Pool, **case).forward(x) * dA), X))}

    @unit.matches_reference(cases=SINGLE, kind="gradient", weight=0.5, after=[ahead["single"], routing])
    def single(Pool: Any, rng: Rng, **case: Any) -> dict[str, Any]:
        """It works when an axis has length 1."""
        return gradient(Pool, rng, case)

    @unit.matches_reference(cases=TILED[:2], kind="behaviour", weight=0.5, after=[ahead["maxima"], routing])
    def second_call(Pool: Any, rng: Rng, **case: Any) -> dict[str, Any]:
        """A second pass owes nothing to the first."""
        layer = new_layer(Pool, **case)
        both_passes(layer, draw(rng, **case), rng)
        return both_passes(layer, draw(rng, **case), rng)

    @unit.judged_by(shared_once, kind="advice", after=[routing])
    def ties(Pool: Any, _rng: Rng) -> dict[str, Any]:
        """A tie does not multiply the gradient."""
        layer = new_layer(Pool, 2, 2)
        return {"dX": layer.backward(np.ones(np.shape(layer.forward(np.ones((2, 2, 4, 4))))))}

    shortcuts = ["MaxPool2DCython.backward", "col2im"]

    @unit.own_loops(instead_of=shortcuts, forfeit=True, cases=TILED[:1], weight=0, after=[forward])
    def own_loops(Pool: Any, rng: Rng, **case: Any) -> Callable[[], Any]:
        """The naive version does its own work."""
        return lambda: gradient(Pool, rng, case)
