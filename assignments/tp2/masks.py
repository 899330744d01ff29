"""Judges for dropout. They look at the properties of a mask, and never compare it with the reference's.

**How often a correct layer fails.** Its mask is made of independent draws, so only these claims can be false:

- *A frequency is near its probability.* By Hoeffding's inequality, the mean of n independent draws of 0 or 1
  is further than t from its expectation with probability at most 2 exp(-2 n t^2). `margin` is the t that
  makes this `RISK`.
- *Neighbours differ as often as chance has it.* The pairs are disjoint, so this is a frequency too, and at a
  drop rate of 1/2 it is within t of 1/2. It is compared with 2 q (1 - q), where q is the share dropped, so
  that a wrong rate is not taken for dependence. That is 1/2 - 2 (q - 1/2)^2, and q rests on more draws, so it
  is within 2 t^2 of 1/2. With a margin of t + 2 t^2, the claim is false with probability at most 2 `RISK`.
- *A mask drops some entries and keeps some*, and *two masks differ.* With at least 1000 entries and a drop
  rate from 0.2 to 0.8, either is false with probability at most 2 * 0.8^1000, far below `RISK`.

One grading makes fewer than 100 claims about dropout, so a correct layer fails with probability below
100 * 2 * `RISK` = 2e-8. A sampler that drops a fixed share of the entries, chosen at random, passes too.
"""

from collections.abc import Mapping

import numpy as np

from grader.checks import Array, Findings, Trial, _, holds

RISK = 1e-10
SWAPPED = "keep-and-drop-swapped"


def margin(draws: int) -> float:
    return float(np.sqrt(np.log(2 / RISK) / (2 * draws)))


def percent(share: float) -> str:
    return f"{100 * share:.0f}"


def drops_some(dropped: Array) -> Findings:
    """Without this, a layer that does nothing would have most of the other properties."""
    yield holds(dropped.any(), _("In training, the forward pass drops no entry."))
    yield holds(not dropped.all(), _("In training, the forward pass drops every entry."))


def factor_cause(trial: Trial, seen: Array, base: Array, causes: Mapping[float, str]) -> str | None:
    """The cause whose factor turns `base` into `seen`, if there is one."""
    return next((cause for k, cause in causes.items() if trial.close("", seen, k * base).holds), None)


def independent(trial: Trial) -> Findings:
    """`A` holds the outputs of several calls, so its first axis goes from call to call."""
    dropped = trial["A"] == 0
    yield from drops_some(dropped)
    by_axis = (np.moveaxis(dropped, axis, 0) for axis in range(dropped.ndim))
    calls, *axes = (each[0::2] != each[1::2] for each in by_axis)
    yield holds(calls.any(), _("Every call drops the same entries."), cause="same-mask")
    for axis, differs in enumerate(axes):
        message = _("The mask is the same all along axis {axis}.", axis=axis)
        yield holds(differs.any(), message, cause="shared-mask")

    chance, t = 2 * dropped.mean() * (1 - dropped.mean()), margin(calls.size)
    for axis, differs in enumerate([calls, *axes], start=-1):
        shares = {"seen": percent(differs.mean()), "chance": percent(chance)}
        between_calls = _(
            "Two calls disagree on {seen} % of the entries. Independent masks would on {chance} %.", **shares
        )
        between_entries = _(
            "Along axis {axis}, the mask differs between {seen} % of neighbours. Independent draws would "
            "give {chance} %.",
            axis=axis,
            **shares,
        )
        yield holds(abs(differs.mean() - chance) <= t + 2 * t**2, between_calls if axis < 0 else between_entries)


def right_rate(trial: Trial) -> Findings:
    """Entries of each sign are counted apart, since the mask must not depend on the values."""
    dropped, X, rate = trial["A"] == 0, trial.expected["X"], trial.sizes["drop_rate"]
    share, t = dropped.mean(), margin(dropped.size)
    message = _("{seen} % of the entries are dropped, instead of {rate} %.", seen=percent(share), rate=percent(rate))
    yield holds(abs(share - rate) <= t, message, cause=SWAPPED if abs(share - (1 - rate)) <= t else None)
    for part in (dropped[X < 0], dropped[X > 0]):
        message = _("Positive and negative entries are not dropped equally often.")
        yield holds(abs(part.mean() - rate) <= margin(part.size), message)


def right_scale(trial: Trial) -> Findings:
    A, rate = trial["A"], trial.sizes["drop_rate"]
    yield from drops_some(A == 0)
    kept, keep = trial.expected["X"] * (A != 0), 1 - rate
    causes = {1: "plain-dropout", 1 / rate: SWAPPED, keep: "scaled-down", keep**-2: "scaled-twice"}
    yield trial.close("A", A, kept / keep, cause=factor_cause(trial, A, kept, causes))


def unchanged(trial: Trial) -> Findings:
    """A layer that drops in training hands back its input, `A` or `dX`, in test mode."""
    yield from drops_some(trial["in training"] == 0)
    name = "A" if "A" in trial.expected else "dX"
    seen, given, keep = trial[name], trial.expected[name], 1 - trial.sizes["drop_rate"]
    causes = {keep: "plain-dropout", 1 / keep: "test-mode-ignored"}
    drops = 0 < np.count_nonzero(seen) < seen.size
    cause = "test-mode-ignored" if drops else factor_cause(trial, seen, given, causes)
    yield trial.close(name, seen, given, cause=cause)


def follows_seed(trial: Trial) -> Findings:
    dropped = {name: trial[name] == 0 for name in trial.expected}

    def same(first: str, second: str) -> bool:
        return np.array_equal(dropped[first], dropped[second])

    yield from drops_some(dropped["seeded"])
    message = _("Two calls with the same `seed` drop different entries.")
    yield holds(same("seeded", "again"), message, cause="seed-ignored")
    yield holds(same("seeded", "other layer"), _("Given the same `seed`, two layers drop different entries."))
    message = _("Two calls with `seed=0` drop different entries.")
    yield holds(same("zero", "zero again"), message, cause="seed-zero-ignored")
    yield holds(not same("seeded", "zero"), _("Two different seeds drop the same entries."))
    message = _("After a call with a `seed`, calls without one all drop the same entries.")
    yield holds(not same("unseeded", "unseeded again"), message)


def same_mask(trial: Trial) -> Findings:
    dropped, stopped = trial["A"] == 0, trial["dX"] == 0
    yield from drops_some(dropped)
    message = _(
        "`dX` should be zero exactly where the last forward pass dropped an entry. They disagree on {count} "
        "of {size} entries.",
        count=int(np.sum(dropped != stopped)),
        size=dropped.size,
    )
    cause = None if stopped.all() else "other-mask" if stopped.any() else "mask-not-applied"
    yield holds(np.array_equal(dropped, stopped), message, cause=cause)


def same_scale(trial: Trial) -> Findings:
    """The scale may be the statement's, or that of the student's forward pass, which is charged there."""
    A, dX, keep = trial["A"], trial["dX"], 1 - trial.sizes["drop_rate"]
    yield from drops_some(A == 0)
    yield holds(dX.any(), _("`dX` is zero everywhere."))
    passed, kept = trial.expected["dA"] * (dX != 0), A != 0
    own_scale = np.median(A[kept] / trial.expected["X"][kept])
    if not trial.close("dX", dX, passed * own_scale).holds:
        causes = {1: "gradient-not-scaled", 1 / (1 - keep): SWAPPED, keep: "scaled-down"}
        cause = factor_cause(trial, dX, passed, causes | {keep**-2: "scaled-twice"})
        yield trial.close("dX", dX, passed / keep, cause=cause)
