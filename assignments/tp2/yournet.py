"""Checks for the three blocks, and for the network that is made of them."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from grader import contracts
from grader.checks import Array, Doubt, Findings, Rng, Trial, Unit, _, holds
from grader.contracts import Network, Op

from ..cifar import CIFAR, IMAGE, cifar_split, on_target
from .fitting import fit, predictions

YOURNET = Network("model/YourNet.py:YourNet", IMAGE, arguments={"num_classes": 10})
NEEDS = {Op.CONVOLUTION: 1, Op.BATCH_NORM: 1, Op.ACTIVATION: 1, Op.LINEAR: 1}
MOST_CHECKPOINTS = 3


def best_checkpoint(trial: Trial) -> Findings:
    labels, tried = trial.withheld["labels"], np.reshape(trial.seen["predictions"], (-1, len(trial.withheld["labels"])))
    accuracy = max((np.mean(each == labels) for each in tried), default=0)
    if accuracy < trial.threshold and trial["too large"]:
        yield Doubt(_("A checkpoint is too large to be read."))
        return
    yield holds(trial["files"], _("The hand-in has no `.pt` file. Save your trained network with its method `save`."))
    yield holds(len(tried), _("No `.pt` file holds a plain `state_dict` of this very network."))
    message = _(
        "The test accuracy is {accuracy} %, and at least {needed} % is needed.",
        accuracy=f"{100 * accuracy:.2f}",
        needed=f"{100 * trial.threshold:g}",
    )
    yield holds(accuracy >= trial.threshold, message)


def check_yournet(unit: Unit, residual: Unit, dense: Unit, bottleneck: Unit) -> None:
    contracts.block(residual, "residual", within=YOURNET)
    contracts.block(dense, "dense", within=YOURNET)
    contracts.block(bottleneck, "bottleneck", within=YOURNET)
    contracts.network(
        unit, YOURNET, needs=NEEDS, blocks={"residual": residual, "dense": dense, "bottleneck": bottleneck}
    )
    on_cifar: dict[str, Any] = {"kind": "training", "on": CIFAR, "after": [unit], "seconds": 3600}

    @unit.judged_by(on_target, data=partial(cifar_split, train=5000), threshold=0.25, weight=2, **on_cifar)
    def learns_cifar(code: Any, _rng: Rng, images: Array, labels: Array, test_images: Array) -> dict[str, Any]:
        """One epoch on 5,000 images of CIFAR-10 takes it well beyond chance."""
        network = YOURNET.built(code)
        losses = fit(network, images, labels, epochs=1, batch=20)
        return {"losses": losses, "predictions": predictions(network, test_images)}

    @unit.judged_by(
        best_checkpoint, data=partial(cifar_split, train=0), reads=(".pt", ".pth"), threshold=0.77, weight=5, **on_cifar
    )
    def checkpoint(code: Any, _rng: Rng, test_images: Array, files: Mapping[str, bytes | None], **_none: Array) -> Any:
        """With the weights that you handed in, it reaches the target on CIFAR-10."""
        network = YOURNET.built(code)
        tried: list[Array] = []
        for path in sorted(files, key=lambda path: type(network).__name__.lower() not in path.lower()):
            if (
                len(tried) < MOST_CHECKPOINTS
                and (content := files[path])
                and contracts.load_checkpoint(network, content)
            ):
                tried.append(predictions(network, test_images))
        return {"predictions": np.array(tried, int), "files": len(files), "too large": None in files.values()}
