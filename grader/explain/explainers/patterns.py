"""Causes that can be read from the numbers alone. One is named only if it explains every case."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from grader.checks.comparison import Pair
from grader.checks.verdicts import JudgedCase
from grader.explain import Cause, Failure, Mistake, Precision, Size, Stage, explainer
from grader.text import _, joined

FEWEST_ENTRIES = 3
"""With fewer entries, a factor or an offset could fit by chance."""
FACTOR, WRONG_SHAPE = "factor", "wrong-shape"


@dataclass(frozen=True)
class Output:
    """One observation, through all the cases."""

    sizes: Sequence[Mapping[str, Any]]
    pairs: Sequence[Pair]

    @property
    def wrong(self) -> list[Pair]:
        return [pair for pair in self.pairs if not pair.agrees]

    @property
    def is_well_shaped(self) -> bool:
        return all(pair.arrays is not None for pair in self.pairs)

    @property
    def has_enough_entries(self) -> bool:
        return self.is_well_shaped and sum(np.size(pair.expected) for pair in self.wrong) >= FEWEST_ENTRIES

    def is_scaled_by(self, factors: Sequence[float]) -> bool:
        scaled = zip(self.pairs, factors, strict=True)
        return self.has_enough_entries and all(pair.against(np.asarray(pair.expected) * k) for pair, k in scaled)


Found = bool | dict[str, str]
"""False, True, or the values for the hint's placeholders."""


@dataclass(frozen=True)
class Pattern(Mistake):
    """A mistake with its detector. The hint may use `{name}`, the observation's."""

    detect: Callable[[Output], Found] = field(kw_only=True)


def _is_transposed(output: Output) -> Found:
    return all(np.ndim(pair.seen) == 2 and pair.against(np.transpose(pair.expected)) for pair in output.wrong)


def _is_misshapen(output: Output) -> Found:
    return all(pair.arrays is None for pair in output.wrong)


def _is_not_finite(output: Output) -> Found:
    return output.is_well_shaped and not any(np.isfinite(pair.seen).all() for pair in output.wrong)


def _is_zero(output: Output) -> Found:
    return output.is_well_shaped and all(np.allclose(pair.seen, 0, atol=1e-12) for pair in output.pairs)


def _times_a_size(power: int, output: Output) -> Found:
    for axis in sorted(output.sizes[0]):
        sizes = [each.get(axis, 0) for each in output.sizes]
        is_varied = all(type(size) is int and size for size in sizes) and len(set(sizes)) > 1
        if is_varied and output.is_scaled_by([size**power for size in sizes]):
            return {"axis": axis}
    return False


def _times(factor: float, output: Output) -> Found:
    return output.is_scaled_by([factor] * len(output.pairs))


def _times_any_constant(output: Output) -> Found:
    if not (arrays := output.wrong[0].arrays):
        return False
    seen, expected = arrays
    fitted = float(np.sum(seen * expected) / np.sum(expected**2))
    return _times(fitted, output) and {"factor": f"{fitted:.4g}"}


def _is_offset(output: Output) -> Found:
    if not (output.has_enough_entries and (arrays := output.pairs[0].arrays)):
        return False
    offset = float(np.mean(arrays[0] - arrays[1]))
    fits = all(pair.against(np.asarray(pair.expected) + offset) for pair in output.pairs)
    return fits and {"offset": f"{offset:+.4g}"}


def _has_right_lines(along: int, output: Output) -> Found:
    """In each wrong matrix, some whole row or column is right. One of zeros proves nothing."""
    wrong = output.wrong
    if not output.has_enough_entries or len(wrong) < 2 or any(np.ndim(pair.expected) != 2 for pair in wrong):
        return False
    return all((~pair.wrong.any(along) & np.asarray(pair.expected).any(along)).any() for pair in wrong)


GENERAL, SYMPTOM = Precision.GENERAL, Precision.SYMPTOM
PATTERNS = (
    Pattern("transposed", _("`{name}` has the right values, but is transposed."), GENERAL, detect=_is_transposed),
    Pattern(
        WRONG_SHAPE,
        _("`{name}` has the wrong shape. Follow the shapes line by line, and mind each `axis`."),
        SYMPTOM,
        detect=_is_misshapen,
    ),
    Pattern(
        "not-finite",
        _(
            "`{name}` holds NaN or infinity. Look for an overflow in an exponential, the logarithm of "
            "zero or of a negative number, or a division by zero."
        ),
        SYMPTOM,
        detect=_is_not_finite,
    ),
    Pattern("zeros", _("`{name}` is always zero: this part is missing, or never stored."), SYMPTOM, detect=_is_zero),
    Pattern(
        FACTOR,
        _("`{name}` is {axis} times too large: a division by {axis} is missing."),
        GENERAL,
        detect=partial(_times_a_size, 1),
    ),
    Pattern(
        FACTOR,
        _("`{name}` is {axis} times too small: it is divided by {axis} once too often."),
        GENERAL,
        detect=partial(_times_a_size, -1),
    ),
    Pattern(FACTOR, _("`{name}` has the wrong sign."), GENERAL, detect=partial(_times, -1)),
    Pattern(FACTOR, _("`{name}` is twice what it should be."), GENERAL, detect=partial(_times, 2)),
    Pattern(FACTOR, _("`{name}` is half of what it should be."), GENERAL, detect=partial(_times, 0.5)),
    Pattern(FACTOR, _("`{name}` is always {factor} times what it should be."), GENERAL, detect=_times_any_constant),
    Pattern(
        "offset", _("`{name}` is always off by {offset}: a constant is added or left out."), SYMPTOM, detect=_is_offset
    ),
    Pattern(
        "some-rows",
        _("Some rows of `{name}` are right, and others wrong. Check your ranges and indices."),
        SYMPTOM,
        detect=partial(_has_right_lines, 1),
    ),
    Pattern(
        "some-columns",
        _("Some columns of `{name}` are right, and others wrong. Check your ranges and indices."),
        SYMPTOM,
        detect=partial(_has_right_lines, 0),
    ),
)
"""The first that fits is named."""


@explainer(Stage.RESULTS, 70, PATTERNS)
def pattern(failure: Failure) -> Cause | None:
    """Against the reference, or else against an accepted convention."""
    found = _pattern_in(failure.verdict.cases)
    for convention in failure.harness.conventions if failure.can_be_compared else ():
        found = found or _pattern_in(failure.harness.cases(failure.check, failure.seen, (convention,)))
    # Where the values need not be the reference's, the shapes still must.
    if not (found and (failure.can_be_compared or found.id == WRONG_SHAPE)):
        return None
    return Cause([failure.check], found, Size.ONE_STEP if found.precision is GENERAL else Size.UNKNOWN)


def is_scaled(failure: Failure) -> bool:
    """Whether each wrong result is a multiple of the reference's, whichever mistake was named."""
    found = _pattern_in(failure.verdict.cases) if failure.can_be_compared else None
    return found is not None and found.id == FACTOR


def _pattern_in(cases: Sequence[JudgedCase]) -> Mistake | None:
    """Each observation that is wrong somewhere must show the same one."""
    by_name: dict[str, list[tuple[Mapping[str, Any], Pair]]] = defaultdict(list)
    for case in cases:
        if not case.claims or any(not claim.holds and claim.pair is None for claim in case.claims):
            return None
        for pair in filter(None, (claim.pair for claim in case.claims)):
            by_name[pair.name].append((case.sizes, pair))
    outputs = (Output(*zip(*seen, strict=True)) for seen in by_name.values())
    found = [_pattern_of(output) for output in outputs if output.wrong]
    if not found or found[0] is None or len(set(found)) > 1:
        return None
    return replace(found[0], hint=joined(each.hint for each in found if each))


def _pattern_of(output: Output) -> Mistake | None:
    if any(isinstance(pair.seen, str) or isinstance(pair.expected, str) for pair in output.wrong):
        return None
    with np.errstate(all="ignore"):
        for each in PATTERNS:
            if found := each.detect(output):
                return each.filled_in(name=output.pairs[0].name, **(found if isinstance(found, dict) else {}))
    return None
