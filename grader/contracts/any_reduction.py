"""A loss that may be a sum or a mean. Two sizes of batch tell a mean from a constant."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from grader.checks.claims import Findings, Rng, Trial, holds
from grader.contracts.autograd import by_hand
from grader.contracts.drivers import Driver, Results
from grader.contracts.scales import best_scale, same_up_to_scale
from grader.sandbox.replies import Label
from grader.text import _


@dataclass(frozen=True)
class AnyReduction:
    """The reference is a mean over the case's `N` samples."""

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

    def probe(self, driver: Driver, code: Any, rng: Rng, /, **case: Any) -> Results:
        subject = driver.subject(code)
        observed: Results = {}
        for label, batch in self.batches(case).items():
            results = driver.results(subject, driver.draw(subject, rng, batch))
            observed["autograd"] = observed.get("autograd", 0) + results.pop("autograd", 0)
            observed |= {Label(name + label, name): value for name, value in results.items()}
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
