"""Times the student's code against the reference, from outside both."""

import math
from collections.abc import Callable, Mapping, Sequence

from grader.checks import growth
from grader.checks.declare import Check
from grader.grading.attempt import Attempt
from grader.grading.key import REFERENCE_SECONDS, Outcomes
from grader.results import Chart, Series
from grader.sandbox.session import Session
from grader.text import _

FEWEST_TURNS, MOST_TURNS = 3, 7
CHART_SIZES = (32, 128, growth.MANY)


class Stopwatch:
    def __init__(self, attempt: Attempt, check: Check, reference: Session) -> None:
        self._attempt, self._check, self._reference = attempt, check, reference
        self._turn = 0

    def slowdown(
        self,
        cases: Sequence[Mapping[str, int]],
        settled: Callable[[float], bool],
        inspect: Callable[[Outcomes, int], None] | None = None,
    ) -> float:
        """The best of several turns, each on fresh inputs and interleaved with the reference's.

        The time read from outside includes drawing the inputs and sending the outputs. The reference's child
        can be believed about how much of its own time that took, and the same is taken off the student's.
        """
        attempt, check = self._attempt, self._check
        theirs = ours = overhead = ratio = math.inf
        for turn in range(MOST_TURNS):
            self._turn += 1
            request = attempt.exam.key.request(check, "time", self._turn, cases)
            reply, spent = self._reference.timed(request, REFERENCE_SECONDS)
            inside = sum(outcome.seconds for outcome in reply.outcomes)
            ours, overhead = min(ours, inside), min(overhead, max(spent - inside, 0))
            reply, spent = attempt.session(check).timed(request, attempt.seconds(check))
            theirs = min(theirs, spent)
            if inspect:
                inspect(reply.outcomes, self._turn)
            ratio = max(theirs - overhead, 0) / max(ours, 1e-7)
            if turn + 1 >= FEWEST_TURNS and settled(ratio):
                break
        return ratio


def curve(attempt: Attempt, check: Check, session: Session) -> tuple[float, ...]:
    """Milliseconds per call as the samples grow, by the child's own word: for the picture, never the verdict."""
    axes = list(check.axes)
    cases = [case for size in CHART_SIZES for case in growth.timed_cases(axes, size=size)[:2]]
    outcomes = session.observe(
        attempt.exam.key.request(check, "time", cases=cases), attempt.seconds(check)
    ).outcomes
    best = (min(one.seconds, other.seconds) for one, other in zip(outcomes[::2], outcomes[1::2], strict=True))
    return tuple(float(f"{max(seconds * 1e3, 1e-3):.3g}") for seconds in best)


def speed_chart(check: Check, curves: Mapping[str, tuple[float, ...]]) -> Chart:
    looks = (("student", _("Yours")), ("reference", _("Reference")), ("other", _("Naive version")))
    series = tuple(Series(label, CHART_SIZES, curves[role], role) for role, label in looks if role in curves)  # type: ignore[arg-type]
    axis, counted = next(iter(check.axes.items()))
    x_label = _("{axis} ({counted})", axis=axis, counted=counted)
    return Chart(_("Time for one call"), x_label, _("milliseconds"), series, log_x=True, log_y=True)
