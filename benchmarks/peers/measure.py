"""Times one contender on one class."""

import dataclasses
import shutil
import time
from dataclasses import dataclass

from benchmarks.peers.contenders.base import Contender


@dataclass(frozen=True)
class Measurement:
    contender: str
    library: str
    seconds: float
    """For each submission: the wall time of grading the class, start-up included, over its size."""
    scores: dict[str, float]


def measure(contender: Contender) -> Measurement:
    """One submission is graded first and thrown away, so that nobody pays for a cold disk or for bytecode."""
    _seconds(dataclasses.replace(contender, submissions=contender.submissions[:1]))
    seconds = _seconds(contender) / len(contender.submissions)
    return Measurement(contender.name, contender.library, seconds, contender.scores())


def _seconds(contender: Contender) -> float:
    """From an empty folder, since the grader and nbgrader both skip work that they have already graded."""
    if contender.folder.exists():
        shutil.rmtree(contender.folder)
    contender.prepare()
    start = time.perf_counter()
    contender.grade()
    return time.perf_counter() - start
