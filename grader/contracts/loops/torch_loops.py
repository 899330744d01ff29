"""The contract of a classifier's training loop, which gets a real model, optimizer and loaders.

Its results decide: a loop that gives the reference's weights and values is right, however it gets there. For one that
does not, a second run is watched. The learning rate is 0 in that one, so that a mistake shows in a single check.
"""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Unpack

import numpy as np

from grader.checks.claims import NOTHING, Claim, Findings, Judge, Rng, Trial, holds
from grader.checks.declare import Unit
from grader.checks.situations import Situation
from grader.checks.space import Choice
from grader.checks.types.base import SecondOpinion
from grader.contracts.contract import Contract, Terms
from grader.contracts.driver import Driver, Results, named
from grader.contracts.exploring import Offer, settings
from grader.contracts.loops.log import Event, EventLog, Replay
from grader.contracts.loops.sampling import NEVER_UPDATED
from grader.contracts.modules.networks import CAUSES as OF_A_NETWORK
from grader.text import _

Run = Callable[..., Any]
"""`run(code, model, optimizer, training, validation, epochs)`, where the two sets are `DataLoader`s."""

USUAL = {"epochs": 3, "training": 21, "validation": 27, "batch_size": 8}
"""Neither set fills its last batch, so a mean of the batches' means is not the mean."""
CASES = [USUAL, {"epochs": 2, "training": 13, "validation": 18, "batch_size": 5}]
EXPLORED: dict[str, Any] = USUAL | {"shape": (4,), "classes": 3, "optimizer": "SGD", "starts_in": "eval"}
CHOICES = [
    *settings(epochs=[1, 11], batch_size=[3], classes=[2, 12]),
    Choice(Situation.ONE_SAMPLE, {"training": 25}, _("a last training batch of one sample")),
    Choice(Situation.ONE_SAMPLE, {"validation": 25}, _("a last validation batch of one sample")),
    Choice(Situation.ONE_SETTING, {"training": 2}, _("fewer samples than a batch holds")),
    Choice(Situation.ONE_SETTING, {"shape": (1, 3, 2)}, _("images as inputs")),
    Choice(Situation.ONE_SETTING, {"lead": 15}, _("data on which the model makes no error")),
    Choice(Situation.ONE_SETTING, {"optimizer": "Adam"}, _("another optimizer")),
    Choice(Situation.ONE_SETTING, {"starts_in": "train"}, _("a model that comes in training mode")),
]
OPTIMIZERS = {"SGD": {"momentum": 0.5}, "Adam": {"eps": 1e-3, "weight_decay": 0.1}}
LARGE = 10
WATCHED = "watched: "
CAUSES = {
    "no-zero-grad": _("`backward` adds to the gradients that are there. Clear them at each step, with `zero_grad`."),
    "step-before-backward": _("The optimizer steps before this batch's gradient exists. `backward` comes first."),
    "cleared-before-step": _("The gradients are cleared between `backward` and `step`, so nothing moves."),
    "softmax-before-loss": OF_A_NETWORK["softmax-before-loss"],
    "no-eval": _("The model is validated in training mode, with its dropout on. Call `eval()` first."),
    "no-train": _("The model is trained in `eval()` mode. Call `train()` at the start of every epoch."),
}


def torch_loop(unit: Unit, *, run: Run, returns: Sequence[str] = (), **terms: Unpack[Terms]) -> None:
    """`returns` names what `run` gives back. Each gets a check against the reference."""
    unit.use_torch("torch._dynamo")  # an optimizer imports it, which takes seconds
    contract = Contract(unit, _Trainer(run=run, returns=returns), Terms(cases=CASES) | terms)

    def require(name: str, title: str, explain: Judge, /, **tuning: Any) -> None:
        contract.require(name, title, _Trainer.both_runs, partial(_right_or_explained, ["weight"], explain), **tuning)

    require("steps", _("Each batch gets a backward pass, then a step."), _steps_in_order, weight=3, ordinary=True)
    require(
        "zero_grad", _("Each backward pass starts from cleared gradients."), _starts_afresh, weight=2, ordinary=True
    )
    right_loss = partial(_right_when_watched, "gradient for the scores")
    require("loss", _("The gradient is that of the statement's loss."), right_loss, kind="gradient", weight=2)
    title = _("It trains in `train()` mode, and validates in `eval()` mode.")
    judge = partial(_right_or_explained, ["weight", *returns], _in_the_right_modes) if returns else _in_the_right_modes
    contract.require("modes", title, _Trainer.with_modes, judge, weight=2)
    contract.require("no_grad", _("Validation builds no graph."), _Trainer.both_runs, _validates_cheaply, kind="advice")
    for name in returns:
        title, judge = _("`{name}` is right.", name=name), partial(_right_result, name)
        contract.declare(name, title, _Trainer.both_runs, judge=judge, kind="behaviour", after=["loss"])
    title, after = _("After training, the weights and the results are the reference's."), unit.correctness
    contract.declare("trained", title, _Trainer.trained, SecondOpinion(), kind="behaviour", after=after)
    contract.explore(
        Offer([Situation.LARGE_VALUES], choices=CHOICES), _Trainer.trained, cases=[EXPLORED], tolerance=1e-3
    )
    contract.close(CAUSES)


@dataclass
class _Watcher:
    """Notes what happens to a model of one linear layer. A validation sample ends in a negative number."""

    layer: Any = None
    log: EventLog = field(default_factory=EventLog)
    slopes: list[Any] = field(default_factory=list)
    is_given_probabilities: bool = False

    def watching(self, layer: Any, optimizer: Any) -> Any:
        import torch

        self.layer, watcher = layer, self
        layer.register_forward_hook(self._on_forward)
        optimizer.register_step_pre_hook(lambda *_arguments: self._before(partial(self.log.note, Event.UPDATE)))

        class Watching(torch.overrides.TorchFunctionMode):
            def __torch_function__(self, function: Any, _types: Any, args: Any = (), kwargs: Any = None) -> Any:
                if function is torch.nn.functional.cross_entropy and args:
                    adds_up = bool(((args[0].sum(dim=-1) - 1).abs() < 1e-4).all())
                    watcher.is_given_probabilities |= adds_up and bool((args[0] >= 0).all())
                return function(*args, **kwargs or {})

        return Watching()

    def _on_forward(self, layer: Any, given: tuple[Any, ...], scores: Any) -> None:
        marks = given[0][..., -1].flatten().tolist()
        if min(marks) < 0:
            self.log.note(Event.VALIDATION, is_training=layer.training, amount=scores.requires_grad)
        if scores.requires_grad:
            scores.register_hook(partial(self._on_backward, marks, layer.training))

    def _on_backward(self, marks: list[float], is_training: bool, slope: Any) -> None:
        self._before(partial(self.log.gradient, marks, is_training=is_training))
        self.slopes.append(slope.clone())

    def _before(self, note: Callable[[], None]) -> None:
        """There are many ways to clear a gradient, so it is noted when the next event finds none."""
        if self.layer.weight.grad is None or not self.layer.weight.grad.any():
            self.log.note(Event.CLEAR)
        note()


@dataclass(frozen=True, kw_only=True)
class _Trainer(Driver):
    run: Run
    returns: Sequence[str]

    def trained(self, code: Any, rng: Rng, /, **case: Any) -> Results:
        return self._run(code, rng, **EXPLORED | case)

    def both_runs(self, code: Any, rng: Rng, /, has_modes: bool = False, **case: Any) -> Results:
        results, watcher = self._run(code, rng, has_modes=has_modes, **EXPLORED | case), _Watcher()
        with contextlib.suppress(Exception):  # it ran when it was not watched
            watched = self._run(code, rng, watcher, **EXPLORED | case)
            watched["gradient for the scores"] = watcher.slopes[0] if watcher.slopes else None
            results |= {WATCHED + name: value for name, value in watched.items()}
        return results | watcher.log.observed | {"is given probabilities": watcher.is_given_probabilities}

    def with_modes(self, code: Any, rng: Rng, /, **case: Any) -> Results:
        return self.both_runs(code, rng, has_modes=True, **case)

    def _run(
        self, code: Any, rng: Rng, watcher: _Watcher | None = None, has_modes: bool = False, **case: Any
    ) -> Results:
        import torch

        layer, scale = torch.nn.Linear(int(np.prod(case["shape"])), case["classes"]), LARGE if self.situations else 1
        for parameter in layer.parameters():
            parameter.data.copy_(torch.tensor(rng.standard_normal(tuple(parameter.shape)) / scale))
        layer.bias.data[0] += case.get("lead", 0)
        model = torch.nn.Sequential(torch.nn.Flatten(), layer).train(case["starts_in"] == "train")
        lr, make = 0 if watcher else 0.1 / scale**2, getattr(torch.optim, case["optimizer"])
        optimizer = make(model.parameters(), lr=lr, **OPTIMIZERS[case["optimizer"]])
        loaders = [
            _loader(rng, model, case[name], mark * scale, case) for name, mark in (("training", 1), ("validation", -1))
        ]
        calls: list[None] = []
        layer.register_forward_hook(partial(_in_its_mode, calls.append, has_modes))
        with watcher.watching(layer, optimizer) if watcher else contextlib.nullcontext():
            returned = self.run(code, model, optimizer, *loaders, case["epochs"])
        if not calls:
            raise NotImplementedError
        results = {"weight": scale * layer.weight, "bias": layer.bias}
        with contextlib.suppress(TypeError):  # only the checks of the results charge for it
            results |= named(returned, self.returns)
        return results


def _in_its_mode(note: Callable[[None], None], has_modes: bool, layer: Any, _given: Any, scores: Any) -> Any:
    """With modes, the model gives other scores in `eval()` mode, as one with dropout does."""
    note(None)
    return scores.roll(1, -1) if has_modes and not layer.training else scores


def _loader(rng: Rng, model: Any, N: int, mark: float, case: dict[str, Any]) -> Any:
    """The model starts right on the short batch and wrong on the first sample, so how batches are weighed shows."""
    import torch
    from torch.utils.data import DataLoader, TensorDataset

    rows = np.column_stack([abs(mark) * rng.randn(N, model[1].in_features - 1), mark * rng.uniform(0.5, 1.5, N)])
    x = model[1].weight.new_tensor(rows).reshape(N, *case["shape"])
    labels, scores = torch.tensor(rng.randint(case["classes"], size=N)).long(), model(x)
    is_right = (torch.arange(N) % 2 == 1) | (torch.arange(N) >= N - N % case["batch_size"])
    labels[is_right], labels[0] = scores.argmax(dim=1)[is_right], scores[0].argmin()
    if case.get("lead"):  # the first class leads by so much in every score, and is the right one
        labels[:] = 0
    return DataLoader(TensorDataset(x, labels), batch_size=case["batch_size"])


def _same(trial: Trial, name: str, shown: str = "", cause: str | None = None) -> Claim:
    return trial.close(shown or name, trial.seen.get(name, NOTHING), trial.expected[name], cause=cause)


def _right_or_explained(names: Sequence[str], explain: Judge, trial: Trial) -> Findings:
    claims = [_same(trial, name) for name in names]
    yield from claims if all(claim.holds for claim in claims) else explain(trial)


def _right_when_watched(name: str, trial: Trial) -> Findings:
    yield _same(trial, WATCHED + name, name, "softmax-before-loss" if trial["is given probabilities"] else None)


def _right_result(name: str, trial: Trial) -> Findings:
    """Where the weights go wrong, so do the results. Those are then judged on a model that stands still."""
    is_decided = _same(trial, name).holds or _same(trial, "weight").holds
    yield from [_same(trial, name)] if is_decided else _right_when_watched(name, trial)


def _steps_in_order(trial: Trial) -> Findings:
    log, wanted = Replay(trial), Replay(trial, of_the_reference=True).sizes
    yield holds(log.updates and log.gradients, NEVER_UPDATED)
    first = next((each.event for each in log.records if each.event in (Event.GRADIENT, Event.UPDATE)), None)
    yield holds(
        first == Event.GRADIENT, _("The first step comes before any backward pass."), cause="step-before-backward"
    )
    has_gradients = all(each.samples or each.is_stale for each in log.updates)
    yield holds(has_gradients, _("A step finds no gradient."), cause="cleared-before-step")
    yield holds((log.samples > 0).all(), _("The model is trained on the validation set."))
    message = _(
        "There should be {wanted} steps, one for each batch, not {count}.", wanted=wanted.size, count=log.sizes.size
    )
    yield holds(np.array_equal(log.sizes, wanted), message)


def _starts_afresh(trial: Trial) -> Findings:
    log = Replay(trial)
    yield holds(log.gradients, NEVER_UPDATED)
    is_stale = any(each.is_stale and each.samples for each in log.updates)
    yield holds(not is_stale, _("An update uses the gradients of earlier steps."), cause="no-zero-grad")


def _in_the_right_modes(trial: Trial) -> Findings:
    log = Replay(trial)
    modes = [each.is_training for each in log.records if each.event == Event.VALIDATION]
    yield holds(log.gradients, NEVER_UPDATED)
    yield holds(modes, _("The validation set is never used."))
    yield holds(not any(modes), _("A validation batch is run in training mode."), cause="no-eval")
    is_training = all(each.is_training for each in log.gradients)
    yield holds(is_training, _("A training batch is run in `eval()` mode."), cause="no-train")


def _validates_cheaply(trial: Trial) -> Findings:
    message = _("Validation needs no gradient. Under `torch.no_grad()`, it takes less time and memory.")
    yield holds(not any(each.amount for each in Replay(trial).records if each.event == Event.VALIDATION), message)
