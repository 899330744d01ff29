"""Judging up to the factors that a statement may leave open: a sum or a mean, with or without a half."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from grader.checks.claims import Claim, Findings, Rng, Trial, holds
from grader.contracts.derivatives.autograd import by_hand
from grader.contracts.derivatives.drivers import Differentiable
from grader.contracts.driver import Results
from grader.sandbox.replies import Label
from grader.text import _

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


@dataclass(frozen=True)
class AnyReduction:
    """A loss that may be a sum or a mean. Two sizes of batch tell a mean, as the reference is, from a constant."""

    names: Sequence[str]
    """Of the value and the gradients."""
    variations: Mapping[str, Mapping[str, Any]]
    """Further batches in each case: the words for each, and more arguments for `inputs`. The first is larger."""

    @property
    def _labels(self) -> dict[str, str]:
        """What follows the names of their results, with the words for it."""
        return {f" ({number})": words for number, words in enumerate(self.variations, start=2)}

    def batches(self, case: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
        batches = {"": dict(case)} | {label: {**case, **self.variations[key]} for label, key in self._labels.items()}
        batches[next(iter(self._labels))]["N"] = 2 * case["N"] + 1
        return batches

    def probe(self, driver: Differentiable, code: Any, rng: Rng, /, **case: Any) -> Results:
        subject = driver.subject(code)
        observed: Results = {}
        for label, batch in self.batches(case).items():
            results = driver.results(subject, driver.draw(subject, rng, batch))
            observed["autograd"] = observed.get("autograd", 0) + results.pop("autograd", 0)
            observed |= {Label(name + label, name): results.pop(name) for name in driver.wanted}
            observed |= {} if label else results
        return observed

    def same(self, trial: Trial) -> Findings:
        yield from by_hand(trial)
        for name in self.names:
            for claim in same_up_to_scale(trial, self._sizes(trial, name), True):
                assert claim.pair is not None
                words = self._labels.get(claim.pair.name.removeprefix(name), "")
                yield replace(claim, pair=replace(claim.pair, name=name, batch=words))

    def consistent(self, trial: Trial) -> Findings:
        scales = {best_scale(trial, self._sizes(trial, name), True) for name in self.names}
        message = _(
            "The value and the gradient use different factors: a sum in one and a mean in the other, or a half in "
            "only one. Training still works, but a numerical check of the gradient would not."
        )
        yield holds(len(scales) == 1, message)

    def _sizes(self, trial: Trial, name: str) -> dict[str, int]:
        sizes = {name + label: batch["N"] for label, batch in self.batches(trial.sizes).items()}
        return {observation: N for observation, N in sizes.items() if observation in trial.expected}
