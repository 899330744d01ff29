"""The contract of a layer, whose forward and backward passes are two units."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Unpack

from grader.checks.claims import Trial
from grader.checks.declare import Unit
from grader.contracts import autograd
from grader.contracts.contract import Contract, Inputs, Terms, Tuning, sizes_of, with_cases
from grader.contracts.drivers import FAINT, Driver, as_names
from grader.contracts.layer_drivers import UPSTREAM, Layer, LayerClass, LayerPair
from grader.contracts.losses import declare_differences
from grader.contracts.scalings import OF_A_GRADIENTS_PENALTY, SCALINGS, Scaling
from grader.contracts.unusual import declare_unusual
from grader.text import _

PILE_UP = _("The gradients of earlier calls are still in the layer. Each backward pass replaces them.")
UPSTREAM_IGNORED = _("The incoming gradient plays no part in yours. The chain rule multiplies by it.")
MISTAKES = (*SCALINGS, "gradients-pile-up", "upstream-ignored", "autograd")


def layer(
    forward: Unit,
    backward: Unit,
    *,
    inputs: Inputs,
    returns: Sequence[str],
    wrt: str | Sequence[str],
    build: Callable[..., Any] = lambda Layer, **settings: Layer(**settings),
    penalty: str | None = None,
    backward_inputs: Inputs | None = None,
    by_hand: bool = False,
    on_forward: Terms | None = None,
    on_backward: Terms | None = None,
    **terms: Unpack[Terms],
) -> None:
    """`returns` names the output, then a gradient for each of `wrt`. The first input is the batch.

    Two methods make a class, which `build(Class, **other_inputs)` constructs. Two functions make a pair:
    `forward(*inputs)` returns the output and a cache, and `backward(upstream, cache)` the gradients.
    """
    if "checks" in terms:
        raise TypeError("a layer has two units: give `checks` in `on_forward` or in `on_backward`")
    terms = with_cases(terms, inputs)
    fields = {"inputs": inputs, "returns": returns, "wrt": as_names(wrt), "penalty": penalty, "upstream": UPSTREAM}
    driver = _driver(forward, backward, build, fields)
    driver.argument_names(terms["cases"][0])

    ahead = Contract(forward, replace(driver, outputs=returns[:1]), terms | (on_forward or {}))
    ahead.declare("output", Driver.plain, title=_("The output is right."), weight=2)
    ahead.declare_added(Driver.plain, kind="value", after=["output"])
    declare_unusual(ahead, Driver.plain, Trial.same_as_reference, after=forward.correctness, weight=0.5)
    ahead.declare_loop_free(Driver.measured, sizes_of(inputs))
    ahead.close(MISTAKES)

    driver = replace(driver, inputs=backward_inputs or inputs, outputs=driver.gradients, is_by_hand=by_hand)
    back = Contract(backward, driver, terms | (on_backward or {}), related=[forward])
    _declare_backward(back, forward)
    _know_mistakes(back, driver)
    back.close(MISTAKES)


def _driver(forward: Unit, backward: Unit, build: Callable[..., Any], fields: dict[str, Any]) -> Layer:
    ahead, back = forward.target, backward.target
    if ahead is None or back is None or bool(ahead.method) != bool(back.method):
        raise ValueError("a layer needs two methods of one class, or two functions")
    if ahead.method and back.method:
        return LayerClass(name=ahead.name, forward=ahead.method, backward=back.method, build=build, **fields)
    backward.uses = tuple(dict.fromkeys((*backward.uses, ahead)))
    return LayerPair(forward=ahead.name, backward=back.name, **fields)


def _declare_backward(contract: Contract, forward: Unit) -> None:
    driver: Layer = contract.driver
    gradient: Tuning = {"kind": "gradient", "after": [forward], "judge": autograd.same_by_hand}
    for name in driver.gradients:
        title = _("`{name}` is right.", name=name)
        contract.declare(name, Driver.plain, title=title, outputs=[name], ordinary=True, usual=gradient)
    plain = contract.unit.correctness
    for name in driver.gradients[1:] if driver.penalty else ():
        title = _("`{strength}` adds the penalty's gradient to `{name}`.", strength=driver.penalty, name=name)
        contract.declare(f"{name}_penalty", Driver.share_of_the_penalty, title=title, outputs=[name], kind="gradient")
    first_call: Tuning = {"after": [forward, *driver.gradients]}
    penalties = contract.unit.checks[len(plain) :]
    contract.declare_added(Driver.plain, **gradient | first_call)
    covered = [check for check in contract.unit.correctness if check not in penalties]
    title = _("The gradients agree with central differences of your own forward pass.")
    declare_differences(contract, title, after=[forward, *covered])
    title, cases = _("A pass owes nothing to the others."), contract.terms["cases"][:2]
    contract.declare(
        "second_call", type(driver).second_call, title=title, cases=cases, kind="behaviour", usual=first_call
    )
    declare_unusual(
        contract, Driver.plain, autograd.same_by_hand, without=["integer-values"], after=[forward, *covered]
    )
    contract.declare_loop_free(Driver.measured, sizes_of(driver.inputs), strength=FAINT, after=[forward])


def _know_mistakes(contract: Contract, driver: Layer) -> None:
    has_parameters, is_class = len(driver.gradients) > 1, isinstance(driver, LayerClass)
    names = ["gradient-sign"]
    if has_parameters:
        names.append("mean-twice")
    if has_parameters and is_class:
        contract.know(
            "gradients-pile-up", PILE_UP, functools.partial(_piling_up, driver.backward, driver.gradients[1:])
        )
        names += OF_A_GRADIENTS_PENALTY if driver.penalty else ()
    for name in names:
        forms = [_ScaledLayer(form, name == "gradient-sign", driver) for form in SCALINGS[name].forms]
        contract.know(name, SCALINGS[name].hint, *(form.of_class if is_class else form.of_function for form in forms))
    if not is_class:
        contract.know("upstream-ignored", UPSTREAM_IGNORED, _ignoring_upstream)
    if driver.is_by_hand:
        contract.know("autograd", autograd.HINT)


@dataclass(frozen=True)
class _ScaledLayer:
    """Wraps a backward pass, and scales the gradients of the parameters."""

    scaling: Scaling
    scales_the_input_too: bool
    driver: Layer

    def of_function(self, reference: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(reference)
        def mistaken(upstream: Any, cache: Any) -> Any:
            returned, N = reference(upstream, cache), len(upstream)
            if len(self.driver.gradients) == 1:
                return self._of_the_input(returned, N)
            return self._of_the_input(returned[0], N), *(self.scaling.gradient.of(each, N) for each in returned[1:])

        return mistaken

    def of_class(self, Reference: type) -> type:
        backward, names = getattr(Reference, self.driver.backward), self.driver.gradients[1:]
        penalty = self.driver.penalty

        def mistaken(layer: Any, upstream: Any, *args: Any, **options: Any) -> Any:
            returned, N = backward(layer, upstream, *args, **options), len(upstream)
            penalised = [1 * getattr(layer, name) for name in names]
            if penalty and (strength := getattr(layer, penalty, 0)):
                setattr(layer, penalty, 0.0)
                backward(layer, upstream, *args, **options)
                setattr(layer, penalty, strength)
            for name, with_penalty in zip(names, penalised, strict=True):
                setattr(layer, name, self.scaling.of_gradient(getattr(layer, name), with_penalty, N))
            return self._of_the_input(returned, N)

        return type(Reference.__name__, (Reference,), {self.driver.backward: mistaken})

    def _of_the_input(self, gradient: Any, N: int) -> Any:
        return self.scaling.gradient.of(gradient, N) if self.scales_the_input_too else gradient


def _ignoring_upstream(reference: Callable[..., Any]) -> Callable[..., Any]:
    return lambda upstream, cache: reference(0 * upstream + 1, cache)


def _piling_up(method: str, names: Sequence[str], Reference: type) -> type:
    def mistaken(layer: Any, *args: Any, **options: Any) -> Any:
        returned = getattr(Reference, method)(layer, *args, **options)
        totals = vars(layer).setdefault("piled_up", {})
        for name in names:
            totals[name] = totals.get(name, 0) + getattr(layer, name)
            setattr(layer, name, 1 * totals[name])
        return returned

    return type(Reference.__name__, (Reference,), {method: mistaken})
