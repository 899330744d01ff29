"""Checks for the four linear losses, and for the network's."""

from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from grader import contracts
from grader.checks import Array, Rng, Unit, _
from grader.contracts import Terms, Tuning

SLIPS = ("missing-from-loss", "missing-from-gradient", "doubled", "halved", "over-n")
L2 = {f"penalty-{slip}": f"l2-{slip}" for slip in SLIPS}
CLASSES = {"C": 30}
"""`np.choose` has no loop, and before numpy 2 it takes at most 31 choices."""
OVERFLOW = _(
    "With scores in the thousands, the result is not finite. The softmax is the same if a constant is "
    "taken from all of a sample's scores: choose one that keeps the exponentials small. A probability can still round "
    "to 0, so take its logarithm from the scores, and not from the probability itself."
)


def batch(rng: Rng, N: int, D: int, C: int, gap: float = 0.05, scale: float = 1) -> dict[str, Any]:
    """Each sample's best score leads by `gap`. The first sample is misclassified, and the last is not."""
    while True:
        X, W = rng.randn(N, D), rng.randn(D, C) * 0.8 / np.sqrt(D)
        for _attempt in range(20):
            scores = X @ W
            ranked = np.sort(scores)
            tied = ranked[:, -1] - ranked[:, -2] < gap
            if not tied.any():
                y = rng.randint(C, size=N)
                y[-1], y[0] = scores[-1].argmax(), scores[0].argmin()
                return {"X": X, "W": scale * W, "y": y}
            X[tied] = rng.randn(tied.sum(), D)


def near_the_top(rng: Rng, scores: Array) -> Array:
    """Classes whose score is the best, or close to it: a guard inside a logarithm then changes nothing."""
    is_close = scores > scores.max(axis=1, keepdims=True) - 4
    return (is_close * rng.rand(*scores.shape)).argmax(axis=1)


def large_batch(rng: Rng, N: int, D: int, C: int) -> dict[str, Any]:
    """The scores reach ±30, and so do the inputs. The weights are large too, in the features that are small."""
    drawn, spread = batch(rng, N, D, C), np.geomspace(0.05, 10, D)
    X, W = drawn["X"] * spread, drawn["W"] / spread[:, None]
    W *= 30 / np.abs(X @ W).max()
    return {"X": X, "W": W, "y": near_the_top(rng, X @ W)}


def large_margins(rng: Rng, N: int, D: int, C: int) -> dict[str, Any]:
    return large_batch(rng, N, D, C) | {"y": rng.randint(C, size=N)}


def check_pair(naive: Unit, vectorized: Unit, vectorized_name: str, has_exponential: bool = False) -> None:
    stability = contracts.stays_finite(partial(batch, scale=5000), OVERFLOW, N=4, D=5, C=3)
    checks = {"stability": stability} if has_exponential else {}
    terms: Terms = {"mistakes": L2, "unusual": {"large-values": large_batch if has_exponential else large_margins}}
    linear = partial(contracts.loss, inputs=batch, returns=("loss", "dW"), wrt="W", penalty="reg", **terms)
    own_loops: Tuning = {"cases": [{"N": 12, "D": 5, "C": 7}]}
    linear(naive, checks=checks | {"own_loops": own_loops}, instead_of=[vectorized_name])
    loop_free: Tuning = {"inputs": partial(batch, gap=1e-4), "weight": 7}
    linear(vectorized, checks=checks | {"loop_free": loop_free}, loop_free=True, naive=naive, cap=CLASSES)


def scores(
    rng: Rng, N: int, C: int, layers: int = 2, weights: float = 1, biases: float = 1, scale: float = 1
) -> dict[str, Any]:
    sizes = enumerate(pairwise([*range(4, 4 + layers), C]))
    params = {f"L{i}": {"W": weights * rng.randn(m, n), "b": biases * rng.randn(n)} for i, (m, n) in sizes}
    return {"scores": scale * rng.randn(N, C), "t": rng.randint(C, size=N), "reg": 0.0, "model_params": params}


def large_scores(rng: Rng, N: int, C: int) -> dict[str, Any]:
    drawn = scores(rng, N, C)
    large = drawn["scores"] * 30 / np.abs(drawn["scores"]).max()
    return drawn | {"scores": large, "t": near_the_top(rng, large)}


def check_cross_entropy(unit: Unit) -> None:
    depths = [{"N": N, "C": 3, "layers": layers} for N, layers in [(7, 2), (4, 3), (2, 4)]]
    stability = contracts.stays_finite(partial(scores, scale=5000), OVERFLOW, N=4, C=3)
    terms: Terms = {
        "cases": [{"N": 7, "C": 3}, {"N": 4, "C": 6}, {"N": 12, "C": 10}],
        "unusual": {"large-values": large_scores},
        "loop_free": True,
        "cap": CLASSES,
        "mistakes": L2,
    }
    terms["checks"] = {
        "data_loss": 2,
        "data_gradient": {
            "title": "The gradient for the scores is right, and owes nothing to the penalty.",
            "strength": 0.3,
            "weight": 2.5,
        },
        "softmax_output": {"id": "probabilities", "weight": 0.5},
        "penalty": {
            "id": "weight_penalty",
            "title": "`reg` adds the L2 penalty of every layer's weights.",
            "inputs": partial(scores, biases=0),
            "cases": depths,
            "weight": 1.5,
        },
        "bias_penalty": {
            "like": "penalty",
            "title": "`reg` adds the L2 penalty of every layer's biases.",
            "inputs": partial(scores, weights=0),
            "cases": depths,
            "after": ["penalty"],
        },
        "penalty_gradient": None,
        "stability": stability | {"after": ["data_gradient"]},
        "numerical_gradient": {"weight": 0.5, "strength": 0, "after": ["data_loss", "data_gradient"]},
    }
    returns = ("loss", "dScores", "softmax_output")
    contracts.loss(unit, inputs=scores, returns=returns, wrt="scores", penalty="reg", **terms)
