"""Checks for the network that all the units make together."""

from itertools import pairwise
from typing import Any

import numpy as np

from grader.checks import Array, Check, Findings, Rng, Trial, Unit
from grader.contracts import rises

from ..cifar import CIFAR
from ..digits import CLASSES, PIXELS, accurate, as_rows, split
from .dense import layer_with

FEW = 20


def build(code: Any, rng: Rng, sizes: list[int], scale: float = 1, bias: float = 0) -> Any:
    """Dense layers with ReLU between them. At `scale = 1`, the weights follow He's rule."""
    model = code.Model()
    for depth, (m, n) in enumerate(pairwise(sizes), start=2):
        W, b = scale * np.sqrt(2 / m) * rng.randn(m, n), bias * rng.randn(n)
        model.add(layer_with(code.Dense, W, b, "identity" if depth == len(sizes) else "relu"))
    model.add_loss(code.cross_entropy_loss)
    return model


def train(code: Any, rng: Rng, X: Array, y: Array, lr: float, steps: int, batch: int) -> tuple[Any, Any]:
    model = build(code, rng, [PIXELS, 32, CLASSES])
    options = {"num_iter": steps, "batch_size": batch, "verbose": False}
    return model, code.solver(X, y, X[:FEW], y[:FEW], 1e-4, code.SGD(lr, model), **options)[0]


def near_uniform(trial: Trial) -> Findings:
    yield trial.close("loss", trial["loss"], np.log(trial.sizes["C"]))


def few_digits(rng: Rng) -> tuple[dict[str, Array], dict[str, Array]]:
    given, _test = split(rng, train=FEW)
    return {"images": given["images"], "labels": given["labels"]}, {"labels": given["labels"]}


def check_network(unit: Unit, forward: Unit, backward: Unit, loss: Unit, solver: Unit) -> None:
    # The penalty is off, or too faint to matter, in all but one of these checks.
    gradients = [check for each in (forward, backward, loss) for check in each.correctness if "penalty" not in check.id]
    values: list[Unit | Check] = [forward, loss["data_loss"]]

    @unit.matches_reference(cases=[{"N": 6}, {"N": 3}], kind="gradient", weight=2, after=gradients)
    def backpropagation(code: Any, rng: Rng, N: int) -> dict[str, Any]:
        """Through three layers, every parameter gets the right gradient."""
        model = build(code, rng, [4, 7, 8, 5], bias=0.5)
        model.backward(model.calculate_loss(model.forward(rng.randn(N, 4)), rng.randint(5, size=N), 0.0)[1])
        return {f"{name}.d{key}": value for name, layer in model.gradients().items() for key, value in layer.items()}

    @unit.judged_by(near_uniform, cases=[{"C": 10}, {"C": 4}], tolerance=2e-3, after=values)
    def initial_loss(code: Any, rng: Rng, C: int) -> dict[str, Any]:
        """With tiny weights, the loss is close to ln C."""
        model = build(code, rng, [6, 8, C], scale=1e-3)
        return {"loss": model.calculate_loss(model.forward(rng.randn(9, 6)), rng.randint(C, size=9), 0.0)[0]}

    @unit.judged_by(rises, after=[*values, loss["weight_penalty"], loss["bias_penalty"]])
    def regularisation(code: Any, rng: Rng) -> dict[str, Any]:
        """The loss rises with `reg`."""
        model, X, y = build(code, rng, [6, 8, 3]), rng.randn(9, 6), rng.randint(3, size=9)
        return {"losses": [model.calculate_loss(model.forward(X), y, reg)[0] for reg in (0.0, 0.1, 1.0)]}

    trained: dict[str, Any] = {
        "kind": "training",
        "after": [*gradients, solver["history"]],
        "requires": [backpropagation, solver["descent"], solver["batches"]],
    }

    @unit.judged_by(accurate, data=few_digits, threshold=1, **trained)
    def overfitting(code: Any, rng: Rng, images: Array, labels: Array) -> dict[str, Any]:
        """The network can learn 20 examples by heart."""
        model, losses = train(code, rng, as_rows(images), labels, lr=0.3, steps=100, batch=FEW)
        return {"predictions": model.predict(as_rows(images)), "losses": losses}

    @unit.judged_by(accurate, weight=2.5, data=split, unless=CIFAR, threshold=0.75, **trained)
    def learns_digits(code: Any, rng: Rng, images: Array, labels: Array, test_images: Array) -> dict[str, Any]:
        """Trained on handwritten digits, the network recognises new ones."""
        model, losses = train(code, rng, as_rows(images), labels, lr=0.3, steps=150, batch=50)
        return {"predictions": model.predict(as_rows(test_images)), "losses": losses}
