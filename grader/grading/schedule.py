"""Assesses a hand-in's units on several threads. Each waits for those that it builds on, so no verdict changes."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from grader.checks.declare import Unit
from grader.grading.assessed import Assessed

MOST_THREADS = 4

Assess = Callable[[Unit, Mapping[Unit, Assessed]], Assessed]


def threads_for_one_handin() -> int:
    """More would only wait for each other, since judging is done in this one process."""
    return min(len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1, MOST_THREADS)


def assess_all(
    units: Sequence[Unit], assess: Assess, done: Mapping[Unit, Assessed], threads: int
) -> dict[Unit, Assessed]:
    """`assess` is given the earlier units that its own builds on."""
    assessed = dict(done)
    futures: dict[Unit, Future[Assessed]] = {}

    def in_its_turn(unit: Unit, earlier: list[Unit]) -> Assessed:
        needed = (each for each in earlier if builds_on(unit, each))
        return assess(unit, {each: futures[each].result() if each in futures else assessed[each] for each in needed})

    if threads == 1:
        for unit in units:
            assessed[unit] = in_its_turn(unit, list(assessed))
        return assessed
    pool = ThreadPoolExecutor(threads)
    try:
        for unit in units:
            futures[unit] = pool.submit(in_its_turn, unit, [*assessed, *futures])
        return assessed | {unit: future.result() for unit, future in futures.items()}
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # after Ctrl-C, closing the sandbox ends those that run


def builds_on(unit: Unit, other: Unit) -> bool:
    """It relies on the other's checks, is timed beside it, or uses the definition that the other has chosen."""
    for check in unit.checks:
        if other in check.type.companions or any(each.unit is other for each in check.prerequisites):
            return True
    return other.target is not None and any(each.name == other.target.name for each in unit.targets)
