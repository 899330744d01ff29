"""The contract of a training loop that drives a model and a loss, both played by a spy that notes what it is asked."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, Unpack

import numpy as np

from grader.checks.claims import Findings, Judge, Rng, Trial, holds
from grader.checks.declare import Unit
from grader.checks.types.base import HasProperty
from grader.contracts.contract import Contract, Terms
from grader.contracts.driver import Driver
from grader.contracts.exploring import Offer, settings
from grader.contracts.loops.log import FRACTION, Event, EventLog, Replay
from grader.contracts.loops.sampling import CAUSES as OF_SAMPLING
from grader.contracts.loops.sampling import COVERAGE, NEVER_UPDATED, only_used, reaches_every_sample
from grader.text import _

Batches = Literal["all", "one", "mini"]

USUAL = {"N": 22, "epochs": 3, "step": 0.25}
BATCH = 5
CAUSES = {
    "sample-never-drawn": OF_SAMPLING["sample-never-drawn"],
    "gradient-not-cleared": _("The gradients of earlier steps pile up in the model. Clear them at each step."),
    "lost-batch-axis": OF_SAMPLING["lost-axis"],
    "targets-misaligned": OF_SAMPLING["labels-misaligned"],
    "first-rows-only": _("Only the first examples are used. Look at how the start of each batch is worked out."),
    "last-batch-dropped": _("The examples after the last full batch are left out. They make a shorter batch."),
}


class Spy:
    """It predicts how often it was updated. Example i holds i + FRACTION in each input, and 1000 + i as its target."""

    def __init__(self) -> None:
        self.version, self.log = 0, EventLog()

    def predict(self, x: Any) -> Any:
        return x[..., :1] * 0 + self.version

    def loss(self, prediction: Any) -> Any:
        """It counts the steps. Like any mean, it is NaN for an empty batch."""
        return prediction.mean() * 0 + self.version + 1

    def loss_gradient(self, target: Any, prediction: Any) -> Any:
        """It tells the two apart."""
        return target + prediction / 1000

    def accumulate(self, x: Any, loss_gradient: Any) -> None:
        targets = np.asarray(loss_gradient, float).ravel() - self.version / 1000 - 1000
        self.log.gradient(np.asarray(x)[..., 0].ravel() - FRACTION, targets, is_in_a_batch=x.ndim == 2)

    def update(self, step: float) -> None:
        self.log.note(Event.UPDATE, amount=step)
        self.version += 1

    def clear(self) -> None:
        self.log.note(Event.CLEAR)


def module_loop(unit: Unit, *, run: Callable[..., Any], batches: Batches, **terms: Unpack[Terms]) -> None:
    """`run(code, spy, x, y, step, epochs)` starts the student's loop on toys that pass each call to the spy.

    It returns the losses. With mini-batches, it gets their size too, and every epoch must use each example once.
    """
    usual = USUAL | {"batch_size": BATCH} if batches == "mini" else USUAL
    contract = Contract(unit, _Spied(run=run), Terms(cases=[usual]) | terms)
    examples = {"all": _on_everything, "one": _one_by_one, "mini": _in_batches}[batches]
    title = _("Each step clears the gradient, computes it on a batch, and updates the parameters.")
    contract.require("steps", title, _Spied.events, _sound_steps, weight=2)
    contract.require("examples", _("The steps use the right examples."), _Spied.events, examples, weight=2)
    contract.require("history", _("The loss of every step is returned."), _Spied.events, _loss_of_each_step)
    if batches == "one":
        long_run, after = [usual | {"N": 6, "epochs": 24}], ["steps", "examples"]
        contract.require(
            "coverage", COVERAGE, _Spied.events, reaches_every_sample, cases=long_run, weight=0.5, after=after
        )
    choices = settings(N=[20], epochs=[1, 4], step=[0.125], batch_size=[1, 7, 30] if batches == "mini" else [])
    contract.explore(Offer([], choices=choices), _Spied.events, HasProperty(), judge=partial(_all_right, examples))
    contract.close(CAUSES)


@dataclass(frozen=True, kw_only=True)
class _Spied(Driver):
    run: Callable[..., Any]

    def events(self, code: Any, _rng: Rng, N: int, epochs: int, step: float, **sizes: int) -> dict[str, Any]:
        spy, numbers = Spy(), np.arange(N, dtype=float)[:, None]
        history = self.run(
            code, spy, numbers.repeat(3, axis=1) + FRACTION, numbers + 1000, step, epochs, *sizes.values()
        )
        return spy.log.observed | {"history": history}


def _batches_of(trial: Trial) -> list[list[float]]:
    """The examples whose gradient was computed afresh, for each step that had any gradient."""
    return [each.samples for each in Replay(trial).updates if each.samples or each.is_stale]


def _all_right(examples: Judge, trial: Trial) -> Findings:
    for judge in (_sound_steps, examples, _loss_of_each_step):
        yield from judge(trial)


def _sound_steps(trial: Trial) -> Findings:
    log = Replay(trial)
    yield holds(log.sizes.any(), NEVER_UPDATED)
    is_stale = any(each.is_stale for each in log.updates)
    yield holds(not is_stale, _("An update uses the gradients of earlier steps."), cause="gradient-not-cleared")
    has_batches = all(each.is_in_a_batch for each in log.gradients)
    yield holds(has_batches, _("The module is given a vector, and not a batch."), cause="lost-batch-axis")
    is_aligned = (np.abs(log.labels - log.samples) < 4e-4).all()
    is_mixed_up = np.isin(log.labels.round(3), np.arange(trial.sizes["N"])).all()
    message = _("The gradient is not that of the loss for this step's examples.")
    yield holds(is_aligned, message, cause="targets-misaligned" if is_mixed_up else None)
    has_its_step = all(each.step_size == trial.sizes["step"] for each in log.updates)
    yield holds(has_its_step, _("The update is not given the step size."))


def _has_steps(trial: Trial, per_epoch: int) -> Findings:
    steps, epochs = len(_batches_of(trial)), trial.sizes["epochs"]
    message = _(
        "{epochs} epochs over {examples} examples should take {expected} steps, not {steps}.",
        epochs=epochs,
        examples=trial.sizes["N"],
        expected=epochs * per_epoch,
        steps=steps,
    )
    yield holds(steps == epochs * per_epoch, message)


def _on_everything(trial: Trial) -> Findings:
    yield from _has_steps(trial, 1)
    is_whole = all(sorted(batch) == list(range(trial.sizes["N"])) for batch in _batches_of(trial))
    yield holds(is_whole, _("A step should use every example once."))


def _one_by_one(trial: Trial) -> Findings:
    """With replacement, 3 epochs over 20 examples or more reach only half of them with a probability below 1e-12."""
    N, batches = trial.sizes["N"], _batches_of(trial)
    yield from _has_steps(trial, N)
    yield holds(all(len(batch) == 1 for batch in batches), _("A step should use one example."))
    used = len({each for batch in batches for each in batch})
    yield holds(used > N / 2 or trial.sizes["epochs"] < 3, only_used(used, N))


def _in_batches(trial: Trial) -> Findings:
    N, size, batches = trial.sizes["N"], trial.sizes["batch_size"], _batches_of(trial)
    used, per_epoch = {each for batch in batches for each in batch}, -(-N // size)
    is_at_the_start = bool(used) and max(used) < 2 * size
    yield holds(
        len(used) >= min(2 * size + 1, N), only_used(len(used), N), cause="first-rows-only" if is_at_the_start else None
    )
    is_short = len(batches) == trial.sizes["epochs"] * (N // size) and all(len(batch) == size for batch in batches)
    message = _("The examples that do not fill a batch are left out.")
    yield holds(not (is_short and N % size), message, cause="last-batch-dropped")
    yield from _has_steps(trial, per_epoch)
    epochs = [batches[start : start + per_epoch] for start in range(0, len(batches), per_epoch)]
    is_split = all(sorted(np.hstack(epoch)) == list(range(N)) and max(map(len, epoch)) <= size for epoch in epochs)
    yield holds(is_split, _("An epoch should use every example once, in batches of at most `batch_size`."))


def _loss_of_each_step(trial: Trial) -> Findings:
    losses, sizes = np.arange(len(Replay(trial).updates)) + 1.0, [len(batch) or 1 for batch in _batches_of(trial)]
    yield holds(losses.size, NEVER_UPDATED)
    # A descent whose own loss is one for each example takes its mean.
    is_averaged = len(sizes) == len(losses) and trial.close("", trial.seen["history"], losses / sizes).holds
    yield trial.close("history", trial.seen["history"], losses / sizes if is_averaged else losses)
