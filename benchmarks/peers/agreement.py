"""Checks that the contenders did the same work."""

from collections.abc import Iterator, Sequence

from benchmarks.peers.measure import Measurement
from benchmarks.peers.task.probes import POINTS
from benchmarks.peers.task.submissions import Submission


def faults(submissions: Sequence[Submission], measurements: Sequence[Measurement]) -> Iterator[str]:
    """Agreeing is not enough, since all could give zero: right work, and only that, must get full marks."""
    for submission in submissions:
        scores = {each.contender: each.scores.get(submission.student) for each in measurements}
        distinct = set(scores.values())
        if None in distinct:
            fault = "a score is missing"
        elif len(distinct) > 1:
            fault = "the scores differ"
        elif (sum(POINTS.values()) in distinct) != (submission.slip is None):
            fault = "wrong work got full marks" if submission.slip else "right work lost points"
        else:
            continue
        given = ", ".join(f"{name} {score}" for name, score in scores.items())
        yield f"{submission.student} ({submission.slip or 'right'}): {fault}: {given}"
