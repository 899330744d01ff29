"""Picks a figure, such as a test accuracy, out of what a notebook printed."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from grader.submission.names import fold

NUMBER = r"[^\d\n]{0,40}?(?P<number>-?\d+(?:[.,]\d+)?(?:e[-+]?\d{1,2})?)(?P<percent> ?%)?"


@dataclass(frozen=True)
class Figure:
    value: float
    """A percentage is divided by 100."""
    line: str
    count: int
    """How many lines have such a figure. This is the last."""


def figure_in(printed: Iterable[str], labels: Sequence[str]) -> Figure | None:
    """It is the first number after one of the labels."""
    choices = "|".join(re.escape(" ".join(fold(label).split())) for label in labels)
    pattern = re.compile(f"(?:{choices}){NUMBER}")
    lines = (" ".join(line.split())[:300] for text in printed for line in text.splitlines())
    found = [(line, match) for line in lines if (match := pattern.search(fold(line)))]
    if not found:
        return None
    line, match = found[-1]
    return Figure(float(match["number"].replace(",", ".")[:30]) / (100 if match["percent"] else 1), line, len(found))
