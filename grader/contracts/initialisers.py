"""The contract of an initialiser. It looks at statistics, so any sampler with the right ones passes.

How often a correct sampler fails:

- The mean. For independent draws from any symmetric distribution, the sum exceeds t times the root of the sum
  of squares with a probability below 2 exp(-t² / 2) (Hoeffding's inequality, given the magnitudes). At
  t = 6.5 that is 1.4e-9.
- The variance. From n normal draws, it is off by more than 2 √(x / n) + 2 x / n with a probability below
  2 exp(-x) (Laurent and Massart). With n = 120 000 and x = 25 that is 3 %, and 2.8e-11. Uniform and truncated
  normal draws vary less. Two estimates within 3 % of one number are within 7 % of each other, and there are
  six estimates, the reference's included: 1.7e-10.
- The rank and the repeated draw. For a continuous distribution, never.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from grader.checks.claims import Findings, Rng, Trial, holds
from grader.checks.declare import Unit
from grader.contracts.contract import Contract, Terms, Tuning
from grader.contracts.driver import Driver
from grader.text import _

DEVIATIONS = 6.5
DRAWS = 120_000
MARGIN = 0.07
SMALL = [{"fan_in": m, "fan_out": n} for m, n in [(7, 3), (2, 5), (1, 4), (6, 1)]]
LAYERS = [{"fan_in": 8, "fan_out": 40}, {"fan_in": 600, "fan_out": 200}, {"fan_in": 150, "fan_out": 800}]
"""Far from square, so that no two rules for the variance agree on them all."""
CAUSES = {
    "weights-transposed": _(
        "The rows and the columns are swapped. Look at how the statement's layer uses its weights."
    ),
    "repeated-weights": _(
        "Every weight needs a draw of its own. Neurons that start alike get the same gradients, and stay alike."
    ),
    "same-draw": _(
        "Two layers of the same size would get the same weights. Look for a seed that is set inside the function: "
        "that is for the caller to do."
    ),
    "not-centred": _(
        "The distribution is not centred on zero. Check its bounds or its mean; `rand`, unlike `randn`, draws "
        "from 0 to 1."
    ),
}


def has_shape(trial: Trial) -> Findings:
    shape = trial.expected["W"].shape
    message = _("`W` has the shape {seen}, and should have the reverse.", seen=str(shape[::-1]))
    yield holds(np.shape(trial.seen["W"]) != shape[::-1], message, cause="weights-transposed")
    yield holds(trial["W"].any(), _("Every weight is zero."))


def looks_random(trial: Trial) -> Findings:
    first, second = trial["first"].astype(float), trial["second"].astype(float)
    yield holds(
        np.linalg.matrix_rank(first) > min(first.shape) / 2,
        _("The rows or the columns of `W` repeat one another."),
        cause="repeated-weights",
    )
    yield holds((first != second).any(), _("Two calls return the same weights."), cause="same-draw")
    yield holds(
        abs(first.sum()) <= DEVIATIONS * np.linalg.norm(first),
        _(
            "The weights have a mean of {mean}, for a standard deviation of {deviation}. The mean should be 0.",
            mean=f"{first.mean():.3g}",
            deviation=f"{first.std():.3g}",
        ),
        cause="not-centred",
    )


def has_variance(trial: Trial) -> Findings:
    """The target is measured on the reference, or on a variant of it, so no rule is written here."""
    variance, target = trial["variance"].item(), trial.expected["variance"].item()
    message = _(
        "The weights have a variance of {variance}, which should be close to {target}.",
        variance=f"{variance:.3g}",
        target=f"{target:.2g}",
    )
    yield holds(abs(variance - target) <= trial.threshold * target, message)


def initialiser(
    unit: Unit,
    *,
    call: Callable[[Any, int, int], Any] = lambda initialise, fan_in, fan_out: initialise(fan_in, fan_out),
    **terms: Unpack[Terms],
) -> None:
    """`call(code, fan_in, fan_out)` returns the weights of a dense layer."""
    contract = Contract(unit, _Draws(call=call), terms)
    contract.require("shape", _("The weights have the right shape."), _Draws.once, has_shape, cases=SMALL, weight=0.5)
    title = _("The weights are drawn afresh, one by one, around zero.")
    contract.require("draws", title, _Draws.twice, looks_random, cases=[{"fan_in": 200, "fan_out": 200}])
    layers = Tuning(cases=terms.get("cases", LAYERS), threshold=MARGIN, after=["draws"], requires=["draws"], weight=4.5)
    title = _("The variance suits the size of the layer.")
    contract.declare("variance", title, _Draws.variance, **layers | Tuning(judge=has_variance))
    contract.declare_added(_Draws.once)
    contract.close(CAUSES)


@dataclass(frozen=True, kw_only=True)
class _Draws(Driver):
    call: Callable[[Any, int, int], Any]

    def once(self, code: Any, _rng: Rng, fan_in: int, fan_out: int) -> dict[str, Any]:
        return {"W": self.call(code, fan_in, fan_out)}

    def twice(self, code: Any, _rng: Rng, fan_in: int, fan_out: int) -> dict[str, Any]:
        return {"first": self.call(code, fan_in, fan_out), "second": self.call(code, fan_in, fan_out)}

    def variance(self, code: Any, _rng: Rng, fan_in: int, fan_out: int) -> dict[str, Any]:
        calls = math.ceil(DRAWS / (fan_in * fan_out))
        return {"variance": np.var(np.array([self.call(code, fan_in, fan_out) for _call in range(calls)], float))}
