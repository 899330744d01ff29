"""The contract of a classifier whose architecture is free. It is judged by what its forward pass is seen to do."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal, Unpack

import numpy as np

from grader.checks.claims import Advice, Findings, Rng, Trial, holds
from grader.checks.declare import Unit
from grader.contracts.contract import Contract, Terms
from grader.contracts.driver import Driver
from grader.contracts.modules.modules import CAUSES as OF_A_MODULE
from grader.contracts.modules.parts import classes_like, noting_uses, require_written
from grader.contracts.modules.tracing import OP_LABELS, Op, as_table, tracing
from grader.contracts.modules.weights import all_modules, count_unregistered, in_mode, materialised, own_parameters
from grader.sandbox.child.subject import Namespace
from grader.submission.search import Target
from grader.text import _

BlockKind = Literal["residual", "dense", "bottleneck"]

SECONDS = 30
"""The reference says nothing about the size of a free-form network."""
STRETCH = 30
"""With weights this many times as large, raw scores leave the range of a sigmoid or a tanh."""
NAMED_LIKE: dict[BlockKind, str] = {"residual": "res(?!hape|ize)", "dense": "dense", "bottleneck": "bottle"}
"""If a network never calls the class of the statement's name, it may call another that plays the part."""
CAUSES = {
    "not-registered": OF_A_MODULE["not-registered"],
    "no-gradient": OF_A_MODULE["no-gradient"],
    "softmax-before-loss": _(
        "The scores go through a softmax before `CrossEntropyLoss`, which applies one itself. Give it the raw scores."
    ),
}


@dataclass(frozen=True)
class Network:
    """How to build a network, and the shape of the image that it takes."""

    name: str
    """As a unit's target."""
    image: tuple[int, ...]
    arguments: Mapping[str, Any] = field(default_factory=dict)

    @property
    def target(self) -> Target:
        return Target.parse(self.name)

    def built(self, code: Any) -> Any:
        """A constructor that takes nothing is given nothing."""
        Net = getattr(code, self.target.name) if isinstance(code, Namespace) else code
        require_written(Net)
        network = Net(**self.arguments) if inspect.signature(Net).parameters else Net()
        materialised(network, lambda: network(self.batch(Rng(0), 2)))
        if not any(map(own_parameters, all_modules(network))):
            raise NotImplementedError
        return network

    def batch(self, rng: Rng, N: int) -> Any:
        import torch

        return torch.tensor(rng.randn(N, *self.image), dtype=torch.get_default_dtype())


def network(
    unit: Unit,
    built: Network,
    *,
    needs: Mapping[Op, int] | None = None,
    blocks: Mapping[BlockKind, Unit] | None = None,
    **terms: Unpack[Terms],
) -> None:
    """`needs` says how many of each operation there must be, and `blocks` which units it must call."""
    targets = {kind: each.target for kind, each in (blocks or {}).items() if each.target}
    unit.use_torch()
    unit.uses += tuple(targets.values())
    names = {target.name: NAMED_LIKE[kind] for kind, target in targets.items()}
    contract = Contract(unit, _Classifier(network=built, blocks=names), terms)
    runs = [each["runs"] for each in (blocks or {}).values()]
    require = partial(contract.require, after=[*runs, "scores"], seconds=SECONDS)

    title = _("A batch of images gives a score for each image and each class.")
    require("scores", title, _Classifier.scores, _has_scores, kind="value", weight=3, after=runs)
    require("logits", _("The scores are raw, and not probabilities."), _Classifier.scores, _are_logits)
    title = _("Every layer that it uses can be trained.")
    require("trainable", title, _Classifier.gradients, _is_trainable, kind="gradient", weight=2, ordinary=False)
    if needs:
        title = _("It has the layers that the statement asks for.")
        require("layers", title, _Classifier.structure, partial(has_layers, needs), weight=2)
    if names:
        require("blocks", _("It uses each of your blocks."), _Classifier.structure, _calls_its_blocks, weight=3)
    contract.close(CAUSES)


@dataclass(frozen=True, kw_only=True)
class _Classifier(Driver):
    network: Network
    blocks: Mapping[str, str]

    def scores(self, code: Any, rng: Rng) -> dict[str, Any]:
        import torch

        network, images = _after_a_step(self.network.built(code)), self.network.batch(rng, 3)
        with torch.no_grad():
            in_training = network.train()(images.clone())
            if in_training is None:
                raise NotImplementedError
            in_mode(network, False)
            observed = {"scores": in_training, "in eval mode": network(images.clone()), "of two": network(images[:2])}
            observed["scores for one image"] = network(images[:1].clone())
            for parameter in network.parameters():
                parameter.mul_(STRETCH)
            return observed | {"with larger weights": in_mode(network, True)(images.clone())}

    def gradients(self, code: Any, rng: Rng) -> dict[str, Any]:
        """A layer that is owned and never called does no harm."""
        network, images = _after_a_step(self.network.built(code)), self.network.batch(rng, 2).requires_grad_()
        unregistered, layers = count_unregistered(network), all_modules(network)
        parameters = {id(layer): own_parameters(layer) for layer in layers}
        with noting_uses(map(type, layers)) as uses:
            scores = network.train()(images.clone())
        (scores * scores.new_tensor(rng.standard_normal(tuple(scores.shape)))).sum().backward()
        called = {id(use.module): use.module for use in uses}
        made_late = sum(len(own_parameters(each)) for key, each in called.items() if key not in parameters)
        used = [each for key in called for each in parameters.get(key, ())]
        return {
            "unregistered": unregistered + made_late,
            "without a gradient": sum(each.is_leaf and each.grad is None for each in used),
            "unused": sum(len(each) for key, each in parameters.items() if key not in called),
            "reaches the input": images.grad is not None and bool(images.grad.any()),
        }

    def structure(self, code: Any, rng: Rng) -> dict[str, Any]:
        import torch

        network = self.network.built(code)
        classes = {name: classes_like(_class_named(code, name), pattern) for name, pattern in self.blocks.items()}
        with (
            torch.no_grad(),
            noting_uses(each for some in classes.values() for each in some) as uses,
            tracing() as calls,
        ):
            network.train()(self.network.batch(rng, 2))
        called = {type(use.module) for use in uses if use.module is not network}
        return {"layers": as_table(calls)} | {name: bool(called.intersection(some)) for name, some in classes.items()}


def _after_a_step(network: Any) -> Any:
    """A layer may start at zero, and hide those before it until training has moved it. Here it is moved at once."""
    for parameter in (each for layer in all_modules(network) for each in own_parameters(layer)):
        if parameter.ndim > 1 and not parameter.any():
            parameter.data.normal_(std=0.01)
    return network


def _class_named(code: Any, name: str) -> Any:
    try:
        return getattr(code, name)
    except Exception:  # its own unit says why it cannot be loaded
        return None


def _has_scores(trial: Trial) -> Findings:
    yield holds(np.ptp(trial["scores"], axis=0).any(), _("The output does not depend on the input."))
    yield holds(trial["scores for one image"].size, "")
    if not trial.close("", trial["of two"], trial["in eval mode"][:2]).holds:
        yield Advice(
            _(
                "In `eval()` mode, an image's scores change from one call or batch to the next. Look for a dropout "
                "that is not told `self.training`."
            )
        )


def _are_logits(trial: Trial) -> Findings:
    scores = trial["scores"]
    yield holds(np.ptp(scores), _("The output does not depend on the input."))
    are_probabilities = (scores >= 0).all() and np.allclose(scores.sum(axis=1), 1, atol=1e-4)
    yield holds(not are_probabilities, _("Each image's scores add up to 1."), cause="softmax-before-loss")
    stretched = trial.seen["with larger weights"]
    is_bounded = not isinstance(stretched, str) and (np.abs(stretched) <= 1).all()
    yield holds(
        not is_bounded, _("The scores stay between −1 and 1, whatever the weights. Remove the last activation.")
    )
    if scores.min() == 0:
        yield Advice(_("The scores seem to go through a ReLU. A class whose score is 0 then gets no gradient."))


def _is_trainable(trial: Trial) -> Findings:
    count = int(trial["unregistered"])
    message = _("`parameters()` leaves out {count} of the module's tensors.", count=count)
    yield holds(not count, message, cause="not-registered")
    yield holds(trial["without a gradient"] == 0, _("A parameter gets no gradient."), cause="no-gradient")
    yield holds(trial["reaches the input"], _("No gradient reaches the first layer."))
    if trial["unused"]:
        yield Advice(_("The network owns layers that it never calls. They only take up room."))


def has_layers(needs: Mapping[Op, int], trial: Trial) -> Findings:
    """The observation `layers` is the table of a trace."""
    ops = np.reshape(trial.seen["layers"], (-1, trial.expected["layers"].shape[1]))[:, 0]
    for op, needed in needs.items():
        count = int(np.sum(ops == op))
        message = _(
            "Layers of the kind “{layer}”: the network runs {count}, and needs at least {needed}.",
            layer=OP_LABELS[op],
            count=count,
            needed=needed,
        )
        yield holds(count >= needed, message)


def _calls_its_blocks(trial: Trial) -> Findings:
    for name in (each for each in trial.expected if each != "layers"):
        yield holds(trial[name], _("The forward pass never calls a `{name}`.", name=name))
