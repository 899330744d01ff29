"""The contract of a layer that drops entries at random. Any correct sampler passes: `masks.py` says how surely."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from grader.checks.claims import Array, Rng, Trial
from grader.checks.declare import Unit
from grader.checks.types.base import HasProperty
from grader.contracts import masks
from grader.contracts.contract import Contract, Terms, Tuning
from grader.contracts.unusual import declare_kinds
from grader.text import _

Shape = tuple[int, ...]
Options = Mapping[str, Any]

ROWS, IMAGES = (40, 26), (6, 4, 8, 10)
CALLS = 12
# At 0.5, keeping and dropping look the same. No two of the factors that the judges name meet at these rates.
RATES: list[dict[str, Any]] = [{"drop_rate": 0.2}, {"drop_rate": 0.7}]
UNUSUAL: dict[str, tuple[Shape, float]] = {
    "one-sample": ((1, 1040), 1),
    "equal-sizes": ((32, 32), 1),
    "large-values": (ROWS, 100),
    "small-values": (ROWS, 1e-3),
}
"""A shape, and a factor for the values."""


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
    driver = _Masking(build, training, testing, seed or "")
    shared: Terms = {"mistakes": mistakes or {}}
    ahead = Contract(forward, driver, shared | (on_forward or {}))
    _declare_forward(ahead, has_seed=bool(seed))
    back = Contract(backward, driver, shared | (on_backward or {}), related=[forward])
    _declare_backward(back, forward)
    for contract in (ahead, back):
        for cause, hint in masks.CAUSES.items():
            contract.know(cause, hint)
        contract.close(masks.CAUSES)


def _declare_forward(contract: Contract, has_seed: bool) -> None:
    def declare(name: str, probe: Any, judge: Any, title: str, tuning: Tuning) -> None:
        settings: Tuning = {"title": title, "judge": judge, "kind": "behaviour", **tuning}
        contract.declare(name, probe, HasProperty(), **settings)

    title = _("Each entry is dropped independently of the others, and of earlier calls.")
    declare("independence", _Masking.calls, masks.independent, title, {"cases": [{"shape": ROWS}], "weight": 1.5})
    title = _("The share of entries dropped is the rate.")
    ordinary: Tuning = {"weight": 2.5, "ordinary": True}
    declare("rate", _Masking.large, masks.right_rate, title, {"cases": RATES, **ordinary, "after": ["independence"]})
    title = _("The entries that are kept are scaled as the statement says.")
    tuning: Tuning = {"cases": RATES, "kind": "value", "weight": 2.5, "after": ["rate"]}
    declare("scale", _Masking.trained, masks.right_scale, title, tuning)
    title = _("In test mode, nothing is dropped and the output is right.")
    declare("test_mode", _Masking.tested, masks.unchanged, title, {"cases": RATES, "weight": 1.5, "after": ["scale"]})
    if has_seed:
        declare(
            "seed", _Masking.seeded, masks.follows_seed, _("Equal seeds give equal masks."), {"after": ["independence"]}
        )
    tuning = {"cases": [{"shape": IMAGES}], "weight": 0.5, "after": ["independence"]}
    declare("images", _Masking.calls, masks.independent, _("It works on a batch of images too."), tuning)
    tuning = {"weight": 0.5, "after": ["rate", "scale"]}
    declare("zero_rate", _Masking.at_zero, Trial.same_as_reference, _("At a rate of 0, nothing changes."), tuning)
    cases = dict.fromkeys(UNUSUAL, RATES[:1])
    settings: Tuning = {"judge": masks.right_in_both_modes, "weight": 0.5, "after": ["rate", "scale", "test_mode"]}
    declare_kinds(contract, _Masking.in_both_modes, cases, HasProperty(), **settings)


def _declare_backward(contract: Contract, forward: Unit) -> None:
    cases = [RATES[0] | {"shape": ROWS}, RATES[1] | {"shape": IMAGES}]
    gradient: Tuning = {"cases": cases, "kind": "gradient", "weight": 2, "after": [forward], "ordinary": True}
    title = _("The gradient passes through the entries that the last forward pass kept, and no others.")
    contract.declare("mask", _Masking.both_passes, HasProperty(), title=title, judge=masks.same_mask, usual=gradient)
    title = _("The gradient is scaled as the entries were.")
    contract.declare("scale", _Masking.both_trained, HasProperty(), title=title, judge=masks.same_scale, usual=gradient)
    tested: Tuning = {"cases": RATES, "kind": "behaviour", "after": [forward], "judge": masks.unchanged}
    title = _("In test mode, no part of the gradient is dropped.")
    contract.declare("test_mode", _Masking.tested_backward, HasProperty(), title=title, usual=tested)
    kinds = dict.fromkeys((*UNUSUAL, "exact-zeros"), RATES[:1])
    unusual: Tuning = {"judge": masks.right_gradient, "after": [forward, "mask", "scale"]}
    declare_kinds(contract, _Masking.on_unusual_inputs, kinds, HasProperty(), **unusual)


@dataclass(frozen=True)
class _Masking:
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

    def in_both_modes(self, code: Any, rng: Rng, drop_rate: float, inputs: str) -> dict[str, Any]:
        shape, scale = UNUSUAL[inputs]
        layer, X = self.build(code, drop_rate), scale * _draw(rng, shape)
        return {"X": X, "A": layer.forward(X), "in test mode": layer.forward(X, **self.testing)}

    def on_unusual_inputs(self, code: Any, rng: Rng, drop_rate: float, inputs: str) -> dict[str, Any]:
        """With exact zeros, half of `X` is zero, as it is after a ReLU."""
        shape, scale = UNUSUAL.get(inputs, ((100, 100), 1))
        layer, X, dA = self.build(code, drop_rate), scale * _draw(rng, shape), scale * _draw(rng, shape)
        if inputs == "exact-zeros":
            X = np.maximum(X, 0)
        return {"X": X, "dA": dA, "A": layer.forward(X), "dX": layer.backward(dA)}

    def tested_backward(self, code: Any, rng: Rng, drop_rate: float) -> dict[str, Any]:
        layer, X = self.build(code, drop_rate), _draw(rng)
        earlier = layer.forward(X)
        layer.forward(_draw(rng), **self.testing)
        return {"X": X, "in training": earlier, "dX": layer.backward(_draw(rng), **self.testing)}


def _draw(rng: Rng, shape: Shape = ROWS) -> Array:
    """Entries of both signs and far from zero, so that a zero in the output is an entry dropped."""
    return rng.uniform(0.5, 2, shape) * rng.choice([-1, 1], shape)
