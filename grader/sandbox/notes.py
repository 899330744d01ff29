"""What a survey says of each value that it meets: its kind, its shape, and a few sums by which to know it again."""

import math
from enum import IntEnum
from typing import NamedTuple

NOTE, TICK = "_grader_note", "_grader_tick"
"""The builtins that swapped code calls: around a value, and at each turn of a `while`."""
VALUES, STEPS = "values", "steps"
"""A survey's observations."""
CLOSE = 1e-5


class Kind(IntEnum):
    OTHER = 0
    INTEGER = 1
    NUMBER = 2
    FLOATS = 3
    INDICES = 4
    """An array of integers or of booleans."""


class Value(NamedTuple):
    """For an array, the last three ignore the order of the entries and a factor, and are 0 if all are equal."""

    number: float
    kind: float = Kind.OTHER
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
        return self.kind in (Kind.FLOATS, Kind.INDICES)

    @property
    def is_real(self) -> bool:
        return self.kind in (Kind.NUMBER, Kind.FLOATS)

    @property
    def shape(self) -> tuple[float, ...]:
        """As far as it is known."""
        return self.axes, self.size, self.rows, self.columns

    def is_like(self, other: "Value") -> bool:
        """The same entries, in any order, up to a plain factor. Round numbers and flat arrays are alike by chance."""
        if self.kind == Kind.NUMBER:
            is_telling = round(self.norm, 3) != self.norm
            return is_telling and other.kind == Kind.NUMBER and math.isclose(self.total, other.total, rel_tol=CLOSE)
        sums = zip(self[-3:], other[-3:], strict=True)
        is_telling = self.size > 2 and self.magnitudes > 0
        return (
            is_telling
            and self.size == other.size
            and all(math.isclose(*each, rel_tol=CLOSE, abs_tol=CLOSE) for each in sums)
            and _is_a_plain_factor(self.norm, other.norm)
        )


def _is_a_plain_factor(one: float, other: float) -> bool:
    """A whole number or its root may only be applied later, as the N of a mean is. N / (N − 1) is a mistake."""
    smaller, larger = sorted((one, other))
    squared = (larger / smaller) * (larger / smaller) if smaller > 0 else math.inf
    return math.isfinite(squared) and math.isclose(squared, round(squared), rel_tol=CLOSE)
