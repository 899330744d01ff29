"""Checks for the initial weights. They look at statistics, so any sampler with the right ones passes.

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
from typing import Any

import numpy as np

from grader.checks import Findings, Rng, Trial, Unit, _, holds

DEVIATIONS = 6.5
DRAWS = 120_000
MARGIN = 0.07
LAYERS = [{"fan_in": 8, "fan_out": 40}, {"fan_in": 600, "fan_out": 200}, {"fan_in": 150, "fan_out": 800}]
"""Far from square, so that no two rules for the variance agree on them all."""


def has_shape(trial: Trial) -> Findings:
    fan_in, fan_out = trial.sizes["fan_in"], trial.sizes["fan_out"]
    yield holds(
        np.shape(trial.seen["W"]) != (fan_out, fan_in),
        _("`W` has `fan_out` rows and `fan_in` columns, and should have the reverse."),
        cause="weights-transposed",
    )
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


def check_initializer(unit: Unit) -> None:
    @unit.judged_by(has_shape, cases=[{"fan_in": 7, "fan_out": 3}, {"fan_in": 2, "fan_out": 5}], weight=0.5)
    def shape(initialize: Any, _rng: Rng, fan_in: int, fan_out: int) -> dict[str, Any]:
        """There is a row for each input and a column for each output."""
        return {"W": initialize(fan_in, fan_out)}

    @unit.judged_by(looks_random, cases=[{"fan_in": 200, "fan_out": 200}])
    def draws(initialize: Any, _rng: Rng, fan_in: int, fan_out: int) -> dict[str, Any]:
        """The weights are drawn afresh, one by one, around zero."""
        return {"first": initialize(fan_in, fan_out), "second": initialize(fan_in, fan_out)}

    @unit.matches_reference(has_variance, cases=LAYERS, threshold=MARGIN, weight=4.5, after=[draws], requires=[draws])
    def variance(initialize: Any, _rng: Rng, fan_in: int, fan_out: int) -> dict[str, Any]:
        """The variance suits the size of the layer."""
        calls = math.ceil(DRAWS / (fan_in * fan_out))
        return {"variance": np.var(np.array([initialize(fan_in, fan_out) for _call in range(calls)], float))}
