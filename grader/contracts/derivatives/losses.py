"""The contract of a loss: a single number, and its gradients."""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Unpack

from grader.checks.claims import Finding, Judge, Rng, Trial
from grader.checks.declare import Probe, Unit
from grader.checks.situations import Situation, situations_in
from grader.checks.types.differences import TOLERANCE, MatchesDifferences, agrees_with_differences
from grader.checks.types.own_loops import OwnLoops
from grader.contracts.contract import Contract, Terms, Tuning
from grader.contracts.derivatives import autograd
from grader.contracts.derivatives.drivers import FAINT, Adapted, Differentiable, OneCall, Passes
from grader.contracts.derivatives.scales import AnyReduction
from grader.contracts.derivatives.scalings import OF_A_GRADIENTS_PENALTY, SCALINGS, Scaling
from grader.contracts.driver import EARLIER_CALLS, Inputs, as_names
from grader.contracts.exploring import REAL_VALUES, Offer
from grader.contracts.values import free_input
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
    driver = driver_of(passes, inputs=inputs, returns=returns, wrt=as_names(wrt), penalty=penalty, is_by_hand=by_hand)
    contract = Contract(unit, driver, terms)
    arguments = driver.argument_names(contract.cases[0])
    if reduction == "any":
        batches = variations or {_("a larger batch"): {}}
        _declare_up_to_scale(contract, AnyReduction([returns[0], *driver.gradients], batches))
    else:
        _declare_exact(contract)
        if not passes:
            _know_scalings(contract, reduction, arguments.index(penalty) if penalty else None)
    if instead_of:
        title, own_loops = _("The naive version has loops of its own."), OwnLoops(tuple(instead_of), False)
        contract.declare("own_loops", title, Differentiable.measured, own_loops, kind="vectorization", strength=FAINT)
    contract.close({"autograd": autograd.HINT} if by_hand else {}, may_rename=[*SCALINGS, "autograd"])


def driver_of(passes: Passes | None, **fields: Any) -> Differentiable:
    return Adapted(passes=passes, **fields) if passes else OneCall(**fields)


def situations_of(contract: Contract) -> list[Situation]:
    """For a loss or an activation. Nobody needs the gradient for integers, and `zeros_like` is a fair start for one."""
    driver = contract.driver
    takes_integers = free_input(driver.inputs(Rng(0), **contract.cases[0])) not in driver.wrt
    histories = EARLIER_CALLS if isinstance(driver, Adapted) else ()
    return [*REAL_VALUES, *[Situation.INTEGER_VALUES] * takes_integers, *histories, Situation.SAME_INPUTS]


def declare_differences(contract: Contract, title: str, /, **defaults: Unpack[Tuning]) -> None:
    """By default it relies on the unit's checks of values and gradients, whose failures it can explain."""
    usual = Tuning(
        kind="gradient",
        judge=agrees_with_differences,
        tolerance=max(TOLERANCE, contract.terms.get("tolerance", 0)),
        cases=contract.cases[:1],
        after=[check for check in contract.unit.checks if check.kind in ("value", "gradient")],
    )
    probe = Differentiable.against_own_value
    contract.declare("numerical_gradient", title, probe, MatchesDifferences(), **usual | defaults)


def _declare_exact(contract: Contract) -> None:
    driver, declare, plain = contract.driver, contract.declare, Differentiable.plain
    value, gradient = Tuning(outputs=driver.returns[:1]), Tuning(outputs=driver.gradients, kind="gradient")
    same = Tuning(judge=autograd.same_by_hand)
    if (name := driver.penalty) is None:
        declare("value", _("The loss is right."), plain, **value | same | Tuning(weight=3))
        declare("gradient", _("The gradient is right."), plain, **gradient | same | Tuning(weight=4))
    else:
        title = _("With `{name} = 0`, the loss is right.", name=name)
        declare("data_loss", title, plain, **value | same | Tuning(weight=4))
        title = _("With `{name} = 0`, the gradient is right.", name=name)
        declare("data_gradient", title, plain, **gradient | same | Tuning(weight=5))
        share = Differentiable.share_of_the_penalty
        declare("penalty", _("`{name}` adds the penalty to the loss.", name=name), share, **value)
        declare("penalty_gradient", _("`{name}` adds the penalty's gradient.", name=name), share, **gradient)
    for name in driver.returns[1 + len(driver.wrt) :]:
        declare(name, _("`{name}` is right.", name=name), plain, **same | Tuning(outputs=[name]))
    contract.declare_added(plain)
    declare_differences(contract, _("The gradient agrees with central differences of your own loss."), strength=0.3)
    both = [driver.returns[0], *driver.gradients]
    _explore(contract, plain, autograd.same_by_hand, outputs=both, weight=1)
    contract.declare_loop_free(Differentiable.measured, outputs=both, strength=FAINT, weight=2)


def _declare_up_to_scale(contract: Contract, scales: AnyReduction) -> None:
    driver, declare, probe = contract.driver, contract.declare, scales.probe
    title = _("The loss is right, as a sum or a mean.")
    declare("value", title, probe, outputs=driver.returns[:1], judge=scales.same, weight=2)
    title = _("The gradient is right, as a sum or a mean.")
    declare("gradient", title, probe, outputs=driver.gradients, judge=scales.same, kind="gradient", weight=3)
    title, first = _("The value and the gradient use the same factor."), contract.cases[:1]
    contract.require("same_factor", title, probe, scales.consistent, kind="advice", cases=first, after=[contract.unit])
    contract.declare_added(probe, judge=scales.same)
    _explore(contract, probe, scales.same)
    contract.declare_loop_free(Differentiable.measured, judge=scales.same)


def _explore(contract: Contract, probe: Probe, judge: Judge, /, **defaults: Unpack[Tuning]) -> None:
    """On large inputs, a harmless guard in a logarithm shows in the loss. It counts there only on the author's own."""
    value, counts = contract.driver.returns[0], callable(contract.terms.get("unusual", {}).get("large-values"))

    def allowing_a_guard(trial: Trial) -> Iterable[Finding]:
        if counts or Situation.LARGE_VALUES not in situations_in(trial.sizes):
            return judge(trial)
        others = {name: each for name, each in trial.expected.items() if name.partition(" ")[0] != value}
        return judge(replace(trial, expected=others))

    offer = Offer(situations_of(contract), [Situation.INTEGER_VALUES], fixed=["C"])
    contract.explore(offer, probe, **Tuning(judge=allowing_a_guard, after=contract.unit.ordinary) | defaults)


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
    case = contract.cases[0]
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
