"""Causes that can be read from the numbers alone. One is named only if it explains every case."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from grader.checks.comparison import Pair
from grader.text import _, joined

Cases = Sequence[tuple[Mapping[str, Any], Pair]]

NUMERIC_CAUSES = ("not-finite", "transposed", "wrong-shape", "zeros", "factor", "offset", "some-rows", "some-columns")
GENERAL_CAUSES = (*NUMERIC_CAUSES, "hard-coded-size", "leftover-state", "consistent-gradient", "moved-factor")
"""Every diagnosis that needs no variant. A rubric may give each a credit."""


class Diagnosis(NamedTuple):
    id: str
    hint: str


def diagnose(cases: Cases) -> Diagnosis | None:
    """Each observation that is wrong somewhere must have the same kind of fault."""
    by_name: dict[str, list[tuple[Mapping[str, Any], Pair]]] = defaultdict(list)
    for sizes, pair in cases:
        by_name[pair.name].append((sizes, pair))
    with np.errstate(all="ignore"):
        found = [
            next(_explanations(name, pairs), None)
            for name, pairs in by_name.items()
            if not all(pair.agrees for _sizes, pair in pairs)
        ]
    known = [each for each in found if each]
    if not found or len(known) < len(found) or len({each.id for each in known}) > 1:
        return None
    return Diagnosis(known[0].id, joined(each.hint for each in known))


def _explanations(name: str, cases: Cases) -> Iterator[Diagnosis]:
    wrong = [pair for _sizes, pair in cases if not pair.agrees]
    if any(isinstance(pair.seen, str) or isinstance(pair.expected, str) for pair in wrong):
        return
    if all(np.ndim(pair.seen) == 2 and _transposed(pair) for pair in wrong):
        yield Diagnosis("transposed", _("`{name}` has the right values, but is transposed.", name=name))
    if all(pair.arrays is None for pair in wrong):
        hint = _("`{name}` has the wrong shape. Follow the shapes line by line, and mind each `axis`.", name=name)
        yield Diagnosis("wrong-shape", hint)
    arrays = [pair.arrays for _sizes, pair in cases if pair.arrays is not None]
    if len(arrays) < len(cases):
        return
    if all(not np.isfinite(pair.seen).all() for pair in wrong):
        hint = _(
            "`{name}` holds NaN or infinity. Look for an overflow in an exponential, the logarithm of "
            "zero or of a negative number, or a division by zero.",
            name=name,
        )
        yield Diagnosis("not-finite", hint)
    if not any(seen.any() for seen, _expected in arrays):
        yield Diagnosis("zeros", _("`{name}` is always zero: this part is missing, or never stored.", name=name))
    if sum(np.size(pair.expected) for pair in wrong) < 3:
        return  # any one number is a multiple of any other
    yield from _factor(name, cases)
    offset = float(np.mean(arrays[0][0] - arrays[0][1]))
    if all(pair.against(np.asarray(pair.expected) + offset) for _sizes, pair in cases):
        hint = _(
            "`{name}` is always off by {offset}: a constant is added or left out.", name=name, offset=f"{offset:+.4g}"
        )
        yield Diagnosis("offset", hint)
    yield from _partly(name, wrong)


def _transposed(pair: Pair) -> bool:
    return pair.against(np.transpose(pair.expected))


def _factor(name: str, cases: Cases) -> Iterator[Diagnosis]:
    def explains(factors: Sequence[float]) -> bool:
        scaled = zip(cases, factors, strict=True)
        return all(pair.against(np.asarray(pair.expected) * factor) for (_sizes, pair), factor in scaled)

    shared = set.intersection(*({k for k, v in sizes.items() if type(v) is int and v} for sizes, _pair in cases))
    for axis in sorted(axis for axis in shared if len({sizes[axis] for sizes, _pair in cases}) > 1):
        if explains([sizes[axis] for sizes, _pair in cases]):
            hint = _("`{name}` is {axis} times too large: a division by {axis} is missing.", name=name, axis=axis)
            yield Diagnosis("factor", hint)
        if explains([1 / sizes[axis] for sizes, _pair in cases]):
            hint = _(
                "`{name}` is {axis} times too small: it is divided by {axis} once too often.", name=name, axis=axis
            )
            yield Diagnosis("factor", hint)
    seen, expected = next(pair.arrays for _sizes, pair in cases if pair.arrays and not pair.agrees)
    fitted = float(np.sum(seen * expected) / np.sum(expected**2))
    constants = (
        (-1, _("`{name}` has the wrong sign.", name=name)),
        (2, _("`{name}` is twice what it should be.", name=name)),
        (0.5, _("`{name}` is half of what it should be.", name=name)),
        (fitted, _("`{name}` is always {factor} times what it should be.", name=name, factor=f"{fitted:.4g}")),
    )
    yield from (Diagnosis("factor", hint) for factor, hint in constants if explains([factor] * len(cases)))


def _partly(name: str, wrong: list[Pair]) -> Iterator[Diagnosis]:
    if len(wrong) < 2 or any(np.ndim(pair.expected) != 2 for pair in wrong):
        return
    hints = (
        (
            "some-rows",
            _("Some rows of `{name}` are right, and others wrong. Check your ranges and indices.", name=name),
        ),
        (
            "some-columns",
            _("Some columns of `{name}` are right, and others wrong. Check your ranges and indices.", name=name),
        ),
    )
    for along, (cause, hint) in zip((1, 0), hints, strict=True):
        # A line of zeros that is right proves nothing.
        if all((~pair.wrong.any(along) & np.asarray(pair.expected).any(along)).any() for pair in wrong):
            yield Diagnosis(cause, hint)
