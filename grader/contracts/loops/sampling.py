"""Judges of a training loop's batches. Any order will do, and any sampler, with or without replacement.

The case holds `N` and perhaps `batch_size`, which is otherwise 1. All but `any_sampler` read `epochs` too.
"""

import numpy as np

from grader.checks.claims import Findings, Trial, holds
from grader.contracts.loops.log import Replay
from grader.text import _

RISK = 1e-9
COVERAGE, REPEATED = _("Every sample can be drawn."), _("A batch holds the same sample more than once.")
NEVER_UPDATED = _("The parameters are never updated from a gradient.")
CAUSES = {
    "lost-axis": _(
        "Indexing with a single integer drops the axis of the samples. A batch of one sample has shape `(1, D)`."
    ),
    "labels-misaligned": _("The samples and the labels are picked separately. One set of indices must select both."),
    "whole-set": _("Each update uses the whole training set. Give the loss only the samples of the batch."),
    "same-batch": _(
        "Every update gets the same batch. Move through the data, and do not reset the random seed in the loop."
    ),
    "sample-never-drawn": _(
        "The first or the last sample is never drawn. Indices start at 0, and a range leaves out its upper bound."
    ),
    "remainder-dropped": _(
        "The samples after the last full batch are never used. Give them a shorter batch, or shuffle the data in each "
        "epoch."
    ),
}


def any_sampler(trial: Trial) -> Findings:
    """For a loop that counts steps and not epochs: batches of the right size, over most of the samples."""
    N, size, log = trial.sizes["N"], trial.sizes.get("batch_size", 1), Replay(trial)
    largest = int(log.sizes.max(initial=0))
    message = _("A batch should hold {size} samples, but the largest held {largest}.", size=size, largest=largest)
    yield holds(largest == size, message, cause="whole-set" if largest == N else None)
    yield from _aligned(log)
    used = len(np.unique(log.samples))
    yield holds(used > N / 2, only_used(used, N), cause="same-batch" if used <= size else None)


def reaches_every_sample(trial: Trial) -> Findings:
    """In a run too short for a fair sampler to be sure of it, most of the samples will do."""
    N, used = trial.sizes["N"], np.unique(Replay(trial).samples)
    chance_of_a_miss = N * (1 - 1 / N) ** Replay(trial, of_the_reference=True).samples.size
    unused = np.setdiff1d(np.arange(N), used)
    cause = None
    if unused.tolist() in ([0], [N - 1]):
        cause = "sample-never-drawn"
    elif len(used) == trial.sizes.get("batch_size", 1):
        cause = "same-batch"
    yield holds(not unused.size if chance_of_a_miss < RISK else len(used) > N / 2, only_used(len(used), N), cause=cause)


def only_used(used: int, total: int) -> str:
    return _("Only {used} of the {total} samples were ever used.", used=used, total=total)


def whole_batches(trial: Trial) -> Findings:
    N, log = trial.sizes["N"], Replay(trial)
    yield from _well_formed(trial, log)
    yield from _sized(trial, log, N)
    yield holds(all(len({*each.samples}) == N for each in log.updates), REPEATED)


def even_batches(trial: Trial) -> Findings:
    size, log = trial.sizes.get("batch_size", 1), Replay(trial)
    yield from _well_formed(trial, log)
    yield from _sized(trial, log, size)
    yield from _covering(trial, log, size)
    yield holds(any(len({*each.samples}) == size for each in log.updates), REPEATED)


def uneven_batches(trial: Trial) -> Findings:
    """The remainder may be a batch of its own, be shared among the others, or wait for another epoch."""
    size, epochs, log = trial.sizes["batch_size"], trial.sizes["epochs"], Replay(trial)
    full = trial.sizes["N"] // size
    yield from _well_formed(trial, log)
    message = _(
        "An epoch should make {fewest} or {most} updates, but {epochs} epochs made {count}.",
        fewest=full,
        most=full + 1,
        epochs=epochs,
        count=len(log.updates),
    )
    yield holds(full * epochs <= len(log.updates) <= (full + 1) * epochs, message)
    message = _("A batch is empty, or at least twice as large as `batch_size`.")
    yield holds(((log.sizes > 0) & (log.sizes < 2 * size)).all(), message)
    yield from _covering(trial, log, size)


def _aligned(log: Replay) -> Findings:
    yield holds(not (log.samples % 1).any(), _("The loss is given other values than those of `X`."))
    are_aligned = np.array_equal(log.samples, log.labels)
    yield holds(are_aligned, _("The labels of a batch are not those of its samples."), cause="labels-misaligned")


def _well_formed(trial: Trial, log: Replay) -> Findings:
    yield holds(trial["has_moved"], _("No gradient of the loss reached the weights that you return."))
    message = _("The loss must be given 2-d samples and 1-d labels, even for a single sample.")
    yield holds(all(each.is_in_a_batch for each in log.gradients), message, cause="lost-axis")
    yield from _aligned(log)


def _sized(trial: Trial, log: Replay, size: int) -> Findings:
    wrong = log.sizes[log.sizes != size]
    message = _(
        "The batch of an update should be of size {size}, but one was of size {wrong}.",
        size=size,
        wrong=int(wrong[0]) if wrong.size else size,
    )
    is_whole = (log.sizes == trial.sizes["N"]).all() and len(log.updates) > trial.sizes["epochs"]
    yield holds(not wrong.size, message, cause="whole-set" if is_whole else None)


def _covering(trial: Trial, log: Replay, size: int) -> Findings:
    N, epochs, used = trial.sizes["N"], trial.sizes["epochs"], np.unique(log.samples)
    message = _(
        "In {epochs} epochs, only {used} of the {total} samples were ever used.", epochs=epochs, used=len(used), total=N
    )
    cause = None
    if len(used) == size and len(log.updates) > epochs:
        cause = "same-batch"
    elif np.array_equal(used, np.arange(N - N % size)):
        cause = "remainder-dropped"
    elif np.setdiff1d(np.arange(N), used).tolist() in ([0], [N - 1]):
        cause = "sample-never-drawn"
    yield holds(np.array_equal(used, np.arange(N)), message, cause=cause)
