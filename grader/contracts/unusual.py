"""Inputs that are allowed, yet easy to forget. One check of each contract tries them, a kind in each case."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from grader.checks.claims import Advice, Array, Findings, Judge, Rng, Trial, holds
from grader.checks.declare import Probe
from grader.checks.mistakes import INPUT_KIND, UNUSUAL_INPUTS
from grader.checks.types.base import CheckType
from grader.contracts.contract import Contract, Inputs, Tuning, sizes_of
from grader.contracts.drivers import Arguments, Driver, Results
from grader.sandbox.child.subject import takes_tensors
from grader.sandbox.replies import Label
from grader.text import _

Case = Mapping[str, Any]

TITLE = _("It works on all the inputs that the statement allows.")
LARGEST, SMALLEST = 20, 0.01
"""What the largest entry becomes. The square of its exponential is still finite in float32."""


def declare_unusual(
    contract: Contract, probe: Probe, judge: Judge, /, without: Sequence[str] = (), **defaults: Any
) -> None:
    """For a contract with `inputs`. `without` lists the kinds that are tried only if the author asks for them."""
    driver, first = contract.driver, contract.terms["cases"][0]
    arguments = driver.inputs(Rng(0), **first)
    data = free_input(arguments)
    cases = of_other_sizes(driver.inputs, first) | {kind: [first] for kind in CHANGES if data}
    # Nobody needs the gradient for integers, and `zeros_like` is a fair way to start one.
    if data in driver.wrt and any(name in driver.gradients for name in driver.wanted):
        del cases["integer-values"]
    own = authors_inputs(contract)
    cases = {kind: each for kind, each in cases.items() if kind not in without} | {kind: [first] for kind in own}
    drawing = _Unusual(probe, data or next(iter(arguments)), own)
    settings = {"judge": partial(_fairly, judge), **defaults}
    declare_kinds(contract, drawing.probe, cases, **settings)


def declare_kinds(
    contract: Contract,
    probe: Probe,
    cases: Mapping[str, Sequence[Case]],
    check_type: CheckType | None = None,
    /,
    **defaults: Any,
) -> None:
    """The probe is told the kind of each case, as `inputs`."""
    chosen = dict(cases)
    for kind, each in contract.terms.get("unusual", {}).items():
        if kind not in UNUSUAL_INPUTS:
            raise ValueError(f"`unusual` has no kind `{kind}`. It has: {', '.join(UNUSUAL_INPUTS)}")
        if not callable(each):
            chosen[kind] = each or ()
    labelled = [{**case, INPUT_KIND: kind} for kind, each in chosen.items() for case in each]
    if labelled:
        tuning: Tuning = {"title": TITLE, "kind": "behaviour", "cases": labelled, "after": contract.unit.ordinary}
        contract.declare("unusual_inputs", probe, check_type, usual=tuning, **defaults)


def authors_inputs(contract: Contract) -> dict[str, Inputs]:
    """The kinds that the author draws in a way of their own."""
    return {kind: each for kind, each in contract.terms.get("unusual", {}).items() if callable(each)}


def of_other_sizes(inputs: Inputs, first: Case) -> dict[str, Sequence[Case]]:
    sizes = [name for name in sizes_of(inputs) if type(first.get(name)) is int]
    cases: dict[str, Sequence[Case]] = {}
    if "N" in sizes:
        cases["one-sample"] = [{**first, "N": 1}]
    if len(sizes) > 1:
        cases["equal-sizes"] = [{**first, **dict.fromkeys(sizes, first[sizes[1]])}]
    return cases


def free_input(arguments: Arguments) -> str | None:
    """The first that may hold any real number. Labels, probabilities and variances are left alone."""
    for name, value in arguments.items():
        holds_floats = isinstance(value, np.ndarray) and value.dtype.kind == "f" and value.size > 0
        if holds_floats and value.min() < 0 < value.max() and (value % 1).any():
            return name
    return None


@dataclass(frozen=True)
class _Unusual:
    usual_probe: Probe
    data: str
    """The input that is changed."""
    own_inputs: Mapping[str, Inputs]

    def probe(self, driver: Driver, code: Any, rng: Rng, /, **case: Any) -> Results:
        kind, seed = case.pop(INPUT_KIND), rng.randint(2**31)
        inputs = self.own_inputs.get(kind) or with_a_change(driver.inputs, self.data, CHANGES.get(kind, np.asarray))
        if kind == "large-values" and driver.upstream:
            inputs = partial(_with_a_large, driver.upstream, inputs)

        def observed(inputs: Inputs) -> Results:
            return dict(self.usual_probe(replace(driver, inputs=inputs), code, Rng(seed), **case))

        if kind != "integer-values":
            return observed(inputs)
        from_floats = observed(with_a_change(inputs, self.data, partial(np.asarray, dtype=float)))
        # torch multiplies no matrix of integers by one of floats.
        from_integers = from_floats if takes_tensors(code) else observed(inputs)
        return from_integers | {_from_floats(name): value for name, value in from_floats.items()}


def with_a_change(inputs: Inputs, name: str, change: Callable[[Array], Array]) -> Inputs:
    def changed_inputs(rng: Rng, /, **case: Any) -> Arguments:
        arguments = inputs(rng, **case)
        is_an_array = isinstance(arguments[name], np.ndarray)
        return arguments | {name: change(arguments[name])} if is_an_array else arguments

    return changed_inputs


def _with_a_large(name: str, inputs: Inputs, rng: Rng, /, **case: Any) -> Arguments:
    arguments = inputs(rng, **case)
    return arguments | {name: _with_largest(LARGEST, arguments[name])} if name in arguments else arguments


def _fairly(judge: Judge, trial: Trial) -> Findings:
    """An overflow is only advised against. Integers are held to what the reference makes of them as floats."""
    arrays = [value for value in trial.seen.values() if not isinstance(value, str)]
    if trial.sizes[INPUT_KIND] == "large-values" and not all(np.isfinite(each).all() for each in arrays):
        yield Advice(_("On larger numbers, the result is not finite. Look for an exponential that overflows."))
        yield holds(True, "")
        return
    twins = {name: _from_floats(name).text for name in trial.expected}
    from_floats = {name: trial.expected[twin] for name, twin in twins.items() if twin in trial.expected}
    yield from judge(replace(trial, expected=from_floats or trial.expected))


def _from_floats(name: str | Label) -> Label:
    return replace(name if isinstance(name, Label) else Label(name, name), text=f"{name} (from floats)")


def _with_largest(largest: float, array: Array) -> Array:
    return array * (largest / np.abs(array).max())


def _with_zeros(array: Array) -> Array:
    """Every third entry along each axis, so that no line of two or more is all zeros."""
    return np.where(np.indices(array.shape).sum(axis=0) % 3 == 1, 0, array)


def _as_integers(array: Array) -> Array:
    """Away from zero, so that the sizes stay much the same."""
    return (np.sign(array) * np.ceil(np.abs(array))).astype(np.int64)


CHANGES: dict[str, Callable[[Array], Array]] = {
    "large-values": partial(_with_largest, LARGEST),
    "small-values": partial(_with_largest, SMALLEST),
    "exact-zeros": _with_zeros,
    "integer-values": _as_integers,
}
