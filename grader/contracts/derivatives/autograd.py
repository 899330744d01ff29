"""Tells a gradient that is written by hand from one that torch works out."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from grader.checks.claims import NOTHING, Findings, Trial, holds
from grader.text import _

HINT = _("The gradient must be written by hand, from its formula. Use autograd only to check it.")


@contextlib.contextmanager
def watching_autograd() -> Iterator[list[str]]:
    """Yields the list of autograd's entry points that get called."""
    used: list[str] = []
    autograd = sys.modules.get("torch.autograd")
    originals = {name: getattr(autograd, name) for name in ("backward", "grad")} if autograd else {}

    def noting(name: str) -> Any:
        def call(*args: Any, **options: Any) -> Any:
            used.append(name)
            return originals[name](*args, **options)

        return call

    for name in originals:
        setattr(autograd, name, noting(name))
    try:
        yield used
    finally:
        for name, function in originals.items():
            setattr(autograd, name, function)


def by_hand(trial: Trial) -> Findings:
    """The observation `autograd`, if there is one, counts the calls that were watched."""
    message = _("The gradient comes from torch's autograd.")
    yield holds(not np.any(trial.seen.get("autograd", 0)), message, cause="autograd")


def same_by_hand(trial: Trial) -> Findings:
    yield from by_hand(trial)
    for name, expected in trial.expected.items():
        if name != "autograd":
            yield trial.close(name, trial.seen.get(name, NOTHING), expected)
