"""The contract of a function that draws at random. Its results are judged by their statistics."""

import sys
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any, Unpack

import numpy as np

from grader.checks.claims import Array, Doubt, Findings, Rng, Trial, holds
from grader.checks.declare import Unit
from grader.checks.types.base import HasProperty
from grader.checks.types.differences import is_exact, slopes
from grader.contracts.contract import Contract, Terms
from grader.contracts.driver import Arguments, Driver, Inputs, Results, as_names, named
from grader.contracts.exploring import Offer
from grader.contracts.values import as_tensors, in_parts
from grader.text import _

MOST_CALLS, ENOUGH_ENTRIES = 400, 20_000
DEVIATIONS = 3.2
"""For the largest gap between two distributions. A right sampler exceeds it less than once in 100 million times."""
DRAWS, REPEATS, SLOPES = "draws at random", "repeats its draws", "slopes of "


def sampler(
    unit: Unit,
    backward: Sequence[Unit] = (),
    *,
    inputs: Inputs,
    returns: str | Sequence[str] = "output",
    call: Callable[..., Any] = lambda function, *arguments: function(*arguments),
    wrt: str | Sequence[str] = (),
    **terms: Unpack[Terms],
) -> None:
    """It is called again and again on the same arguments. Where the reference draws nothing, it must be equal.

    With `backward`, it returns an output and a cache, from which each of those gives the gradients for `wrt`.
    """
    driver = _Sampler(inputs=inputs, outputs=as_names(returns), call=call, takes_tensors=unit.is_live)
    contract = Contract(unit, driver, terms)
    title = _("Its results have the right shape and the right distribution.")
    contract.require("distribution", title, _Sampler.samples, alike_in_law, ordinary=True, weight=4)
    contract.explore(Offer(()), _Sampler.samples, judge=alike_in_law)
    contract.close()
    for each in backward:
        assert unit.target is not None and each.target is not None
        each.uses = (*each.uses, unit.target)
        pair = _RandomPair(inputs=inputs, forward=unit.target.name, backward=each.target.name, wrt=as_names(wrt))
        contract = Contract(each, pair, terms)
        title = _("The gradients agree with central differences of your own forward pass.")
        contract.declare(
            "numerical_gradient",
            title,
            _RandomPair.slopes,
            HasProperty(),
            kind="gradient",
            judge=exact_slopes,
            after=[unit],
            weight=4,
        )
        contract.explore(
            Offer(()), _RandomPair.slopes, HasProperty(), judge=exact_slopes, after=[unit, "numerical_gradient"]
        )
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
        arguments, before = self.inputs(rng, **case), state_of_the_generators()
        calls = [self._called(code, arguments)]
        entries = sum(np.size(each) for each in calls[0].values())
        calls += [self._called(code, arguments) for _call in range(min(MOST_CALLS, ENOUGH_ENTRIES // entries + 1))]
        stacked = {name: [each[name] for each in calls] for name in calls[0]}
        return stacked | {DRAWS: state_of_the_generators() != before}

    def _called(self, code: Any, arguments: Arguments) -> Results:
        given = [_afresh(name, each) for name, each in arguments.items()]
        if self.takes_tensors:
            given = as_tensors(given, sys.modules["torch"].get_default_dtype())
        if (returned := self.call(code, *given)) is None:
            raise NotImplementedError
        found: Results = {}
        for name, value in named(returned, self.outputs).items():
            found |= in_parts(name, value)
        return {name: each.detach().numpy() if hasattr(each, "detach") else each for name, each in found.items()}


@dataclass(frozen=True, kw_only=True)
class _RandomPair(Driver):
    forward: str
    backward: str
    wrt: Sequence[str]

    def slopes(self, code: Any, rng: Rng, /, **case: Any) -> Results:
        """Every forward pass starts from one seed, so that it makes the same draws."""
        arguments, seed = self.inputs(rng, **case), rng.randint(2**30)

        def ahead(**changed: Array) -> Any:
            np.random.seed(seed)
            return getattr(code, self.forward)(*deepcopy(arguments | changed).values())

        def weighted(name: str, at: Array) -> Any:
            return np.sum(ahead(**{name: at})[0] * upstream)

        output, cache = ahead()
        upstream = rng.standard_normal(np.shape(output))
        if output is None or (returned := getattr(code, self.backward)(upstream.copy(), cache)) is None:
            raise NotImplementedError
        gradients = named(returned, self.wrt)
        tables = {
            SLOPES + name: slopes(partial(weighted, name), arguments[name], gradients[name], rng) for name in self.wrt
        }
        return tables | {REPEATS: np.array_equal(output, ahead()[0])}


def _afresh(name: str, argument: Any) -> Any:
    """A seed or a generator is another one in each call."""
    if isinstance(argument, np.random.Generator | np.random.RandomState):
        make = np.random.default_rng if isinstance(argument, np.random.Generator) else np.random.RandomState
        return make(np.random.randint(2**30))
    return int(np.random.randint(2**30)) if name == "seed" and argument is not None else deepcopy(argument)


def exact_slopes(trial: Trial) -> Findings:
    if not trial[REPEATS]:
        yield Doubt(_("The forward pass does not follow numpy's seed, so its gradient cannot be measured."))
        return
    for name in (each for each in trial.expected if each.startswith(SLOPES)):
        message = _("The gradient for `{name}` is not that of your forward pass.", name=name.removeprefix(SLOPES))
        yield holds(is_exact(trial.seen.get(name, "")), message)


def alike_in_law(trial: Trial) -> Findings:
    for name, expected in trial.expected.items():
        if name in (DRAWS, REPEATS) or name.startswith(SLOPES):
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
