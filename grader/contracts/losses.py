"""The contract of a loss: a single number, and its gradients."""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Unpack

from grader.checks.claims import Finding, Judge, Rng, Trial
from grader.checks.declare import Unit
from grader.checks.mistakes import INPUT_KIND
from grader.checks.types.base import HasProperty
from grader.checks.types.differences import TOLERANCE, MatchesDifferences, agrees_with_differences
from grader.checks.types.own_loops import OwnLoops
from grader.contracts import autograd
from grader.contracts.any_reduction import AnyReduction
from grader.contracts.contract import Contract, Inputs, Terms, Tuning, sizes_of, with_cases
from grader.contracts.drivers import FAINT, Adapted, Driver, OneCall, Passes, as_names
from grader.contracts.scalings import OF_A_GRADIENTS_PENALTY, SCALINGS, Scaling
from grader.contracts.unusual import declare_unusual
from grader.text import _

Reduction = Literal["mean", "sum", "any", "none"]
OF_A_REDUCTION = {"mean": ("missing-mean", "mean-twice"), "sum": ("mean-for-sum",), "none": ()}


def loss(
    unit: Unit,
    *,
    inputs: Inputs,
    returns: Sequence[str],
    wrt: str | Sequence[str],
    penalty: str | None = None,
    reduction: Reduction = "mean",
    variations: Mapping[str, Mapping[str, Any]] | None = None,
    passes: Passes | None = None,
    by_hand: bool = False,
    instead_of: Sequence[str] = (),
    **terms: Unpack[Terms],
) -> None:
    """`returns` names the loss, a gradient for each of `wrt`, then anything else.

    `penalty` names the argument that sets its strength, which comes last unless `inputs` gives it a place.
    """
    fields: dict[str, Any] = {"inputs": inputs, "returns": returns, "wrt": as_names(wrt), "penalty": penalty}
    driver = Adapted(passes=passes, is_by_hand=by_hand, **fields) if passes else OneCall(is_by_hand=by_hand, **fields)
    contract = Contract(unit, driver, with_cases(terms, inputs))
    arguments = driver.argument_names(contract.terms["cases"][0])
    if reduction == "any":
        batches = variations or {_("a larger batch"): {}}
        _declare_up_to_scale(contract, AnyReduction([returns[0], *driver.gradients], batches))
    else:
        _declare_exact(contract)
        if not passes:
            _know_scalings(contract, reduction, arguments.index(penalty) if penalty else None)
    if instead_of:
        naive: Tuning = {"title": _("The naive version has loops of its own."), "kind": "vectorization"}
        contract.declare("own_loops", Driver.measured, OwnLoops(tuple(instead_of), False), naive, strength=FAINT)
    if by_hand:
        contract.know("autograd", autograd.HINT)
    contract.close([*SCALINGS, "autograd"])


def declare_differences(contract: Contract, title: str, /, **defaults: Unpack[Tuning]) -> None:
    """By default it relies on the unit's checks of values and gradients, whose failures it can explain."""
    covered = [check for check in contract.unit.checks if check.kind in ("value", "gradient")]
    settings: Tuning = {
        "title": title,
        "kind": "gradient",
        "judge": agrees_with_differences,
        "tolerance": max(TOLERANCE, contract.terms.get("tolerance", 0)),
        "cases": contract.terms["cases"][:1],
        "after": covered,
        **defaults,
    }
    contract.declare("numerical_gradient", Driver.against_own_value, MatchesDifferences(), **settings)


def _declare_exact(contract: Contract) -> None:
    driver, declare = contract.driver, contract.declare
    value: Tuning = {"outputs": driver.returns[:1]}
    gradient: Tuning = {"outputs": driver.gradients, "kind": "gradient"}
    same: Tuning = {"judge": autograd.same_by_hand}
    if driver.penalty is None:
        declare("value", Driver.plain, title=_("The loss is right."), weight=3, usual=value | same)
        declare("gradient", Driver.plain, title=_("The gradient is right."), weight=4, usual=gradient | same)
    else:
        title = _("With `{name} = 0`, the loss is right.", name=driver.penalty)
        declare("data_loss", Driver.plain, title=title, weight=4, usual=value | same)
        title = _("With `{name} = 0`, the gradient is right.", name=driver.penalty)
        declare("data_gradient", Driver.plain, title=title, weight=5, usual=gradient | same)
        title = _("`{name}` adds the penalty to the loss.", name=driver.penalty)
        declare("penalty", Driver.share_of_the_penalty, title=title, usual=value)
        title = _("`{name}` adds the penalty's gradient.", name=driver.penalty)
        declare("penalty_gradient", Driver.share_of_the_penalty, title=title, usual=gradient)
    for name in driver.returns[1 + len(driver.wrt) :]:
        declare(name, Driver.plain, title=_("`{name}` is right.", name=name), outputs=[name], usual=same)
    contract.declare_added(Driver.plain)
    declare_differences(contract, _("The gradient agrees with central differences of your own loss."), strength=0.3)
    both = [driver.returns[0], *driver.gradients]
    declare_unusual(contract, Driver.plain, _allowing_a_guard(contract, autograd.same_by_hand), outputs=both)
    contract.declare_loop_free(Driver.measured, sizes_of(driver.inputs), outputs=both, strength=FAINT, weight=2)


def _declare_up_to_scale(contract: Contract, scales: AnyReduction) -> None:
    driver, declare, probe = contract.driver, contract.declare, scales.probe
    title = _("The loss is right, as a sum or a mean.")
    declare("value", probe, title=title, outputs=driver.returns[:1], judge=scales.same, weight=2)
    title = _("The gradient is right, as a sum or a mean.")
    declare("gradient", probe, title=title, outputs=driver.gradients, judge=scales.same, kind="gradient", weight=3)
    advice: Tuning = {"kind": "advice", "cases": contract.terms["cases"][:1], "after": [contract.unit]}
    title = _("The value and the gradient use the same factor.")
    declare("same_factor", probe, HasProperty(), title=title, judge=scales.consistent, usual=advice)
    contract.declare_added(probe, judge=scales.same)
    declare_unusual(contract, probe, _allowing_a_guard(contract, scales.same), weight=0.5)
    contract.declare_loop_free(Driver.measured, sizes_of(driver.inputs), judge=scales.same)


def _allowing_a_guard(contract: Contract, judge: Judge) -> Judge:
    """On large inputs, a harmless guard in a logarithm shows in the loss. It counts there only on the author's own."""
    if callable(contract.terms.get("unusual", {}).get("large-values")):
        return judge
    value = contract.driver.returns[0]

    def without_a_large_value(trial: Trial) -> Iterable[Finding]:
        if trial.sizes[INPUT_KIND] != "large-values":
            return judge(trial)
        others = {name: each for name, each in trial.expected.items() if name.partition(" ")[0] != value}
        return judge(replace(trial, expected=others))

    return without_a_large_value


def _know_scalings(contract: Contract, reduction: str, penalty_position: int | None) -> None:
    names = [*OF_A_REDUCTION[reduction], "gradient-left-zero", "gradient-sign", "loss-sign"]
    if penalty_position is not None:
        names += ["penalty-missing-from-loss", *OF_A_GRADIENTS_PENALTY]
    batch = _batch_position(contract)
    for name in names:
        forms = [_Scaled(form, len(contract.driver.wrt), batch, penalty_position) for form in SCALINGS[name].forms]
        contract.know(name, SCALINGS[name].hint, *forms)


def _batch_position(contract: Contract) -> int:
    """The first argument that has `N` rows, or else the first of all."""
    case = contract.terms["cases"][0]
    shapes = [getattr(each, "shape", ()) for each in contract.driver.inputs(Rng(0), **case).values()]
    return next((at for at, shape in enumerate(shapes) if shape[:1] == (case.get("N"),)), 0)


@dataclass(frozen=True)
class _Scaled:
    """Wraps a loss. A second call, with no penalty, tells the two terms apart."""

    scaling: Scaling
    gradients: int
    batch_position: int
    penalty_position: int | None

    def __call__(self, reference: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(reference)
        def mistaken(*args: Any, **options: Any) -> tuple[Any, ...]:
            penalised = plain = reference(*args, **options)
            if self.penalty_position is not None:
                plain = reference(*[0.0 if at == self.penalty_position else arg for at, arg in enumerate(args)])
            results, N = list(penalised), len(args[self.batch_position])
            results[0] = self.scaling.of_value(plain[0], penalised[0], N)
            for at in range(1, 1 + self.gradients):
                results[at] = self.scaling.of_gradient(plain[at], penalised[at], N)
            return tuple(results)

        return mistaken
