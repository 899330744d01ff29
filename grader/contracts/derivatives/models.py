"""The contract of a network that keeps its parameters in a dict, and works out their gradients by hand."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Unpack

import numpy as np

from grader.checks.claims import NOTHING, Array, Findings, Rng, Trial, holds
from grader.checks.declare import Unit
from grader.checks.situations import Situation
from grader.checks.space import Case
from grader.checks.types.differences import is_exact, slopes
from grader.contracts.contract import Contract, Terms
from grader.contracts.driver import EARLIER_CALLS, Arguments, Driver, Inputs, Results, named
from grader.contracts.exploring import REAL_VALUES, Offer
from grader.contracts.samplers import SLOPES
from grader.contracts.values import in_parts
from grader.text import _

BUILDS, DEVIATIONS = 100, 9
"""The first values of so many networks are compared, by their mean and spread, within this many standard errors."""
IS_RANDOM = "is random"
FOLLOW_THE_DRAWS = "the scores follow the draws"
"""They do where dropout feeds the running statistics of a batch norm."""


def model(
    unit: Unit,
    *,
    build: Callable[..., Any],
    inputs: Inputs,
    parameters: str = "params",
    loss: Callable[..., Any] = lambda network, *batch: network.loss(*batch),
    scores: Callable[..., Any] = lambda network, X, *_labels: network.loss(X),
    **terms: Unpack[Terms],
) -> None:
    """`build(Network, **case)` makes it, with its dict in the attribute `parameters`. `inputs` draws a batch.

    `loss(network, *batch)` returns the loss and a dict of gradients, and `scores(network, *batch)` the predictions.
    """
    contract = Contract(
        unit, _ModelDriver(inputs=inputs, build=build, attribute=parameters, loss=loss, scores=scores), terms
    )
    title = _("Its parameters have the names, the shapes and the first values that the statement gives.")
    contract.require("parameters", title, _ModelDriver.first_values, _start_alike)
    declare = partial(contract.declare, judge=_same_unless_random, ordinary=True, weight=2)
    declare(
        "scores", _("`{name}` is right.", name="scores"), _ModelDriver.used, outputs=["scores"], after=["parameters"]
    )
    declare("loss", _("The loss is right."), _ModelDriver.used, outputs=["loss"], after=["parameters", "scores"])
    title, after = _("Every parameter gets the right gradient."), ["parameters", "scores", "loss"]
    declare("gradients", title, _ModelDriver.used, outputs=["gradients"], kind="gradient", weight=4, after=after)
    contract.declare_added(_ModelDriver.used, judge=_same_unless_random)
    offer = Offer([*REAL_VALUES, *EARLIER_CALLS, Situation.TWO_INSTANCES, Situation.BACK_TO_TRAINING], fixed=["C"])
    contract.explore(offer, _ModelDriver.used, judge=_same_unless_random, weight=2)
    contract.close()


@dataclass(frozen=True, kw_only=True)
class _ModelDriver(Driver):
    build: Callable[..., Any]
    attribute: str
    loss: Callable[..., Any]
    scores: Callable[..., Any]

    def built_from(self, case: Case) -> object:
        return {name: value for name, value in case.items() if name != "N"}

    def first_values(self, Network: Any, _rng: Rng, /, **case: Any) -> Results:
        built = [getattr(self.build(Network, **case), self.attribute) for _each in range(BUILDS)]
        if not built[0]:
            raise NotImplementedError
        return {name: [each[name] for each in built] for name in built[0]}

    def used(self, Network: Any, rng: Rng, /, **case: Any) -> Results:
        """The scores come after a step of training, whose statistics they may need."""
        network, batch, seed = self.build(Network, **case), self.inputs(rng, **case), rng.randint(2**30)
        weights = {name: _drawn(seed, name, np.shape(each)) for name, each in getattr(network, self.attribute).items()}
        if not weights:
            raise NotImplementedError
        trained, wanted = partial(self._trained, network, weights), self.outputs or ("loss", "gradients", "scores")
        twin = self.build(Network, **case)  # it differs only in its last draws
        for each in (twin, network):
            for earlier in self.others_in(*EARLIER_CALLS):
                self._trained(each, weights, earlier, seed)
            for earlier in self.others_in(Situation.BACK_TO_TRAINING):
                self.scores(each, *earlier.values())
        for other in self.others_in(Situation.TWO_INSTANCES):
            self.loss(self.build(Network, **case), *other.values())
        found = trained(batch, seed)
        is_random = self._trained(twin, weights, batch, seed + 1)["loss"] != found["loss"]
        observed: Results = {IS_RANDOM: is_random}
        if "scores" in wanted:
            found["scores"] = self.scores(network, *batch.values())
            observed[FOLLOW_THE_DRAWS] = not np.array_equal(found["scores"], self.scores(twin, *batch.values()))
        for name in wanted:
            observed |= in_parts(name, found[name])
        if is_random and "gradients" in wanted and trained(batch, seed)["loss"] == found["loss"]:
            for name, gradient in found["gradients"].items():
                loss = partial(self._loss_at, network, weights, batch, seed, name)
                observed[SLOPES + name] = slopes(loss, weights[name], gradient, rng)
        return observed

    def _trained(self, network: Any, weights: dict[str, Array], batch: Arguments, seed: int) -> Results:
        setattr(network, self.attribute, {name: each.copy() for name, each in weights.items()})
        np.random.seed(seed)
        return named(self.loss(network, *batch.values()), ("loss", "gradients"))

    def _loss_at(
        self, network: Any, weights: dict[str, Array], batch: Arguments, seed: int, name: str, at: Array
    ) -> Any:
        return self._trained(network, weights | {name: at}, batch, seed)["loss"]


def _drawn(seed: int, name: str, shape: tuple[int, ...]) -> Array:
    """Each parameter's values follow from its name, so that the order of the dict does not matter."""
    values = Rng([seed, zlib.crc32(name.encode())]).standard_normal(shape)
    return np.asarray(values / np.sqrt(np.prod(shape[:-1])))


def _start_alike(trial: Trial) -> Findings:
    for name, expected in trial.expected.items():
        seen, margin = trial[name], DEVIATIONS * expected.std() / np.sqrt(expected.size) + trial.tolerance / 100
        message = _(
            "`{name}` starts with a mean of {mean} and a standard deviation of {deviation}, and not {wanted}.",
            name=name,
            mean=f"{seen.mean():.2g}",
            deviation=f"{seen.std():.2g}",
            wanted=f"{expected.mean():.2g} ± {expected.std():.2g}",
        )
        yield holds(
            abs(seen.mean() - expected.mean()) <= margin and abs(seen.std() - expected.std()) <= margin, message
        )


def _same_unless_random(trial: Trial) -> Findings:
    """With dropout, any order of draws is right. The loss must then be random, and the gradients exact for it."""
    is_random = bool(trial.expected[IS_RANDOM])
    for name, expected in trial.expected.items():
        is_fixed = not trial.expected[FOLLOW_THE_DRAWS] if name == "scores" else not is_random
        if is_fixed and name not in (IS_RANDOM, FOLLOW_THE_DRAWS):
            yield trial.close(name, trial.seen.get(name, NOTHING), expected)
        elif name == IS_RANDOM and is_random:
            yield holds(trial[name], _("The loss is the same at every call, though training should be random here."))
        elif name.startswith(SLOPES) and name in trial.seen and is_exact(expected):  # or the draws fell on a kink
            message = _("The gradient for `{name}` is not that of your loss.", name=name.removeprefix(SLOPES))
            yield holds(is_exact(trial.seen[name]), message)
