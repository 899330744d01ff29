"""The three trainings again, on CIFAR-10 and against the course's targets, for a rubric that names that data set."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from grader.checks import Array, Check, Rng, Unit

from ..cifar import CIFAR, PIXELS, centred, cifar_split, on_target
from ..digits import CLASSES
from .network import build

TRAIN, BATCH = 20_000, 200


def in_place_of(check: Check, target: float) -> Callable[[Any], Check]:
    data = partial(cifar_split, train=TRAIN)
    relations: dict[str, Any] = {"after": check.after, "requires": check.requires, "weight": check.weight}
    return check.unit.judged_by(on_target, kind="training", on=CIFAR, data=data, threshold=target, **relations)


def as_rows(images: Array, constant: bool = False) -> Array:
    rows = centred(images).reshape(len(images), -1)
    return np.hstack([rows, np.ones((len(rows), 1), rows.dtype)]) if constant else rows


def classify(code: Any, loss: Any, rates: list[float], images: Array, labels: Array, test_images: Array) -> Any:
    """The step shrinks from one call of `train` to the next, so that the last batches hardly matter."""
    classifier, X, losses = code.LinearClassifier(loss), as_rows(images, constant=True), []
    for lr in rates:
        losses.append(
            classifier.train(X, labels, learning_rate=lr, reg=0.02, num_iter=300, batch_size=min(BATCH, len(X)))
        )
    return {"predictions": classifier.predict(as_rows(test_images, constant=True)), "losses": losses}


def check_on_cifar(classifier: Unit, mlp: Unit) -> None:
    @in_place_of(classifier["softmax_digits"], target=0.37)
    def softmax_cifar(code: Any, _rng: Rng, **data: Array) -> Any:
        """With your softmax loss, it reaches the target on CIFAR-10."""
        return classify(code, code.softmax_ce_forward_backward, [0.02, 0.01, 0.002], **data)

    @in_place_of(classifier["hinge_digits"], target=0.30)
    def hinge_cifar(code: Any, _rng: Rng, **data: Array) -> Any:
        """With your hinge loss, it reaches the target on CIFAR-10."""
        return classify(code, code.hinge_forward_backward, [1e-3, 1e-4, 1e-5], **data)

    @in_place_of(mlp["learns_digits"], target=0.45)
    def learns_cifar(code: Any, rng: Rng, images: Array, labels: Array, test_images: Array) -> Any:
        """Trained on CIFAR-10, the network reaches the target."""
        model, X, losses = build(code, rng, [PIXELS, 100, CLASSES], scale=0.5), as_rows(images), []
        for lr in (0.1, 0.03):
            options = {"num_iter": 600, "batch_size": BATCH, "verbose": False}
            losses.append(code.solver(X, labels, X[:BATCH], labels[:BATCH], 1e-3, code.SGD(lr, model), **options)[0])
        return {"predictions": model.predict(as_rows(test_images)), "losses": losses}
