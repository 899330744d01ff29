"""Times the student's code against the reference, from outside both."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from grader.checks import growth
from grader.checks.declare import Check
from grader.errors import AuthoringError
from grader.grading.attempt import Attempt
from grader.grading.key import REFERENCE_SECONDS, Outcomes
from grader.results import Chart, Series
from grader.sandbox.process import StoppedError, on_one_core
from grader.sandbox.replies import Reply
from grader.sandbox.requests import Observe
from grader.sandbox.session import Session
from grader.text import _

FEWEST_TURNS, MOST_TURNS = 2, 9
CHART_SIZES = (32, 128, growth.MANY)


class Slowdown(NamedTuple):
    """Multiples of the reference's time."""

    measured: float
    """Read from outside. Only this can cost points."""
    reported: float
    """The child's own word, which is finer for very short calls. It is only for advice."""


class Stopwatch:
    def __init__(self, attempt: Attempt, check: Check, reference: Session) -> None:
        self._attempt, self._check, self._reference = attempt, check, reference
        self._measurements = 0

    def slowdown(
        self,
        cases: Sequence[Mapping[str, int]],
        settled: Callable[[Slowdown], bool],
        inspect: Callable[[Outcomes, int], None] | None = None,
    ) -> Slowdown:
        """The best of several turns, each on fresh inputs and straight after the reference's.

        The time read from outside includes drawing the inputs and sending the outputs. The reference's child
        can be believed about how much of its own time that took, and the same is taken off the student's.
        """
        attempt, check, session = self._attempt, self._check, self._attempt.session(self._check)
        first, self._measurements = 100 * self._measurements, self._measurements + 1
        ours = overhead = outside = inside = math.inf
        with on_one_core(session.child(), self._reference.child()):
            for turn in range(1, MOST_TURNS + 1):
                request = attempt.exam.key.request(check, "time", first + turn, cases)
                reply, spent = self._time_reference(request)
                calls = [max(outcome.seconds, 1e-7) for outcome in reply.outcomes]
                ours, overhead = min(ours, *calls), min(overhead, max(spent - sum(calls), 0))
                reply, spent = session.timed(request, attempt.seconds(check))
                outside, inside = min(outside, spent), min(inside, *(each.seconds for each in reply.outcomes))
                if inspect:
                    inspect(reply.outcomes, first + turn)
                slowdown = Slowdown((outside - overhead) / len(cases) / ours, inside / ours)
                if turn >= FEWEST_TURNS and settled(slowdown):
                    break
        return slowdown

    def _time_reference(self, request: Observe) -> tuple[Reply, float]:
        """Whatever goes wrong here is not the student's doing."""
        try:
            reply, spent = self._reference.timed(request, REFERENCE_SECONDS)
        except StoppedError as error:
            raise AuthoringError(f"{self._check.place}: the reference was stopped ({error.reason}).") from error
        for problem in filter(None, (outcome.problem for outcome in reply.outcomes)):
            raise AuthoringError(f"{self._check.place}: {problem.type}: {problem.message}")
        return reply, spent


def curve(attempt: Attempt, check: Check, session: Session) -> tuple[float, ...]:
    """Milliseconds per call as the samples grow, by the child's own word: for the picture, never the verdict."""
    axes = list(check.axes)
    cases = [case for size in CHART_SIZES for case in growth.timed_cases(axes, size=size)[:2]]
    outcomes = session.observe(attempt.exam.key.request(check, "time", cases=cases), attempt.seconds(check)).outcomes
    best = (min(one.seconds, other.seconds) for one, other in zip(outcomes[::2], outcomes[1::2], strict=True))
    return tuple(float(f"{max(seconds * 1e3, 1e-3):.3g}") for seconds in best)


def speed_chart(check: Check, curves: Mapping[str, tuple[float, ...]]) -> Chart:
    looks = (("student", _("Yours")), ("reference", _("Reference")), ("other", _("Naive version")))
    series = tuple(Series(label, CHART_SIZES, curves[role], role) for role, label in looks if role in curves)  # type: ignore[arg-type]
    axis, counted = next(iter(check.axes.items()))
    x_label = _("{axis} ({counted})", axis=axis, counted=counted)
    return Chart(_("Time for one call"), x_label, _("milliseconds"), series, log_x=True, log_y=True)
