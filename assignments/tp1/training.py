"""Checks for the two training loops."""

from typing import Any

import numpy as np

from grader import contracts
from grader.checks import Array, Rng, Unit, as_instance_of, excusing_toys
from grader.contracts import Tuning

from ..cifar import CIFAR
from ..digits import accurate, as_rows, split

SIZES = {"N": 60, "batch_size": 10}
RUNS = [SIZES | {"num_iter": 5, "lr": 0.1, "reg": 0.3}, SIZES | {"num_iter": 8, "lr": 0.2, "reg": 0.05}]
LONG_RUNS = [RUNS[0] | {"num_iter": 40}]
SETTINGS: dict[str, list[float]] = {"N": [10, 63], "batch_size": [1], "num_iter": [1, 120], "reg": [0.0]}
COVERAGE: Tuning = {"cases": [RUNS[0] | {"N": 12, "batch_size": 6, "num_iter": 140}]}
"""Long enough for any sampler, even one that takes consecutive samples from a random start."""


def descend(code: Any, toy: Any, X: Array, W: Array, y: Array, lr: float, **options: Any) -> tuple[Any, Any]:
    def toy_forward_backward(X: Array, W: Array, y: Array, reg: float) -> Any:
        return toy(X, W, y, reg)

    classifier = code.LinearClassifier(toy_forward_backward)
    classifier.W = W
    history = classifier.train(X, y, learning_rate=lr, **options)
    return classifier.W, history


def classify(code: Any, loss: Any, lr: float, images: Array, labels: Array, test_images: Array) -> dict[str, Any]:
    classifier = code.LinearClassifier(loss)
    losses = classifier.train(as_rows(images), labels, learning_rate=lr, reg=1e-4, num_iter=150, batch_size=50)
    return {"predictions": classifier.predict(as_rows(test_images)), "losses": losses}


def check_linear_classifier(unit: Unit, softmax: Unit, hinge: Unit) -> None:
    checks: dict[str, Tuning] = {
        "updates": {"id": "descent", "weight": 3},
        "batches": {"after": []},
        "coverage": COVERAGE,
    }
    contracts.training_loop(unit, run=descend, cases=RUNS, long_runs=LONG_RUNS, vary=SETTINGS, checks=checks)
    descent, batches = unit["descent"], unit["batches"]
    on_digits: dict[str, Any] = {"kind": "training", "weight": 2, "data": split, "unless": CIFAR}

    @unit.judged_by(
        accurate,
        threshold=0.75,
        after=[unit, softmax],
        requires=[descent, batches, softmax["data_gradient"]],
        **on_digits,
    )
    def softmax_digits(code: Any, _rng: Rng, **data: Array) -> dict[str, Any]:
        """With your softmax loss, it learns to recognise handwritten digits."""
        return classify(code, code.softmax_ce_forward_backward, 0.5, **data)

    @unit.judged_by(
        accurate, threshold=0.6, after=[unit, hinge], requires=[descent, batches, hinge["data_gradient"]], **on_digits
    )
    def hinge_digits(code: Any, _rng: Rng, **data: Array) -> dict[str, Any]:
        """With your hinge loss, it learns to recognise handwritten digits."""
        return classify(code, code.hinge_forward_backward, 0.005, **data)


class Dial:
    """A layer, with a loss to match, whose gradient is the toy's if the passes are chained as they should be."""

    def __init__(self, toy: Any, W: Array) -> None:
        self.toy, self.W, self.b = toy, W, np.zeros(W.shape[1])
        self.dW, self.db, self.reg = np.zeros(W.shape), np.zeros(W.shape[1]), 0.0
        (self.dim_input, self.dim_output), self.weight_scale, self.activation_id = W.shape, 1.0, "identity"

    def forward(self, X: Array, *_settings: Any, **_options: Any) -> Array:
        self.X, self.scores = np.array(X), np.tile(self.W.sum(axis=0), (len(X), 1))
        return self.scores.copy()

    def loss(self, scores: Array, t: Array, reg: float, model_params: Any) -> tuple[float, Array, Array]:
        value, self.slope = self.toy(self.X, self.W, t, reg)
        ones = np.ones(np.shape(scores))
        return value + np.sum(scores - self.scores), ones / ones.size, ones / self.dim_output

    def backward(self, dA: Array, *_settings: Any, **_options: Any) -> Array:
        self.dW = np.sum(dA) * self.slope
        return np.zeros(self.X.shape)

    def reset(self) -> None:
        pass

    def get_params(self) -> dict[str, Array]:
        return {"W": self.W, "b": self.b}

    def get_gradients(self) -> dict[str, Array]:
        return {"W": self.dW, "b": self.db}


def solve(code: Any, toy: Any, X: Array, W: Array, y: Array, lr: float, reg: float, **options: int) -> Any:
    def train(layer: Any, loss: Any) -> Any:
        model = code.Model()
        model.add(layer)
        model.add_loss(loss)
        optimizer = code.SGD(lr, model)
        history, _train, _validation = code.solver(X, y, X[:6], y[:6], reg, optimizer, verbose=False, **options)
        return history

    dial = as_instance_of(Dial(toy, W), code, "Dense")
    with excusing_toys(lambda: train(code.Dense(*W.shape), code.cross_entropy_loss)):
        history = train(dial, dial.loss)
    if not hasattr(dial, "slope") and not np.any(history):
        raise NotImplementedError  # the loop ran, with nothing in it
    return dial.W, history


def check_solver(unit: Unit) -> None:
    title = "Each step goes forward, then backward, then updates the parameters."
    checks: dict[str, Tuning] = {
        "updates": {"id": "descent", "title": title, "weight": 3.5},
        "coverage": COVERAGE,
        "small_set": {"title": "It works with fewer samples than `batch_size`.", "cases": [RUNS[0] | {"N": 5}]},
    }
    contracts.training_loop(unit, run=solve, cases=RUNS, long_runs=LONG_RUNS, vary=SETTINGS, checks=checks)
