"""The contract of a layer that drops entries at random. Any correct sampler passes: `masks.py` says how surely."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from grader.checks.claims import Array, Rng, Trial
from grader.checks.declare import Unit
from grader.checks.situations import Situation
from grader.checks.space import Choice
from grader.checks.types.base import HasProperty
from grader.contracts import masks
from grader.contracts.contract import Contract, Terms, Tuning
from grader.contracts.driver import Driver
from grader.contracts.exploring import Offer, settings
from grader.text import _

Shape = tuple[int, ...]
Options = Mapping[str, Any]

ROWS, IMAGES = (40, 26), (6, 4, 8, 10)
CALLS = 12
# At 0.5, keeping and dropping look the same. No two of the factors that the judges name meet at these rates.
RATES: list[dict[str, Any]] = [{"drop_rate": 0.2}, {"drop_rate": 0.7}]
MAGNITUDES = {Situation.LARGE_VALUES: 100, Situation.SMALL_VALUES: 1e-3}
SITUATIONS = (*MAGNITUDES, Situation.OTHER_SIZES, Situation.TWO_INSTANCES, Situation.BACK_TO_TRAINING)
CHOICES = [
    Choice(Situation.ONE_SAMPLE, {"shape": (1, 1040)}),
    Choice(Situation.EQUAL_SIZES, {"shape": (32, 32)}),
    *settings(shape=[IMAGES], drop_rate=[0.7]),
]
USUAL = [RATES[0] | {"shape": ROWS}]


def stochastic_layer(
    forward: Unit,
    backward: Unit,
    *,
    training: Options,
    testing: Options,
    seed: str | None = None,
    build: Callable[[Any, float], Any] = lambda Layer, drop_rate: Layer(drop_rate),
    on_forward: Terms | None = None,
    on_backward: Terms | None = None,
    mistakes: Mapping[str, str | None] | None = None,
) -> None:
    """`build(code, drop_rate)` gives an object with `forward(X, **options)` and `backward(dA, **options)`.

    It trains when it gets no options. `training` and `testing` are the options that say so, and `seed` names the
    one, if any, that fixes the mask.
    """
    driver = _Masking(build=build, training=training, testing=testing, seed=seed or "")
    shared = Terms(mistakes=mistakes or {})
    _declare_forward(Contract(forward, driver, shared | (on_forward or {})))
    _declare_backward(Contract(backward, driver, shared | (on_backward or {}), related=[forward]), forward)


def _declare_forward(contract: Contract) -> None:
    require, rated = contract.require, partial(contract.require, cases=RATES)
    title = _("Each entry is dropped independently of the others, and of earlier calls.")
    require("independence", title, _Masking.calls, masks.independent, cases=[{"shape": ROWS}], weight=1.5)
    title = _("The share of entries dropped is the rate.")
    rated("rate", title, _Masking.large, masks.right_rate, weight=2.5, ordinary=True, after=["independence"])
    title = _("The entries that are kept are scaled as the statement says.")
    rated("scale", title, _Masking.trained, masks.right_scale, kind="value", weight=2.5, after=["rate"])
    title = _("In test mode, nothing is dropped and the output is right.")
    rated("test_mode", title, _Masking.tested, masks.unchanged, weight=1.5, after=["scale"])
    if contract.driver.seed:
        require("seed", _("Equal seeds give equal masks."), _Masking.seeded, masks.follows_seed, after=["independence"])
    title, images = _("It works on a batch of images too."), [{"shape": IMAGES}]
    require("images", title, _Masking.calls, masks.independent, cases=images, weight=0.5, after=["independence"])
    title = _("At a rate of 0, nothing changes.")
    require("zero_rate", title, _Masking.at_zero, Trial.same_as_reference, weight=0.5, after=["rate", "scale"])
    offer, after = Offer(SITUATIONS, choices=CHOICES), ["rate", "scale", "test_mode", "images"]
    contract.explore(offer, _Masking.in_both_modes, HasProperty(), judge=masks.in_both_modes, cases=USUAL, after=after)
    contract.close(masks.CAUSES)


def _declare_backward(contract: Contract, forward: Unit) -> None:
    cases = [*USUAL, RATES[1] | {"shape": IMAGES}]
    of_a_gradient = partial(contract.require, cases=cases, kind="gradient", weight=2, after=[forward], ordinary=True)
    title = _("The gradient passes through the entries that the last forward pass kept, and no others.")
    of_a_gradient("mask", title, _Masking.both_passes, masks.same_mask)
    of_a_gradient("scale", _("The gradient is scaled as the entries were."), _Masking.both_trained, masks.same_scale)
    title = _("In test mode, no part of the gradient is dropped.")
    contract.require("test_mode", title, _Masking.tested_backward, masks.unchanged, cases=RATES, after=[forward])
    offer = Offer([*SITUATIONS, Situation.EXACT_ZEROS], choices=CHOICES)
    tuning = Tuning(judge=masks.right_gradient, cases=USUAL, weight=1, after=[forward, "mask", "scale"])
    contract.explore(offer, _Masking.backward_in_a_scenario, HasProperty(), **tuning)
    contract.close(masks.CAUSES)


@dataclass(frozen=True, kw_only=True)
class _Masking(Driver):
    build: Callable[[Any, float], Any]
    training: Options
    testing: Options
    seed: str

    def calls(self, code: Any, rng: Rng, shape: Shape) -> dict[str, Any]:
        layer, X = self.build(code, 0.5), _draw(rng, shape)
        return {"A": [layer.forward(X) for _call in range(CALLS)]}

    def large(self, code: Any, rng: Rng, drop_rate: float) -> dict[str, Any]:
        X = _draw(rng, (250, 200))
        return {"X": X, "A": self.build(code, drop_rate).forward(X)}

    def trained(self, code: Any, rng: Rng, drop_rate: float) -> dict[str, Any]:
        X = _draw(rng)
        return {"X": X, "A": self.build(code, drop_rate).forward(X, **self.training)}

    def tested(self, code: Any, rng: Rng, drop_rate: float) -> dict[str, Any]:
        new, trained, X = self.build(code, drop_rate), self.build(code, drop_rate), _draw(rng)
        in_training = trained.forward(X)
        return {"X": X, "in training": in_training, "A": [each.forward(X, **self.testing) for each in (new, trained)]}

    def seeded(self, code: Any, rng: Rng) -> dict[str, Any]:
        layer, X, number = self.build(code, 0.5), _draw(rng), int(rng.randint(1, 10**6))
        return {
            "seeded": layer.forward(X, **{self.seed: number}),
            "unseeded": layer.forward(X),
            "unseeded again": layer.forward(X, **{self.seed: None}),
            "again": layer.forward(X, **{self.seed: number}),
            "zero": layer.forward(X, **{self.seed: 0}),
            "other layer": self.build(code, 0.5).forward(X, **{self.seed: number}),
            "zero again": layer.forward(X, **{self.seed: 0}),
        }

    def at_zero(self, code: Any, rng: Rng) -> dict[str, Any]:
        return {"A": self.build(code, 0).forward(_draw(rng))}

    def both_passes(self, code: Any, rng: Rng, drop_rate: float, shape: Shape, **options: Any) -> dict[str, Any]:
        """After an earlier step of training, whose mask must be forgotten."""
        layer, X, dA = self.build(code, drop_rate), _draw(rng, shape), _draw(rng, shape)
        layer.forward(_draw(rng, shape))
        layer.backward(_draw(rng, shape))
        return {"X": X, "dA": dA, "A": layer.forward(X, **options), "dX": layer.backward(dA, **options)}

    def both_trained(self, code: Any, rng: Rng, drop_rate: float, shape: Shape) -> dict[str, Any]:
        return self.both_passes(code, rng, drop_rate, shape, **self.training)

    def in_both_modes(self, code: Any, rng: Rng, drop_rate: float, shape: Shape) -> dict[str, Any]:
        layer, X, A = self._in_a_scenario(code, rng, drop_rate, shape)
        return {"X": X, "A": A, "in test mode": layer.forward(X, **self.testing)}

    def backward_in_a_scenario(self, code: Any, rng: Rng, drop_rate: float, shape: Shape) -> dict[str, Any]:
        layer, X, A = self._in_a_scenario(code, rng, drop_rate, shape)
        dA = np.abs(X).max() * _draw(rng, shape)
        return {"X": X, "dA": dA, "A": A, "dX": layer.backward(dA, **self._options)}

    def _in_a_scenario(self, code: Any, rng: Rng, drop_rate: float, shape: Shape) -> tuple[Any, Array, Any]:
        """The layer after its forward pass. With exact zeros, half of `X` is zero, as it is after a ReLU."""
        layer = self.build(code, drop_rate)
        X = np.prod([MAGNITUDES.get(each, 1) for each in self.situations]) * _draw(rng, shape)
        if Situation.EXACT_ZEROS in self.situations:
            X = np.maximum(X, 0)
        if Situation.OTHER_SIZES in self.situations:
            layer.forward(_draw(rng, (len(X) + 1, *shape[1:])))
        if Situation.BACK_TO_TRAINING in self.situations:
            layer.forward(_draw(rng, shape), **self.testing)
        A = layer.forward(X, **self._options)
        if Situation.TWO_INSTANCES in self.situations:
            self.build(code, 0.5).forward(_draw(rng, shape))
        return layer, X, A

    @property
    def _options(self) -> Options:
        return self.training if Situation.BACK_TO_TRAINING in self.situations else {}

    def tested_backward(self, code: Any, rng: Rng, drop_rate: float) -> dict[str, Any]:
        layer, X = self.build(code, drop_rate), _draw(rng)
        earlier = layer.forward(X)
        layer.forward(_draw(rng), **self.testing)
        return {"X": X, "in training": earlier, "dX": layer.backward(_draw(rng), **self.testing)}


def _draw(rng: Rng, shape: Shape = ROWS) -> Array:
    """Entries of both signs and far from zero, so that a zero in the output is an entry dropped."""
    return rng.uniform(0.5, 2, shape) * rng.choice([-1, 1], shape)
