"""Checks for the three descents."""

from typing import Any

from grader import contracts
from grader.checks import Array, Unit
from grader.contracts import Tuning

RUNS = [{"N": 6, "shape": (4, 3), "lr": 0.05, "epochs": 4}, {"N": 8, "shape": (4,), "lr": 0.03, "epochs": 3}]
LONG_RUN = {"N": 10, "lr": 0.5, "epochs": 25}
"""Enough that a sampler with replacement misses a sample less than once in a hundred million runs."""
SETTINGS: dict[str, list[Any]] = {"shape": [(4,), (3, 3), (1, 2)], "epochs": [1, 12], "decay": [True]}


def descend(fit: Any, toy: Any, X: Array, W: Array, t: Array, lr: float, epochs: int, **options: Any) -> Any:
    def loss(X: Array, W: Array, t: Array) -> Any:
        return toy(X, W, t)

    return fit(loss, X, W, t, lr, epochs, **options)


def check_descent(unit: Unit, runs: list[dict[str, Any]], sampling: Any, batches: Tuning, **others: Tuning) -> None:
    decay: Tuning = {
        "title": "With `decay`, the learning rate of epoch k is divided by k.",
        "cases": [run | {"decay": True} for run in runs],
        "kind": "value",
        "weight": 1.5,
    }
    history: Tuning = {"title": "The loss before every update is returned.", "weight": 1.5}
    batches = batches | {"requires": ["updates"]}  # the right batches are worth nothing if the weights are noise
    checks = {"history": history, "decay": decay, "batches": batches, **others}
    vary = SETTINGS | ({"batch_size": [1, 6]} if "batch_size" in runs[0] else {"N": [1, 4]})
    contracts.training_loop(
        unit, run=descend, cases=runs, long_runs=[LONG_RUN], sampling=sampling, vary=vary, checks=checks
    )


def check_full_batch(unit: Unit) -> None:
    title = "Each update uses all the samples, with their own labels."
    check_descent(unit, RUNS, contracts.whole_batches, batches={"title": title})


def check_stochastic(unit: Unit) -> None:
    title = "Each update uses one sample, with its own label, and no sample is left out."
    check_descent(unit, RUNS, contracts.even_batches, batches={"title": title, "weight": 3})


def check_minibatch(unit: Unit) -> None:
    check_descent(
        unit,
        [RUNS[0] | {"batch_size": 3}, RUNS[1] | {"batch_size": 2}],
        contracts.even_batches,
        batches={
            "title": "Each update uses `batch_size` samples, with their own labels, and no sample is left out.",
            "cases": [LONG_RUN | {"N": 12, "batch_size": 4}, LONG_RUN | {"batch_size": 2}],
            "weight": 3,
        },
        remainder={
            "title": "It works when `batch_size` does not divide the number of samples.",
            "like": "batches",
            "judge": contracts.uneven_batches,
            "cases": [LONG_RUN | {"N": 14, "batch_size": 4}],
            "weight": 1,
            "after": ["batches"],
            "requires": ["updates"],
        },
    )
