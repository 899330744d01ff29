"""Checks for the optimizers."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from grader.checks import Array, Findings, Rng, Trial, Unit

from ..digits import CLASSES, PIXELS, accurate, as_rows, split
from .valley import paths_chart, slope_at, starting_point

Arrays = dict[str, Array]
Settings = Mapping[str, float]
Shapes = Mapping[str, tuple[int, ...]]

STEPS, PATH_STEPS, TRAINING_STEPS, BATCH = 6, 40, 150, 100
ONE: Shapes = {"W": (3, 4)}
SEVERAL: list[Shapes] = [{"W": (3, 4), "U": (3, 4)}, {"W": (4, 2), "b": (2,), "K": (2, 3, 2)}]
NEGLIGIBLE = 1e-10
"""An `eps` too small for its place in the formula to matter. That place has a check of its own."""


def advance(optimizer: Any, params: Arrays, grads: Arrays) -> Arrays:
    """One step. The new parameters may be returned, or written into those that are given."""
    given = {name: np.array(value) for name, value in params.items()}
    returned = optimizer.step(given, {name: value.copy() for name, value in grads.items()})
    updated = given | returned if isinstance(returned, dict) else given
    for name, value in params.items():
        if np.squeeze(updated[name]).shape != value.squeeze().shape:
            raise ValueError(f"{name} went from shape {value.shape} to {np.shape(updated[name])}")
    return {name: np.reshape(updated[name], value.shape) for name, value in params.items()}


def draw_gradient(rng: Rng, shape: tuple[int, ...]) -> Array:
    """Both signs, and sizes from 0.2 to 7."""
    return rng.choice([-1, 1], shape) * np.exp(rng.uniform(-1.6, 2, shape))


def moves(optimizer: Any, rng: Rng, shapes: Shapes, still: int = 0) -> Arrays:
    """What each step adds to each parameter. The first `still` entries get no gradient for the first steps."""
    params = {name: rng.randn(*shape) for name, shape in shapes.items()}
    observed: Arrays = {}
    for t in range(1, STEPS + 1):
        grads = {name: draw_gradient(rng, shape) for name, shape in shapes.items()}
        if t <= 2:
            grads["W"].flat[:still] = 0
        if t == 4:
            grads["W"].flat[-1] = 0  # an entry with no gradient still has a past
        updated = advance(optimizer, params, grads)
        observed |= {f"Δ{name}_{t}": updated[name] - params[name] for name in params}
        params = updated
    return observed


def same_moves(trial: Trial) -> Findings:
    """As the stock judge, but a mistake that gives NaN is recognised by where its NaNs are."""
    for name, expected in trial.expected.items():
        seen = trial.seen[name]
        if not isinstance(seen, str) and np.array_equal(np.isnan(seen), np.isnan(expected)):
            seen, expected = np.nan_to_num(seen), np.nan_to_num(expected)
        yield trial.close(name, seen, expected)


def same_path(trial: Trial) -> Findings:
    yield paths_chart(trial)
    yield from trial.same_as_reference()


def fit_digits(optimizer: Any, rng: Rng, images: Array, labels: Array, test_images: Array) -> dict[str, Any]:
    """A linear model, fitted to one-hot labels by least squares."""
    X, targets = as_rows(images), np.eye(CLASSES)[labels]
    params, losses = {"W": np.zeros((PIXELS, CLASSES)), "b": np.zeros(CLASSES)}, []
    for batch in rng.randint(len(X), size=(TRAINING_STEPS, BATCH)):
        errors = X[batch] @ params["W"] + params["b"] - targets[batch]
        losses.append(np.sum(errors**2) / (2 * BATCH))
        params = advance(optimizer, params, {"W": X[batch].T @ errors / BATCH, "b": errors.mean(axis=0)})
    return {"predictions": (as_rows(test_images) @ params["W"] + params["b"]).argmax(axis=1), "losses": losses}


def check_optimizer(
    unit: Unit, settings: Sequence[Settings], in_valley: Settings, on_digits: Settings, has_eps: bool = False
) -> None:
    """`settings` holds two sets of arguments for the constructor, and no default among them."""
    no_eps = {"eps": NEGLIGIBLE} if has_eps else {}

    @unit.matches_reference(same_moves, cases=settings, weight=4)
    def steps(Optimizer: Any, rng: Rng, **setting: float) -> Arrays:
        """Step after step, a parameter moves as the rule says."""
        return moves(Optimizer(**setting, **no_eps), rng, ONE)

    models = [{**setting, "shapes": shapes} for setting, shapes in zip(settings, SEVERAL, strict=True)]

    @unit.matches_reference(same_moves, cases=models, kind="behaviour", weight=2, after=[steps])
    def several_parameters(Optimizer: Any, rng: Rng, shapes: Shapes, **setting: float) -> Arrays:
        """With several parameters, each moves as it would alone."""
        return moves(Optimizer(**setting, **no_eps), rng, shapes)

    if has_eps:
        guarded = [{**setting, "eps": eps} for setting, eps in zip(settings, (0.3, 0.05), strict=True)]

        @unit.matches_reference(same_moves, cases=guarded, after=[steps])
        def epsilon(Optimizer: Any, rng: Rng, **setting: float) -> Arrays:
            """`eps` keeps the denominator away from zero."""
            return moves(Optimizer(**setting), rng, ONE, still=2)

    @unit.matches_reference(same_path, cases=[in_valley], kind="behaviour", tolerance=1e-3, after=[steps])
    def path(Optimizer: Any, rng: Rng, **setting: float) -> dict[str, Any]:
        """It takes the expected path down a narrow valley."""
        optimizer, points = Optimizer(**setting, **no_eps), [starting_point(rng)]
        for _step in range(PATH_STEPS):
            points.append(advance(optimizer, {"w": points[-1]}, {"w": slope_at(points[-1])})["w"])
        return {"path": points}

    @unit.loop_free({"N": "rows", "D": "columns"})
    def loop_free(Optimizer: Any, rng: Rng, N: int, D: int) -> Callable[[], Any]:
        """There is no loop over the entries of an array."""
        optimizer = Optimizer(**settings[0], **no_eps)
        params, first, second = ({"W": draw_gradient(rng, (N, D))} for _each in range(3))
        return lambda: advance(optimizer, advance(optimizer, params, first), second)

    @unit.judged_by(accurate, kind="training", cases=[on_digits], data=split, threshold=0.65, requires=unit.correctness)
    def learns_digits(
        Optimizer: Any, rng: Rng, images: Array, labels: Array, test_images: Array, **setting: float
    ) -> dict[str, Any]:
        """It trains a linear model to recognise handwritten digits."""
        return fit_digits(Optimizer(**setting), rng, images, labels, test_images)
