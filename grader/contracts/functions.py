"""The contract of a `torch.autograd.Function`. It is run as torch runs it: through `apply`, in float64."""

import functools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from grader.checks.claims import Array, Claim, Finding, Findings, Rng, Trial, holds
from grader.checks.declare import Unit
from grader.checks.mistakes import SCALE_MISMATCH
from grader.checks.types.base import HasProperty
from grader.checks.types.differences import agrees_with_differences
from grader.contracts.contract import Contract, Inputs, Terms, Tuning, sizes_of, with_cases
from grader.contracts.drivers import Arguments, Driver, Results, as_names
from grader.contracts.layer_drivers import UPSTREAM
from grader.contracts.layers import UPSTREAM_IGNORED
from grader.contracts.losses import declare_differences
from grader.contracts.scalings import SCALINGS
from grader.contracts.unusual import declare_unusual
from grader.text import _

Apply = Callable[..., Any]

AUTOGRAD = ("torch.autograd.grad", "torch.autograd.backward")
MISTAKES = ("gradient-sign", "upstream-ignored", SCALE_MISMATCH.id)


def function(
    unit: Unit,
    *,
    inputs: Inputs,
    wrt: str | Sequence[str],
    is_a_loss: bool = False,
    apply: Apply = lambda Function, *tensors: Function.apply(*tensors),
    **terms: Unpack[Terms],
) -> None:
    """The output is named `output`, and the gradient for an input `X` is `dX`. A loss returns a single number."""
    wrt, terms = as_names(wrt), with_cases(terms, inputs)
    returns = ("output", *(f"d{name}" for name in wrt))
    driver = _AutogradFunction(
        inputs=inputs, returns=returns, wrt=wrt, upstream=UPSTREAM, is_a_loss=is_a_loss, apply=apply
    )
    driver.argument_names(terms["cases"][0])
    unit.use_torch()
    unit.forbidden += AUTOGRAD
    contract = Contract(unit, driver, terms)

    contract.declare("value", Driver.plain, title=_("The output is right."), outputs=["output"], weight=3)
    for name in driver.gradients:
        gradient: Tuning = {"kind": "gradient", "outputs": [name], "ordinary": True, "weight": 5 / len(wrt)}
        contract.declare(name, Driver.plain, title=_("`{name}` is right.", name=name), usual=gradient)
    title = _("The backward pass agrees with central differences of your own forward pass.")
    declare_differences(contract, title, judge=_agrees_at_one_scale, cases=terms["cases"][:2], ordinary=True)
    if is_a_loss:
        title = _("The loss is a single number.")
        single: Tuning = {"judge": _is_one_number, "kind": "behaviour", "cases": terms["cases"][:1]}
        contract.declare(
            "single_number", _AutogradFunction.size, HasProperty(), single, title=title, requires=["value"]
        )
    contract.declare_added(Driver.plain)
    declare_unusual(contract, Driver.plain, Trial.same_as_reference, weight=0.5)
    contract.declare_loop_free(Driver.measured, sizes_of(inputs))

    contract.know("gradient-sign", SCALINGS["gradient-sign"].hint, functools.partial(_with_upstream, _opposite))
    contract.know("upstream-ignored", UPSTREAM_IGNORED, functools.partial(_with_upstream, _ones))
    contract.know(SCALE_MISMATCH.id, SCALE_MISMATCH.hint)
    contract.close(MISTAKES)


@dataclass(frozen=True, kw_only=True)
class _AutogradFunction(Driver):
    is_a_loss: bool
    apply: Apply

    def draw(self, subject: Any, rng: Rng, case: Any) -> Arguments:
        """The incoming gradient is far from 1, so that forgetting it shows, and so does clipping it."""
        arguments = self.inputs(rng, **case)
        shape = self.value(subject, arguments).shape
        return arguments | {UPSTREAM: rng.choice([-1, 1], shape) * rng.uniform(6, 12, shape)}

    def value(self, subject: Any, arguments: Arguments) -> Array:
        return self._output(subject, self._tensors(arguments)).detach().numpy()

    def prepared(self, subject: Any, arguments: Arguments) -> Callable[[], Results]:
        import torch

        def both_passes() -> Results:
            tensors = self._tensors(arguments)
            output = self._output(subject, tensors)
            found = {"output": output.detach().numpy().copy()}
            if any(name in self.gradients for name in self.wanted):
                points, upstream = [tensors[name] for name in self.wrt], torch.tensor(arguments[UPSTREAM])
                gradients = torch.autograd.grad((output * upstream).sum(), points, allow_unused=True)
                found |= dict(zip(self.gradients, gradients, strict=True))
            return found

        return both_passes

    def size(self, code: Any, rng: Rng, /, **case: Any) -> Results:
        return {"size": self._applied(code, self._tensors(self.inputs(rng, **case))).numel()}

    def _tensors(self, arguments: Arguments) -> Arguments:
        import torch

        given = {name: value for name, value in arguments.items() if name != UPSTREAM}
        arrays = {name: value for name, value in given.items() if isinstance(value, np.ndarray)}
        return given | {name: torch.tensor(value, requires_grad=name in self.wrt) for name, value in arrays.items()}

    def _output(self, Function: Any, tensors: Arguments) -> Any:
        """A loss that is left in pieces is added up, so that only `single_number` charges for it."""
        output = self._applied(Function, tensors)
        return output.sum() if self.is_a_loss else output

    def _applied(self, Function: Any, tensors: Arguments) -> Any:
        import torch

        output = self.apply(Function, *tensors.values())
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
