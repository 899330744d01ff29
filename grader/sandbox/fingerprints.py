"""What leaves a child about the values in a run: their kinds and shapes, and a few sums by which to recognise them."""

import math
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

RECORD, TICK = "_grader_record", "_grader_tick"
"""The builtins that swapped code calls: when a function starts, and at each turn of a `while`."""
NOBODY = -1
"""In a recording: no value, no execution, or no expression."""
RETURNS = "return"
"""Among the names that a statement stores, for one that returns."""
MOST_EXECUTIONS = 48
"""Of one statement, in a recording. The later ones count as part of the last."""
CLOSE, CLOSE_FOR_A_NUMBER = 2e-5, 2e-6
NOT_FINITE = -1.5
"""In a digest, such an entry counts as this multiple of the largest one. So a mask of -inf differs from one of 0."""


class ValueKind(IntEnum):
    OTHER = 0
    INTEGER = 1
    NUMBER = 2
    FLOATS = 3
    INDICES = 4
    """An array of integers or of booleans."""
    MODULE = 5
    OPTIMIZER = 6


class Fingerprint(NamedTuple):
    """The first value of one expression, which `number` names. The `norm` of an integer is the integer."""

    number: int
    kind: ValueKind = ValueKind.OTHER
    shape: tuple[int, ...] = ()
    norm: float = 0

    @property
    def is_array(self) -> bool:
        return self.kind in (ValueKind.FLOATS, ValueKind.INDICES)

    @property
    def is_real(self) -> bool:
        return self.kind in (ValueKind.NUMBER, ValueKind.FLOATS)

    @property
    def is_numeric(self) -> bool:
        return self.is_array or self.kind in (ValueKind.INTEGER, ValueKind.NUMBER)

    @property
    def axes(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)


class Digest(NamedTuple):
    """Sums that stay the same when the entries of an array are put in another order.

    They are 0 for a value that could match another by chance: a round number, a constant array, or indices.
    """

    size: float
    norm: float = 0
    magnitudes: float = 0
    cubes: float = 0

    @classmethod
    def of(cls, array: NDArray[Any]) -> "Digest":
        if array.dtype.kind != "f" or not array.size:
            return cls(array.size)
        entries = np.ravel(array).astype(float)
        is_finite = np.isfinite(entries)
        if not is_finite.all():
            entries[~is_finite] = NOT_FINITE * np.abs(entries[is_finite]).max(initial=0)
        with np.errstate(all="ignore"):
            norm = math.sqrt(entries @ entries)
        is_plain = round(norm, 3) == norm if array.size == 1 else entries.min() == entries.max()
        if is_plain or not 0 < norm < math.inf:
            return cls(array.size)
        entries /= norm
        return cls(array.size, norm, float(np.abs(entries).sum()), float((entries * entries) @ entries))

    def is_multiple_of(self, other: "Digest") -> bool:
        """By a positive factor. Any two numbers are, so they do not count."""
        sums = zip(self[2:], other[2:], strict=True)
        are_alike = all(math.isclose(*each, rel_tol=CLOSE, abs_tol=CLOSE) for each in sums)
        return self.size == other.size > 1 and self.norm > 0 and are_alike

    def is_like(self, other: "Digest") -> bool:
        if self.size == other.size == 1:
            return (
                self.norm > 0
                and math.isclose(self.norm, other.norm, rel_tol=CLOSE_FOR_A_NUMBER)
                and self[3] == other[3]
            )
        return math.isclose(self.norm, other.norm, rel_tol=CLOSE) and self.is_multiple_of(other)
