"""Checks for the layers together. The last layer is a convolution and the loss a squared error: TP1 has no part."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from grader.checks import Array, Findings, Rng, Trial, Unit, nearby

from ..digits import CLASSES, accurate, split
from .convolution import layer_with

# Small enough for a convolution that loops over every single product.
FILTERS, TRAIN, TEST, BATCH = 4, 160, 100, 2
LEARNING_RATE = 0.08


def convolution(code: Any, rng: Rng, C: int, F: int, size: int, scale: float = 1, **options: Any) -> Any:
    """Filters of norm `scale` whose entries add up to zero: they answer to edges, so no ReLU starts dead."""
    W = rng.randn(F, C * size**2)
    W -= W.mean(axis=1, keepdims=True)
    W *= scale / np.linalg.norm(W, axis=1, keepdims=True)
    return layer_with(code.Conv2DNaive, W.reshape(F, C, size, size), np.zeros(F), filter_size=size, **options)


def forward(layers: list[Any], X: Array, **options: Any) -> Any:
    for layer in layers:
        X = layer.forward(X, **options)
    return X


def backward(layers: list[Any], dA: Array) -> Any:
    for layer in reversed(layers):
        dA = layer.backward(dA)
    return dA


def as_batch(images: Array, rng: Rng) -> Array:
    """One channel of roughly centred pixels. The faint noise breaks the ties of a blank background."""
    return (images / 255 - 0.13 + 0.01 * rng.randn(*images.shape))[:, None]


def keeps_up(trial: Trial) -> Findings:
    """So short a training is sometimes unlucky. The bar then drops to four fifths of the reference's accuracy."""
    reference = np.mean(trial.expected["predictions"] == trial.withheld["labels"])
    yield from accurate(replace(trial, threshold=min(trial.threshold, round(0.8 * reference, 2))))


def check_network(unit: Unit, conv: list[Unit], pool: list[Unit], dropout: list[Unit]) -> None:
    convolving = [check for each in conv for check in each.correctness if "penalty" not in check.id]

    @unit.matches_reference(cases=[{"N": 3}], kind="gradient", after=[*convolving, *pool])
    def backpropagation(code: Any, rng: Rng, N: int) -> dict[str, Any]:
        """Through two convolutions and a pooling, every parameter gets the right gradient."""
        first = convolution(code, rng, 2, 4, 3, padding=1, activation="relu")
        last = convolution(code, rng, 4, 5, 2)
        layers = [first, code.MaxPool2DNaive(pooling_size=3, stride=2), last]
        dX = backward(layers, forward(layers, rng.randn(N, 2, 7, 9)) - 1)
        return {"dX": dX, "first.dW": first.dW, "first.db": first.db, "last.dW": last.dW, "last.db": last.db}

    @unit.matches_differences(after=[*convolving, *dropout])
    def with_dropout(code: Any, rng: Rng) -> dict[str, Any]:
        """With dropout between two convolutions and a fixed seed, the gradient agrees with central differences."""
        layers = [convolution(code, rng, 1, 3, 2), code.Dropout(0.25), convolution(code, rng, 3, 2, 2)]
        X, dA, seed = rng.randn(2, 1, 3, 4), rng.randn(2, 2, 1, 2), int(rng.randint(1, 10**6))
        # The network is linear whatever the mask. It is flat only if all 36 entries are dropped: 0.25^36.
        numeric = nearby(lambda shifted: np.sum(forward(layers, shifted, seed=seed) * dA), X)
        forward(layers, X, seed=seed)
        return {"dX": (backward(layers, dA), numeric)}

    digits = partial(split, train=TRAIN, test=TEST)

    @unit.judged_by(keeps_up, kind="training", weight=2, data=digits, threshold=0.3, after=[*convolving, *pool])
    def learns_digits(code: Any, rng: Rng, images: Array, labels: Array, test_images: Array) -> dict[str, Any]:
        """Trained on handwritten digits, the network recognises new ones.

        There is no dropout, so nothing is left to chance: correct layers take the reference's path.
        """
        first = convolution(code, rng, 1, FILTERS, 4, stride=2, activation="relu")
        last = convolution(code, rng, FILTERS, CLASSES, 5, scale=0.01)
        layers = [first, code.MaxPool2DNaive(pooling_size=2, stride=1), last]
        X, wanted, losses = as_batch(images, rng), np.eye(CLASSES)[labels, :, None, None], []
        for start in range(0, TRAIN, BATCH):
            errors = forward(layers, X[start : start + BATCH]) - wanted[start : start + BATCH]
            losses.append(np.sum(errors**2) / (2 * BATCH))
            backward(layers, errors / BATCH)
            step = LEARNING_RATE * (1 - start / TRAIN)
            for layer in (first, last):
                layer.W, layer.b = layer.W - step * layer.dW, layer.b - step * layer.db
        scores = forward(layers, as_batch(test_images, rng), mode="test")
        return {"predictions": np.reshape(scores, (TEST, -1)).argmax(axis=1), "losses": losses}
