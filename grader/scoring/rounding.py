"""Rounds exact points to hundredths, in such a way that the figures shown add up."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction


@dataclass(frozen=True)
class Points:
    earned: Fraction
    possible: Fraction

    @property
    def lost(self) -> Fraction:
        return self.possible - self.earned

    def rounded(self) -> "Points":
        return Points(to_hundredths(self.earned), to_hundredths(self.possible))


def total_of(parts: Iterable[Points]) -> Points:
    parts = list(parts)
    return Points(
        sum((each.earned for each in parts), Fraction(0)), sum((each.possible for each in parts), Fraction(0))
    )


def to_hundredths(points: Fraction) -> Fraction:
    """Halves go upwards."""
    return Fraction(math.floor(points * 100 + Fraction(1, 2)), 100)


def rounded(points: Fraction) -> float:
    return float(to_hundredths(points))


def adding_up(parts: Sequence[Points], whole: Points) -> list[Points]:
    """The parts in hundredths, given their total in hundredths.

    What is earned and what is lost are shared out apart, so full marks stay full and a zero stays a zero. They
    break ties in opposite orders, so a maximum that needs no rounding is kept.
    """
    earned = shared_out(whole.earned, [each.earned for each in parts])
    lost = shared_out(whole.lost, [each.lost for each in reversed(parts)])
    return [Points(kept, kept + gone) for kept, gone in zip(earned, reversed(lost), strict=True)]


def shared_out(total: Fraction, parts: Sequence[Fraction]) -> list[Fraction]:
    """Each is rounded down, and the hundredths that are left go to the largest remainders."""
    hundredths = [math.floor(100 * part) for part in parts]
    by_remainder = sorted(range(len(parts)), key=lambda at: hundredths[at] - 100 * parts[at])
    for at in by_remainder[: int(100 * total) - sum(hundredths)]:
        hundredths[at] += 1
    return [Fraction(count, 100) for count in hundredths]
