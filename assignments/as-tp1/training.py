"""Training on real data, whatever the student's factors and first weights.

The factors are measured and the step is scaled by them, and the weights are steered to a common start.
"""

from pathlib import Path
from typing import Any

import numpy as np

from grader.checks import Array, Rng, Unit
from grader.contracts import fits

from ..digits import CLASSES, accurate, as_rows, split
from .blackbox import backward, loss_gradient, move, new_linear, read_parameters

BATCH = 20
STRAIGHT = (1, 4, 7, 9)
HOUSES_TRAIN, HOUSING_EPOCHS = 400, 25


def module_factor(module: Any, N: int, D: int, C: int) -> float:
    """1 if it sums the gradients of N examples, 1/N if it averages them, and so on."""
    before = read_parameters(module, D)[0]
    move(module, np.ones((N, D)), np.ones((N, C)), 1.0)
    return float(np.abs(before - read_parameters(module, D)[0]).mean() / N)


def steered(Linear: Any, rng: Rng, D: int, C: int) -> tuple[Any, float]:
    """A module with small random weights and no bias to speak of, and its factor for a training batch."""
    module = new_linear(Linear, D, C)
    for_training, for_steering = (module_factor(module, N, D, C) for N in (BATCH, D))
    weights = read_parameters(module, D)[0]
    move(module, np.eye(D), weights - 0.01 * rng.randn(D, C), 1 / for_steering)
    move(module, np.zeros((D, D)), np.tile(read_parameters(module, D)[1], (D, 1)), 1 / (D * for_steering))
    return module, for_training


def loss_factor(loss: Any, C: int, ypred: float) -> float:
    """The size of its gradient for a training batch, at a target of 1 and a given prediction."""
    return float(np.abs(loss_gradient(loss, np.ones((BATCH, C)), np.full((BATCH, C), ypred))).mean())


def with_constant(x: Array) -> Array:
    """So that a module without a bias does as well."""
    return np.hstack([x, np.ones((len(x), 1))])


def houses(rng: Rng) -> tuple[dict[str, Array], dict[str, Array]]:
    with np.load(Path(__file__).parents[1] / "data/housing.npz") as file:
        table = rng.permutation(np.column_stack([file["features"], file["prices"]]))
    train, test = np.split((table - table.mean(axis=0)) / table.std(axis=0), [HOUSES_TRAIN])
    given = {"x": with_constant(train[:, :-1]), "y": train[:, -1:], "x_test": with_constant(test[:, :-1])}
    return given, {"train": train[:, -1:], "test": test[:, -1:]}


def check_housing(unit: Unit, after: list[Unit]) -> None:
    @unit.judged_by(fits, kind="training", data=houses, threshold=1.5, after=after)
    def regression(code: Any, rng: Rng, x: Array, y: Array, x_test: Array) -> dict[str, Any]:
        """Your module, loss and mini-batch descent learn to predict house prices."""
        (module, factor), loss = steered(code.Lineaire, rng, x.shape[1], 1), code.MSE()
        epsilon = 0.01 / BATCH / factor / loss_factor(loss, 1, 0.0)
        train, test = [module.forward(x)], [module.forward(x_test)]
        for _epoch in range(HOUSING_EPOCHS):
            code.minibatch_descent(module, loss, x, y, epsilon, 1, BATCH)
            train.append(module.forward(x))
            test.append(module.forward(x_test))
        return {"train": train, "test": test}


def classify(
    module: Any, activation: Any, loss: Any, epsilon: float, x: Array, y: Array, x_test: Array
) -> dict[str, Any]:
    """The statement's loop, three times over the examples. `losses` is the training error along the way."""
    losses = []
    for start in [*range(0, len(x), BATCH)] * 3:
        rows = slice(start, start + BATCH)
        scores = module.forward(x[rows])
        losses.append(np.mean(decide(scores) != decide(y[rows] - 0.5)))
        if activation is None:
            delta = loss_gradient(loss, y[rows], scores)
        else:
            delta = loss_gradient(loss, y[rows], activation.forward(scores))
            delta = backward(activation, "backward_delta", scores, delta)
        move(module, x[rows], delta, epsilon)
    return {"predictions": decide(module.forward(x_test)), "losses": np.reshape(losses, (-1, 5)).mean(axis=1)}


def decide(scores: Array) -> Array:
    return scores.argmax(axis=1) if scores.shape[1] > 1 else scores[:, 0] > 0


def two_groups(rng: Rng) -> tuple[dict[str, Array], dict[str, Array]]:
    """The digits that are mostly straight strokes, against the others."""
    given, withheld = split(rng)
    return given | {"labels": np.isin(given["labels"], STRAIGHT)}, {"labels": np.isin(withheld["labels"], STRAIGHT)}


def targets(labels: Array) -> Array:
    """0 or 1: one column for two classes, and one for each class otherwise."""
    return labels[:, None].astype(float) if labels.dtype == bool else np.eye(CLASSES)[labels]


def train_perceptron(code: Any, rng: Rng, images: Array, labels: Array, test_images: Array) -> dict[str, Any]:
    x, y, loss = with_constant(as_rows(images)), 2 * targets(labels) - 1, code.PerceptronLoss()
    module, factor = steered(code.Lineaire, rng, x.shape[1], y.shape[1])
    epsilon = 0.002 / factor / loss_factor(loss, y.shape[1], -0.5)
    return classify(module, None, loss, epsilon, x, y, with_constant(as_rows(test_images)))


def check_perceptron(unit: Unit, after: list[Unit]) -> None:
    @unit.judged_by(accurate, kind="training", data=two_groups, threshold=0.75, after=after)
    def binary(code: Any, rng: Rng, **data: Array) -> dict[str, Any]:
        """A perceptron learns to tell two groups of digits apart."""
        return train_perceptron(code, rng, **data)

    @unit.judged_by(accurate, kind="training", data=split, threshold=0.6, after=after)
    def multiclass(code: Any, rng: Rng, **data: Array) -> dict[str, Any]:
        """With one output for each class, it learns all ten digits."""
        return train_perceptron(code, rng, **data)


def check_logistic(unit: Unit, after: list[Unit]) -> None:
    @unit.judged_by(accurate, kind="training", data=split, threshold=0.7, after=after)
    def multiclass(code: Any, rng: Rng, images: Array, labels: Array, test_images: Array) -> dict[str, Any]:
        """A linear module, the sigmoid and the cross-entropy learn all ten digits."""
        x, loss = with_constant(as_rows(images)), code.CrossEntropy()
        module, factor = steered(code.Lineaire, rng, x.shape[1], CLASSES)
        epsilon = 0.03 / factor / loss_factor(loss, CLASSES, 0.5)
        return classify(module, code.Sigmoid(), loss, epsilon, x, targets(labels), with_constant(as_rows(test_images)))
