"""Checks for the network's loss, and for the network that all the units make together."""

from collections.abc import Callable
from copy import deepcopy
from itertools import pairwise
from typing import Any

import numpy as np

from grader.checks import Array, Findings, Rng, Trial, Unit, _, central_differences, holds

from ..digits import CLASSES, PIXELS, accurate, as_rows, split
from .dense import layer_with
from .losses import FAINT, stays_finite

SHAPES = [{"N": 7, "C": 3}, {"N": 4, "C": 6}, {"N": 12, "C": 10}, {"N": 1, "C": 5}]
DEPTHS = [{"N": 7, "layers": 2}, {"N": 4, "layers": 3}, {"N": 2, "layers": 4}]
FEW = 20


def parameters(rng: Rng, C: int, layers: int = 2, weights: float = 1, biases: float = 1) -> dict[str, Any]:
    sizes = enumerate(pairwise([*range(4, 4 + layers), C]))
    return {f"L{i}": {"W": weights * rng.randn(m, n), "b": biases * rng.randn(n)} for i, (m, n) in sizes}


def call(loss: Any, rng: Rng, N: int, C: int, reg: float) -> dict[str, Any]:
    outputs = loss(rng.randn(N, C), rng.randint(C, size=N), reg, parameters(rng, C))
    return dict(zip(("loss", "dScores", "softmax_output"), outputs, strict=True))


def penalty(loss: Any, rng: Rng, N: int, model_params: dict[str, Any]) -> dict[str, Any]:
    scores, t = rng.randn(N, 3), rng.randint(3, size=N)
    on, off = (loss(scores, t, reg, deepcopy(model_params))[0] for reg in (rng.uniform(0.6, 0.9), 0.0))
    return {"loss(reg) - loss(0)": on - off}


def check_cross_entropy(unit: Unit) -> None:
    @unit.matches_reference(cases=SHAPES, weight=2)
    def data_loss(loss: Any, rng: Rng, N: int, C: int) -> dict[str, Any]:
        """With `reg = 0`, the loss is the mean over the batch."""
        return {"loss": call(loss, rng, N, C, 0.0)["loss"]}

    @unit.matches_reference(cases=SHAPES, kind="gradient", weight=2.5)
    def data_gradient(loss: Any, rng: Rng, N: int, C: int) -> dict[str, Any]:
        """The gradient for the scores is right, and owes nothing to the penalty."""
        return {"dScores": call(loss, rng, N, C, 0.3)["dScores"]}

    @unit.matches_reference(cases=SHAPES, weight=0.5)
    def probabilities(loss: Any, rng: Rng, N: int, C: int) -> dict[str, Any]:
        """The third output is the softmax of the scores."""
        return {"softmax_output": call(loss, rng, N, C, 0.0)["softmax_output"]}

    @unit.matches_reference(cases=DEPTHS, weight=1.5)
    def weight_penalty(loss: Any, rng: Rng, N: int, layers: int) -> dict[str, Any]:
        """`reg` adds the L2 penalty of every layer's weights."""
        return penalty(loss, rng, N, parameters(rng, 3, layers, biases=0))

    @unit.matches_reference(cases=DEPTHS, after=[weight_penalty])
    def bias_penalty(loss: Any, rng: Rng, N: int, layers: int) -> dict[str, Any]:
        """`reg` adds the L2 penalty of every layer's biases."""
        return penalty(loss, rng, N, parameters(rng, 3, layers, weights=0))

    @unit.matches_differences(cases=[{"N": 4, "C": 3}], weight=0.5, after=[data_loss, data_gradient])
    def numerical_gradient(loss: Any, rng: Rng, N: int, C: int) -> dict[str, Any]:
        """The gradient agrees with central differences of your own loss."""
        scores, rest = rng.randn(N, C), (rng.randint(C, size=N), 0.0, parameters(rng, C))
        return {"dScores": (loss(scores, *rest)[1], central_differences(lambda s: loss(s, *rest)[0], scores))}

    @unit.judged_by(stays_finite, kind="advice", after=[data_gradient])
    def stability(loss: Any, rng: Rng) -> dict[str, Any]:
        """With large scores, the result stays finite."""
        with np.errstate(all="ignore"):
            return {"gradient": loss(5000 * rng.randn(4, 3), rng.randint(3, size=4), 0.0, parameters(rng, 3))[1]}

    @unit.loop_free({"N": "samples", "C": "classes"}, weight=2)
    def loop_free(loss: Any, rng: Rng, N: int, C: int) -> Callable[[], Any]:
        """There is no loop over the data."""
        inputs = rng.randn(N, C), rng.randint(C, size=N), FAINT, parameters(rng, C)
        return lambda: dict(zip(("loss", "dScores"), loss(*inputs), strict=False))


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


def rises(trial: Trial) -> Findings:
    losses = trial["losses"]
    shown = ", ".join(f"{loss:.4g}" for loss in losses)
    yield holds(
        (np.diff(losses) > 0).all(), _("As `reg` grows, the loss should rise. It goes: {losses}.", losses=shown)
    )


def few_digits(rng: Rng) -> tuple[dict[str, Array], dict[str, Array]]:
    given, _test = split(rng, train=FEW)
    return {"images": given["images"], "labels": given["labels"]}, {"labels": given["labels"]}


def check_network(unit: Unit, forward: Unit, backward: Unit, loss: Unit, solver: Unit) -> None:
    @unit.matches_reference(cases=[{"N": 6}, {"N": 3}], kind="gradient", weight=2, after=[forward, backward, loss])
    def backpropagation(code: Any, rng: Rng, N: int) -> dict[str, Any]:
        """Through three layers, every parameter gets the right gradient."""
        model = build(code, rng, [4, 7, 8, 5], bias=0.5)
        model.backward(model.calculate_loss(model.forward(rng.randn(N, 4)), rng.randint(5, size=N), 0.0)[1])
        return {f"{name}.d{key}": value for name, layer in model.gradients().items() for key, value in layer.items()}

    @unit.judged_by(near_uniform, cases=[{"C": 10}, {"C": 4}], tolerance=2e-3, after=[forward, loss])
    def initial_loss(code: Any, rng: Rng, C: int) -> dict[str, Any]:
        """With tiny weights, the loss is close to ln C."""
        model = build(code, rng, [6, 8, C], scale=1e-3)
        return {"loss": model.calculate_loss(model.forward(rng.randn(9, 6)), rng.randint(C, size=9), 0.0)[0]}

    @unit.judged_by(rises, after=[forward, loss])
    def regularisation(code: Any, rng: Rng) -> dict[str, Any]:
        """The loss rises with `reg`."""
        model, X, y = build(code, rng, [6, 8, 3]), rng.randn(9, 6), rng.randint(3, size=9)
        return {"losses": [model.calculate_loss(model.forward(X), y, reg)[0] for reg in (0.0, 0.1, 1.0)]}

    trained: dict[str, Any] = {
        "kind": "training",
        "after": [forward, backward, loss, solver],
        "requires": [backpropagation, solver["descent"], solver["batches"]],
    }

    @unit.judged_by(accurate, data=few_digits, threshold=1, **trained)
    def overfitting(code: Any, rng: Rng, images: Array, labels: Array) -> dict[str, Any]:
        """The network can learn 20 examples by heart."""
        model, losses = train(code, rng, as_rows(images), labels, lr=0.3, steps=100, batch=FEW)
        return {"predictions": model.predict(as_rows(images)), "losses": losses}

    @unit.judged_by(accurate, weight=2.5, data=split, threshold=0.75, **trained)
    def learns_digits(code: Any, rng: Rng, images: Array, labels: Array, test_images: Array) -> dict[str, Any]:
        """Trained on handwritten digits, the network recognises new ones."""
        model, losses = train(code, rng, as_rows(images), labels, lr=0.3, steps=150, batch=50)
        return {"predictions": model.predict(as_rows(test_images)), "losses": losses}
