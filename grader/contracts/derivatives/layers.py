"""The contract of a layer, whose forward and backward passes are two units."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial, wraps
from typing import Any, Unpack

from grader.checks.declare import Check, Unit
from grader.checks.situations import Aspect, Situation
from grader.contracts.contract import Contract, Terms, Tuning
from grader.contracts.derivatives import autograd
from grader.contracts.derivatives.drivers import FAINT
from grader.contracts.derivatives.layer_drivers import UPSTREAM, Layer, LayerClass, LayerPair
from grader.contracts.derivatives.losses import declare_differences
from grader.contracts.derivatives.scalings import OF_A_GRADIENTS_PENALTY, SCALINGS, Scaling
from grader.contracts.driver import EARLIER_CALLS, Inputs, as_names
from grader.contracts.exploring import REAL_VALUES, Offer
from grader.text import _

PILE_UP = _("The gradients of earlier calls are still in the layer. Each backward pass replaces them.")
UPSTREAM_IGNORED = _("The incoming gradient plays no part in yours. The chain rule multiplies by it.")
MISTAKES = (*SCALINGS, "gradients-pile-up", "upstream-ignored", "autograd")
OF_A_CLASS = (*EARLIER_CALLS, Situation.TWO_INSTANCES)


def layer(
    forward: Unit,
    backward: Unit | Sequence[Unit],
    *,
    inputs: Inputs,
    returns: Sequence[str],
    wrt: str | Sequence[str],
    stores: str | Sequence[str] = (),
    build: Callable[..., Any] = lambda Layer, **settings: Layer(**settings),
    penalty: str | None = None,
    backward_inputs: Inputs | None = None,
    by_hand: bool = False,
    on_forward: Terms | None = None,
    on_backward: Terms | None = None,
    **terms: Unpack[Terms],
) -> None:
    """`returns` names the outputs, then a gradient for each of `wrt`. The first input is the batch.

    Two methods make a class, which `build(Class, **other_inputs)` constructs. Two functions make a pair:
    `forward(*inputs)` returns the outputs and a cache, and `backward(*upstreams, cache)` the gradients. `stores`
    names what a pair's forward pass leaves in a dict that it is given, as `argument.key`.
    """
    if "checks" in terms:
        raise TypeError("a layer has two units: give `checks` in `on_forward` or in `on_backward`")
    wrt = as_names(wrt)
    fields = {"returns": returns, "wrt": wrt, "count": len(returns) - len(wrt), "penalty": penalty}
    backward_units = [backward] if isinstance(backward, Unit) else backward
    drivers = [_driver(forward, each, build, inputs=inputs, upstream=UPSTREAM, **fields) for each in backward_units]
    ahead = Contract(forward, replace(drivers[0], outputs=drivers[0].output_names), terms | (on_forward or {}))
    ahead.driver.argument_names(ahead.cases[0])
    _declare_forward(ahead, as_names(stores))
    for unit, driver in zip(backward_units, drivers, strict=True):
        going_back = replace(driver, inputs=backward_inputs or inputs, outputs=driver.gradients, is_by_hand=by_hand)
        back = Contract(unit, going_back, terms | (on_backward or {}), related=[forward])
        _declare_backward(back, forward)
        _know_mistakes(back, going_back)
        back.close(may_rename=MISTAKES)


def _driver(forward: Unit, backward: Unit, build: Callable[..., Any], **fields: Any) -> Layer:
    ahead, back = forward.target, backward.target
    if ahead is None or back is None or bool(ahead.method) != bool(back.method):
        raise ValueError("a layer needs two methods of one class, or two functions")
    if ahead.method and back.method:
        return LayerClass(name=ahead.name, forward=ahead.method, backward=back.method, build=build, **fields)
    backward.uses = tuple(dict.fromkeys((*backward.uses, ahead)))
    return LayerPair(forward=ahead.name, backward=back.name, **fields)


def _declare_forward(contract: Contract, stores: Sequence[str]) -> None:
    contract.declare("output", _("The output is right."), Layer.plain, weight=2)
    if stores:
        contract.declare("stored", _("What it stores is right."), Layer.plain, outputs=stores, kind="behaviour")
    contract.declare_added(Layer.plain, kind="value", after=["output"])
    histories = OF_A_CLASS if isinstance(contract.driver, LayerClass) else ()
    offer = Offer([*REAL_VALUES, Situation.INTEGER_VALUES, *histories, Situation.SAME_INPUTS])
    contract.explore(offer, Layer.plain, outputs=[*contract.driver.outputs, *stores])
    contract.declare_loop_free(Layer.measured)
    contract.close(may_rename=MISTAKES)


def _declare_backward(contract: Contract, forward: Unit) -> None:
    driver: Layer = contract.driver
    gradient = Tuning(kind="gradient", after=[forward], judge=autograd.same_by_hand)
    for name in driver.gradients:
        own = gradient | Tuning(outputs=[name], ordinary=True)
        contract.declare(name, _("`{name}` is right.", name=name), Layer.plain, **own)
    plain = contract.unit.correctness
    for name in driver.gradients[1:] if driver.penalty else ():
        title = _("`{strength}` adds the penalty's gradient to `{name}`.", strength=driver.penalty, name=name)
        contract.declare(f"{name}_penalty", title, Layer.share_of_the_penalty, outputs=[name], kind="gradient")
    penalties = contract.unit.checks[len(plain) :]
    first_call = Tuning(after=[forward, *driver.gradients], judge=autograd.same_by_hand)
    contract.declare_added(Layer.plain, **gradient | first_call)
    covered: list[Unit | Check] = [forward, *(check for check in contract.unit.correctness if check not in penalties)]
    title = _("The gradients agree with central differences of your own forward pass.")
    declare_differences(contract, title, after=covered)
    histories = OF_A_CLASS if isinstance(driver, LayerClass) else (Situation.TWO_USES,)
    later_calls = first_call | Tuning(title=_("A pass owes nothing to the others."), weight=1)
    contract.explore(Offer(histories, only=Aspect.HISTORY), Layer.plain, None, "second_call", **later_calls)
    offer = Offer([*REAL_VALUES, *histories], [Situation.INTEGER_VALUES, Situation.SAME_INPUTS])
    contract.explore(offer, Layer.plain, judge=autograd.same_by_hand, weight=1, after=[*covered, "second_call"])
    contract.declare_loop_free(Layer.measured, strength=FAINT, after=[forward])


def _know_mistakes(contract: Contract, driver: Layer) -> None:
    has_parameters, is_class = len(driver.gradients) > 1, isinstance(driver, LayerClass)
    names = ["gradient-sign", "mean-twice"] if has_parameters else ["gradient-sign"]
    if has_parameters and is_class:
        contract.know("gradients-pile-up", PILE_UP, partial(_piling_up, driver.backward, driver.gradients[1:]))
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
        @wraps(reference)
        def mistaken(upstream: Any, *others: Any) -> Any:
            returned, N = reference(upstream, *others), len(upstream)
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
    return lambda *given: reference(*(0 * upstream + 1 for upstream in given[:-1]), given[-1])


def _piling_up(method: str, names: Sequence[str], Reference: type) -> type:
    def mistaken(layer: Any, *args: Any, **options: Any) -> Any:
        returned = getattr(Reference, method)(layer, *args, **options)
        totals = vars(layer).setdefault("piled_up", {})
        for name in names:
            totals[name] = totals.get(name, 0) + getattr(layer, name)
            setattr(layer, name, 1 * totals[name])
        return returned

    return type(Reference.__name__, (Reference,), {method: mistaken})
