"""Times the student's code against the reference, from outside both."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from grader.checks.types.base import Bench, Cases
from grader.checks.types.results import Run
from grader.sandbox.replies import first_problem

if TYPE_CHECKING:
    from grader.checks.declare import Check

FEWEST_LAPS, MOST_LAPS = 2, 9
TURNS_PER_MEASUREMENT = 100


class Slowdown(NamedTuple):
    """Multiples of the reference's time."""

    measured: float
    """Read from outside. Only this can cost points."""
    reported: float
    """The child's own word, which is finer for very short calls. It is only for advice."""


class Measurement(NamedTuple):
    slowdown: Slowdown
    runs: tuple[Run, ...]


def measure(
    check: "Check", bench: Bench, cases: Cases, is_settled: Callable[[Slowdown], bool], number: int = 0
) -> Measurement:
    """The best of several laps, each on fresh inputs. `number` keeps the inputs of two measurements apart.

    The time read from outside includes drawing the inputs and sending the outputs. The reference's child
    can be believed about how much of its own time that took, and the same is taken off the student's.
    """
    runs: list[Run] = []
    reference = overhead = outside = inside = math.inf
    with bench.side_by_side(check) as run_lap:
        for count in range(1, MOST_LAPS + 1):
            turn = number * TURNS_PER_MEASUREMENT + count
            lap = run_lap(cases, turn)
            runs.append(Run(cases, turn, lap.student))
            calls = [max(outcome.seconds, 1e-7) for outcome in lap.reference]
            reference = min(reference, *calls)
            overhead = min(overhead, max(lap.reference_seconds - sum(calls), 0))
            outside = min(outside, lap.student_seconds)
            inside = min(inside, *(outcome.seconds for outcome in lap.student))
            slowdown = Slowdown((outside - overhead) / len(cases) / reference, inside / reference)
            if first_problem(lap.student) or (count >= FEWEST_LAPS and is_settled(slowdown)):
                break
    return Measurement(slowdown, tuple(runs))
