"""The shapes at which loop-free code is counted and timed, and what growing counts mean."""

from collections.abc import Sequence

from grader.sandbox.replies import Outcome

MANY = 512
"""Enough samples to expose a loop, and too few to punish code that is loop-free but quadratic."""
CALLS_PER_ROUND = 4
SCALES = (1, 4, 16)

Sizes = dict[str, int]


def counted_cases(axes: Sequence[str], axis: str) -> list[Sizes]:
    """One axis grows, from 64 samples and 4 of everything else."""
    base = dict.fromkeys(axes, 4) | {axes[0]: 64}
    return [base | {axis: base[axis] * scale} for scale in SCALES]


def timed_cases(axes: Sequence[str], axis: str | None = None, size: int = MANY) -> list[Sizes]:
    """One long axis and the others tiny, since realistic shapes hide a loop behind BLAS."""
    tiny = dict(zip(axes, (4, *range(2, len(axes) + 1)), strict=True))
    return [tiny | {axis or axes[0]: size}] * CALLS_PER_ROUND


def growing_line(outcomes: Sequence[Outcome]) -> tuple[str, int, list[int]] | None:
    """The line whose work rises at each step, and its counts: the loop's header rather than its body.

    A branch that only large inputs take can add work once, but not twice.
    """
    growing = [
        (origin, line, counts)
        for origin, lines in outcomes[-1].work.items()
        for line in lines
        for counts in [[outcome.work.get(origin, {}).get(line, 0) for outcome in outcomes]]
        if counts[1] > counts[0] and counts[2] - counts[1] >= 2 * (counts[1] - counts[0])
    ]
    return next(iter(growing), None)  # lines are listed in the order in which they first ran
