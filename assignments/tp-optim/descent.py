"""Each optimizer fits a linear model to one-hot labels, by least squares."""

from typing import Any

import numpy as np

from grader.checks import Array, Rng, Unit
from grader.contracts import Stepper

from ..digits import CLASSES, PIXELS, accurate, as_rows, split

STEPS, BATCH = 150, 100


def check_on_digits(unit: Unit, **settings: float) -> None:
    @unit.judged_by(accurate, kind="training", cases=[settings], data=split, threshold=0.65, requires=unit.correctness)
    def learns_digits(
        Optimizer: Any, rng: Rng, images: Array, labels: Array, test_images: Array, **setting: float
    ) -> dict[str, Any]:
        """It trains a linear model to recognise handwritten digits."""
        optimizer, X, targets = Stepper(Optimizer, setting), as_rows(images), np.eye(CLASSES)[labels]
        params, losses = {"W": np.zeros((PIXELS, CLASSES)), "b": np.zeros(CLASSES)}, []
        for batch in rng.randint(len(X), size=(STEPS, BATCH)):
            errors = X[batch] @ params["W"] + params["b"] - targets[batch]
            losses.append(np.sum(errors**2) / (2 * BATCH))
            params = optimizer.step(params, {"W": X[batch].T @ errors / BATCH, "b": errors.mean(axis=0)})
        return {"predictions": (as_rows(test_images) @ params["W"] + params["b"]).argmax(axis=1), "losses": losses}
