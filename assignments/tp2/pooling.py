"""Checks for naive max-pooling."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from grader import contracts
from grader.checks import Findings, Rng, Trial, Unit, _, holds
from grader.contracts import Tuning, despite_forward

from .windows import fit_exactly, positions

LEVELS = 4


def case(N: int, C: int, height: int, width: int, pooling_size: Any, stride: Any) -> dict[str, Any]:
    """The windows must tile the image exactly, as the statement promises."""
    return {"N": N, "C": C, "height": height, "width": width, "pooling_size": pooling_size, "stride": stride}


TILED = [case(2, 3, 6, 8, 2, 2), case(3, 2, 6, 6, 3, 3), case(2, 4, 12, 8, 4, 4), case(4, 5, 4, 6, 2, 2)]
SINGLE = [case(1, 2, 4, 6, 2, 2), case(2, 1, 6, 4, 2, 2), case(2, 3, 4, 4, 4, 4)]
APART = [case(2, 3, 5, 8, 2, 3), case(3, 2, 7, 7, 3, 4)]
OVERLAPPING = [case(2, 3, 5, 6, 3, 1), case(3, 2, 7, 9, 3, 2), case(2, 2, 4, 3, 2, 1)]
PAIRS = [case(2, 3, 4, 9, (2, 3), (2, 3)), case(3, 2, 7, 4, (3, 2), (2, 1)), case(2, 2, 5, 7, 3, (1, 2))]


def draw(
    rng: Rng, N: int, C: int, height: int, width: int, pooling_size: Any, stride: Any, sign: Any = 1
) -> dict[str, Any]:
    """Values of one sign that recur across an image, but never within a window, so that there is no tie."""
    assert fit_exactly((height, width), pooling_size, stride)
    rows, columns = np.broadcast_to(pooling_size, 2)
    ranks = rng.rand(N, C, rows * columns).argsort().reshape(N, C, rows, columns)
    tiled = np.tile(ranks, (height, width))[:, :, :height, :width]
    X = 0.37 * (0.5 + tiled + rows * columns * rng.randint(LEVELS, size=tiled.shape))
    return {"X": X * sign, "pooling_size": pooling_size, "stride": stride}


def with_upstream(rng: Rng, scale: float = 1, **case: Any) -> dict[str, Any]:
    """The incoming gradient has the statement's shape, whatever the student's forward pass returns."""
    drawn = draw(rng, **case)
    N, C, *sides = drawn["X"].shape
    return drawn | {"upstream": scale * rng.randn(N, C, *positions(sides, case["pooling_size"], case["stride"]))}


def pixels(rng: Rng, **case: Any) -> dict[str, Any]:
    drawn = draw(rng, **case)
    return drawn | {"X": rng.randint(256, size=drawn["X"].shape)}


def zero_maxima(rng: Rng, **case: Any) -> dict[str, Any]:
    """The largest entries are exactly 0, and still alone in their windows."""
    drawn = with_upstream(rng, **case)
    return drawn | {"X": drawn["X"] - drawn["X"].max(axis=(2, 3), keepdims=True)}


def both_signs(rng: Rng) -> dict[str, Any]:
    """The incoming gradient has the right shape, or two passes that hand back their input would agree."""
    return draw(rng, 2, 2, 5, 4, (3, 2), (2, 1), sign=[[[[1]]], [[[-1]]]]) | {"upstream": rng.randn(2, 2, 2, 3)}


def shared_once(trial: Trial) -> Findings:
    message = _(
        "When several entries of a window equal its maximum, their gradients should add up to the window's. "
        "Give it to one of them, or divide it among them."
    )
    yield holds(trial.close("dX", trial["dX"].sum(), trial.expected["dX"].sum()).holds, message)


NEGATIVE: Tuning = {"title": "A maximum may be negative.", "cases": TILED[:2]}
VARIED: dict[str, list[Any]] = {"height": [2, 8], "width": [4], "pooling_size": [1, (2, 4)], "stride": [1, (2, 1)]}
AHEAD: dict[str, Any] = {
    "large-values": partial(draw, sign=40),
    "small-values": partial(draw, sign=1e-3),
    "integer-values": pixels,
}
BACK: dict[str, Any] = {
    "large-values": partial(with_upstream, sign=40, scale=30),
    "small-values": partial(with_upstream, sign=1e-3, scale=0.01),
    "exact-zeros": zero_maxima,
}
LENGTH_ONE: Tuning = {"title": "It works when an axis has length 1.", "cases": SINGLE, "weight": 0.5}
STRIDE: Tuning = {"title": "The window moves by `stride`."}
TWO_SIZES: Tuning = {"title": "Each size may be a (vertical, horizontal) pair.", "cases": PAIRS}

FORWARD: dict[str, Tuning] = {
    "output": {"id": "maxima", "title": "Each output is the maximum of one window of one channel.", "weight": 3},
    "negative": NEGATIVE | {"inputs": partial(draw, sign=-1)},
    "single": LENGTH_ONE,
    "stride": STRIDE | {"cases": OVERLAPPING + APART, "weight": 2},
    "pairs": TWO_SIZES | {"after": ["maxima", "stride"]},
}
BACKWARD: dict[str, Tuning] = {
    "dX": {
        "id": "routing",
        "title": "Each window's gradient goes to its maximum, and nowhere else.",
        "weight": 3,
        "after": ["maxpool_forward.maxima"],
    },
    "negative": NEGATIVE
    | {"inputs": partial(with_upstream, sign=-1), "weight": 0.5, "after": ["maxpool_forward.negative", "routing"]},
    "stride": STRIDE | {"cases": APART, "after": ["maxpool_forward.stride", "routing"]},
    "overlap": {
        "title": "Where windows overlap, their gradients add up.",
        "cases": OVERLAPPING,
        "weight": 2,
        "after": ["maxpool_forward.stride", "routing", "stride"],
    },
    "pairs": TWO_SIZES | {"after": ["maxpool_forward.pairs", "routing", "stride", "overlap"]},
    "single": LENGTH_ONE | {"after": ["maxpool_forward.single", "routing"]},
    "unusual_inputs": {"weight": 0.5},
    "second_call": {"weight": 0.5, "after": ["maxpool_forward.maxima", "routing"]},
}


def check_pooling(forward: Unit, backward: Unit) -> None:
    tried: list[Any] = [forward, "routing", "negative", "stride", "overlap", "pairs"]
    differences: Tuning = {"inputs": both_signs, "cases": [{}], "weight": 0.5, "after": tried}
    contracts.layer(
        forward,
        backward,
        inputs=draw,
        backward_inputs=with_upstream,
        returns=("A", "dX"),
        wrt="X",
        cases=TILED,
        vary=VARIED,
        on_forward={"checks": FORWARD, "unusual": AHEAD},
        on_backward={"checks": BACKWARD | {"numerical_gradient": differences}, "unusual": BACK},
    )

    @backward.judged_by(shared_once, kind="advice", after=[backward["routing"]])
    def ties(Pool: Any, _rng: Rng) -> dict[str, Any]:
        """A tie does not multiply the gradient."""
        layer = Pool(pooling_size=2, stride=2)
        return {"dX": layer.backward(np.ones(np.shape(layer.forward(np.ones((2, 2, 4, 4))))))}

    check_own_work(forward, ["MaxPool2DCython.forward", "im2col"], after=[])
    check_own_work(backward, ["MaxPool2DCython.backward", "col2im"], after=[forward])


def check_own_work(unit: Unit, shortcuts: list[str], after: list[Unit]) -> None:
    goes_backward = bool(after)

    @unit.own_loops(instead_of=shortcuts, forfeit=True, cases=TILED[3:], weight=0.5, after=after)
    def own_loops(Pool: Any, rng: Rng, **case: Any) -> Callable[[], Any]:
        """The naive version has loops of its own."""
        layer, drawn = Pool(pooling_size=case["pooling_size"], stride=case["stride"]), with_upstream(rng, **case)
        if not goes_backward:
            return lambda: {"A": layer.forward(drawn["X"])}
        return despite_forward(lambda: layer.forward(drawn["X"]), lambda _A: {"dX": layer.backward(drawn["upstream"])})
