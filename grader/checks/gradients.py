"""Gradients against central differences of the student's own forward pass."""

from collections.abc import Callable
from typing import Any

import numpy as np

from grader.checks.claims import NOTHING, Array, Findings, Trial, holds
from grader.text import _

STEP = 2**-8
"""Large enough for code that computes in float32. Keep inputs further than this from any kink."""
TOLERANCE = 3e-3
NUMERIC = " (differences)"


def central_differences(function: Callable[[Array], Any], at: Array, step: float = STEP) -> Array:
    """The gradient of a scalar function, from two calls for each entry."""
    gradient = np.zeros(at.shape)
    for index in np.ndindex(at.shape):
        shift = np.zeros(at.shape)
        shift[index] = step
        rise = np.asarray(function(at + shift), float) - np.asarray(function(at - shift), float)
        gradient[index] = rise.item() / (2 * step)
    return gradient


def flattened(probe: Callable[..., dict[str, tuple[Any, Any]]], *args: Any, **sizes: Any) -> dict[str, Any]:
    pairs = probe(*args, **sizes)
    return {name + suffix: pair[i] for name, pair in pairs.items() for i, suffix in enumerate(("", NUMERIC))}


def agrees_with_differences(trial: Trial) -> Findings:
    for name in trial.expected:
        if not name.endswith(NUMERIC):
            numeric = trial[name + NUMERIC]
            is_flat = not numeric.any() and trial.expected[name + NUMERIC].any()
            yield holds(not is_flat, _("Your output does not move, so `{name}` cannot be checked.", name=name))
            yield trial.close(name, trial.seen.get(name, NOTHING), numeric)
