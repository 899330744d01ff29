"""The contract of a layer that is one class, and keeps its weights and gradients in attributes of any form."""

import zlib
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, Unpack

import numpy as np

from grader.checks.claims import Array, Findings, Rng, Trial
from grader.checks.declare import Unit
from grader.checks.types.differences import slopes
from grader.contracts.contract import Contract, Terms
from grader.contracts.driver import Arguments, Driver, Inputs, Results
from grader.contracts.exploring import Offer
from grader.contracts.samplers import DRAWS, REPEATS, SLOPES, alike_in_law, exact_slopes, state_of_the_generators
from grader.text import _

RANDOM_CALLS = 200


def layer_class(
    unit: Unit,
    *,
    build: Callable[..., Any],
    inputs: Inputs,
    weights: Sequence[str] = (),
    stores: Sequence[str] = (),
    is_a_loss: bool = False,
    has_modes: bool = False,
    **terms: Unpack[Terms],
) -> None:
    """`build(Class, **case)` makes it. `forward(*inputs)` is called, and then `backward(upstream)`.

    `weights` are paths such as `W.value`, whose arrays are given values first. Those of `stores` are compared last.
    A loss's `backward` takes nothing. With `has_modes`, `forward` is also called with the attribute `training` off.
    """
    unit.is_live = True
    driver = _LayerObject(inputs=inputs, build=build, weights=weights, stores=stores, is_a_loss=is_a_loss)
    contract = Contract(unit, driver, terms)
    declare = partial(contract.declare, judge=_alike)
    declare("output", _("The output is right."), _LayerObject.ahead, weight=4)
    title = _("The backward pass gives the right gradients.")
    declare("gradients", title, _LayerObject.both_ways, kind="gradient", weight=4, after=["output"])
    if has_modes:
        title = _("After some training, the output in `eval()` mode is right, and changes nothing.")
        declare("eval_mode", title, _LayerObject.in_evaluation, kind="behaviour", after=["output"])
    contract.explore(Offer(()), _LayerObject.both_ways, judge=_alike, weight=1)
    contract.close()


def arrays_in(instance: Any, depth: int = 0) -> list[str]:
    """The paths of the arrays of floats in an object's attributes, or in theirs."""
    paths = []
    for name, value in (instance if type(instance) is dict else getattr(instance, "__dict__", {})).items():
        if type(value) is np.ndarray and value.dtype.kind == "f":
            paths.append(str(name))
        elif not depth:
            paths += [f"{name}.{path}" for path in arrays_in(value, 1)]
    return paths


@dataclass(frozen=True, kw_only=True)
class _LayerObject(Driver):
    build: Callable[..., Any]
    weights: Sequence[str]
    stores: Sequence[str]
    is_a_loss: bool

    def ahead(self, Layer: Any, rng: Rng, /, **case: Any) -> Results:
        layer, arguments = self._built(Layer, rng, case), self.inputs(rng, **case)
        before = state_of_the_generators()
        output = _forward(layer, arguments)
        if state_of_the_generators() == before:
            return {"output": output}
        return _sampled(layer, arguments)

    def both_ways(self, Layer: Any, rng: Rng, /, **case: Any) -> Results:
        """Where it draws at random, the gradient is set beside its own forward pass, on the same draws."""
        layer, arguments, seed = self._built(Layer, rng, case), self.inputs(rng, **case), rng.randint(2**30)
        first = next(iter(arguments))

        def on_the_same_draws(at: Array) -> Any:
            np.random.seed(seed)
            return _forward(layer, arguments | {first: at})

        np.random.seed(seed)
        before, output = state_of_the_generators(), on_the_same_draws(arguments[first])
        is_random = state_of_the_generators() != before
        upstream = np.ones(()) if self.is_a_loss else rng.standard_normal(np.shape(output))
        gradient = layer.backward(*([] if self.is_a_loss else [upstream.copy()]))
        if is_random:
            table = slopes(lambda at: np.sum(on_the_same_draws(at) * upstream), arguments[first], gradient, rng)
            repeats = np.array_equal(output, on_the_same_draws(arguments[first]))
            return {SLOPES + first: table, REPEATS: repeats} | _sampled(layer, arguments)
        return {"output": output, f"d{first}": gradient} | {path: _at(layer, path) for path in self.stores}

    def in_evaluation(self, Layer: Any, rng: Rng, /, **case: Any) -> Results:
        layer = self._built(Layer, rng, case)
        _forward(layer, self.inputs(rng, **case))
        layer.training = False
        output = _forward(layer, self.inputs(rng, **case))
        return {"output": output} | {path: _at(layer, path) for path in self.weights}

    def _built(self, Layer: Any, rng: Rng, case: dict[str, Any]) -> Any:
        """Weights are positive where they may be a variance. Each follows from its name."""
        layer, seed = self.build(Layer, **case), rng.randint(2**30)
        for path in self.weights:
            array = _at(layer, path)
            values = Rng([seed, zlib.crc32(path.encode())]).standard_normal(np.shape(array))
            array[...] = 0.5 + abs(values) if "var" in path or "std" in path else values
        return layer


def _at(layer: Any, path: str) -> Any:
    return reduce(lambda held, name: held[name] if type(held) is dict else getattr(held, name), path.split("."), layer)


def _forward(layer: Any, arguments: Arguments) -> Any:
    if (output := layer.forward(*deepcopy(arguments).values())) is None:
        raise NotImplementedError
    return deepcopy(output)


def _sampled(layer: Any, arguments: Arguments) -> Results:
    """The first input is all ones, so that the draws alone make the spread."""
    first = next(iter(arguments))
    flat = arguments | {first: np.ones_like(arguments[first])}
    return {"output": [_forward(layer, flat) for _call in range(RANDOM_CALLS)], DRAWS: True}


def _alike(trial: Trial) -> Findings:
    yield from alike_in_law(trial) if DRAWS in trial.expected else trial.same_as_reference()
    yield from exact_slopes(trial) if REPEATS in trial.expected else ()
