"""Judging up to the factors that the statement leaves open: a sum or a mean, with or without a half."""

from collections.abc import Mapping

import numpy as np

from grader.checks import Findings, Trial, _, holds

Scale = tuple[float, int, int]
"""A constant, and the powers of 1/N and of 1/C."""

SCALES: list[Scale] = [(half, n, c) for half in (1, 0.5) for n in (1, 0) for c in (0, 1)]


def factor(scale: Scale, N: int, C: int, reference_is_mean: bool) -> float:
    """What the reference's result is multiplied by, under a convention."""
    half, n, c = scale
    return half * N ** (reference_is_mean - n) / C**c


def best_scale(trial: Trial, batch_sizes: Mapping[str, int], reference_is_mean: bool) -> Scale:
    """The one convention that fits all these observations best. Each comes with the size of its batch."""

    def misfit(scale: Scale) -> float:
        total = 0.0
        for name, N in batch_sizes.items():
            seen, expected = trial.seen.get(name, ""), trial.expected[name]
            if not isinstance(seen, str) and seen.size == np.size(expected):
                scaled = np.ravel(expected) * factor(scale, N, trial.sizes["C"], reference_is_mean)
                total += np.abs(seen.ravel() - scaled).sum() / (np.abs(scaled).sum() + np.abs(seen).sum() + 1e-12)
        return total

    return min(SCALES, key=misfit)


def same_up_to_scale(trial: Trial, batch_sizes: Mapping[str, int], reference_is_mean: bool) -> Findings:
    scale = best_scale(trial, batch_sizes, reference_is_mean)
    for name, N in batch_sizes.items():
        seen, expected = trial.seen.get(name, ""), trial.expected[name]
        multiple = factor(scale, N, trial.sizes["C"], reference_is_mean)
        yield trial.close(name, seen, expected if isinstance(expected, str) else expected * multiple)


def by_hand(trial: Trial) -> Findings:
    message = _("The gradient comes from torch's autograd.")
    yield holds(not np.any(trial.seen.get("autograd", 0)), message, cause="autograd")
