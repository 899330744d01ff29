"""Judges for a layer that drops entries. They look at a mask's properties, and never at the reference's mask.

**How often a correct layer fails.** Its mask is made of independent draws, so only these claims can be false:

- *A frequency is near its probability.* By Hoeffding's inequality, the mean of n independent draws of 0 or 1
  is further than t from its expectation with probability at most 2 exp(-2 n t^2). `margin` is the t that
  makes this `RISK`.
- *Neighbours differ as often as chance has it.* The pairs are disjoint, so this is a frequency too, and at a
  drop rate of 1/2 it is within t of 1/2. It is compared with 2 q (1 - q), where q is the share dropped, so
  that a wrong rate is not taken for dependence. That is 1/2 - 2 (q - 1/2)^2, and q rests on more draws, so it
  is within 2 t^2 of 1/2. With a margin of t + 2 t^2, the claim is false with probability at most 2 `RISK`.
- *A mask drops some entries and keeps some*, and *two masks differ.* With at least 400 entries and a drop
  rate from 0.1 to 0.9, either is false with probability at most 2 * 0.9^400, far below `RISK`.

One grading makes fewer than 400 claims about masks, so a correct layer fails with probability below
400 * 2 * `RISK` = 8e-8. A sampler that drops a fixed share of the entries, chosen at random, passes too.
"""

from collections.abc import Mapping

import numpy as np

from grader.checks.claims import Array, Findings, Trial, holds
from grader.text import _

RISK = 1e-10
SWAPPED = "keep-and-drop-swapped"
CAUSES = {
    "not-scaled": _("The scale is applied at test time or never, where the statement asks for it in training."),
    SWAPPED: _("You use the rate as the probability of keeping an entry. It is the probability of dropping one."),
    "scaled-down": _("The entries that are kept shrink. They should grow, to make up for those that are dropped."),
    "scaled-twice": _("The scale is applied twice. Look at whether the mask that you use already holds it."),
    "same-mask": _(
        "Without a `seed`, each call needs a new mask. Look for a mask that is kept from an earlier call, or for a "
        "generator that always starts from the same seed."
    ),
    "shared-mask": _("One draw decides for a whole line of entries. Each entry of the input needs a draw of its own."),
    "test-mode-ignored": _("In test mode, the layer still drops or scales entries. It should do so only in training."),
    "seed-ignored": _(
        "The `seed` does not decide the mask. It must reach the generator that you draw from, before the draw."
    ),
    "seed-zero-ignored": _(
        "A `seed` of 0 is treated as no seed. In a condition, Python takes 0 for false, as it does `None`."
    ),
    "other-mask": _(
        "The backward pass stops other entries than the forward pass dropped. It needs the very mask of the last "
        "forward pass."
    ),
    "mask-not-applied": _("The gradient passes through every entry. One that was dropped had no effect on the loss."),
    "gradient-not-scaled": _(
        "The gradient is masked, but not scaled. The forward pass's scale is part of what you differentiate."
    ),
}


def margin(draws: int) -> float:
    return float(np.sqrt(np.log(2 / RISK) / (2 * draws)))


def percent(share: float) -> str:
    return f"{100 * share:.0f}"


def drops_some(dropped: Array) -> Findings:
    """Without this, a layer that does nothing would have most of the other properties."""
    yield holds(dropped.any(), _("In training, the forward pass drops no entry."))
    yield holds(not dropped.all(), _("In training, the forward pass drops every entry."))


def scale_of(output: Array, X: Array) -> float:
    """What the entries that were kept were multiplied by. The right scale is read off the reference."""
    kept = output != 0
    return float(np.median(output[kept] / X[kept])) if kept.any() else np.nan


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
    is_shared = 0 < share < 1 and any((dropped == dropped.take([0], axis)).all() for axis in range(dropped.ndim))
    cause = "shared-mask" if is_shared else None
    yield holds(abs(share - rate) <= t, message, cause=SWAPPED if abs(share - (1 - rate)) <= t else cause)
    for part in (dropped[X < 0], dropped[X > 0]):
        message = _("Positive and negative entries are not dropped equally often.")
        yield holds(abs(part.mean() - rate) <= margin(part.size), message, cause=cause)


def right_scale(trial: Trial) -> Findings:
    A, rate = trial["A"], trial.sizes["drop_rate"]
    yield from drops_some(A == 0)
    kept, scale = trial.expected["X"] * (A != 0), scale_of(trial.expected["A"], trial.expected["X"])
    causes = {1: "not-scaled", 1 / rate: SWAPPED, 1 / scale: "scaled-down", scale**2: "scaled-twice"}
    yield trial.close("A", A, kept * scale, cause=factor_cause(trial, A, kept, causes))


def unchanged(trial: Trial) -> Findings:
    """A layer that drops in training gives the reference's `A` or `dX` in test mode."""
    yield from drops_some(trial["in training"] == 0)
    name = "A" if "A" in trial.expected else "dX"
    seen, given = trial[name], trial.expected[name]
    scale = scale_of(trial.expected["in training"], trial.expected["X"])
    causes = {1 / scale: "not-scaled", scale: "test-mode-ignored"}
    drops = 0 < np.count_nonzero(seen) < seen.size
    cause = "test-mode-ignored" if drops else factor_cause(trial, seen, given, causes)
    yield trial.close(name, seen, given, cause=cause)


def follows_seed(trial: Trial) -> Findings:
    dropped = {name: trial[name] == 0 for name in trial.expected}

    def same(first: str, second: str) -> bool:
        return np.array_equal(dropped[first], dropped[second])

    yield from drops_some(dropped["unseeded"])
    yield holds(dropped["seeded"].any(), _("When it is given a `seed`, the forward pass drops no entry."))
    yield holds(not dropped["seeded"].all(), _("When it is given a `seed`, the forward pass drops every entry."))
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
    A, dX, X = trial["A"], trial["dX"], trial.expected["X"]
    yield from drops_some(A == 0)
    yield holds(dX.any(), _("`dX` is zero everywhere."))
    passed, scale = trial.expected["dA"] * (dX != 0), scale_of(trial.expected["A"], X)
    if not trial.close("dX", dX, passed * scale_of(A, X)).holds:
        causes = {1: "gradient-not-scaled", 1 / trial.sizes["drop_rate"]: SWAPPED, 1 / scale: "scaled-down"}
        cause = factor_cause(trial, dX, passed, causes | {scale**2: "scaled-twice"})
        yield trial.close("dX", dX, passed * scale, cause=cause)


def in_both_modes(trial: Trial) -> Findings:
    yield from right_scale(trial)
    yield trial.close("A", trial["in test mode"], trial.expected["in test mode"])


def right_gradient(trial: Trial) -> Findings:
    """Where an input is 0, the output does not show the mask. The gradient must pass there as often as elsewhere."""
    is_zero = trial.expected["X"] == 0
    if not is_zero.any():
        yield from same_mask(trial)
        yield from same_scale(trial)
        return
    dropped, stopped = trial["A"][~is_zero] == 0, trial["dX"][is_zero] == 0
    yield from drops_some(dropped)
    message = _(
        "Where the input is 0, the gradient is stopped for {seen} % of the entries, though {rate} % are dropped. "
        "An output of 0 does not show that an entry was dropped: keep the mask itself.",
        seen=percent(stopped.mean()),
        rate=percent(dropped.mean()),
    )
    yield holds(abs(stopped.mean() - dropped.mean()) <= margin(stopped.size) + margin(dropped.size), message)
