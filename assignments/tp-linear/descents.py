"""Checks for the three descents. Any order will do, and any sampler, with or without replacement."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from grader.checks import Array, Check, Findings, Rng, Trial, Unit, _, holds

from .toys import FEATURES, Ledger, bowl, inseparable

RUNS = [
    {"N": 6, "shape": (FEATURES, 3), "lr": 0.05, "epochs": 4},
    {"N": 8, "shape": (FEATURES,), "lr": 0.03, "epochs": 3},
]
EPOCHS = 25
"""Enough that a sampler with replacement misses a sample less than once in a hundred million runs."""


def descend(
    fit: Any, rng: Rng, N: int, shape: tuple[int, ...], lr: float, epochs: int, **options: Any
) -> dict[str, Any]:
    X, t = inseparable(N)
    W, history = fit(bowl(rng, shape), X, rng.randn(*shape), t, lr, epochs, **options)
    return {"W": W, "history": history}


def record(fit: Any, N: int, **options: int) -> dict[str, Any]:
    ledger = Ledger(N)
    W, _history = fit(ledger.loss, ledger.X, ledger.W, ledger.t, 0.5, EPOCHS, **options)
    return ledger.updates(W)


def observed(trial: Trial, name: str) -> Array:
    """How long these are depends on the sampler, so they need not be shaped like the reference's."""
    value = trial.seen.get(name, "")
    return np.empty(0) if isinstance(value, str) else np.ravel(value)


def well_formed(trial: Trial) -> Findings:
    samples, labels = observed(trial, "samples"), observed(trial, "labels")
    yield holds(samples.size, _("No gradient of the loss reached the weights that you return."))
    message = _("The loss must be given a 2-d `X` and a 1-d `t`, even for a single sample.")
    yield holds(trial["keeps_axes"], message, cause="lost-axis")
    message = _("The labels of a batch are not those of its samples.")
    yield holds(np.array_equal(samples, labels), message, cause="labels-misaligned")


def sized(trial: Trial, size: int) -> Findings:
    N, sizes = trial.sizes["N"], observed(trial, "sizes")
    wrong = sizes[sizes != size]
    message = _(
        "The batch of an update should be of size {size}, but one was of size {wrong}.",
        size=size,
        wrong=int(wrong[0]) if wrong.size else size,
    )
    is_whole = (sizes == N).all() and len(sizes) > EPOCHS
    yield holds(not wrong.size, message, cause="whole-set" if is_whole else None)


def covering(trial: Trial, size: int) -> Findings:
    N, used = trial.sizes["N"], np.unique(observed(trial, "samples"))
    message = _(
        "In {epochs} epochs, only {used} of the {total} samples were ever used.", epochs=EPOCHS, used=len(used), total=N
    )
    is_stuck = len(used) == size and len(observed(trial, "sizes")) > EPOCHS
    is_cut = np.array_equal(used, np.arange(N - N % size))
    cause = "same-batch" if is_stuck else "remainder-dropped" if is_cut else None
    yield holds(np.array_equal(used, np.arange(N)), message, cause=cause)


def whole_batches(trial: Trial) -> Findings:
    N = trial.sizes["N"]
    yield from well_formed(trial)
    yield from sized(trial, N)
    yield holds((observed(trial, "distinct") == N).all(), _("A batch holds the same sample more than once."))


def even_batches(trial: Trial) -> Findings:
    size = trial.sizes.get("batch_size", 1)
    yield from well_formed(trial)
    yield from sized(trial, size)
    yield from covering(trial, size)
    yield holds(size in observed(trial, "distinct"), _("A batch holds the same sample more than once."))


def uneven_batches(trial: Trial) -> Findings:
    """The remainder may be a batch of its own, be shared among the others, or wait for another epoch."""
    size, sizes = trial.sizes["batch_size"], observed(trial, "sizes")
    full = trial.sizes["N"] // size
    yield from well_formed(trial)
    message = _(
        "An epoch should make {fewest} or {most} updates, but {epochs} epochs made {count}.",
        fewest=full,
        most=full + 1,
        epochs=EPOCHS,
        count=len(sizes),
    )
    yield holds(full * EPOCHS <= len(sizes) <= (full + 1) * EPOCHS, message)
    message = _("A batch is empty, or at least twice as large as `batch_size`.")
    yield holds(((sizes > 0) & (sizes < 2 * size)).all(), message)
    yield from covering(trial, size)


def check_path(unit: Unit, runs: Sequence[Mapping[str, Any]]) -> Check:
    @unit.matches_reference(cases=runs, weight=4)
    def updates(fit: Any, rng: Rng, **run: Any) -> dict[str, Any]:
        """The weights move against the gradient, the right number of times."""
        return {"W": descend(fit, rng, **run)["W"]}

    @unit.matches_reference(cases=runs, weight=1.5, after=[updates])
    def history(fit: Any, rng: Rng, **run: Any) -> dict[str, Any]:
        """The loss before every update is returned."""
        return {"history": descend(fit, rng, **run)["history"]}

    @unit.matches_reference(cases=[{**run, "decay": True} for run in runs], weight=1.5, after=[updates])
    def decay(fit: Any, rng: Rng, **run: Any) -> dict[str, Any]:
        """With `decay`, the learning rate of epoch k is divided by k."""
        return {"W": descend(fit, rng, **run)["W"]}

    return updates


def check_full_batch(unit: Unit) -> None:
    updates = check_path(unit, RUNS)

    @unit.judged_by(whole_batches, cases=[{"N": 10}], weight=2, after=[updates])
    def batches(fit: Any, _rng: Rng, N: int) -> dict[str, Any]:
        """Each update uses all the samples, with their own labels."""
        return record(fit, N)


def check_stochastic(unit: Unit) -> None:
    updates = check_path(unit, RUNS)

    @unit.judged_by(even_batches, cases=[{"N": 10}], weight=3, after=[updates])
    def batches(fit: Any, _rng: Rng, N: int) -> dict[str, Any]:
        """Each update uses one sample, with its own label, and no sample is left out."""
        return record(fit, N)


def check_minibatch(unit: Unit) -> None:
    updates = check_path(unit, [RUNS[0] | {"batch_size": 3}, RUNS[1] | {"batch_size": 2}])
    even = [{"N": 12, "batch_size": 4}, {"N": 10, "batch_size": 2}]

    @unit.judged_by(even_batches, cases=even, weight=3, after=[updates])
    def batches(fit: Any, _rng: Rng, **case: int) -> dict[str, Any]:
        """Each update uses `batch_size` samples, with their own labels, and no sample is left out."""
        return record(fit, **case)

    @unit.judged_by(uneven_batches, cases=[{"N": 14, "batch_size": 4}], after=[updates, batches])
    def remainder(fit: Any, _rng: Rng, **case: int) -> dict[str, Any]:
        """It works when `batch_size` does not divide the number of samples."""
        return record(fit, **case)
