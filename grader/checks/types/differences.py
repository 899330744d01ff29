"""A gradient must agree with how the student's own output moves."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from grader.checks.claims import NOTHING, Array, Findings, Rng, Trial, holds
from grader.checks.types.base import CheckType
from grader.checks.verdicts import Verdict
from grader.text import _

if TYPE_CHECKING:
    from grader.checks.declare import Check, Probe

RADIUS = 2**-8
"""Large enough for code that computes in float32. Keep inputs further than this from any kink."""
TOLERANCE = 3e-3
# Observations cross the wire by name, so a gradient's partner has the same name with one of these after it.
NUMERIC, SAMPLED = " (differences)", " (nearby)"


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


class MatchesDifferences(CheckType):
    inherits_conventions = True
    can_show_a_stub = False  # the identity passes

    def prepared(self, probe: "Probe") -> "Probe":
        return partial(_flattened, probe)

    def consequences(self, check: "Check", verdicts: Mapping["Check", Verdict]) -> Mapping["Check", Verdict]:
        """If it passes, a gradient differs from the reference's only because what it differentiates does."""
        failed = [each for each in check.prerequisites if each in verdicts and verdicts[each].status == "failed"]
        values = [each for each in failed if each.kind == "value"]
        if not (verdicts[check].passed and values):
            return {}
        hint = _("This gradient is right for what your code computes. Fix the value first, then derive it again.")
        is_charged_elsewhere = any(value.unit is not check.unit for value in values)
        changed = {}
        for each in failed:
            if each.kind == "gradient" and each.unit is check.unit and not verdicts[each].diagnosis:
                changed[each] = replace(verdicts[each].named("consistent-gradient", hint), waived=is_charged_elsewhere)
        return changed


def _flattened(probe: "Probe", *args: Any, **sizes: Any) -> dict[str, Any]:
    observed = {}
    for name, (claimed, measured) in probe(*args, **sizes).items():
        observed[name] = claimed
        if isinstance(measured, Nearby):
            observed[name + SAMPLED] = measured.values
        else:
            observed[name + NUMERIC] = measured
    return observed


def agrees_with_differences(trial: Trial) -> Findings:
    for name in trial.expected:
        if name.endswith((NUMERIC, SAMPLED)):
            continue
        partner = name + SAMPLED if name + SAMPLED in trial.expected else name + NUMERIC
        measured = trial[partner]
        is_flat = not np.ptp(measured) if partner.endswith(SAMPLED) else not measured.any()
        message = _("Your output does not move, so `{name}` cannot be checked.", name=name)
        yield holds(not (is_flat and trial.expected[partner].any()), message)
        if partner.endswith(SAMPLED):
            plane, *_fit = np.linalg.lstsq(_cloud(measured.size // 2), measured, rcond=None)
            measured = plane.reshape(trial.expected[name].shape)
        yield trial.close(name, trial.seen.get(name, NOTHING), measured)
