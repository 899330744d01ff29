"""Judging up to the factors that a statement may leave open: a sum or a mean, with or without a half."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from grader.checks.claims import Claim, Trial

BatchSizes = Mapping[str, int]
"""Observations, each with the size of its batch."""


@dataclass(frozen=True)
class Scale:
    constant: float
    is_mean_over_samples: bool
    is_mean_over_outputs: bool

    def factor(self, N: int, C: int, reference_is_mean: bool) -> float:
        """What the reference's result is multiplied by."""
        return self.constant * N ** (reference_is_mean - self.is_mean_over_samples) / C**self.is_mean_over_outputs


SCALES = [Scale(constant, n, c) for constant in (1, 0.5) for n in (True, False) for c in (False, True)]


def best_scale(trial: Trial, batch_sizes: BatchSizes, reference_is_mean: bool) -> Scale:
    """The one convention that fits all these observations best. A wrong sign says nothing about it."""

    def misfit(scale: Scale) -> float:
        total = 0.0
        for name, N in batch_sizes.items():
            seen, expected = trial.seen.get(name, ""), trial.expected[name]
            if not isinstance(seen, str) and seen.size == np.size(expected):
                scaled = np.ravel(expected) * scale.factor(N, trial.sizes.get("C", 1), reference_is_mean)
                distance = min(np.abs(sign * seen.ravel() - scaled).sum() for sign in (1, -1))
                total += distance / (np.abs(scaled).sum() + np.abs(seen).sum() + 1e-12)
        return total

    return min(SCALES, key=misfit)


def same_up_to_scale(trial: Trial, batch_sizes: BatchSizes, reference_is_mean: bool) -> Iterator[Claim]:
    """The case's `C`, if it has one, is the number of outputs."""
    scale = best_scale(trial, batch_sizes, reference_is_mean)
    for name, N in batch_sizes.items():
        seen, expected = trial.seen.get(name, ""), trial.expected[name]
        multiple = scale.factor(N, trial.sizes.get("C", 1), reference_is_mean)
        yield trial.close(name, seen, expected if isinstance(expected, str) else expected * multiple)
