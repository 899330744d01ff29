"""Checks that put the student's losses, penalties and descents together."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from grader.checks import Array, Check, Findings, Rng, Trial, Unit
from grader.contracts import clusters, separates

from ..digits import CLASSES, accurate, as_rows, split

BATCH = 20


def objective(loss: Any, penalty: Any = None, reg: float = 0) -> Any:
    """Their sum. A result that the unit's own checks accept, such as an `np.matrix`, is accepted here too."""

    def total(X: Array, W: Array, t: Array) -> tuple[float, Array]:
        terms = [loss(X, W, t), *([] if penalty is None else [penalty(W, reg)])]
        value = sum(np.asarray(value).item() for value, _gradient in terms)
        return value, np.add.reduce([np.reshape(gradient, W.shape) for _value, gradient in terms])

    return total


def start(rng: Rng, *shape: int) -> Array:
    """Not zeros, at which the perceptron, the L1 penalty and the L2 norm all have a kink."""
    return 0.01 * rng.randn(*shape)


def sums_gradients(fit: Any, N: int = 8, **options: int) -> bool:
    """Whether a descent adds up the gradients of a batch, as the lecture does, and does not average them.

    With a slope of 1 and a rate of 1, sums travel N in an epoch, and means only 1 for each batch.
    """
    X, t = np.ones((N, 4)), np.arange(N) % 2
    W, _history = fit(lambda X, W, t: (1.0, np.ones(4)), X, np.zeros(4), t, 1.0, 1, **options)
    return bool(np.allclose(W, -N))


def by_minibatch(code: Any, loss: Any, X: Array, W: Array, t: Array, lr: float, epochs: int) -> Any:
    """The steps are of the same length whether the descent sums a batch's gradients or averages them."""
    scale = BATCH if sums_gradients(code.fit_minibatch, batch_size=4) else 1
    return code.fit_minibatch(loss, X, W, t, lr / scale, epochs, batch_size=BATCH, decay=True)


def by_full_batch(code: Any, loss: Any, X: Array, W: Array, t: Array, lr: float, epochs: int) -> Any:
    scale = len(X) if sums_gradients(code.fit_full_batch) else 1
    return code.fit_full_batch(loss, X, W, t, lr / scale, epochs)


def check_plane(unit: Unit, units: Mapping[str, Unit]) -> None:
    def declare(*parts: str, labels: tuple[int, ...]) -> Callable[[Any], Check]:
        return unit.judged_by(
            separates,
            kind="training",
            cases=[{"labels": labels}],
            data=partial(clusters, C=len(labels)),
            threshold=0.85,
            after=[units[part] for part in parts],
        )

    @declare("perceptron", "stochastic", labels=(-1, 1))
    def perceptron(code: Any, rng: Rng, X: Array, classes: Array, labels: Any) -> dict[str, Any]:
        """Your perceptron, with stochastic descent, separates two classes."""
        loss, t = objective(code.binary_perceptron_loss), np.take(labels, classes)
        return {"W": code.fit_stochastic(loss, X, start(rng, 3), t, 0.1, 6)[0]}

    @declare("hinge", "minibatch", labels=(-1, 1))
    def hinge(code: Any, rng: Rng, X: Array, classes: Array, labels: Any) -> dict[str, Any]:
        """Your hinge loss, with mini-batch descent, separates two classes."""
        loss, t = objective(code.binary_hinge_loss), np.take(labels, classes)
        return {"W": by_minibatch(code, loss, X, start(rng, 3), t, 1.5, 30)[0]}

    @declare("logistic", "full_batch", labels=(0, 1))
    def logistic(code: Any, rng: Rng, X: Array, classes: Array, labels: Any) -> dict[str, Any]:
        """Your logistic regression, with batch descent, separates two classes."""
        loss, t = objective(code.logistic_regression_loss), np.take(labels, classes)
        return {"W": by_full_batch(code, loss, X, start(rng, 3), t, 0.5, 60)[0]}

    @declare("multiclass", "full_batch", labels=(0, 1, 2))
    def three_classes(code: Any, rng: Rng, X: Array, classes: Array, labels: Any) -> dict[str, Any]:
        """Your multi-class perceptron, with batch descent, separates three classes."""
        loss, t = objective(code.multiclass_perceptron_loss), np.take(labels, classes)
        return {"W": by_full_batch(code, loss, X, start(rng, 3, 3), t, 0.5, 100)[0]}


def with_bias(images: Array) -> Array:
    return np.column_stack([np.ones(len(images)), as_rows(images)])


def classify(
    code: Any, rng: Rng, loss: Any, lr: float, images: Array, labels: Array, test_images: Array
) -> dict[str, Any]:
    X = with_bias(images)
    W, losses = by_minibatch(code, loss, X, start(rng, X.shape[1], CLASSES), labels, lr, 6)
    return {"predictions": (with_bias(test_images) @ W).argmax(axis=1), "losses": losses}


def tells_parity(trial: Trial) -> Findings:
    yield from accurate(trial, trial.withheld["labels"] % 2)


def check_digits(unit: Unit, units: Mapping[str, Unit]) -> None:
    def declare(*parts: str, threshold: float, judge: Any = accurate) -> Callable[[Any], Check]:
        after = [units[part] for part in parts]
        return unit.judged_by(judge, kind="training", data=split, threshold=threshold, after=after)

    @declare("hinge", "minibatch", threshold=0.6, judge=tells_parity)
    def odd_or_even(code: Any, rng: Rng, images: Array, labels: Array, test_images: Array) -> dict[str, Any]:
        """Your hinge loss, with mini-batch descent, tells odd digits from even ones."""
        X, t = with_bias(images), 2 * (labels % 2) - 1
        loss = objective(code.binary_hinge_loss)
        w, losses = by_minibatch(code, loss, X, start(rng, X.shape[1]), t, 0.1, 6)
        return {"predictions": with_bias(test_images) @ w > 0, "losses": losses}

    @declare("multiclass", "l1", "minibatch", threshold=0.7)
    def perceptron(code: Any, rng: Rng, **data: Array) -> dict[str, Any]:
        """Your multi-class perceptron, with the L1 penalty, learns to recognise the ten digits."""
        loss = objective(code.multiclass_perceptron_loss, code.l1_weight_penalty, 1e-4)
        return classify(code, rng, loss, 0.2, **data)

    @declare("one_vs_all", "l2", "minibatch", threshold=0.7)
    def hinge(code: Any, rng: Rng, **data: Array) -> dict[str, Any]:
        """Your one-vs-all hinge loss, with the L2 penalty, learns to recognise the ten digits."""
        loss = objective(code.one_vs_all_hinge_loss, code.l2_weight_penalty, 1e-3)
        return classify(code, rng, loss, 0.2, **data)
