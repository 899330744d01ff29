"""The contract of an `nn.Module` that must compute what the reference's does, given the same weights."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

import numpy as np

from grader.checks.claims import NOTHING, Array, Doubt, Findings, Trial, holds
from grader.checks.declare import Unit
from grader.checks.situations import Situation
from grader.contracts.contract import Contract, Terms, Tuning
from grader.contracts.driver import EARLIER_CALLS, Inputs
from grader.contracts.exploring import REAL_VALUES, Offer
from grader.contracts.modules.module_driver import ABOUT_THE_MODULE, IN_USE, ModuleDriver
from grader.text import _

HISTORIES = (*EARLIER_CALLS, Situation.TWO_USES, Situation.TWO_INSTANCES, Situation.BACK_TO_TRAINING)
OFFER = Offer(
    [*REAL_VALUES, Situation.EVAL_MODE, Situation.NO_GRAD, *HISTORIES, Situation.SAME_INPUTS],
    on_request=[Situation.FLOAT32, Situation.FLOAT64],
)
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
    build: Callable[..., Any],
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
    driver = ModuleDriver(inputs=inputs, build=build, optional_biases=optional_biases, has_modes=has_modes)
    contract = Contract(unit, driver, Terms(tolerance=1e-3) | terms)
    declare, require = contract.declare, contract.require
    compared = Tuning(judge=_same_when_arranged, after=["parameters", "output"])

    title = _("It has the parameters that the statement gives, and torch knows of them.")
    require("parameters", title, ModuleDriver.inventory, _registered)
    title = _("With the same weights, the output in training is right.")
    declare("output", title, ModuleDriver.in_training, judge=_same_when_arranged, after=["parameters"], weight=4)
    title = _("The input and every parameter get the right gradient.")
    declare("gradients", title, ModuleDriver.gradients, **compared | Tuning(kind="gradient", weight=2))
    if has_modes or has_stated_start:
        title = _("A new module starts as the statement says.")
        declare("initial", title, ModuleDriver.as_built, kind="behaviour", after=["output"], weight=0.5)
    if has_modes:
        title = _("After some training, the output in `eval()` mode is right, and changes nothing.")
        declare("eval_mode", title, ModuleDriver.in_evaluation, **compared | Tuning(kind="behaviour", weight=2))
        title, first = _("Its `state_dict` restores it."), contract.cases[:1]
        after = ["parameters", "initial"]
        require("saved", title, ModuleDriver.restored, _restored, cases=first, after=after, requires=["output"])
        title = _("What it keeps from one step to the next is no part of the graph.")
        require("no_graph", title, ModuleDriver.kept, _keeps_no_graph, cases=first, after=["parameters"], weight=0.5)
    contract.declare_added(ModuleDriver.in_training, **compared)
    contract.explore(OFFER, ModuleDriver.in_a_scenario, judge=_same_when_arranged)
    contract.declare_loop_free(ModuleDriver.measured, judge=_has_an_output)
    contract.close(CAUSES)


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


def _without_unused_layers(trial: Trial) -> Trial:
    """Only `parameters` charges for a layer that is owned and never called."""

    def in_use(observed: Mapping[str, Any]) -> Mapping[str, Any]:
        return {
            name.removeprefix(IN_USE): each for name, each in observed.items() if name.startswith(IN_USE)
        } or observed

    if str(trial.seen.get("shapes")) == trial.expected["shapes"]:
        return replace(trial, expected={name: it for name, it in trial.expected.items() if not name.startswith(IN_USE)})
    return replace(trial, seen=in_use(trial.seen), expected=in_use(trial.expected))


def _same_when_arranged(trial: Trial) -> Findings:
    trial = _without_unused_layers(trial)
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
