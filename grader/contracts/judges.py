"""Judges that any check may use, and the check that is made of one."""

from typing import Any

import numpy as np

from grader.checks.claims import Array, Findings, Judge, Trial, holds
from grader.contracts.contract import Tuning
from grader.contracts.driver import Inputs
from grader.results import Chart, Series
from grader.text import _


def finite(otherwise: str) -> Judge:
    """Every observation is a finite number, whatever the reference's is."""

    def is_finite(trial: Trial) -> Findings:
        for seen in trial.seen.values():
            yield holds(not isinstance(seen, str) and np.isfinite(seen).all(), otherwise)

    return is_finite


def stays_finite(inputs: Inputs, otherwise: str, **sizes: Any) -> Tuning:
    """A check to add to a contract. It costs nothing, since it asks for more than a formula does."""
    title = _("With very large inputs, the result stays finite.")
    return {"title": title, "inputs": inputs, "cases": [sizes], "judge": finite(otherwise), "kind": "advice"}


def rises(trial: Trial) -> Findings:
    """The observation `losses` holds the loss under stronger and stronger penalties."""
    losses = trial["losses"]
    shown = ", ".join(f"{loss:.4g}" for loss in losses)
    message = _("As the penalty grows, the loss should rise. It goes: {losses}.", losses=shown)
    yield holds((np.diff(losses) > 0).all(), message)


def fits(trial: Trial) -> Findings:
    """A regression's last test error is at most the check's threshold times the reference's.

    The observations `train` and `test` hold the predictions after each epoch, and the withheld data the targets.
    """

    def errors(predictions: Array, part: str) -> tuple[float, ...]:
        return tuple(np.square(predictions - trial.withheld[part]).mean(axis=(1, 2)))

    epochs = tuple(range(len(trial.expected["test"])))
    test, reference = errors(trial["test"], "test"), errors(trial.expected["test"], "test")
    curves = (
        Series(_("Yours, test"), epochs, test),
        Series(_("Yours, training"), epochs, errors(trial["train"], "train")),
        Series(_("Reference, test"), epochs, reference, "reference"),
    )
    yield Chart(_("Learning curve"), _("epoch"), _("mean squared error"), curves)
    message = _(
        "The test error ends at {error}, and the reference's at {reference}.",
        error=f"{test[-1]:.3g}",
        reference=f"{reference[-1]:.3g}",
    )
    yield holds(test[-1] <= trial.threshold * reference[-1], message)
