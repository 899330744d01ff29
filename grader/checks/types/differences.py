"""A gradient must agree with how the student's own output moves."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from grader.checks.claims import NOTHING, Array, Findings, Rng, Trial, holds
from grader.checks.types.base import CheckType
from grader.checks.verdicts import FOUND_BY_EDITING, Verdict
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
    is_a_second_opinion = True
    can_show_a_stub = False  # the identity passes

    def prepared(self, probe: "Probe") -> "Probe":
        return partial(_flattened, probe)

    def consequences(self, check: "Check", verdicts: Mapping["Check", Verdict]) -> Mapping["Check", Verdict]:
        """Beside a wrong value, a gradient may be right for that value, or right for the statement's."""
        faults = [each for each in check.prerequisites if each in verdicts and verdicts[each].is_fault]
        gradients = [each for each in faults if each.kind == "gradient" and each.unit is check.unit]
        if verdicts[check].passed:
            values = [each for each in faults if each.kind == "value" and verdicts[each].status == "failed"]
            is_charged_elsewhere = any(value.unit is not check.unit for value in values)
            return _right_for_its_own_value(gradients, verdicts, is_charged_elsewhere) if values else {}
        is_compared = any(each.kind == "gradient" and each.unit is check.unit for each in check.prerequisites)
        is_right_by_itself = is_compared and all(each.unit is not check.unit for each in faults)
        if faults and is_right_by_itself and verdicts[check].is_fault:
            message = _("Your gradients are right. They disagree with your forward pass because that is wrong.")
            return {check: Verdict("blocked", message, blocked_by=tuple(each.name for each in faults), waived=True)}
        return {}


def _right_for_its_own_value(
    gradients: list["Check"], verdicts: Mapping["Check", Verdict], is_charged_elsewhere: bool
) -> dict["Check", Verdict]:
    """They differ from the reference's only because what they differentiate does."""
    hint = _("This gradient is right for what your code computes. Fix the value first, then derive it again.")
    changed = {}
    for each in gradients:
        verdict = verdicts[each]
        # An incoming gradient in the statement's shape does not fit a forward pass that gives another.
        is_explained = verdict.status == "failed" or (verdict.status == "error" and is_charged_elsewhere)
        if is_explained and verdict.diagnosis in (None, *FOUND_BY_EDITING) and not verdict.fails_by_itself:
            changed[each] = replace(verdict.named("consistent-gradient", hint), waived=is_charged_elsewhere)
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
