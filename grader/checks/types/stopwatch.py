"""Times the student's code against the reference, from outside both."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from grader.checks.types.base import Cases, Run
from grader.sandbox.process import on_one_core
from grader.sandbox.replies import first_problem

if TYPE_CHECKING:
    from grader.checks.declare import Check
    from grader.running.harness import Harness

FEWEST_LAPS, MOST_LAPS = 2, 9
DRAWS_PER_MEASUREMENT = 100


class Slowdown(NamedTuple):
    """Multiples of the reference's time."""

    measured: float
    """Read from outside. Only this can cost points."""
    reported: float
    """The child's own word, which is finer for very short calls. It is only for advice."""


def measure(
    check: "Check", harness: "Harness", cases: Cases, is_settled: Callable[[Slowdown], bool], number: int = 0
) -> tuple[Slowdown, tuple[Run, ...]]:
    """The best of several laps, each on fresh inputs. `number` keeps the inputs of two measurements apart.

    The time read from outside includes drawing the inputs and sending the outputs. The reference's child
    can be believed about how much of its own time that took, and the same is taken off the student's.
    """
    assert harness.key.reference is not None
    student, reference = harness.runner, harness.key.reference.runner(check.unit)
    runs: list[Run] = []
    fastest = overhead = outside = inside = math.inf
    with on_one_core(student.child(check), reference.child(check)):
        for lap in range(1, MOST_LAPS + 1):
            draw = number * DRAWS_PER_MEASUREMENT + lap
            expected, reference_seconds = reference.timed(check, cases, draw)
            seen, student_seconds = student.timed(check, cases, draw)
            runs.append(Run(seen, draw, cases))
            calls = [max(outcome.seconds, 1e-7) for outcome in expected]
            fastest = min(fastest, *calls)
            overhead = min(overhead, max(reference_seconds - sum(calls), 0))
            outside = min(outside, student_seconds)
            inside = min(inside, *(outcome.seconds for outcome in seen))
            slowdown = Slowdown((outside - overhead) / len(cases) / fastest, inside / fastest)
            if first_problem(seen) or (lap >= FEWEST_LAPS and is_settled(slowdown)):
                break
    return slowdown, tuple(runs)
