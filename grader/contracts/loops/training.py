"""The contract of a training loop, which is run on toy losses."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Unpack

from grader.checks.claims import Judge, Rng
from grader.checks.declare import Unit
from grader.checks.situations import Situation
from grader.checks.types.base import Cases, Role
from grader.contracts.contract import Contract, Terms, Tuning
from grader.contracts.driver import Driver
from grader.contracts.exploring import Offer
from grader.contracts.loops.sampling import CAUSES, COVERAGE, any_sampler, reaches_every_sample
from grader.contracts.loops.toy_losses import FEATURES, Ledger, bowl, inseparable
from grader.contracts.optimizers import ASCENT
from grader.text import _

Run = Callable[..., tuple[Any, Any]]
"""`run(code, loss, X, W, y, **case)` runs the student's loop from `W`. It returns the last weights and the losses."""
FAR = 30
"""With large values, the weights and the gradients are this many times as large as usual."""


def training_loop(
    unit: Unit, *, run: Run, long_runs: Cases, sampling: Judge = any_sampler, **terms: Unpack[Terms]
) -> None:
    """A case holds `N`, perhaps the `shape` of the weights, and the arguments of `run`.

    `loss(X, W, y, reg=0)` returns a value and a gradient. `long_runs` are the cases in which `sampling` judges the
    batches: they must be long enough for a sampler with replacement to reach every sample.
    """
    if "cases" not in terms:
        raise TypeError("a training loop needs `cases`")
    contract = Contract(unit, _TrainingLoop(run=run), terms)
    title = _("The weights move against the gradient, the right number of times.")
    contract.declare("updates", title, _TrainingLoop.in_a_bowl, outputs=["W"], weight=4)
    title = _("The loss of every step is returned.")
    contract.declare("history", title, _TrainingLoop.in_a_bowl, outputs=["history"], after=["updates"])
    title = _("Each update uses a batch of the right size, with its own labels.")
    contract.require("batches", title, _TrainingLoop.batches, sampling, cases=long_runs, weight=2, after=["updates"])
    if sampling is any_sampler:  # the other judges see to it
        tuning = Tuning(cases=long_runs, weight=0.5, after=["updates", "batches"])
        contract.require("coverage", COVERAGE, _TrainingLoop.batches, reaches_every_sample, **tuning)
    contract.declare_added(_TrainingLoop.in_a_bowl, after=["updates"])
    compared = [check for check in unit.correctness if check.role is Role.COMPARISON]
    contract.explore(Offer([Situation.LARGE_VALUES]), _TrainingLoop.in_a_bowl, outputs=["W", "history"], after=compared)
    contract.know("gradient-ascent", ASCENT, _ascending)
    contract.close(CAUSES)


@dataclass(frozen=True, kw_only=True)
class _TrainingLoop(Driver):
    run: Run

    def in_a_bowl(self, code: Any, rng: Rng, /, N: int, shape: Any = (FEATURES, 3), **settings: Any) -> dict[str, Any]:
        (X, y), scale = inseparable(N, shape), FAR if Situation.LARGE_VALUES in self.situations else 1
        W, history = self.run(code, bowl(rng, shape, scale), X, scale * rng.randn(*shape), y, **settings)
        return {name: {"W": W, "history": history}[name] for name in self.outputs or ["W"]}

    def batches(self, code: Any, _rng: Rng, /, N: int, **settings: Any) -> dict[str, Any]:
        ledger = Ledger(N)
        W, _history = self.run(code, ledger.loss, ledger.X, ledger.W, ledger.y, **settings)
        return ledger.updates(W)


def _ascending(reference: Any) -> Any:
    """A function among the arguments of the loop, or of its class, is the loss."""

    def turned(argument: Any) -> Any:
        @functools.wraps(argument)
        def loss(*args: Any, **options: Any) -> tuple[Any, Any]:
            value, gradient = argument(*args, **options)
            return value, -gradient

        return loss if callable(argument) else argument

    return functools.wraps(reference, updated=())(lambda *args, **options: reference(*map(turned, args), **options))
