"""The contract of an `nn.Module` that must compute what the reference's does, given the same weights."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any, Unpack

import numpy as np

from grader.checks.claims import NOTHING, Array, Doubt, Findings, Rng, Trial, holds
from grader.checks.declare import Unit
from grader.checks.types.base import HasProperty
from grader.contracts.contract import Contract, Inputs, Terms, Tuning, sizes_of, with_cases
from grader.contracts.drivers import Arguments, Results
from grader.contracts.unusual import CHANGES, authors_inputs, declare_kinds, free_input, of_other_sizes, with_a_change
from grader.contracts.weights import Weights, all_modules, count_unregistered, in_mode, materialised, plain_size
from grader.text import _

Build = Callable[..., Any]

MOST_ARRANGEMENTS = 720
OTHER_VALUES = ("large-values", "small-values", "exact-zeros")
"""torch's own layers refuse integers."""
ABOUT_THE_MODULE = ("shapes", "size", "uses them all", "is cut short")
CAUSES = {
    "not-registered": _(
        "torch does not know of some weights, so no optimizer will move them. Wrap a tensor in `nn.Parameter`, and a "
        "list of layers in `nn.ModuleList`. Make them all in `__init__`."
    ),
    "no-gradient": _(
        "A parameter gets no gradient. It is not used, or `detach`, `.data`, `no_grad` or numpy cuts it off."
    ),
    "graph-kept": _(
        "A running statistic keeps the graph of every step alive, so memory grows without end. Update it under "
        "`torch.no_grad()`."
    ),
    "not-saved": _(
        "What the module has learnt is not all in its `state_dict`. Keep statistics with `register_buffer`."
    ),
}


def module(
    unit: Unit,
    *,
    build: Build,
    inputs: Inputs,
    has_modes: bool = False,
    optional_biases: bool = False,
    has_stated_start: bool = False,
    **terms: Unpack[Terms],
) -> None:
    """`build(Module, **case)` makes it, and `inputs(rng, **case)` draws the arguments of a call.

    With `has_modes`, it keeps something in training that `eval()` then uses. With that or `has_stated_start`, the
    statement gives the first values of all but its matrices.
    """
    unit.use_torch()
    terms = {"tolerance": 1e-3, **with_cases(terms, inputs)}
    contract = Contract(unit, _Module(inputs, build, optional_biases), terms)
    compared: Tuning = {"judge": _same_when_arranged, "after": ["parameters"]}

    title = _("It has the parameters that the statement gives, and torch knows of them.")
    contract.declare("parameters", _Module.inventory, HasProperty(), title=title, judge=_registered, kind="behaviour")
    title = _("With the same weights, the output in training is right.")
    contract.declare("output", _Module.in_training, title=title, weight=4, usual=compared)
    later: Tuning = compared | {"after": ["parameters", "output"]}
    title = _("The input and every parameter get the right gradient.")
    contract.declare("gradients", _Module.gradients, title=title, kind="gradient", weight=2, usual=later)
    if has_modes or has_stated_start:
        title = _("A new module starts as the statement says.")
        contract.declare("initial", _Module.as_built, title=title, kind="behaviour", after=["output"], weight=0.5)
    if has_modes:
        title = _("After some training, the output in `eval()` mode is right, and changes nothing.")
        contract.declare("eval_mode", _Module.in_evaluation, title=title, kind="behaviour", weight=2, usual=later)
        saved: Tuning = {"judge": _restored, "kind": "behaviour", "cases": terms["cases"][:1], "after": ["parameters"]}
        title = _("Its `state_dict` restores it.")
        restoring: Tuning = saved | {"after": ["parameters", "initial"], "requires": ["output"]}
        contract.declare("saved", _Module.restored, HasProperty(), restoring, title=title)
        title = _("What it keeps from one step to the next is no part of the graph.")
        contract.declare("no_graph", _Module.kept, HasProperty(), saved, title=title, judge=_keeps_no_graph, weight=0.5)
    contract.declare_added(_Module.in_training, **later)
    _declare_unusual(contract, inputs, later)
    contract.declare_loop_free(_Module.measured, sizes_of(inputs), judge=_has_an_output)
    for cause, hint in CAUSES.items():
        contract.know(cause, hint)
    contract.close(CAUSES)


def _declare_unusual(contract: Contract, inputs: Inputs, usual: Tuning) -> None:
    first = contract.terms["cases"][0]
    data = free_input(inputs(Rng(0), **first))
    drawn = {kind: with_a_change(inputs, data, CHANGES[kind]) for kind in OTHER_VALUES if data}
    drawn |= authors_inputs(contract)
    kinds = of_other_sizes(inputs, first) | {kind: [first] for kind in drawn}
    declare_kinds(contract, partial(_on_unusual_inputs, drawn), kinds, weight=0.5, **usual)


@dataclass(frozen=True)
class _Module:
    inputs: Inputs
    build: Build
    optional_biases: bool

    def _built(self, Module: Any, case: Mapping[str, Any]) -> Any:
        built = self.build(Module, **case)
        return materialised(built, lambda: _called(built, self.inputs(Rng(0), **case)))

    def _described(self, Module: Any, case: Mapping[str, Any]) -> Results:
        """The shapes of its weights, their number, and whether its output depends on them all."""
        built = self._built(Module, case)
        weights = Weights(built, self.optional_biases)
        shapes = ", ".join(f"({', '.join(map(str, shape)) or 1})" for shape in weights.shapes)
        with contextlib.suppress(RuntimeError, ValueError, TypeError, AttributeError, IndexError):  # `output` says so
            _called(built, self.inputs(Rng(0), **case)).sum().backward()  # a stub shows here
        uses_them_all = all(not each.is_leaf or each.grad is not None for each in weights.parameters)
        size = sum(each.numel() for each in weights.parameters)
        return {"shapes": shapes or "-", "size": size, "uses them all": uses_them_all}

    def inventory(self, Module: Any, rng: Rng, /, **case: Any) -> Results:
        built = self._built(Module, case)
        observed = {"unregistered": count_unregistered(built), "in plain tensors": plain_size(built)}
        return self._described(Module, case) | observed

    def in_training(self, Module: Any, rng: Rng, /, **case: Any) -> Results:
        return self._arranged(Module, rng, case, lambda module, _weights, batches: _output(module, batches[0]))

    def gradients(self, Module: Any, rng: Rng, /, **case: Any) -> Results:
        return self._arranged(Module, rng, case, _gradients)

    def in_evaluation(self, Module: Any, rng: Rng, /, **case: Any) -> Results:
        return self._arranged(Module, rng, case, _evaluated)

    def as_built(self, Module: Any, rng: Rng, /, **case: Any) -> Results:
        """Only matrices are drawn at random, and those are set."""
        built = self._built(Module, case)
        for parameter in Weights(built, self.optional_biases).parameters:
            if parameter.squeeze().ndim > 1:
                parameter.data.fill_(1 / parameter[0].numel())
        return _output(in_mode(built, False), self.inputs(rng, **case))

    def restored(self, Module: Any, rng: Rng, /, **case: Any) -> Results:
        trained, new = self._built(Module, case), self._built(Module, case)
        _called(trained, self.inputs(rng, **case))
        new.load_state_dict(trained.state_dict())
        batch = self.inputs(rng, **case)
        return {"before": _called(in_mode(trained, False), batch), "after": _called(in_mode(new, False), batch)}

    def kept(self, Module: Any, rng: Rng, /, **case: Any) -> Results:
        built, (x, *others) = self._built(Module, case), _tensors(self.inputs(rng, **case))
        output = _call(built, [x.requires_grad_().clone(), *others])
        buffers = [each for module in all_modules(built) for each in module.buffers(recurse=False)]
        return {"is differentiable": output.requires_grad, "in the graph": sum(each.requires_grad for each in buffers)}

    def measured(self, Module: Any, rng: Rng, /, **case: Any) -> Callable[[], Results]:
        return partial(_output, self._built(Module, case), self.inputs(rng, **case))

    def _arranged(self, Module: Any, rng: Rng, case: Mapping[str, Any], run: Callable[..., Results]) -> Results:
        """Each observation has a first axis, along which the weights are shared out in every possible way."""
        batches = [self.inputs(rng, **case) for _batch in range(3)]
        weights = Weights(self._built(Module, case), self.optional_biases)
        values, arrangements = weights.drawn(rng), list(islice(weights.arrangements(), MOST_ARRANGEMENTS + 1))

        def observed(arrangement: tuple[int, ...]) -> Results:
            built = self._built(Module, case)
            return run(built, Weights(built, self.optional_biases).assign(values, arrangement), batches)

        try:
            with _in_float64():
                each = list(map(observed, arrangements))
        except RuntimeError:  # the module may insist on float32
            each = list(map(observed, arrangements))
        stacked = {name: [results[name] for results in each] for name in each[0]}
        return stacked | self._described(Module, case) | {"is cut short": len(arrangements) > MOST_ARRANGEMENTS}


@contextlib.contextmanager
def _in_float64() -> Iterator[None]:
    """So that rounding puts no entry on the other side of a ReLU's kink."""
    import torch

    before = torch.get_default_dtype()
    torch.set_default_dtype(torch.float64)
    try:
        yield
    finally:
        torch.set_default_dtype(before)


def _on_unusual_inputs(
    drawn: Mapping[str, Inputs], driver: _Module, Module: Any, rng: Rng, /, inputs: str, **case: Any
) -> Results:
    return replace(driver, inputs=drawn.get(inputs, driver.inputs)).in_training(Module, rng, **case)


def _tensors(arguments: Arguments) -> list[Any]:
    import torch

    def converted(value: Any) -> Any:
        if not isinstance(value, np.ndarray):
            return value
        return torch.tensor(value, dtype=torch.get_default_dtype() if value.dtype.kind == "f" else None)

    return [converted(value) for value in arguments.values()]


def _call(module: Any, tensors: list[Any]) -> Any:
    given = tensors[0].detach().clone()
    output = module(*tensors)
    is_the_input = getattr(output, "shape", None) == given.shape and bool((output == given).all())
    if output is None or (is_the_input and module.training):
        raise NotImplementedError
    return output


def _called(module: Any, arguments: Arguments) -> Any:
    return _call(module, _tensors(arguments))


def _output(module: Any, arguments: Arguments) -> Results:
    return {"output": _called(module, arguments)}


def _gradients(module: Any, parameters: list[Any], batches: list[Arguments]) -> Results:
    """At the second of two steps, since a graph that is kept from the first raises only then."""
    for batch in batches[:2]:
        x, *others = _tensors(batch)
        if x.is_floating_point():
            x.requires_grad_()
        for parameter in parameters:
            parameter.grad = None
        output = _call(module, [x.clone(), *others])
        (output * output.new_tensor(Rng(0).standard_normal(tuple(output.shape)))).sum().backward()
    observed = {"gradient for the input": _gradient(x)} if x.is_floating_point() else {}
    for number, parameter in enumerate(parameters, start=1):
        observed[f"gradient for parameter {number}"] = _gradient(parameter).squeeze()
    return observed | {"without a gradient": sum(each.grad is None for each in parameters)}


def _gradient(tensor: Any) -> Array:
    return np.zeros(tensor.shape) if tensor.grad is None else tensor.grad.numpy()


def _evaluated(module: Any, _parameters: list[Any], batches: list[Arguments]) -> Results:
    for batch in batches[:2]:
        _called(module, batch)
    in_mode(module, False)
    return {"output": _called(module, batches[2]), "output of a second call": _called(module, batches[2])}


def _same_parameters(trial: Trial) -> Findings:
    shapes = {"seen": str(trial.seen.get("shapes")), "expected": trial.expected["shapes"]}
    if shapes["seen"] == shapes["expected"]:
        yield holds(True, "")
    elif trial["size"] == trial.expected["size"] and trial["uses them all"]:
        yield Doubt(_("The weights are laid out as `{seen}`, and cannot be matched with `{expected}`.", **shapes))
    else:
        yield holds(False, _("The parameters have the shapes `{seen}`, and should have `{expected}`.", **shapes))


def _registered(trial: Trial) -> Findings:
    count = int(trial["unregistered"])
    message = _("`parameters()` leaves out {count} of the module's tensors.", count=count)
    yield holds(not count, message, cause="not-registered")
    if trial["size"] == 0 < trial.expected["size"]:
        yield holds(False, _("The module has no parameter."), cause="not-registered")
    if 0 < trial["in plain tensors"] == trial.expected["size"] - trial["size"]:
        yield holds(False, _("A tensor that should be learnt is not a parameter."), cause="not-registered")
    yield from _same_parameters(trial)


def _same_when_arranged(trial: Trial) -> Findings:
    if str(trial.seen.get("shapes")) != trial.expected["shapes"]:
        yield from _same_parameters(trial)
        return
    expected = {name: each[0] for name, each in trial.expected.items() if name not in ABOUT_THE_MODULE}
    seen = {name: trial.seen.get(name, NOTHING) for name in expected}
    count = min((len(each) for each in seen.values() if not isinstance(each, str)), default=1)
    arranged = [
        {name: each if isinstance(each, str) else each[at] for name, each in seen.items()} for at in range(count)
    ]
    best = min(arranged, key=partial(_misfit, expected))
    if expected.pop("without a gradient", None) == 0:
        yield holds(best["without a gradient"] == 0, _("A parameter gets no gradient."), cause="no-gradient")
    claims = [trial.close(name, best[name], each) for name, each in expected.items()]
    if trial["is cut short"] and not all(claim.holds for claim in claims):
        yield Doubt(_("The module has too many parameters of one shape to be matched with the reference's."))
    else:
        yield from claims


def _misfit(expected: Mapping[str, Array], seen: Mapping[str, Any]) -> float:
    total = 0.0
    for name, wanted in expected.items():
        is_comparable = not isinstance(seen[name], str) and np.shape(seen[name]) == np.shape(wanted)
        error = np.abs(seen[name] - wanted).sum() / (np.abs(wanted).sum() + 1) if is_comparable else 1
        total += np.nan_to_num(error, nan=1)
    return total


def _restored(trial: Trial) -> Findings:
    yield holds(np.ptp(trial["before"]) > 0, _("The output does not depend on the input."))
    yield trial.close("output", trial["after"], trial["before"], cause="not-saved")


def _keeps_no_graph(trial: Trial) -> Findings:
    yield holds(trial["is differentiable"], _("A parameter gets no gradient."), cause="no-gradient")
    yield holds(trial["in the graph"] == 0, _("After a step, a buffer requires a gradient."), cause="graph-kept")


def _has_an_output(trial: Trial) -> Findings:
    """The weights are the student's own here. The unit's other checks see to the values."""
    yield holds(np.ptp(trial["output"]) > 0, _("The output does not depend on the input."))
