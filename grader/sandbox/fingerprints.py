"""A fingerprint of a value: its kind, its shape, and a few sums by which to recognise it in another program."""

import math
from enum import IntEnum
from typing import NamedTuple

NOTE, TICK = "_grader_note", "_grader_tick"
"""The builtins that swapped code calls: around a value, and at each turn of a `while`."""
CLOSE = 1e-5


class ValueKind(IntEnum):
    OTHER = 0
    INTEGER = 1
    NUMBER = 2
    FLOATS = 3
    INDICES = 4
    """An array of integers or of booleans."""


class Fingerprint(NamedTuple):
    """`number` tells which expression gave it. The last three sums survive reordering and scaling an array."""

    number: int
    kind: ValueKind = ValueKind.OTHER
    axes: float = 0
    size: float = 1
    rows: float = 0
    columns: float = 0
    norm: float = 0
    magnitudes: float = 0
    cubes: float = 0
    total: float = 0

    @property
    def is_array(self) -> bool:
        return self.kind in (ValueKind.FLOATS, ValueKind.INDICES)

    @property
    def is_real(self) -> bool:
        return self.kind in (ValueKind.NUMBER, ValueKind.FLOATS)

    @property
    def shape(self) -> tuple[float, ...]:
        """As far as it is known."""
        return self.axes, self.size, self.rows, self.columns

    def is_like(self, other: "Fingerprint") -> bool:
        """Whether both have the same entries, in any order and up to a plain factor.

        A round number or a constant array is like nothing, since it could match by chance.
        """
        if self.kind == ValueKind.NUMBER:
            is_telling = round(self.norm, 3) != self.norm
            return (
                is_telling and other.kind == ValueKind.NUMBER and math.isclose(self.total, other.total, rel_tol=CLOSE)
            )
        sums = zip(self[-3:], other[-3:], strict=True)
        is_telling = self.size > 2 and self.magnitudes > 0
        return (
            is_telling
            and self.size == other.size
            and all(math.isclose(*each, rel_tol=CLOSE, abs_tol=CLOSE) for each in sums)
            and _is_a_plain_factor(self.norm, other.norm)
        )


def _is_a_plain_factor(one: float, other: float) -> bool:
    """Whether the ratio is a whole number or its root, as when a mean divides by N later. N / (N − 1) is not."""
    smaller, larger = sorted((one, other))
    squared = (larger / smaller) * (larger / smaller) if smaller > 0 else math.inf
    return math.isfinite(squared) and math.isclose(squared, round(squared), rel_tol=CLOSE)
