"""Causes that can be read from the numbers alone. One is named only if it explains every case."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from grader.checks.comparison import Pair
from grader.checks.verdicts import JudgedCase, Verdict
from grader.grading.cases import judge_cases
from grader.grading.diagnosers.inquiry import Inquiry
from grader.text import _, joined

FEWEST_ENTRIES = 3
"""Any one number is a multiple of any other."""


class Pattern(NamedTuple):
    id: str
    hint: str


def pattern(inquiry: Inquiry) -> Verdict | None:
    """Against the reference, or else against an accepted convention."""
    context, check = inquiry.context, inquiry.check
    found = pattern_in(inquiry.verdict.cases)
    if not inquiry.can_be_compared:  # only the shape of its results is the reference's
        return inquiry.verdict.named(*found) if found and found.id == "wrong-shape" else None
    for convention in inquiry.conventions:
        if found is None and (expected := context.key.expected(check, (convention,))):
            found = pattern_in(judge_cases(context, check, inquiry.seen(), expected))
    return inquiry.verdict.named(*found) if found else None


def is_scaled(inquiry: Inquiry) -> bool:
    found = pattern_in(inquiry.verdict.cases) if inquiry.can_be_compared else None
    return found is not None and found.id == "factor"


@dataclass(frozen=True)
class Output:
    """One observation, through all the cases."""

    name: str
    sizes: list[Mapping[str, Any]]
    pairs: list[Pair]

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
        return all(pair.against(np.asarray(pair.expected) * k) for pair, k in zip(self.pairs, factors, strict=True))


def pattern_in(cases: Sequence[JudgedCase]) -> Pattern | None:
    """Each observation that is wrong somewhere must have the same kind of fault."""
    by_name: dict[str, list[tuple[Mapping[str, Any], Pair]]] = defaultdict(list)
    for case in cases:
        if not case.claims or any(not claim.holds and claim.pair is None for claim in case.claims):
            return None
        for pair in filter(None, (claim.pair for claim in case.claims)):
            by_name[pair.name].append((case.sizes, pair))
    outputs = [Output(name, [each[0] for each in seen], [each[1] for each in seen]) for name, seen in by_name.items()]
    found = [_explanation(output) for output in outputs if output.wrong]
    known = [each for each in found if each]
    if len(known) < len(found) or len({each.id for each in known}) != 1:
        return None
    return Pattern(known[0].id, joined(each.hint for each in known))


def _explanation(output: Output) -> Pattern | None:
    if any(isinstance(pair.seen, str) or isinstance(pair.expected, str) for pair in output.wrong):
        return None
    with np.errstate(all="ignore"):
        for name, rule in RULES:
            if hint := rule(output):
                return Pattern(name, hint)
    return None


def _transposed(output: Output) -> str | None:
    if all(np.ndim(pair.seen) == 2 and pair.against(np.transpose(pair.expected)) for pair in output.wrong):
        return _("`{name}` has the right values, but is transposed.", name=output.name)
    return None


def _wrong_shape(output: Output) -> str | None:
    if all(pair.arrays is None for pair in output.wrong):
        return _(
            "`{name}` has the wrong shape. Follow the shapes line by line, and mind each `axis`.", name=output.name
        )
    return None


def _not_finite(output: Output) -> str | None:
    if output.is_well_shaped and not any(np.isfinite(pair.seen).all() for pair in output.wrong):
        return _(
            "`{name}` holds NaN or infinity. Look for an overflow in an exponential, the logarithm of "
            "zero or of a negative number, or a division by zero.",
            name=output.name,
        )
    return None


def _zeros(output: Output) -> str | None:
    if output.is_well_shaped and all(np.allclose(pair.seen, 0, atol=1e-12) for pair in output.pairs):
        return _("`{name}` is always zero: this part is missing, or never stored.", name=output.name)
    return None


def _factor_of_a_size(output: Output) -> str | None:
    if not output.has_enough_entries:
        return None
    for axis in sorted(output.sizes[0]):
        sizes = [each.get(axis, 0) for each in output.sizes]
        if not all(type(size) is int and size for size in sizes) or len(set(sizes)) == 1:
            continue
        if output.is_scaled_by(sizes):
            return _(
                "`{name}` is {axis} times too large: a division by {axis} is missing.", name=output.name, axis=axis
            )
        if output.is_scaled_by([1 / size for size in sizes]):
            return _(
                "`{name}` is {axis} times too small: it is divided by {axis} once too often.",
                name=output.name,
                axis=axis,
            )
    return None


def _constant_factor(output: Output) -> str | None:
    arrays, name = output.wrong[0].arrays, output.name
    if not (arrays and output.has_enough_entries):
        return None
    seen, expected = arrays
    fitted = float(np.sum(seen * expected) / np.sum(expected**2))
    for factor, hint in (
        (-1, _("`{name}` has the wrong sign.", name=name)),
        (2, _("`{name}` is twice what it should be.", name=name)),
        (0.5, _("`{name}` is half of what it should be.", name=name)),
        (fitted, _("`{name}` is always {factor} times what it should be.", name=name, factor=f"{fitted:.4g}")),
    ):
        if output.is_scaled_by([factor] * len(output.pairs)):
            return hint
    return None


def _offset(output: Output) -> str | None:
    arrays = output.pairs[0].arrays
    if not (arrays and output.has_enough_entries):
        return None
    offset = float(np.mean(arrays[0] - arrays[1]))
    if all(pair.against(np.asarray(pair.expected) + offset) for pair in output.pairs):
        return _(
            "`{name}` is always off by {offset}: a constant is added or left out.",
            name=output.name,
            offset=f"{offset:+.4g}",
        )
    return None


def _some_rows(output: Output) -> str | None:
    hint = _("Some rows of `{name}` are right, and others wrong. Check your ranges and indices.", name=output.name)
    return hint if _has_right_lines(output, along=1) else None


def _some_columns(output: Output) -> str | None:
    hint = _("Some columns of `{name}` are right, and others wrong. Check your ranges and indices.", name=output.name)
    return hint if _has_right_lines(output, along=0) else None


def _has_right_lines(output: Output, along: int) -> bool:
    """A line of zeros that is right proves nothing."""
    wrong = output.wrong
    if not output.has_enough_entries or len(wrong) < 2 or any(np.ndim(pair.expected) != 2 for pair in wrong):
        return False
    return all((~pair.wrong.any(along) & np.asarray(pair.expected).any(along)).any() for pair in wrong)


RULES: tuple[tuple[str, Callable[[Output], str | None]], ...] = (
    ("transposed", _transposed),
    ("wrong-shape", _wrong_shape),
    ("not-finite", _not_finite),
    ("zeros", _zeros),
    ("factor", _factor_of_a_size),
    ("factor", _constant_factor),
    ("offset", _offset),
    ("some-rows", _some_rows),
    ("some-columns", _some_columns),
)
