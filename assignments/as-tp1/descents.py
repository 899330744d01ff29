"""Checks for the three descents, run on a toy that notes what it is asked to do."""

from collections.abc import Callable
from typing import Any

import numpy as np

from grader.checks import Array, Findings, Rng, Trial, Unit, _, as_instance_of, excusing_toys, holds

from .blackbox import new_linear

N, BATCH, EPOCHS, EPSILON = 22, 5, 3, 0.25


class SpyLoss:
    """Its value counts the steps, and its gradient tells the target and the prediction apart."""

    def __init__(self, spy: "Spy") -> None:
        self.spy = spy

    def forward(self, y: Any, ypred: Any) -> Any:
        return ypred.sum() * 0 + self.spy.version + 1

    def backward(self, y: Any, ypred: Any) -> Any:
        return y + ypred / 1000


class Spy:
    """A module that predicts how often it was updated. Example i holds i in each input, and 1000 + i as its target."""

    def __init__(self) -> None:
        self.version = 0
        self.stored: list[tuple[int, float, float, float]] = []
        self.rows: list[tuple[float, ...]] = []

    def forward(self, x: Any) -> Any:
        return x[..., :1] * 0 + self.version

    def backward_delta(self, x: Any, delta: Any) -> Any:
        return x * 0

    def backward_update_gradient(self, x: Any, delta: Any) -> None:
        examples, deltas = np.asarray(x)[..., 0].ravel(), np.asarray(delta).ravel()
        for example, value in zip(examples, deltas, strict=True):
            self.stored.append((self.version, example, value - self.version / 1000 - 1000, x.ndim))

    def update_parameters(self, epsilon: float) -> None:
        self.rows += [(self.version, epsilon, *row) for row in self.stored]
        self.version += 1

    def zero_grad(self) -> None:
        self.stored = []

    def initialize_parameters(self) -> None:
        pass


def run(code: Any, name: str, **options: int) -> dict[str, Any]:
    spy = as_instance_of(Spy(), code, "Lineaire", "Module")
    loss = as_instance_of(SpyLoss(spy), code, "MSE", "Loss")
    x, descent, rest = np.arange(N, dtype=float)[:, None], getattr(code, name), (EPOCHS, *options.values())
    with excusing_toys(
        lambda: descent(new_linear(code.Lineaire, 3, 1), code.MSE(), x.repeat(3, 1) / N, x, 1e-4, *rest)
    ):
        history = descent(spy, loss, x.repeat(3, axis=1), x + 1000, EPSILON, *rest)
    columns = np.reshape(spy.rows, (-1, 6)).T
    names = ("step", "epsilon", "computed at", "example", "target of", "axes")
    return dict(zip(names, columns, strict=True)) | {"history": history, "steps": spy.version}


def column(trial: Trial, name: str) -> Array:
    return np.ravel(trial.seen[name])


def batches_of(trial: Trial) -> list[Array]:
    """The examples whose gradient was computed afresh for each step."""
    steps, is_fresh = column(trial, "step"), column(trial, "step") == column(trial, "computed at")
    return [column(trial, "example")[is_fresh & (steps == step)] for step in np.unique(steps)]


def sound_steps(trial: Trial) -> Findings:
    yield holds(column(trial, "step").size, _("The parameters are never updated from a gradient."))
    is_fresh = column(trial, "step") == column(trial, "computed at")
    yield holds(is_fresh.all(), _("An update uses the gradients of earlier steps."), cause="gradient-not-cleared")
    yield holds(
        (column(trial, "axes") == 2).all(), _("The module is given a vector, and not a batch."), cause="lost-batch-axis"
    )
    is_aligned = np.abs(column(trial, "target of") - column(trial, "example")) < 4e-4
    is_mixed_up = np.isin(column(trial, "target of").round(3), np.arange(N)).all()
    message = _("The gradient is not that of `loss.backward(y, ypred)` for this step's examples.")
    yield holds(is_aligned.all(), message, cause="targets-misaligned" if is_mixed_up else None)
    yield holds((column(trial, "epsilon") == EPSILON).all(), _("The update is not given `epsilon`."))


def has_steps(trial: Trial, expected: int) -> Findings:
    steps = len(batches_of(trial))
    message = _(
        "{epochs} epochs over {examples} examples should take {expected} steps, not {steps}.",
        epochs=EPOCHS,
        examples=N,
        expected=expected,
        steps=steps,
    )
    yield holds(steps == expected, message)


def on_everything(trial: Trial) -> Findings:
    yield from has_steps(trial, EPOCHS)
    is_whole = all(sorted(batch) == list(range(N)) for batch in batches_of(trial))
    yield holds(is_whole, _("A step should use every example once."))


def one_by_one(trial: Trial) -> Findings:
    """With replacement, 66 draws from 22 reach 11 or fewer with a probability below 1e-14."""
    yield from has_steps(trial, EPOCHS * N)
    yield holds(all(len(batch) == 1 for batch in batches_of(trial)), _("A step should use one example."))
    used = len(np.unique(column(trial, "example")))
    yield holds(used > N / 2, _("Only {used} of the {total} examples were ever used.", used=used, total=N))


def in_batches(trial: Trial) -> Findings:
    batches, used = batches_of(trial), np.unique(column(trial, "example"))
    message = _("Only {used} of the {total} examples were ever used.", used=len(used), total=N)
    yield holds(
        len(used) > 2 * BATCH, message, cause="first-rows-only" if used.size and used.max() < 2 * BATCH else None
    )
    is_short = len(batches) == EPOCHS * (N // BATCH) and all(len(batch) == BATCH for batch in batches)
    yield holds(not is_short, _("The examples that do not fill a batch are left out."), cause="last-batch-dropped")
    per_epoch = -(-N // BATCH)
    yield from has_steps(trial, EPOCHS * per_epoch)
    epochs = [batches[start : start + per_epoch] for start in range(0, len(batches), per_epoch)]
    is_split = all(sorted(np.hstack(epoch)) == list(range(N)) and max(map(len, epoch)) <= BATCH for epoch in epochs)
    yield holds(is_split, _("An epoch should use every example once, in batches of at most `batch_size`."))


def loss_of_each_step(trial: Trial) -> Findings:
    steps = int(trial["steps"])
    yield holds(0 < steps < 10_000, _("The parameters are never updated from a gradient."))
    losses, sizes = np.arange(min(steps, 10_000)) + 1.0, [len(batch) or 1 for batch in batches_of(trial)]
    # A descent whose own loss is one for each example takes its mean.
    is_averaged = len(sizes) == len(losses) and trial.close("", trial.seen["history"], losses / sizes).holds
    yield trial.close("history", trial.seen["history"], losses / sizes if is_averaged else losses)


def check_descent(unit: Unit, name: str, uses_the_examples: Callable[[Trial], Findings], **options: int) -> None:
    @unit.judged_by(sound_steps, weight=2)
    def steps(code: Any, _rng: Rng) -> dict[str, Any]:
        """Each step clears the gradient, computes it on a batch, and updates the parameters."""
        return run(code, name, **options)

    @unit.judged_by(uses_the_examples, weight=2)
    def examples(code: Any, _rng: Rng) -> dict[str, Any]:
        """The steps use the right examples."""
        return run(code, name, **options)

    @unit.judged_by(loss_of_each_step)
    def history(code: Any, _rng: Rng) -> dict[str, Any]:
        """The loss of every step is returned."""
        return run(code, name, **options)
