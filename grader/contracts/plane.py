"""Classes in the plane: the data, and the judge that draws the decision boundary."""

from collections.abc import Iterator
from itertools import combinations
from typing import Literal

import numpy as np

from grader.checks.claims import Array, Findings, Rng, Trial, holds
from grader.results import Chart, Series
from grader.text import _

PER_CLASS = 30
FAR = 1e6


def clusters(rng: Rng, C: int) -> tuple[dict[str, Array], dict[str, Array]]:
    """Discs with a gap between them. A row of `X` is (1, x₁, x₂), and the boundary needs that bias."""
    classes = rng.permutation(np.arange(C * PER_CLASS) % C)
    heading = np.exp(2j * np.pi * rng.rand())
    centres = heading * (0.9 + 1.5 * np.exp(2j * np.pi * classes / C))
    points = centres + 0.8 * np.sqrt(rng.rand(len(classes))) * np.exp(2j * np.pi * rng.rand(len(classes)))
    data = {"X": np.column_stack([np.ones(len(points)), points.real, points.imag]), "classes": classes}
    return data, data


def by_class(W: Array) -> Array:
    """A vector of weights scores class 1 against a class 0 whose score is always 0."""
    return W if W.ndim == 2 else np.column_stack([np.zeros(len(W)), W])


def segments(W: Array, low: Array, high: Array) -> Iterator[Array]:
    """For each pair of classes, the ends of the stretch of the frame where they share the best score."""
    frame = [[-low[0], 1, 0], [high[0], -1, 0], [-low[1], 0, 1], [high[1], 0, -1]]
    for first, second in combinations(range(W.shape[1]), 2):
        bias, *normal = W[:, first] - W[:, second]
        if not (length := np.hypot(*normal)):
            continue
        across = np.array(normal) / length
        origin, along = np.array([1, *(-bias / length * across)]), np.array([0, -across[1], across[0]])
        limits = np.vstack([frame, W[:, first] - np.delete(W, [first, second], axis=1).T])
        offsets, slopes = limits @ origin, limits @ along  # within a limit, offset + slope * position >= 0
        start = np.max(-offsets[slopes > 0] / slopes[slopes > 0], initial=-FAR)
        end = np.min(-offsets[slopes < 0] / slopes[slopes < 0], initial=FAR)
        if start < end and (offsets[slopes == 0] >= 0).all():
            yield (origin + np.outer([start, end], along))[:, 1:]


def boundary(W: Array, points: Array, label: str, role: Literal["student", "reference"]) -> Iterator[Series]:
    """Three stretches meet at a point, and are drawn as one line that goes back through it."""
    lines = list(segments(by_class(W), points.min(axis=0) - 0.3, points.max(axis=0) + 0.3))
    if len(lines) == 3:
        junction = min(lines[0], key=lambda end: np.abs(lines[1] - end).sum(axis=1).min())
        lines = [np.vstack([part for line in lines for part in (junction, line, junction)])]
    for index, line in enumerate(lines):
        yield Series("" if index else label, tuple(line[:, 0]), tuple(line[:, 1]), role)


def separates(trial: Trial) -> Findings:
    """The observation `W` puts the check's threshold of the points of `clusters` on the right side."""
    X, classes, W = trial.withheld["X"], trial.withheld["classes"], trial["W"]
    points = X[:, 1:]
    clouds = {int(each): points[classes == each] for each in np.unique(classes)}
    names = trial.sizes.get("labels", range(len(clouds)))
    series = (
        *(
            Series(_("Label {label}", label=names[each]), tuple(cloud[:, 0]), tuple(cloud[:, 1]), "points")
            for each, cloud in clouds.items()
        ),
        *boundary(W, points, _("Yours"), "student"),
        *boundary(trial.expected["W"], points, _("Reference"), "reference"),
    )
    yield Chart(_("Decision boundary"), "x₁", "x₂", series)
    right = (X @ by_class(W)).argmax(axis=1) == classes
    message = _(
        "{wrong} of the {total} points are on the wrong side, though the classes can be separated.",
        wrong=int(np.sum(~right)),
        total=len(right),
    )
    yield holds(right.mean() >= trial.threshold, message)
