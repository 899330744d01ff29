"""A class's work: the solution, with a slip in every other copy."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from benchmarks.peers.task.files import solution

SLIPS = {
    "no-penalty-gradient": (" + 2 * reg * W", ""),
    "overflow": ("scores = scores - ", "largest = "),
    "no-mean": ("N = len(X)", "N = 1"),
    "wrong-sign": ("-= 1", "+= 1"),
    "exception": ("X.T @ errors", "X @ errors"),
}


@dataclass(frozen=True)
class Submission:
    student: str
    source: str
    slip: str | None


def generate(library: str, count: int) -> list[Submission]:
    """No two have the same code, so no contender can reuse a verdict."""
    right = re.sub(r" *# (BEGIN|END) SOLUTION\n", "", solution(library))
    submissions = []
    for number in range(count):
        slip = list(SLIPS)[number // 2 % len(SLIPS)] if number % 2 else None
        source = right.replace(*SLIPS[slip]) if slip else right
        source = re.sub(r"\b(rows|scores|totals|errors)\b", rf"\g<1>_{number}", source)
        submissions.append(Submission(f"student{number:03}", source, slip))
    return submissions


def as_files(submissions: Sequence[Submission]) -> dict[str, str]:
    return {f"class/{each.student}/loss.py": each.source for each in submissions}
