"""Assesses a hand-in's units on several threads. Each waits for those that it builds on, so no verdict changes."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from grader.checks.declare import Unit
from grader.explain.assessment import Assessment

MOST_THREADS = 4

Assess = Callable[[Unit, Mapping[Unit, Assessment]], Assessment]


def threads_for_one_handin() -> int:
    """More would only wait for each other, since judging is done in this one process."""
    return min(len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1, MOST_THREADS)


def assess_all(
    units: Sequence[Unit], assess: Assess, done: Mapping[Unit, Assessment], threads: int
) -> dict[Unit, Assessment]:
    """`assess` is given the earlier units that its own builds on."""
    assessed = dict(done)
    needs = {
        unit: [each for each in (*done, *units[:place]) if builds_on(unit, each)] for place, unit in enumerate(units)
    }
    if threads == 1:
        for unit in units:
            assessed[unit] = assess(unit, {each: assessed[each] for each in needs[unit]})
        return assessed
    waiting = longest_chain_first(needs)
    running: dict[Future[Assessment], Unit] = {}
    pool = ThreadPoolExecutor(threads)
    try:
        while waiting or running:
            ready = [unit for unit in waiting if all(each in assessed for each in needs[unit])]
            for unit in ready[: threads - len(running)]:
                waiting.remove(unit)
                running[pool.submit(assess, unit, {each: assessed[each] for each in needs[unit]})] = unit
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                assessed[running.pop(future)] = future.result()
    finally:
        pool.shutdown(wait=False)  # after Ctrl-C, closing the sandbox ends those that run
    return {unit: assessed[unit] for unit in (*done, *units)}


def longest_chain_first(needs: Mapping[Unit, Sequence[Unit]]) -> list[Unit]:
    """A unit that others wait for, one after another, starts early. Otherwise they would end on one core."""
    chain: dict[Unit, int] = {}
    for unit in reversed(list(needs)):
        chain[unit] = 1 + max((length for later, length in chain.items() if unit in needs[later]), default=0)
    return sorted(needs, key=lambda unit: -chain[unit])


def builds_on(unit: Unit, other: Unit) -> bool:
    """It relies on the other's checks, is timed beside it, or uses the definition that the other has chosen."""
    for check in unit.checks:
        if other in check.type.companions or any(each.unit is other for each in check.prerequisites):
            return True
    return other.target is not None and any(each.name == other.target.name for each in unit.targets)
