"""What a judge is given, and what it may say."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from grader.checks.comparison import Pair
from grader.results import Chart
from grader.text import _

Array = NDArray[Any]
Rng = np.random.RandomState
"""Probes draw from this stream alone: numpy keeps it the same across versions."""

NOTHING = "nothing"


@dataclass(frozen=True)
class Claim:
    holds: bool
    message: str = ""
    cause: str | None = None
    pair: Pair | None = None

    def __bool__(self) -> bool:
        raise TypeError("a claim is not a condition, and would always be true. Yield it, or use its `.holds`")


@dataclass(frozen=True)
class Advice:
    """A remark that costs no points."""

    message: str


@dataclass(frozen=True)
class Doubt:
    """The judge cannot tell. Unless a claim fails, the check is held for the instructor, with this reason."""

    message: str


Finding = Claim | Advice | Doubt | Chart
Findings = Iterator[Finding]
"""What a judge yields. A case passes when there is at least one claim, and every claim holds."""


def holds(condition: object, otherwise: str, *, cause: str | None = None) -> Claim:
    """Claim something that must be true. Write it so that NaN makes it false.

    `cause` is the variant to name if it is not; give it only when nothing else would look the same.
    """
    parts = condition if isinstance(condition, list | tuple) else [condition]
    for part in parts:
        if isinstance(part, Claim | Iterator) or callable(part) or (part is condition and isinstance(part, str)):
            kind = "a claim" if isinstance(part, Claim) else f"a {type(part).__name__}"
            raise TypeError(f"`holds` was given {kind}, which is always true. Give it a condition, or yield the claim")
    return Claim(bool(condition), otherwise, cause)


@dataclass
class UnusableError(Exception):
    """An observation that a judge cannot work with, which fails the case."""

    claim: Claim


@dataclass(frozen=True)
class Trial:
    """One case of a check."""

    sizes: Mapping[str, Any]
    seen: Mapping[str, Array | str]
    """What the probe returned with the student's code. Text describes a value that is not numeric."""
    expected: Mapping[str, Any]
    """What it returned with the reference."""
    tolerance: float
    threshold: float = 0
    withheld: Mapping[str, Any] = field(default_factory=dict)
    """The part of the check's data that never entered the sandbox."""

    def __getitem__(self, name: str) -> Array:
        """The student's observation. The case fails unless it is finite and shaped like the reference's."""
        pair = Pair(name, self.seen.get(name, NOTHING), self.expected[name], self.tolerance)
        if pair.arrays is None:
            raise UnusableError(Claim(False, pair=pair))
        if not np.isfinite(pair.arrays[0]).all():
            raise UnusableError(Claim(False, _("`{name}` holds NaN or infinity.", name=name)))
        return pair.arrays[0]

    def close(self, name: str, seen: ArrayLike, expected: ArrayLike, *, cause: str | None = None) -> Claim:
        """Claim that two arrays agree within the check's tolerance."""
        seen, expected = (value if isinstance(value, str) else np.asarray(value) for value in (seen, expected))
        pair = Pair(name, seen, expected, self.tolerance)
        return Claim(pair.agrees, cause=cause, pair=pair)

    def same_as_reference(self) -> Findings:
        """The stock judge: every observation agrees with the reference's."""
        for name, expected in self.expected.items():
            yield self.close(name, self.seen.get(name, NOTHING), expected)


Judge = Callable[[Trial], Iterable[Finding]]
