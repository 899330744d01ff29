"""Checks for the five losses and the two penalties."""

from functools import partial
from typing import Any

import numpy as np

from grader import contracts
from grader.checks import Rng, Unit, _
from grader.contracts import Terms, Tuning

from .batches import CLEAR, UNDISPUTED, WIDE, mild, one_rival, ranked, saturated, scattered, signed, spread, zero_or_one

VECTORS = [{"N": 7, "D": 5}, {"N": 4, "D": 9}, {"N": 14, "D": 3}]
MATRICES = [{"N": N, "D": D, "C": C} for N, D, C in [(7, 5, 3), (4, 9, 6), (19, 12, 4), (8, 3, 2)]]
PENALTIES = [{"shape": (5, 3), "reg": 0.7}, {"shape": (4, 9), "reg": 0.15}, {"shape": (6,), "reg": 2.5}]
MOST_CLASSES = 30
"""`np.choose` has no loop, and before numpy 2 it takes at most 31 choices."""
ALL_RIGHT: Tuning = {"title": "It works on a batch in which every sample is right by a wide margin.", "weight": 0.5}
SATURATION = _(
    "With scores in the thousands, the result is not finite: the sigmoid rounds to 0 or 1, and one of the "
    "logarithms is infinite. Write the loss in terms of the score, without forming the probability."
)
KINK = _(
    "The gradient is not finite where a weight is exactly 0, so training could not start from zeros. The "
    "absolute value has no derivative there: the usual choice is 0."
)


def check_two_classes(unit: Unit, inputs: Any, added: dict[str, Tuning], unusual: dict[str, Any]) -> None:
    checks: dict[str, Any] = {"gradient": 3.5, "numerical_gradient": {"inputs": partial(inputs, margins=UNDISPUTED)}}
    terms: Terms = {"cases": VECTORS, "loop_free": True, "checks": checks | added, "unusual": unusual}
    contracts.loss(unit, inputs=inputs, returns=("loss", "dw"), wrt="W", **terms)


def check_with_margin(unit: Unit) -> None:
    clear: Tuning = {"inputs": partial(signed, margins=CLEAR), "cases": VECTORS[:2]}
    check_two_classes(
        unit, signed, {"nothing_to_correct": ALL_RIGHT | clear}, {"large-values": partial(spread, signed, WIDE)}
    )


def check_logistic(unit: Unit) -> None:
    """The statement allows a guard of 1e-4, which shows in the results once a sample is wrong by a margin of 4."""
    added: dict[str, Tuning] = {
        "confident_errors": {
            "title": "A sample that is wrong by a wide margin costs accordingly.",
            "inputs": partial(zero_or_one, margins=(-6.5, 0.4, -7)),
            "cases": VECTORS[:1],
            "outputs": ["loss"],
            "tolerance": 0.01,
            "weight": 0.5,
            "after": ["value"],
        },
        "wide_margins": {
            "title": "The gradient fades for the samples that are right by a wide margin.",
            "inputs": partial(zero_or_one, margins=(6, 8, 7)),
            "cases": VECTORS[:1],
            "outputs": ["dw"],
            "weight": 0.5,
            "after": ["gradient"],
        },
        "unusual_inputs": {"inputs": mild, "weight": 0.5},
        "stability": contracts.stays_finite(saturated, SATURATION, N=7, D=5),
    }
    check_two_classes(unit, zero_or_one, added, {"large-values": partial(spread, zero_or_one, (-1.2, 9, 0.4))})


def check_many_classes(unit: Unit) -> None:
    contracts.loss(
        unit,
        inputs=ranked,
        returns=("loss", "dW"),
        wrt="W",
        cases=MATRICES,
        loop_free=True,
        cap={"C": MOST_CLASSES},
        unusual={"large-values": partial(spread, ranked, WIDE)},
        checks={
            "gradient": 3.5,
            "nothing_to_correct": ALL_RIGHT | {"inputs": partial(ranked, margins=CLEAR), "cases": MATRICES[:2]},
            "numerical_gradient": {"inputs": one_rival},
            "loop_free": {"inputs": scattered},
        },
    )


def weights(rng: Rng, shape: tuple[int, ...], reg: float, zero_rows: int = 0) -> dict[str, Any]:
    """Both signs occur, and nothing is near the kink at 0 but the rows that are asked for."""
    signs = rng.permutation(np.resize([-1, 1, -1], np.prod(shape))).reshape(shape)
    signs[1 : 1 + zero_rows] = 0
    return {"W": signs * rng.uniform(0.05, 2, shape), "reg": reg}


def large_weights(rng: Rng, shape: tuple[int, ...], reg: float) -> dict[str, Any]:
    return {"W": 30 * weights(rng, shape, reg)["W"], "reg": reg}


def check_penalty(unit: Unit, has_kink: bool = False) -> None:
    checks: dict[str, Tuning | float] = {
        "value": {"title": "The penalty is right, for a matrix and for a vector."},
        "gradient": 3,
        "numerical_gradient": 2,
        "loop_free": {"inputs": lambda rng, D, C: weights(rng, (D, C), 0.3)},
    }
    if has_kink:
        checks["zero_weights"] = {
            "title": "A weight of 0 has a finite gradient.",
            "cases": [{"shape": (5, 3), "reg": 0.3, "zero_rows": 1}],
            "outputs": ["dW"],
            "judge": contracts.finite(KINK),
            "kind": "advice",
        }
    contracts.loss(
        unit,
        inputs=weights,
        returns=("penalty", "dW"),
        wrt="W",
        reduction="none",
        cases=PENALTIES,
        loop_free={"D": "features", "C": "classes"},
        vary={"shape": [(4, 4), (1, 3), (6,)], "reg": [0.0]},
        unusual={"large-values": large_weights} | ({"exact-zeros": None} if has_kink else {}),
        checks=checks,
        mistakes={"loss-sign": None},
    )
