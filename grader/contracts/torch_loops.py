"""The contract of a classifier's training loop. It gets a real model, optimizer and loaders, and they are watched."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Unpack

import numpy as np

from grader.checks.claims import NOTHING, Findings, Judge, Rng, Trial, holds
from grader.checks.declare import Unit
from grader.checks.types.base import HasProperty, SecondOpinion
from grader.contracts.contract import Contract, Terms, Tuning
from grader.contracts.drivers import Results, named
from grader.contracts.networks import CAUSES as OF_A_NETWORK
from grader.text import _

Run = Callable[..., Any]
"""`run(code, model, optimizer, training, validation, epochs)`, where the two sets are `DataLoader`s."""

FEATURES, CLASSES, EPOCHS, BATCH = 4, 3, 3, 8
TRAINING, VALIDATION = 21, 27
"""Neither fills its last batch, so a mean of the batches' means is not the mean."""
CAUSES = {
    "no-zero-grad": _("`backward` adds to the gradients that are there. Clear them at each step, with `zero_grad`."),
    "step-before-backward": _("The optimizer steps before this batch's gradient exists. `backward` comes first."),
    "cleared-before-step": _("The gradients are cleared between `backward` and `step`, so nothing moves."),
    "softmax-before-loss": OF_A_NETWORK["softmax-before-loss"],
    "no-eval": _("The model is validated in training mode, with its dropout on. Call `eval()` first."),
    "no-train": _("The model is trained in `eval()` mode. Call `train()` at the start of every epoch."),
}


def torch_loop(unit: Unit, *, run: Run, returns: Sequence[str] = (), **terms: Unpack[Terms]) -> None:
    """`returns` names what `run` gives back. Each gets a check against the reference, on a model that stands still."""
    unit.use_torch("torch._dynamo")  # an optimizer imports it, which takes seconds
    contract = Contract(unit, _Watched(run, returns), terms)

    def declare(name: str, judge: Any, title: str, /, **tuning: Unpack[Tuning]) -> None:
        usual: Tuning = {"kind": "behaviour", "title": title, "judge": judge}
        contract.declare(name, _Watched.events, HasProperty(), usual, **tuning)

    declare(
        "steps",
        partial(_unless_the_weights_are_right, _steps_in_order),
        _("Each batch gets a backward pass, then a step."),
        weight=3,
        ordinary=True,
    )
    declare(
        "zero_grad",
        partial(_unless_the_weights_are_right, _starts_afresh),
        _("Each backward pass starts from cleared gradients."),
        weight=2,
        ordinary=True,
    )
    declare(
        "loss",
        partial(_unless_the_weights_are_right, _right_loss),
        _("The gradient is that of the statement's loss."),
        kind="gradient",
        weight=2,
    )
    declare("modes", _in_the_right_modes, _("It trains in `train()` mode, and validates in `eval()` mode."), weight=2)
    declare("no_grad", _validates_cheaply, _("Validation builds no graph."), kind="advice")
    for name in returns:
        result: Tuning = {"title": _("`{name}` is right.", name=name), "judge": partial(_right_result, name)}
        contract.declare(name, _Watched.events, usual=result, kind="behaviour", after=["loss"])
    title = _("After three epochs, the weights and the results are the reference's.")
    contract.declare(
        "trained", _Watched.trained, SecondOpinion(), title=title, kind="behaviour", after=unit.correctness
    )
    for cause, hint in CAUSES.items():
        contract.know(cause, hint)
    contract.close(CAUSES)


@dataclass
class _Diary:
    """What happens to a model of one linear layer. A validation sample ends in a negative number."""

    layer: Any
    validations: list[tuple[bool, bool]] = field(default_factory=list)
    """Whether the model was in training mode, and whether a graph was being built."""
    backward_passes: list[tuple[bool, bool, bool]] = field(default_factory=list)
    """Whether the model was in training mode, the batch was for validation, and an old gradient was there."""
    steps: list[tuple[int, bool]] = field(default_factory=list)
    """How many backward passes there had been, and whether a gradient was there."""
    slopes: list[Any] = field(default_factory=list)
    is_given_probabilities: bool = False

    @property
    def has_a_gradient(self) -> bool:
        return self.layer.weight.grad is not None and bool(self.layer.weight.grad.any())

    def on_forward(self, layer: Any, given: tuple[Any, ...], scores: Any) -> None:
        is_validation = bool((given[0][..., -1] < 0).any())
        if is_validation:
            self.validations.append((layer.training, scores.requires_grad))
        if scores.requires_grad:
            scores.register_hook(partial(self._on_backward, layer.training, is_validation))

    def _on_backward(self, is_training: bool, is_validation: bool, slope: Any) -> None:
        self.backward_passes.append((is_training, is_validation, self.has_a_gradient))
        self.slopes.append(slope.clone())

    def on_step(self, *_arguments: Any) -> None:
        self.steps.append((len(self.backward_passes), self.has_a_gradient))

    def watching_the_loss(self) -> Any:
        import torch

        diary = self

        class Watching(torch.overrides.TorchFunctionMode):
            def __torch_function__(self, function: Any, _types: Any, args: Any = (), kwargs: Any = None) -> Any:
                if function is torch.nn.functional.cross_entropy and args:
                    adds_up = bool(((args[0].sum(dim=-1) - 1).abs() < 1e-4).all())
                    diary.is_given_probabilities |= adds_up and bool((args[0] >= 0).all())
                return function(*args, **kwargs or {})

        return Watching()


@dataclass(frozen=True)
class _Watched:
    run: Run
    returns: Sequence[str]

    def events(self, code: Any, rng: Rng) -> Results:
        """The learning rate is 0, so that no mistake changes what the other checks see.

        A second run learns, with momentum, which only the optimizer's own steps can give.
        """
        diary, results = self._watched(code, rng, lr=0)
        learnt = self._watched(code, rng, lr=0.1, momentum=0.5)[0].layer
        return results | {
            "learnt weight": learnt.weight,
            "validations": np.reshape(diary.validations, (-1, 2)),
            "backward passes": np.reshape(diary.backward_passes, (-1, 3)),
            "steps": np.reshape(diary.steps, (-1, 2)),
            "gradient for the scores": diary.slopes[0] if diary.slopes else None,
            "is given probabilities": diary.is_given_probabilities,
        }

    def trained(self, code: Any, rng: Rng) -> Results:
        diary, results = self._watched(code, rng, lr=0.1)
        return {"weight": diary.layer.weight, "bias": diary.layer.bias} | results

    def _watched(self, code: Any, rng: Rng, **settings: float) -> tuple[_Diary, Results]:
        import torch

        layer = torch.nn.Linear(FEATURES, CLASSES)
        for parameter in layer.parameters():
            parameter.data.copy_(torch.tensor(rng.standard_normal(tuple(parameter.shape))))
        model, diary = torch.nn.Sequential(layer).eval(), _Diary(layer)
        optimizer = torch.optim.SGD(model.parameters(), **settings)  # type: ignore[arg-type]
        training, validation = _loader(rng, layer, TRAINING, 1), _loader(rng, layer, VALIDATION, -1)
        layer.register_forward_hook(diary.on_forward)
        optimizer.register_step_pre_hook(diary.on_step)
        with diary.watching_the_loss():
            returned = self.run(code, model, optimizer, training, validation, EPOCHS)
        if not (diary.validations or diary.backward_passes or diary.steps):
            raise NotImplementedError
        try:
            return diary, named(returned, self.returns)
        except TypeError:  # only the checks of the results charge for it
            return diary, {}


def _loader(rng: Rng, layer: Any, N: int, mark: int) -> Any:
    """The layer starts right on the short batch and wrong on the first sample, so how batches are weighed shows."""
    import torch
    from torch.utils.data import DataLoader, TensorDataset

    x = layer.weight.new_tensor(np.column_stack([rng.randn(N, FEATURES - 1), mark * rng.uniform(0.5, 1.5, N)]))
    labels, short = torch.tensor(rng.randint(CLASSES, size=N)).long(), N % BATCH
    labels[-short:], labels[0] = layer(x[-short:]).argmax(dim=1), layer(x[0]).argmin()
    return DataLoader(TensorDataset(x, labels), batch_size=BATCH)


def _columns(trial: Trial, name: str) -> Any:
    return np.reshape(trial.seen[name], (-1, trial.expected[name].shape[1])).T.astype(int)


def _unless_the_weights_are_right(judge: Judge, trial: Trial) -> Findings:
    """A loop that learns the reference's weights is right, however it gets there. Only a wrong one is explained."""
    learnt = trial.close("weight", trial.seen.get("learnt weight", NOTHING), trial.expected["learnt weight"])
    yield from [learnt] if learnt.holds else judge(trial)


def _steps_in_order(trial: Trial) -> Findings:
    passes_before, has_a_gradient = _columns(trial, "steps")
    _in_training, on_validation, _is_stale = _columns(trial, "backward passes")
    yield holds(passes_before.size and on_validation.size, _("The parameters are never updated from a gradient."))
    message = _("The first step comes before any backward pass.")
    yield holds(passes_before[:1].all(), message, cause="step-before-backward")
    yield holds(has_a_gradient.all(), _("A step finds no gradient."), cause="cleared-before-step")
    yield holds(not on_validation.any(), _("The model is trained on the validation set."))
    wanted = len(trial.expected["steps"])
    message = _(
        "There should be {wanted} steps, one for each batch, not {count}.", wanted=wanted, count=passes_before.size
    )
    yield holds(np.array_equal(passes_before, np.arange(wanted) + 1), message)


def _starts_afresh(trial: Trial) -> Findings:
    *_others, is_stale = _columns(trial, "backward passes")
    yield holds(is_stale.size > 1, _("The parameters are never updated from a gradient."))
    yield holds(not is_stale.any(), _("An update uses the gradients of earlier steps."), cause="no-zero-grad")


def _right_result(name: str, trial: Trial) -> Findings:
    cause = "softmax-before-loss" if trial["is given probabilities"] else None
    yield trial.close(name, trial.seen.get(name, NOTHING), trial.expected[name], cause=cause)


_right_loss = partial(_right_result, "gradient for the scores")


def _in_the_right_modes(trial: Trial) -> Findings:
    trains_in_training, *_others = _columns(trial, "backward passes")
    validates_in_training, _has_a_graph = _columns(trial, "validations")
    yield holds(trains_in_training.size, _("The parameters are never updated from a gradient."))
    yield holds(validates_in_training.size, _("The validation set is never used."))
    yield holds(not validates_in_training.any(), _("A validation batch is run in training mode."), cause="no-eval")
    yield holds(trains_in_training.all(), _("A training batch is run in `eval()` mode."), cause="no-train")


def _validates_cheaply(trial: Trial) -> Findings:
    message = _("Validation needs no gradient. Under `torch.no_grad()`, it takes less time and memory.")
    yield holds(not _columns(trial, "validations")[1].any(), message)
