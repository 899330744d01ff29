"""The contract of a training loop that drives a model and a loss, both played by a spy that notes what it is asked."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, Unpack

import numpy as np

from grader.checks.claims import Array, Findings, Rng, Trial, holds
from grader.checks.declare import Unit
from grader.checks.types.base import HasProperty
from grader.contracts.contract import Contract, Terms, Tuning
from grader.contracts.sampling import CAUSES as OF_SAMPLING
from grader.contracts.sampling import COVERAGE
from grader.text import _

Batches = Literal["all", "one", "mini"]

N, BATCH, EPOCHS, STEP = 22, 5, 3, 0.25
LONG_RUN = {"N": 6, "epochs": 24}
FRACTION = 0.25
"""No input is a whole number, so a loop that casts them is seen."""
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
        self.version = 0
        self.stored: list[tuple[int, float, float, float]] = []
        self.rows: list[tuple[float, ...]] = []

    def predict(self, x: Any) -> Any:
        return x[..., :1] * 0 + self.version

    def loss(self, prediction: Any) -> Any:
        """It counts the steps."""
        return prediction.sum() * 0 + self.version + 1

    def loss_gradient(self, target: Any, prediction: Any) -> Any:
        """It tells the two apart."""
        return target + prediction / 1000

    def accumulate(self, x: Any, loss_gradient: Any) -> None:
        examples, gradients = np.asarray(x)[..., 0].ravel() - FRACTION, np.asarray(loss_gradient).ravel()
        for example, gradient in zip(examples, gradients, strict=True):
            self.stored.append((self.version, example, gradient - self.version / 1000 - 1000, x.ndim))

    def update(self, step: float) -> None:
        self.rows += [(self.version, step, *row) for row in self.stored]
        self.version += 1

    def clear(self) -> None:
        self.stored = []


def module_loop(unit: Unit, *, run: Callable[..., Any], batches: Batches, **terms: Unpack[Terms]) -> None:
    """`run(code, spy, x, y, step, epochs)` starts the student's loop on toys that pass each call to the spy.

    It returns the losses. With mini-batches, it gets their size too, and every epoch must use each example once.
    """
    contract = Contract(unit, _Spied(run, (BATCH,) if batches == "mini" else ()), terms)
    uses_the_examples = {"all": _on_everything, "one": _one_by_one, "mini": _in_batches}[batches]
    title = _("Each step clears the gradient, computes it on a batch, and updates the parameters.")
    checks: dict[str, Tuning] = {
        "steps": {"title": title, "judge": _sound_steps, "weight": 2},
        "examples": {"title": _("The steps use the right examples."), "judge": uses_the_examples, "weight": 2},
        "history": {"title": _("The loss of every step is returned."), "judge": _loss_of_each_step},
    }
    for name, tuning in checks.items():
        contract.declare(name, _Spied.steps, HasProperty(), **tuning | {"kind": "behaviour"})
    if batches == "one":
        contract.declare(
            "coverage", _Spied.drawn, HasProperty(), COVERAGE, cases=[LONG_RUN], after=["steps", "examples"]
        )
    for cause, hint in CAUSES.items():
        contract.know(cause, hint)
    contract.close(CAUSES)


@dataclass(frozen=True)
class _Spied:
    run: Callable[..., Any]
    sizes: tuple[int, ...]

    def steps(self, code: Any, _rng: Rng, N: int = N, epochs: int = EPOCHS) -> dict[str, Any]:
        spy, numbers = Spy(), np.arange(N, dtype=float)[:, None]
        history = self.run(code, spy, numbers.repeat(3, axis=1) + FRACTION, numbers + 1000, STEP, epochs, *self.sizes)
        columns = np.reshape(spy.rows, (-1, 6)).T
        names = ("step", "step size", "computed at", "example", "target of", "axes")
        return dict(zip(names, columns, strict=True)) | {"history": history, "steps": spy.version}

    def drawn(self, code: Any, rng: Rng, **case: int) -> dict[str, Any]:
        return {"samples": self.steps(code, rng, **case)["example"]}


def _column(trial: Trial, name: str) -> Array:
    return np.ravel(trial.seen[name])


def _batches_of(trial: Trial) -> list[Array]:
    """The examples whose gradient was computed afresh for each step."""
    steps, is_fresh = _column(trial, "step"), _column(trial, "step") == _column(trial, "computed at")
    return [_column(trial, "example")[is_fresh & (steps == step)] for step in np.unique(steps)]


def _sound_steps(trial: Trial) -> Findings:
    yield holds(_column(trial, "step").size, _("The parameters are never updated from a gradient."))
    is_fresh = _column(trial, "step") == _column(trial, "computed at")
    yield holds(is_fresh.all(), _("An update uses the gradients of earlier steps."), cause="gradient-not-cleared")
    yield holds(
        (_column(trial, "axes") == 2).all(),
        _("The module is given a vector, and not a batch."),
        cause="lost-batch-axis",
    )
    is_aligned = np.abs(_column(trial, "target of") - _column(trial, "example")) < 4e-4
    is_mixed_up = np.isin(_column(trial, "target of").round(3), np.arange(N)).all()
    message = _("The gradient is not that of the loss for this step's examples.")
    yield holds(is_aligned.all(), message, cause="targets-misaligned" if is_mixed_up else None)
    yield holds((_column(trial, "step size") == STEP).all(), _("The update is not given the step size."))


def _has_steps(trial: Trial, expected: int) -> Findings:
    steps = len(_batches_of(trial))
    message = _(
        "{epochs} epochs over {examples} examples should take {expected} steps, not {steps}.",
        epochs=EPOCHS,
        examples=N,
        expected=expected,
        steps=steps,
    )
    yield holds(steps == expected, message)


def _on_everything(trial: Trial) -> Findings:
    yield from _has_steps(trial, EPOCHS)
    is_whole = all(sorted(batch) == list(range(N)) for batch in _batches_of(trial))
    yield holds(is_whole, _("A step should use every example once."))


def _one_by_one(trial: Trial) -> Findings:
    """With replacement, 66 draws from 22 reach 11 or fewer with a probability below 1e-14."""
    yield from _has_steps(trial, EPOCHS * N)
    yield holds(all(len(batch) == 1 for batch in _batches_of(trial)), _("A step should use one example."))
    used = len(np.unique(_column(trial, "example")))
    yield holds(used > N / 2, _("Only {used} of the {total} examples were ever used.", used=used, total=N))


def _in_batches(trial: Trial) -> Findings:
    batches, used = _batches_of(trial), np.unique(_column(trial, "example"))
    message = _("Only {used} of the {total} examples were ever used.", used=len(used), total=N)
    yield holds(
        len(used) > 2 * BATCH, message, cause="first-rows-only" if used.size and used.max() < 2 * BATCH else None
    )
    is_short = len(batches) == EPOCHS * (N // BATCH) and all(len(batch) == BATCH for batch in batches)
    yield holds(not is_short, _("The examples that do not fill a batch are left out."), cause="last-batch-dropped")
    per_epoch = -(-N // BATCH)
    yield from _has_steps(trial, EPOCHS * per_epoch)
    epochs = [batches[start : start + per_epoch] for start in range(0, len(batches), per_epoch)]
    is_split = all(sorted(np.hstack(epoch)) == list(range(N)) and max(map(len, epoch)) <= BATCH for epoch in epochs)
    yield holds(is_split, _("An epoch should use every example once, in batches of at most `batch_size`."))


def _loss_of_each_step(trial: Trial) -> Findings:
    steps = int(trial["steps"])
    yield holds(0 < steps < 10_000, _("The parameters are never updated from a gradient."))
    losses, sizes = np.arange(min(steps, 10_000)) + 1.0, [len(batch) or 1 for batch in _batches_of(trial)]
    # A descent whose own loss is one for each example takes its mean.
    is_averaged = len(sizes) == len(losses) and trial.close("", trial.seen["history"], losses / sizes).holds
    yield trial.close("history", trial.seen["history"], losses / sizes if is_averaged else losses)
