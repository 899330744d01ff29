"""The probes of an `nn.Module` that is given the reference's weights."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from grader.checks.claims import Rng
from grader.checks.situations import Situation
from grader.checks.space import Case
from grader.contracts.driver import EARLIER_CALLS, Arguments, Driver, Results, again
from grader.contracts.modules import weights
from grader.contracts.modules.weights import Weights, in_mode
from grader.contracts.values import WITHOUT_AUTOGRAD, as_tensors, in_its_precision

Run = Callable[[Any, list[Any], list[Arguments]], Results]
"""From a module, its parameters in the order of their values, and three batches."""

MOST_ARRANGEMENTS = 720
ABOUT_THE_MODULE = ("shapes", "size", "uses them all", "is cut short")
IN_USE = "in use: "
"""Before the names of the observations that leave out the layers which the module never calls."""


@dataclass(frozen=True, kw_only=True)
class ModuleDriver(Driver):
    build: Callable[..., Any]
    optional_biases: bool
    has_modes: bool
    has_layers = True

    def built_from(self, case: Case) -> object:
        with contextlib.suppress(Exception):  # `build` may need a real module
            return repr(self.build(lambda *arguments, **options: (arguments, options), **case))
        return {name: value for name, value in case.items() if name != "N"}

    def inventory(self, Module: Any, rng: Rng, /, **case: Any) -> Results:
        built = self._built(Module, case)
        observed = {"unregistered": weights.count_unregistered(built), "in plain tensors": weights.plain_size(built)}
        return self._described(Module, case, self._views(Module, case)[""]) | observed

    def in_training(self, Module: Any, rng: Rng, /, **case: Any) -> Results:
        return self._arranged(Module, rng, case, lambda module, _weights, batches: _output(module, batches[0]))

    def gradients(self, Module: Any, rng: Rng, /, **case: Any) -> Results:
        return self._arranged(Module, rng, case, _gradients)

    def in_evaluation(self, Module: Any, rng: Rng, /, **case: Any) -> Results:
        return self._arranged(Module, rng, case, _evaluated)

    def in_a_scenario(self, Module: Any, rng: Rng, /, **case: Any) -> Results:
        """Parameters of one shape all get the same values here, so that a single arrangement is enough."""
        batch, seed, views = self.inputs(rng, **case), rng.randint(2**31), self._views(Module, case)

        def observed(prefix: str, places: Sequence[int]) -> Results:
            built = self._built(Module, case)
            parameters = Weights(built, places, self.optional_biases).parameters
            shapes, drawing = sorted(map(weights.shape_of, parameters)), Rng(seed)
            values = {shape: weights.drawn(drawing, shape) for shape in dict.fromkeys(shapes)}
            for parameter in parameters:
                weights.assign(parameter, values[weights.shape_of(parameter)])
            found = self._after_its_history(built, batch, partial(self._built, Module, case))
            size = sum(each.numel() for each in parameters)
            about = {"shapes": _written(shapes), "size": size, "uses them all": True, "is cut short": False}
            return {f"{prefix}{name}": each for name, each in ({n: [it] for n, it in found.items()} | about).items()}

        return in_its_precision(self.situations, lambda: _merged(observed(*view) for view in views.items()))

    def as_built(self, Module: Any, rng: Rng, /, **case: Any) -> Results:
        """Only matrices are drawn at random, and those are set."""
        built = self._built(Module, case)
        for parameter in Weights(built, self._views(Module, case)[""], self.optional_biases).parameters:
            if parameter.squeeze().ndim > 1:
                parameter.data.fill_(parameter.numel() ** -0.5)
        return _output(in_mode(built, False), self.inputs(rng, **case))

    def restored(self, Module: Any, rng: Rng, /, **case: Any) -> Results:
        trained, new = self._built(Module, case), self._built(Module, case)
        _output(trained, self.inputs(rng, **case))
        new.load_state_dict(trained.state_dict())
        batch = self.inputs(rng, **case)
        return {name: _call(in_mode(it, False), _tensors(batch)) for name, it in (("before", trained), ("after", new))}

    def kept(self, Module: Any, rng: Rng, /, **case: Any) -> Results:
        built = self._built(Module, case)
        output, _x = _forward(built, _tensors(self.inputs(rng, **case)))
        buffers = [each for module in weights.all_modules(built) for each in module.buffers(recurse=False)]
        return {"is differentiable": output.requires_grad, "in the graph": sum(each.requires_grad for each in buffers)}

    def measured(self, Module: Any, rng: Rng, /, **case: Any) -> Callable[[], Results]:
        return partial(_output, self._built(Module, case), self.inputs(rng, **case))

    def _built(self, Module: Any, case: Case) -> Any:
        built = self.build(Module, **case)
        weights.materialised(built, lambda: _output(built, self.inputs(Rng(0), **case)))
        if self.without_layer is not None:
            weights.pass_over(built, self.without_layer)
        return built

    def _views(self, Module: Any, case: Case) -> dict[str, list[int]]:
        """The places of all its weights and, if it has some that it never uses, those of the others."""
        built, batch = self._built(Module, case), self.inputs(Rng(0), **case)
        used = everything = list(range(len(weights.learnt_by(built))))
        with contextlib.suppress(Exception):  # the checks of its output say so
            used = weights.order_of_use(built, lambda: _output(built, batch))
        unused = [at for at in everything if at not in used]
        return {"": used + unused} | ({IN_USE: used} if unused else {})

    def _described(self, Module: Any, case: Case, places: Sequence[int]) -> Results:
        """The shapes of its weights, their number, and whether its output depends on them all."""
        built = self._built(Module, case)
        found = Weights(built, places, self.optional_biases)
        try:
            _output(built, self.inputs(Rng(0), **case))["output"].sum().backward()
        except NotImplementedError:  # a stub earns nothing for the layers that are supplied
            raise
        except (RuntimeError, ValueError, TypeError, AttributeError, IndexError):
            pass  # the check of its output says so
        uses_them_all = all(not each.is_leaf or each.grad is not None for each in found.parameters)
        size = sum(each.numel() for each in found.parameters)
        return {"shapes": _written(found.shapes), "size": size, "uses them all": uses_them_all}

    def _arranged(self, Module: Any, rng: Rng, case: Case, run: Run) -> Results:
        """Each observation has a first axis, along which the weights are shared out in every possible way."""
        batches, seed = [self.inputs(rng, **case) for _batch in range(3)], rng.randint(2**31)

        def observed(prefix: str, places: Sequence[int]) -> Results:
            found, drawing, each = Weights(self._built(Module, case), places, self.optional_biases), Rng(seed), []
            values = [weights.drawn(drawing, shape) for shape in found.shapes]
            for arrangement in islice(found.arrangements(), MOST_ARRANGEMENTS + 1):
                built = self._built(Module, case)
                unordered = Weights(built, places, self.optional_biases).parameters
                parameters = [unordered[position] for position in arrangement]
                for parameter, value in zip(parameters, values, strict=True):
                    weights.assign(parameter, value)
                each.append(run(built, parameters, batches))
            stacked = {name: [results[name] for results in each] for name in each[0]}
            about = self._described(Module, case, places) | {"is cut short": len(each) > MOST_ARRANGEMENTS}
            return {prefix + name: value for name, value in (stacked | about).items()}

        views = self._views(Module, case)
        return in_its_precision(self.situations, lambda: _merged(observed(*view) for view in views.items()))

    def _after_its_history(self, module: Any, batch: Arguments, build: Callable[[], Any]) -> Results:
        import torch

        situations, dtype = self.situations, torch.float64 if Situation.FLOAT64 in self.situations else None
        tensors, module = partial(_tensors, dtype=dtype), module.to(dtype) if dtype else module
        for earlier in self.others_in(*EARLIER_CALLS):
            _backward(_forward(module, tensors(earlier))[0])
        for earlier in self.others_in(Situation.BACK_TO_TRAINING):
            _call(in_mode(module, False), tensors(earlier))
        in_mode(module, Situation.EVAL_MODE not in situations)
        given = tensors(batch)
        with torch.set_grad_enabled(Situation.NO_GRAD not in situations):
            output, x = _forward(module, given)
        for other in self.others_in(Situation.TWO_USES, Situation.TWO_INSTANCES):
            _forward(module if Situation.TWO_USES in situations else build().to(dtype), tensors(other))
        observed: Results = {"output": output.detach().clone()}
        if not any(each in situations for each in WITHOUT_AUTOGRAD):
            _backward(output)
            observed |= _input_gradient(x)
        if self.has_modes:
            observed["output in a later evaluation"] = _call(in_mode(module, False), tensors(batch))
        if Situation.SAME_INPUTS in situations:
            observed[again("output")] = _call(in_mode(module, Situation.EVAL_MODE not in situations), given)
        return observed


def _merged(views: Iterator[Results]) -> Results:
    return {name: value for view in views for name, value in view.items()}


def _written(shapes: Sequence[weights.Shape]) -> str:
    return ", ".join(f"({', '.join(map(str, shape)) or 1})" for shape in shapes) or "-"


def _tensors(arguments: Arguments, dtype: Any = None) -> list[Any]:
    import torch

    return list(as_tensors(arguments, dtype or torch.get_default_dtype()).values())


def _call(module: Any, tensors: list[Any]) -> Any:
    given = tensors[0].detach().clone()
    output = module(*tensors)
    is_the_input = getattr(output, "shape", None) == given.shape and bool((output == given).all())
    if output is None or (is_the_input and module.training):
        raise NotImplementedError
    return output


def _output(module: Any, arguments: Arguments) -> Results:
    return {"output": _call(module, _tensors(arguments))}


def _forward(module: Any, tensors: list[Any]) -> tuple[Any, Any]:
    """The output, and the leaf behind the first input. The module gets a copy of that, which it may change."""
    x = tensors[0].requires_grad_(tensors[0].is_floating_point())
    tensors[0] = x.clone()
    return _call(module, tensors), x


def _backward(output: Any) -> None:
    (output * output.new_tensor(Rng(0).standard_normal(tuple(output.shape)))).sum().backward()


def _input_gradient(x: Any) -> Results:
    gradient = np.zeros(x.shape) if x.grad is None else x.grad
    return {"gradient for the input": gradient} if x.is_floating_point() else {}


def _gradients(module: Any, parameters: list[Any], batches: list[Arguments]) -> Results:
    """At the second of two steps, since a graph that is kept from the first raises only then."""
    for batch in batches[:2]:
        for parameter in parameters:
            parameter.grad = None
        output, x = _forward(module, _tensors(batch))
        _backward(output)
    gradients = {f"gradient for parameter {at}": weights.gradient_for(it) for at, it in enumerate(parameters, start=1)}
    return _input_gradient(x) | gradients | {"without a gradient": sum(each.grad is None for each in parameters)}


def _evaluated(module: Any, _parameters: list[Any], batches: list[Arguments]) -> Results:
    for batch in batches[:2]:
        _output(module, batch)
    in_mode(module, False)
    return {name: _call(module, _tensors(batches[2])) for name in ("output", "output of a second call")}
