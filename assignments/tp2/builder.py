"""Checks for `create_Nlayer_cnn`, whose architecture is the student's own."""

import contextlib
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from grader.checks import Array, Doubt, Findings, Rng, Trial, Unit, _, holds
from grader.contracts import Op, as_table, has_layers, tracing

from ..cifar import CIFAR, IMAGE, cifar_split, on_target
from ..digits import learning_curves, split
from .fitting import fit, predictions
from .twin import created, scores_of, twin_of

FEW = 8
UNKNOWN_LAYER = {"has an unknown layer": True}


def traced(network: Any, up_to: tuple[type[Exception], ...] = ()) -> Array:
    """`up_to` names the errors that only end the trace."""
    import torch

    with torch.no_grad(), tracing() as calls, contextlib.suppress(*up_to):
        network.train()(torch.zeros(2, *IMAGE))
    return as_table(calls)


def unless_unknown(judge: Callable[[Trial], Findings], trial: Trial) -> Findings:
    if UNKNOWN_LAYER.keys() <= trial.seen.keys():
        yield Doubt(_("The network has a layer of the student's own, which the grader cannot read."))
    else:
        yield from judge(trial)


def ten_scores(trial: Trial) -> Findings:
    yield holds(np.ptp(trial["scores"], axis=0).any(), _("The output does not depend on the input."))


def has_a_loss(trial: Trial) -> Findings:
    yield holds(trial["has a loss"], _("The model has no loss. Give it one with `add_loss`."))


def loss_falls(trial: Trial) -> Findings:
    yield learning_curves(trial)
    first, lowest = trial["losses"][0], trial["losses"][-10:].min()
    message = _(
        "The loss starts at {first}, and falls no lower than {lowest}.", first=f"{first:.3g}", lowest=f"{lowest:.3g}"
    )
    yield holds(lowest < trial.threshold * first, message)


def few_digits(rng: Rng) -> tuple[dict[str, Array], dict[str, Array]]:
    """Twice as large, with a border, and in three channels."""
    given, _test = split(rng, train=FEW)
    images = np.pad(given["images"].repeat(2, axis=1).repeat(2, axis=2), ((0, 0), (2, 2), (2, 2)))
    return {"images": images[:, None].repeat(3, axis=1), "labels": given["labels"]}, {}


def layers_of(create: Any, _rng: Rng) -> dict[str, Any]:
    twin = twin_of(created(create))
    return UNKNOWN_LAYER if twin is None else {"layers": traced(twin)}


def check_builder(unit: Unit) -> None:
    @unit.judged_by(ten_scores, kind="value", weight=2, seconds=20)
    def scores(create: Any, rng: Rng) -> dict[str, Any]:
        """The layers fit together, and give ten scores for each image."""
        return {"scores": np.squeeze(scores_of(created(create), rng.randn(2, *IMAGE)))}

    @unit.judged_by(has_a_loss, weight=0.5)
    def loss(create: Any, _rng: Rng) -> dict[str, Any]:
        """The model has a loss."""
        return {"has a loss": callable(created(create).loss_function)}

    def having(needs: dict[Op, int]) -> Callable[..., Any]:
        return unit.judged_by(partial(unless_unknown, partial(has_layers, needs)), after=[scores])

    @having({Op.CONVOLUTION: 3, Op.ACTIVATION: 1})
    def convolutions(create: Any, rng: Rng) -> dict[str, Any]:
        """It has three convolutions or more, and activations."""
        return layers_of(create, rng)

    @having({Op.MAX_POOLING: 1, Op.DROPOUT: 1, Op.BATCH_NORM: 1})
    def other_layers(create: Any, rng: Rng) -> dict[str, Any]:
        """It has max-pooling, dropout and batch norm."""
        return layers_of(create, rng)

    check_training(unit)


def check_training(unit: Unit) -> None:
    unit.use_torch("torch._dynamo")
    trained: dict[str, Any] = {"kind": "training", "weight": 1.5, "after": [unit["scores"]]}

    @unit.judged_by(
        partial(unless_unknown, loss_falls), data=few_digits, threshold=0.9, unless=CIFAR, seconds=60, **trained
    )
    def learns(create: Any, _rng: Rng, images: Array, labels: Array) -> dict[str, Any]:
        """A network of this architecture starts to learn a few digits by heart."""
        twin = twin_of(created(create))
        return UNKNOWN_LAYER if twin is None else {"losses": fit(twin, images, labels, epochs=30, batch=FEW)}

    on_cifar: dict[str, Any] = {"on": CIFAR, "data": partial(cifar_split, train=6000), "seconds": 1800}

    @unit.judged_by(partial(unless_unknown, on_target), threshold=0.47, **on_cifar, **trained)
    def learns_cifar(create: Any, _rng: Rng, images: Array, labels: Array, test_images: Array) -> dict[str, Any]:
        """In three epochs on 6,000 images of CIFAR-10, a network of this architecture reaches the target."""
        twin = twin_of(created(create))
        if twin is None:
            return UNKNOWN_LAYER
        return {"losses": fit(twin, images, labels, epochs=3, batch=50), "predictions": predictions(twin, test_images)}
