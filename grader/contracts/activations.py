"""The contract of an activation: a function of each entry, and the gradient that passes back through it."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, Unpack

import numpy as np

from grader.checks.claims import Rng
from grader.checks.declare import Unit
from grader.contracts import autograd
from grader.contracts.contract import Contract, Inputs, Terms, Tuning, sizes_of, with_cases
from grader.contracts.drivers import Adapted, Arguments, Driver, OneCall, Passes, as_names
from grader.contracts.losses import declare_differences
from grader.contracts.scalings import SCALINGS
from grader.contracts.unusual import declare_unusual
from grader.text import _


def preactivations(rng: Rng, N: int, D: int, **settings: Any) -> Arguments:
    """`H` goes from near a kink at 0, but never on it, to saturation, on both sides. Settings are passed on."""
    half = N * D // 2
    sides = -np.geomspace(0.02, 9, half), np.geomspace(0.02, 9, N * D - half)
    H = rng.permutation(np.hstack(sides)) * rng.uniform(0.8, 1.2, N * D)
    return {"H": H.reshape(N, D), "dA": rng.randn(N, D), **settings}


def activation(
    unit: Unit,
    *,
    inputs: Inputs = preactivations,
    returns: Sequence[str] = ("A", "dH"),
    wrt: str | Sequence[str] = "H",
    passes: Passes | None = None,
    by_hand: bool = False,
    **terms: Unpack[Terms],
) -> None:
    """The first input is the pre-activations, and the second the incoming gradient."""
    terms = with_cases(terms, inputs)
    fields: dict[str, Any] = {"inputs": inputs, "returns": returns, "wrt": as_names(wrt), "is_by_hand": by_hand}
    fields["upstream"] = Driver(**fields).argument_names(terms["cases"][0])[1]
    driver = Adapted(passes=passes, **fields) if passes else OneCall(**fields)
    contract, same = Contract(unit, driver, terms), autograd.same_by_hand

    at_zero = functools.partial(_with_a_zero, inputs)
    title = _("The activations are right.")
    contract.declare("value", Driver.plain, title=title, inputs=at_zero, outputs=returns[:1], judge=same, weight=2)
    for name in driver.gradients:
        check = "gradient" if name == driver.gradients[0] else name
        title = _("`{name}` is right.", name=name)
        gradient: Tuning = {"outputs": [name], "judge": same, "kind": "gradient", "ordinary": True}
        contract.declare(check, Driver.plain, title=title, weight=2.5, usual=gradient)
    contract.declare_added(Driver.plain)
    title = _("The backward pass agrees with central differences of your own activations.")
    declare_differences(contract, title, weight=0.5)
    # The derivative at 0 is a matter of convention, and `value` has its zero.
    declare_unusual(contract, Driver.plain, same, without=["exact-zeros"], weight=0.5)
    contract.declare_loop_free(Driver.measured, sizes_of(inputs))

    if not passes:
        for name, (hint, change) in MISTAKES.items():
            contract.know(name, hint, functools.partial(_wrapped, change))
    if by_hand:
        contract.know("autograd", autograd.HINT)
    contract.close([*MISTAKES, "autograd"])


def _with_a_zero(inputs: Inputs, rng: Rng, /, **case: Any) -> Arguments:
    """The derivative at 0 is a matter of convention, but the value is not."""
    arguments = inputs(rng, **case)
    next(iter(arguments.values())).flat[0] = 0
    return arguments


def _wrapped(change: Callable[..., Any], reference: Callable[..., Any]) -> Callable[..., Any]:
    return functools.update_wrapper(functools.partial(change, reference), reference)


def _wrong_sign(reference: Callable[..., Any], H: Any, dA: Any, *settings: Any) -> Any:
    return reference(H, -dA, *settings)


def _upstream_ignored(reference: Callable[..., Any], H: Any, dA: Any, *settings: Any) -> Any:
    return reference(H, 0 * dA + 1, *settings)


def _derivative_skipped(reference: Callable[..., Any], H: Any, dA: Any, *settings: Any) -> Any:
    A, _dH, *rest = reference(H, dA, *settings)
    return A, dA, *rest


MISTAKES = {
    "gradient-sign": (SCALINGS["gradient-sign"].hint, _wrong_sign),
    "upstream-ignored": (
        _("You return the derivative of the activation alone. The chain rule multiplies it by the incoming gradient."),
        _upstream_ignored,
    ),
    "derivative-skipped": (
        _("The incoming gradient comes back unchanged. It must first pass through the derivative of the activation."),
        _derivative_skipped,
    ),
}
