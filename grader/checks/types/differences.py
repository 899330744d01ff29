"""A gradient must agree with how the student's own output moves.

A plane is fitted to the output on a cloud of points, which is as exact as central differences. Those are avoided, since
this code is in the handout and students may be asked to write them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from grader.checks.claims import NOTHING, Array, Findings, Rng, Trial, holds
from grader.checks.comparison import Pair
from grader.checks.types.base import SecondOpinion
from grader.sandbox.replies import Label
from grader.text import _

if TYPE_CHECKING:
    from grader.checks.declare import Probe

RADIUS = 2**-8
"""Large enough for code that computes in float32. Keep inputs further than this from any kink."""
TOLERANCE = 3e-3
DIRECTIONS, SCALES = 3, (1, 2**-5, 2**-10, 2**4)
"""A self-test tries smaller clouds, in case a kink is near, and a larger one, for large numbers in float32."""


@dataclass(frozen=True)
class Nearby:
    """A function's values on a small cloud of points. The judge fits a plane to them."""

    values: Array


def nearby(function: Callable[[Array], Any], at: Array) -> Nearby:
    """Sample a scalar function around a point."""
    points = at + RADIUS * _cloud(at.size).reshape(-1, *at.shape)
    values = np.array([np.asarray(function(point), float).item() for point in points])
    return Nearby((values - values.mean()) / RADIUS)


@cache
def _cloud(size: int) -> Array:
    """Unit vectors that are spread evenly, and are the same from any linear algebra library."""
    directions, triangle = np.linalg.qr(Rng(0).randn(size, size))
    return np.kron([[1], [-1]], (directions * np.sign(np.diag(triangle))).T)


def slopes(function: Callable[[Array], Any], at: Array, gradient: Any, rng: Rng) -> Array | str:
    """Two rows for `is_exact`: how a gradient says that a scalar function moves around a point, and how it does.

    The cloud lies in a few random directions, so that a large input costs no more calls than a small one.
    """
    if np.shape(gradient) != at.shape and (at.ndim > 1 or np.size(gradient) != at.size):
        return f"of shape {np.shape(gradient)}, for an input of shape {at.shape}"
    directions = rng.standard_normal((DIRECTIONS, at.size))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    claimed = _cloud(DIRECTIONS) @ directions @ np.ravel(gradient)

    def moved(scale: float, steps: Array) -> Any:
        return function(at + scale * (steps @ directions).reshape(at.shape))

    for scale in SCALES:
        table = np.array([claimed, nearby(partial(moved, scale), np.zeros(DIRECTIONS)).values / scale])
        if is_exact(table):
            break
    return table


def is_exact(table: Array | str) -> bool:
    """Whether a gradient is that of the function, by what `slopes` returned."""
    if isinstance(table, str) or table.shape != (2, 2 * DIRECTIONS) or not np.isfinite(table).all():
        return False
    claimed, measured = np.linalg.lstsq(_cloud(DIRECTIONS), table.T, rcond=None)[0].T
    return Pair("", claimed, measured, TOLERANCE).agrees


class MatchesDifferences(SecondOpinion):
    def prepared(self, probe: "Probe") -> "Probe":
        return partial(_flattened, probe)


def _sampled(name: str) -> Label:
    return Label(f"{name} (nearby)", name)


def _numeric(name: str) -> Label:
    return Label(f"{name} (differences)", name)


def _flattened(probe: "Probe", *args: Any, **sizes: Any) -> dict[str | Label, Any]:
    """Each gradient, and beside it the samples or the numerical gradient that it must agree with."""
    observed: dict[str | Label, Any] = {}
    for name, (claimed, measured) in probe(*args, **sizes).items():
        observed[name] = claimed
        if isinstance(measured, Nearby):
            observed[_sampled(name)] = measured.values
        else:
            observed[_numeric(name)] = measured
    return observed


def agrees_with_differences(trial: Trial) -> Findings:
    for name in trial.expected:
        is_sampled = _sampled(name).text in trial.expected
        partner = (_sampled(name) if is_sampled else _numeric(name)).text
        if partner not in trial.expected:
            continue
        measured = trial[partner]
        is_flat = not np.ptp(measured) if is_sampled else not measured.any()
        message = _("Your output does not move, so `{name}` cannot be checked.", name=name)
        yield holds(not (is_flat and trial.expected[partner].any()), message)
        if is_sampled:
            plane, *_fit = np.linalg.lstsq(_cloud(measured.size // 2), measured, rcond=None)
            measured = plane.reshape(trial.expected[name].shape)
        yield trial.close(name, trial.seen.get(name, NOTHING), measured)
