"""The contract of a function that draws at random. Its results are judged by their statistics."""

import sys
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from grader.checks.claims import Array, Findings, Rng, Trial, holds
from grader.checks.declare import Unit
from grader.contracts.contract import Contract, Terms
from grader.contracts.driver import Driver, Inputs, Results, as_names, named
from grader.contracts.exploring import Offer
from grader.contracts.values import as_tensors, in_parts
from grader.text import _

MOST_CALLS, ENOUGH_ENTRIES = 400, 20_000
DEVIATIONS = 3.2
"""For the largest gap between two distributions. A right sampler exceeds it less than once in 100 million times."""
DRAWS = "draws at random"


def sampler(
    unit: Unit,
    *,
    inputs: Inputs,
    returns: str | Sequence[str] = "output",
    call: Callable[..., Any] = lambda function, *arguments: function(*arguments),
    **terms: Unpack[Terms],
) -> None:
    """It is called again and again on the same arguments. Where the reference draws nothing, it must be equal."""
    driver = _Sampler(inputs=inputs, outputs=as_names(returns), call=call, takes_tensors=unit.is_live)
    contract = Contract(unit, driver, terms)
    title = _("Its results have the right shape and the right distribution.")
    contract.require("distribution", title, _Sampler.samples, _alike_in_law, ordinary=True, weight=4)
    contract.explore(Offer(()), _Sampler.samples, judge=_alike_in_law)
    contract.close()


def state_of_the_generators() -> object:
    """It changes when code draws from numpy's or torch's own generator, or seeds it."""
    _name, keys, position, *_rest = np.random.get_state()
    torch = sys.modules.get("torch")
    return np.asarray(keys)[:4].tobytes(), position, torch and torch.get_rng_state().numpy().tobytes()


@dataclass(frozen=True, kw_only=True)
class _Sampler(Driver):
    call: Callable[..., Any]
    takes_tensors: bool

    def samples(self, code: Any, rng: Rng, /, **case: Any) -> Results:
        arguments, before = list(self.inputs(rng, **case).values()), state_of_the_generators()
        calls = [self._called(code, arguments)]
        entries = sum(np.size(each) for each in calls[0].values())
        calls += [self._called(code, arguments) for _call in range(min(MOST_CALLS, ENOUGH_ENTRIES // entries + 1))]
        stacked = {name: [each[name] for each in calls] for name in calls[0]}
        return stacked | {DRAWS: state_of_the_generators() != before}

    def _called(self, code: Any, arguments: list[Any]) -> Results:
        given = deepcopy(arguments)
        if self.takes_tensors:
            given = as_tensors(given, sys.modules["torch"].get_default_dtype())
        if (returned := self.call(code, *given)) is None:
            raise NotImplementedError
        found: Results = {}
        for name, value in named(returned, self.outputs).items():
            found |= in_parts(name, value)
        return {name: each.detach().numpy() if hasattr(each, "detach") else each for name, each in found.items()}


def _alike_in_law(trial: Trial) -> Findings:
    for name, expected in trial.expected.items():
        if name == DRAWS:
            continue
        if isinstance(expected, str) or not trial.expected[DRAWS] or expected.std() == 0:
            yield trial.close(name, trial.seen.get(name, ""), expected)
            continue
        seen = trial[name]
        message = _(
            "`{name}` has a mean of {mean} and a standard deviation of {deviation}, and is not distributed as it "
            "should be, around {wanted}.",
            name=name,
            mean=f"{seen.mean():.2g}",
            deviation=f"{seen.std():.2g}",
            wanted=f"{expected.mean():.2g} ± {expected.std():.2g}",
        )
        yield holds(_distance(seen, expected) <= _margin(expected), message)


def _distance(seen: Array, expected: Array) -> float:
    """Kolmogorov and Smirnov's, between the entries of all the calls. Rounding moves no entry across a threshold."""
    thresholds = np.quantile(expected.astype(float), np.linspace(0, 1, 41))
    thresholds = np.concatenate([thresholds + sign * 1e-4 * expected.std() for sign in (-1, 1)])
    shares = [np.searchsorted(np.sort(each, axis=None), thresholds) / each.size for each in (seen, expected)]
    return float(np.abs(shares[0] - shares[1]).max())


def _margin(expected: Array) -> float:
    """Code that sets its own seed repeats one call. Entries that move together show in the reference's two halves."""
    distinct_calls = len(np.unique(expected.reshape(len(expected), -1), axis=0))
    count = expected[0].size * (len(expected) if distinct_calls > 1 else 1)
    return max(DEVIATIONS * float(np.sqrt(2 / count)), 3 * _distance(expected[::2], expected[1::2]))
