"""The contract of an activation: a function of each entry, and the gradient that passes back through it."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, Unpack

import numpy as np

from grader.checks.claims import Rng
from grader.checks.declare import Unit
from grader.checks.situations import Situation
from grader.contracts.contract import Contract, Terms, Tuning, usual_cases
from grader.contracts.derivatives import autograd
from grader.contracts.derivatives.drivers import Differentiable, Passes
from grader.contracts.derivatives.losses import declare_differences, driver_of, situations_of
from grader.contracts.derivatives.scalings import SCALINGS
from grader.contracts.driver import Arguments, Inputs, as_names
from grader.contracts.exploring import Offer
from grader.text import _

ON_REQUEST = (Situation.EXACT_ZEROS, Situation.SAME_INPUTS)
"""The derivative at 0 is a matter of convention, and an activation that works in place is common."""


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
    fields: dict[str, Any] = {"inputs": inputs, "returns": returns, "wrt": as_names(wrt), "is_by_hand": by_hand}
    upstream = Differentiable(**fields).argument_names(terms.get("cases", usual_cases(inputs))[0])[1]
    contract = Contract(unit, driver_of(passes, upstream=upstream, **fields), terms)
    plain, same, at_zero = Differentiable.plain, autograd.same_by_hand, functools.partial(_with_a_zero, inputs)
    title = _("The activations are right.")
    contract.declare("value", title, plain, inputs=at_zero, outputs=returns[:1], judge=same, weight=2)
    for number, name in enumerate(contract.driver.gradients):
        gradient = Tuning(outputs=[name], judge=same, kind="gradient", ordinary=True, weight=2.5)
        contract.declare(name if number else "gradient", _("`{name}` is right.", name=name), plain, **gradient)
    contract.declare_added(plain)
    title = _("The backward pass agrees with central differences of your own activations.")
    declare_differences(contract, title, weight=0.5)
    situations = [each for each in situations_of(contract) if each not in ON_REQUEST]
    contract.explore(Offer(situations, ON_REQUEST), plain, judge=same, after=unit.ordinary)
    contract.declare_loop_free(Differentiable.measured)
    for name, (hint, change) in {} if passes else MISTAKES.items():
        contract.know(name, hint, functools.partial(_wrapped, change))
    contract.close({"autograd": autograd.HINT} if by_hand else {}, may_rename=[*MISTAKES, "autograd"])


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
