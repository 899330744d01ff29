"""The contracts of a plain function, and of a `torch.autograd.Function`. Their gradients are asked of autograd."""

import functools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from grader.checks.claims import Array, Claim, Finding, Findings, Rng, Trial, holds
from grader.checks.declare import Probe, Unit
from grader.checks.mistakes import SCALE_MISMATCH
from grader.checks.situations import Situation
from grader.checks.types.differences import agrees_with_differences
from grader.contracts.contract import Contract, Terms, Tuning
from grader.contracts.derivatives.drivers import OneCall
from grader.contracts.derivatives.layer_drivers import UPSTREAM
from grader.contracts.derivatives.layers import UPSTREAM_IGNORED
from grader.contracts.derivatives.losses import declare_differences
from grader.contracts.derivatives.scalings import SCALINGS
from grader.contracts.driver import Arguments, Inputs, Results, as_names, named
from grader.contracts.exploring import REAL_VALUES, Offer
from grader.contracts.values import WITHOUT_AUTOGRAD, as_tensors, in_its_precision
from grader.text import _

Call = Callable[..., Any]

AUTOGRAD = ("torch.autograd.grad", "torch.autograd.backward")
WITH_A_GRAPH = (Situation.TWO_USES, Situation.NO_GRAD)
OF_A_BACKWARD_METHOD = (Situation.FROZEN_INPUTS, Situation.SECOND_BACKWARD)


def plain_function(
    unit: Unit,
    *,
    inputs: Inputs,
    returns: str | Sequence[str] = "output",
    wrt: str | Sequence[str] = (),
    changes: str | Sequence[str] = (),
    call: Call = OneCall.call,
    **terms: Unpack[Terms],
) -> None:
    """`returns` names its results, and `changes` the inputs that it is meant to change in place.

    With `wrt`, or in a unit with `torch=True`, it gets tensors. The gradient for an input `X` is `dX`.
    """
    values, wrt, changes = as_names(returns), as_names(wrt), as_names(changes)
    names = (*values, *(f"d{name}" for name in wrt), *changes)
    fields: dict[str, Any] = {"returns": names, "count": len(values), "changes": changes, "may_nest": True}
    situations = [*REAL_VALUES, *(WITH_A_GRAPH if wrt else ()), *(() if changes else [Situation.SAME_INPUTS])]
    if wrt or unit.is_live:
        unit.use_torch()
        situations.append(Situation.FLOAT32)
        driver: OneCall = _OnTensors(inputs=inputs, wrt=wrt, upstream=UPSTREAM, call=call, **fields)
        contract = Contract(unit, driver, Terms(tolerance=1e-3) | terms)
    else:
        contract = Contract(unit, OneCall(inputs=inputs, call=call, **fields), terms)
    contract.driver.argument_names(contract.cases[0])
    for name in (*values, *changes):
        own = Tuning(outputs=[name], ordinary=True, weight=4 / len((*values, *changes)))
        contract.declare(name, _("`{name}` is right.", name=name), OneCall.plain, **own)
    _declare_gradients(contract, 2, after=values)
    contract.declare_added(OneCall.plain)
    on_request = [Situation.INTEGER_VALUES, Situation.ANY_ITERABLE, Situation.FLOAT64]
    contract.explore(Offer(situations, on_request), OneCall.plain, weight=1)
    contract.declare_loop_free(type(contract.driver).measured)
    contract.close()


def function(
    unit: Unit,
    *,
    inputs: Inputs,
    wrt: str | Sequence[str],
    is_a_loss: bool = False,
    apply: Call = lambda Function, *tensors: Function.apply(*tensors),
    **terms: Unpack[Terms],
) -> None:
    """The output is named `output`, and the gradient for an input `X` is `dX`. A loss returns a single number."""
    wrt = as_names(wrt)
    returns = ("output", *(f"d{name}" for name in wrt))
    driver = _Applied(inputs=inputs, returns=returns, wrt=wrt, upstream=UPSTREAM, is_a_loss=is_a_loss, call=apply)
    contract = Contract(unit, driver, terms)
    driver.argument_names(contract.cases[0])
    unit.use_torch()
    unit.forbidden += AUTOGRAD

    contract.declare("value", _("The output is right."), OneCall.plain, outputs=["output"], weight=3)
    _declare_gradients(contract, 5)
    title = _("The backward pass agrees with central differences of your own forward pass.")
    declare_differences(contract, title, judge=_agrees_at_one_scale, cases=contract.cases[:2], ordinary=True)
    if is_a_loss:
        single = Tuning(cases=contract.cases[:1], requires=["value"])
        contract.require("single_number", _("The loss is a single number."), _Applied.size, _is_one_number, **single)
    contract.declare_added(OneCall.plain)
    offer = Offer([*REAL_VALUES, *WITH_A_GRAPH, *OF_A_BACKWARD_METHOD, Situation.SAME_INPUTS], [Situation.FLOAT32])
    contract.explore(offer, OneCall.plain, after=unit.ordinary)
    contract.declare_loop_free(_Applied.measured)

    contract.know("gradient-sign", SCALINGS["gradient-sign"].hint, functools.partial(_with_upstream, _opposite))
    contract.know("upstream-ignored", UPSTREAM_IGNORED, functools.partial(_with_upstream, _ones))
    contract.close({SCALE_MISMATCH.id: SCALE_MISMATCH.hint})


def _declare_gradients(contract: Contract, weight: float, after: Sequence[str] = ()) -> None:
    for name in (gradients := contract.driver.gradients):
        own = Tuning(kind="gradient", outputs=[name], ordinary=True, weight=weight / len(gradients), after=after)
        contract.declare(name, _("`{name}` is right.", name=name), OneCall.plain, **own)


@dataclass(frozen=True, kw_only=True)
class _OnTensors(OneCall):
    without_gradients: Sequence[Situation] = WITHOUT_AUTOGRAD

    @property
    def is_double(self) -> bool:
        """Whether its tensors are float64, whatever torch's default."""
        return Situation.FLOAT64 in self.situations

    def results(self, subject: Any, arguments: Arguments) -> Results:
        return in_its_precision(self.situations, functools.partial(super().results, subject, arguments))

    def incoming(self, rng: Rng, shape: tuple[int, ...]) -> Array:
        """It is far from 1, so that forgetting it shows, and so does clipping it."""
        return np.asarray(rng.choice([-1, 1], shape) * rng.uniform(6, 12, shape))

    def self_test(self, probe: Probe) -> Probe | None:
        return None

    def values(self, subject: Any, arguments: Arguments) -> list[Any]:
        return [each.detach().numpy() for each in self._outputs(subject, self._tensors(arguments, self.wrt)).values()]

    def prepared(self, subject: Any, arguments: Arguments) -> Callable[[], Results]:
        """With frozen inputs, each gradient comes from a pass in which only its own input needs one."""
        groups = [[name] for name in self.wrt] if Situation.FROZEN_INPUTS in self.situations else [self.wrt]
        passes = [self._forward(subject, arguments, wrt) for wrt in groups]
        return lambda: {name: value for backward in passes for name, value in backward().items()}

    def _forward(self, subject: Any, arguments: Arguments, wrt: Sequence[str]) -> Callable[[], Results]:
        """Returns the backward pass. What the code does to its tensors is done to the arguments too."""
        import torch

        leaves = self._tensors(arguments, wrt)
        given = {name: each.clone() if name in wrt else each for name, each in leaves.items()}
        with torch.set_grad_enabled(Situation.NO_GRAD not in self.situations):
            outputs = self._outputs(subject, given)
        found = outputs | {name: given[name] for name in self.changes}
        arguments |= {name: each.detach().numpy() for name, each in given.items() if torch.is_tensor(each)}

        def backward() -> Results:
            pairs = zip(outputs.values(), self.upstreams(arguments), strict=True)
            total: Any = sum((output * output.new_tensor(upstream)).sum() for output, upstream in pairs)
            inputs = [leaves[name] for name in wrt]
            for _pass in range(2 if Situation.SECOND_BACKWARD in self.situations else 1):
                gradients = torch.autograd.grad(total, inputs, retain_graph=True, materialize_grads=True)
            return found | {f"d{name}": gradient for name, gradient in zip(wrt, gradients, strict=True)}

        return backward if self.goes_backward else lambda: found

    def measured(self, code: Any, rng: Rng, /, **case: Any) -> Callable[[], Results]:
        arguments = self.draw(code, rng, case)
        return lambda: self._picked(self.prepared(code, arguments)())

    def _tensors(self, arguments: Arguments, wrt: Sequence[str]) -> Arguments:
        import torch

        given = {name: value for name, value in arguments.items() if name != UPSTREAM}
        tensors: Arguments = as_tensors(given, torch.float64 if self.is_double else torch.get_default_dtype())
        for name in wrt:
            tensors[name].requires_grad_()
        return tensors

    def _outputs(self, subject: Any, tensors: Arguments) -> Results:
        returned = self.call(subject, *self.in_their_forms(tensors))
        if returned is None and self.count:
            raise NotImplementedError
        return named(returned, self.returns[: self.count])


@dataclass(frozen=True, kw_only=True)
class _Applied(_OnTensors):
    """It is run as torch's `gradcheck` runs it: through `apply`, in float64."""

    is_a_loss: bool
    without_gradients: Sequence[Situation] = (Situation.NO_GRAD,)

    def results(self, subject: Any, arguments: Arguments) -> Results:
        return OneCall.results(self, subject, arguments)

    @property
    def is_double(self) -> bool:
        return Situation.FLOAT32 not in self.situations

    def self_test(self, probe: Probe) -> Probe | None:
        return OneCall.self_test(self, probe)

    def size(self, code: Any, rng: Rng, /, **case: Any) -> Results:
        return {"size": self._applied(code, self._tensors(self.inputs(rng, **case), self.wrt)).numel()}

    def _outputs(self, subject: Any, tensors: Arguments) -> Results:
        """A loss that is left in pieces is added up, so that only `single_number` charges for it."""
        output = self._applied(subject, tensors)
        return {"output": output.sum() if self.is_a_loss else output}

    def _applied(self, Function: Any, tensors: Arguments) -> Any:
        import torch

        output = self.call(Function, *tensors.values())
        if output is not None and not torch.is_tensor(output):
            raise TypeError(f"expected a tensor from forward, but got {type(output).__name__}")
        if output is None or not output.any() or any(_is_same(output, each) for each in tensors.values()):
            raise NotImplementedError
        return output


def _is_same(output: Any, given: Any) -> bool:
    return getattr(given, "shape", None) == output.shape and bool((given == output).all())


def _is_one_number(trial: Trial) -> Findings:
    size = int(trial["size"])
    yield holds(size == 1, _("The forward pass returns {size} numbers. Add them up.", size=size))


def _agrees_at_one_scale(trial: Trial) -> Iterable[Finding]:
    """Each pass may follow an accepted convention, yet not the same one."""
    for finding in agrees_with_differences(trial):
        if isinstance(finding, Claim) and not finding.holds and finding.pair and finding.pair.arrays:
            claimed, measured = finding.pair.arrays
            factor = np.sum(claimed * measured) / np.sum(measured**2)
            is_scaled = factor > 0 and finding.pair.against(factor * measured)
            yield Claim(False, cause=SCALE_MISMATCH.id if is_scaled else None, pair=finding.pair)
        else:
            yield finding


def _opposite(upstream: Any) -> Any:
    return -upstream


def _ones(upstream: Any) -> Any:
    return upstream.new_ones(upstream.shape)


def _with_upstream(change: Callable[[Any], Any], Reference: Any) -> type:
    def backward(ctx: Any, upstream: Any) -> Any:
        return Reference.backward(ctx, change(upstream))

    return type(Reference.__name__, (Reference,), {"backward": staticmethod(backward)})
