"""The shapes at which loop-free code is counted and timed, and what growing counts mean."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from grader.sandbox.replies import Outcomes
from grader.submission.program import Place

MANY = 512
"""Enough samples to expose a loop, and too few to punish code that is loop-free but quadratic."""
CALLS_PER_LAP = 4
SMALLEST_CAP = 8

Sizes = dict[str, int]


@dataclass(frozen=True)
class Axes:
    labels: Mapping[str, str]
    """What each size counts, the samples first."""
    caps: Mapping[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for axis, cap in self.caps.items():
            if axis not in self.labels or cap < SMALLEST_CAP:
                raise ValueError(f"a cap needs one of the axes {', '.join(self.labels)}, and {SMALLEST_CAP} or more")

    @property
    def samples(self) -> str:
        return next(iter(self.labels))

    def counted(self, axis: str) -> list[Sizes]:
        """One axis grows 4 and 16 times, from 64 samples and 4 of everything else."""
        base = {name: self._capped(name, 64 if name == self.samples else 4) for name in self.labels}
        largest = self._capped(axis, 16 * base[axis])
        return [base | {axis: size} for size in (max(largest // 16, 2), max(largest // 4, 4), largest)]

    def timed(self, axis: str | None = None, size: int = MANY) -> list[Sizes]:
        """One long axis and the others tiny, since realistic shapes hide a loop behind BLAS."""
        tiny = dict(zip(self.labels, (4, *range(2, len(self.labels) + 1)), strict=True))
        long = axis or self.samples
        return [tiny | {long: self._capped(long, size)}] * CALLS_PER_LAP

    def _capped(self, axis: str, size: int) -> int:
        return min(size, self.caps.get(axis, size))


@dataclass(frozen=True)
class Loop:
    """A line whose work grows along an axis, with its count at the smallest size and at the largest."""

    axis: str
    place: Place
    few: int
    many: int


def find_loop(axis: str, outcomes: Outcomes) -> Loop | None:
    """The first line to run whose work rises at each step: a loop's header rather than its body.

    A branch that only large inputs take can add work once, but not twice.
    """
    counts = [dict(outcome.work) for outcome in outcomes]
    for place in counts[-1]:
        small, medium, large = (each.get(place, 0) for each in counts)
        if medium > small and large - medium >= 2 * (medium - small):
            return Loop(axis, place, small, large)
    return None
