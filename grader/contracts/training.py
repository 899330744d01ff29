"""The contract of a training loop, which is run on toy losses."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Unpack

from grader.checks.claims import Judge, Rng
from grader.checks.declare import Unit
from grader.checks.types.base import Cases, HasProperty
from grader.contracts.contract import Contract, Terms
from grader.contracts.optimizers import ASCENT
from grader.contracts.sampling import CAUSES, COVERAGE, any_sampler
from grader.contracts.toy_losses import FEATURES, Ledger, bowl, inseparable
from grader.contracts.unusual import declare_kinds
from grader.text import _

Run = Callable[..., tuple[Any, Any]]
"""`run(code, loss, X, W, y, **case)` runs the student's loop from `W`. It returns the last weights and the losses."""
FAR = 30
"""How many times as large as usual the weights and the gradients are, among the unusual inputs."""


def training_loop(
    unit: Unit, *, run: Run, long_runs: Cases, sampling: Judge = any_sampler, **terms: Unpack[Terms]
) -> None:
    """A case holds `N`, perhaps the `shape` of the weights, and the arguments of `run`.

    `loss(X, W, y, reg=0)` returns a value and a gradient. `long_runs` are the cases in which `sampling` judges the
    batches: they must be long enough for a sampler with replacement to reach every sample.
    """
    if "cases" not in terms:
        raise TypeError("a training loop needs `cases`")
    contract = Contract(unit, _TrainingLoop(run), terms)
    title = _("The weights move against the gradient, the right number of times.")
    contract.declare("updates", _TrainingLoop.weights, title=title, weight=4)
    contract.declare(
        "history", _TrainingLoop.history, title=_("The loss of every step is returned."), after=["updates"]
    )
    title = _("Each update uses a batch of the right size, with its own labels.")
    contract.declare(
        "batches",
        _TrainingLoop.batches,
        HasProperty(),
        title=title,
        judge=sampling,
        cases=long_runs,
        kind="behaviour",
        weight=2,
        after=["updates"],
    )
    if sampling is any_sampler:  # the other judges see to it
        contract.declare(
            "coverage", _TrainingLoop.batches, HasProperty(), COVERAGE, cases=long_runs, after=["updates", "batches"]
        )
    declare_kinds(
        contract, _TrainingLoop.far_away, {"large-values": terms["cases"][:1]}, weight=0.5, after=["updates", "history"]
    )
    contract.declare_added(_TrainingLoop.weights, after=["updates"])
    contract.know("gradient-ascent", ASCENT, _ascending)
    for cause, hint in CAUSES.items():
        contract.know(cause, hint)
    contract.close(["gradient-ascent", *CAUSES])


@dataclass(frozen=True)
class _TrainingLoop:
    run: Run

    def weights(self, code: Any, rng: Rng, /, **case: Any) -> dict[str, Any]:
        return {"W": self._in_a_bowl(code, rng, 1, **case)[0]}

    def history(self, code: Any, rng: Rng, /, **case: Any) -> dict[str, Any]:
        return {"history": self._in_a_bowl(code, rng, 1, **case)[1]}

    def far_away(self, code: Any, rng: Rng, /, inputs: str, **case: Any) -> dict[str, Any]:
        return dict(zip(("W", "history"), self._in_a_bowl(code, rng, FAR, **case), strict=True))

    def batches(self, code: Any, _rng: Rng, /, N: int, **settings: Any) -> dict[str, Any]:
        ledger = Ledger(N)
        W, _history = self.run(code, ledger.loss, ledger.X, ledger.W, ledger.y, **settings)
        return ledger.updates(W)

    def _in_a_bowl(
        self, code: Any, rng: Rng, scale: float, /, N: int, shape: tuple[int, ...] = (FEATURES, 3), **settings: Any
    ) -> tuple[Any, Any]:
        X, y = inseparable(N, shape)
        return self.run(code, bowl(rng, shape, scale), X, scale * rng.randn(*shape), y, **settings)


def _ascending(reference: Any) -> Any:
    """A function among the arguments of the loop, or of its class, is the loss."""

    def turned(argument: Any) -> Any:
        @functools.wraps(argument)
        def loss(*args: Any, **options: Any) -> tuple[Any, Any]:
            value, gradient = argument(*args, **options)
            return value, -gradient

        return loss if callable(argument) else argument

    return functools.wraps(reference, updated=())(lambda *args, **options: reference(*map(turned, args), **options))
