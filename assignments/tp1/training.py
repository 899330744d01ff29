"""Checks for the two training loops."""

from typing import Any

import numpy as np

from grader.checks import Array, Findings, Rng, Trial, Unit, _, as_instance_of, excusing_toys, holds

from ..digits import accurate, as_rows, split
from .toys import Dial, Ledger, Loss, bowl, describe_batches, numbered_samples

RUNS = [{"num_iter": 5, "lr": 0.1, "reg": 0.3}, {"num_iter": 8, "lr": 0.2, "reg": 0.05}]
LONG_RUN = [{"num_iter": 40, "lr": 0.1, "reg": 0.3}]
SAMPLES, BATCH = 60, 10


def draws_batches(trial: Trial) -> Findings:
    """Any sampler will do: with or without replacement, or epoch by epoch."""
    sizes, samples, labels = (np.ravel(trial.seen[name]) for name in ("sizes", "samples", "labels"))
    largest = int(sizes.max(initial=0))
    message = _("A batch should hold {size} samples, but the largest held {largest}.", size=BATCH, largest=largest)
    yield holds(largest == BATCH, message, cause="whole-set" if largest == SAMPLES else None)
    are_aligned = labels.shape == samples.shape and (labels == samples % 3).all()
    yield holds(are_aligned, _("The labels of a batch are not those of its samples."), cause="labels-misaligned")
    used = len(np.unique(samples))
    message = _("Only {used} of the {total} samples were ever used.", used=used, total=SAMPLES)
    yield holds(used > SAMPLES / 2, message, cause="same-batch" if used <= BATCH else None)


def descend(code: Any, rng: Rng, loss: Loss, num_iter: int, lr: float, reg: float) -> tuple[Any, Any]:
    classifier = code.LinearClassifier(loss)
    classifier.W = rng.randn(4, 3)
    options = {"learning_rate": lr, "reg": reg, "num_iter": num_iter, "batch_size": BATCH}
    history = classifier.train(*numbered_samples(SAMPLES), **options)
    return classifier.W, history


def classify(code: Any, loss: Any, lr: float, images: Array, labels: Array, test_images: Array) -> dict[str, Any]:
    classifier = code.LinearClassifier(loss)
    losses = classifier.train(as_rows(images), labels, learning_rate=lr, reg=1e-4, num_iter=150, batch_size=50)
    return {"predictions": classifier.predict(as_rows(test_images)), "losses": losses}


def check_linear_classifier(unit: Unit, softmax: Unit, hinge: Unit) -> None:
    @unit.matches_reference(cases=RUNS, weight=3)
    def descent(code: Any, rng: Rng, **run: Any) -> dict[str, Any]:
        """Each step moves the weights against the gradient."""
        return {"W": descend(code, rng, bowl(rng), **run)[0]}

    @unit.matches_reference(cases=RUNS, after=[descent])
    def history(code: Any, rng: Rng, **run: Any) -> dict[str, Any]:
        """The loss of every step is returned."""
        return {"loss_history": descend(code, rng, bowl(rng), **run)[1]}

    @unit.judged_by(draws_batches, cases=LONG_RUN, weight=2)
    def batches(code: Any, rng: Rng, **run: Any) -> dict[str, Any]:
        """Each step uses a new batch of samples, with their own labels."""
        ledger = Ledger()
        W, _history = descend(code, rng, ledger.forward_backward, **run)
        return describe_batches(ledger.batches(W))

    on_digits: dict[str, Any] = {"kind": "training", "weight": 2, "data": split}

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


def solve(code: Any, rng: Rng, num_iter: int, lr: float, reg: float, N: int = SAMPLES) -> tuple[Any, Dial]:
    def train(layer: Any, loss: Any) -> Any:
        model, (X, y) = code.Model(), numbered_samples(N)
        model.add(layer)
        model.add_loss(loss)
        options = {"num_iter": num_iter, "batch_size": BATCH, "verbose": False}
        history, _train, _validation = code.solver(X, y, X[:6], y[:6], reg, code.SGD(lr, model), **options)
        return history

    dial = as_instance_of(Dial(rng), code, "Dense")
    with excusing_toys(lambda: train(code.Dense(4, 3), code.cross_entropy_loss)):
        history = train(dial, dial.loss)
    if not hasattr(dial, "batch") and not np.any(history):
        raise NotImplementedError  # the loop ran, with nothing in it
    return history, dial


def check_solver(unit: Unit) -> None:
    @unit.matches_reference(cases=RUNS, weight=3.5)
    def descent(code: Any, rng: Rng, **run: Any) -> dict[str, Any]:
        """Each step goes forward, then backward, then updates the parameters."""
        return {"W": solve(code, rng, **run)[1].W}

    @unit.matches_reference(cases=RUNS, after=[descent])
    def history(code: Any, rng: Rng, **run: Any) -> dict[str, Any]:
        """The loss of every step is returned."""
        return {"loss_history": solve(code, rng, **run)[0]}

    @unit.judged_by(draws_batches, cases=LONG_RUN, weight=2, after=[descent])
    def batches(code: Any, rng: Rng, **run: Any) -> dict[str, Any]:
        """Each step uses a new batch of samples, with their own labels."""
        return describe_batches(solve(code, rng, **run)[1].batches)

    @unit.matches_reference(cases=[RUNS[0] | {"N": 5}], kind="behaviour", after=[descent])
    def small_set(code: Any, rng: Rng, **run: Any) -> dict[str, Any]:
        """It works with fewer samples than `batch_size`."""
        return {"W": solve(code, rng, **run)[1].W}
