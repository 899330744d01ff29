"""A quadratic loss shaped like a narrow valley, and the picture of the paths down it."""

import numpy as np

from grader.checks.claims import Array, Rng, Trial
from grader.results import Chart, Series
from grader.text import _

CURVATURES = np.array([1.0, 9.0])
START = np.array([-4.0, 1.2])
FRAME = np.array([12.0, 4.0])
"""A path is drawn until it leaves this box, so that one that diverges does not flatten the picture."""


def starting_point(rng: Rng) -> Array:
    return START * rng.uniform(0.95, 1.05, 2)


def slope_at(w: Array) -> Array:
    return CURVATURES * w


def contours() -> list[Series]:
    angles = np.linspace(0, 2 * np.pi, 61)
    circle = np.array([np.cos(angles), np.sin(angles)])
    outermost = np.sqrt(CURVATURES @ START**2 / CURVATURES)[:, None] * circle
    ellipses = (share * outermost for share in (0.2, 0.4, 0.6, 0.8, 1))
    return [Series("", tuple(x), tuple(y), "guide") for x, y in ellipses]


def paths_chart(trial: Trial) -> Chart:
    """The observation `path`, beside the reference's."""
    ours, theirs = trial.seen.get("path", ""), trial.expected["path"]
    series = contours()
    if not isinstance(ours, str) and ours.shape == theirs.shape:
        is_inside = np.logical_and.accumulate((np.abs(ours) <= FRAME).all(axis=1))
        series.append(Series(_("Yours"), tuple(ours[is_inside, 0]), tuple(ours[is_inside, 1])))
    series.append(Series(_("Reference"), tuple(theirs[:, 0]), tuple(theirs[:, 1]), "reference"))
    return Chart(_("Path down a narrow valley"), "w[0]", "w[1]", tuple(series))
