"""The verdicts on loops: code that must have none, and code that must have its own."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from grader.checks import growth
from grader.checks.declare import Check, Unit
from grader.grading.attempt import Attempt
from grader.grading.judging import from_claims, hear, in_case, verdict
from grader.grading.key import Outcomes, Variants
from grader.grading.stopwatch import Stopwatch, curve, speed_chart
from grader.results import CheckResult, Evidence
from grader.sandbox.process import StoppedError
from grader.sandbox.session import LoadError, Session
from grader.text import _, joined

CLUMSY = 4
"""Loop-free code that is this many times slower than the reference gets advice."""
REPEATS_OF_A_LOOP = 3
LOOP_CAUSES = ("loop", "too-slow", "delegates")
"""Verdicts that stand whatever else is wrong with the unit."""


@dataclass
class _WrongError(Exception):
    result: CheckResult


@dataclass(frozen=True)
class LoopJudge:
    attempt: Attempt
    check: Check
    recognised: Iterable[Variants]
    use_clock: bool
    """False when the set-up runs code of the student's that is already known to be slow."""
    own_session: Callable[[Unit], Session | None]
    """Starts the student's version of another unit."""

    def judge(self) -> CheckResult:
        try:
            return self._loop_free() if self.check.method == "loop_free" else self._own_loops()
        except _WrongError as wrong:
            return wrong.result

    def _loop_free(self) -> CheckResult:
        check, exam = self.check, self.attempt.exam
        reference = exam.key.reference(check.unit)
        watch = Stopwatch(self.attempt, check, reference) if reference else None
        if found := self._find_loop(watch):
            return self._with_chart(found)
        self._verify(self.attempt.observe(check, "time"), 0)
        if not (watch and self.use_clock):
            return self._with_chart(verdict(check, "passed"))
        limit = exam.rubric.slowdown_of(check.unit)
        slowdown = watch.slowdown(check.cases, lambda s: s.measured < limit and s.reported < CLUMSY, self._verify)
        # It is measured again, and then with twice the samples: a loop stays slow, and a library's fixed cost fades.
        doubled = dataclasses.replace(check, cases=growth.timed_cases(list(check.axes), size=2 * growth.MANY))
        for each in (check, doubled):
            if slowdown.measured > limit:
                verify = dataclasses.replace(self, check=each)._verify
                slowdown = min(slowdown, watch.slowdown(each.cases, lambda s: s.measured < limit, verify))
        is_too_slow = slowdown.measured > limit
        message = in_case(_slowdown(slowdown.measured if is_too_slow else slowdown.reported), check.cases[0])
        if is_too_slow:
            hint = _(
                "This is as slow as a loop over the samples: the limit is {limit} times the reference. Look for "
                "work that is done sample by sample, or for an array with a row and a column for each sample.",
                limit=f"{limit:g}",
            )
            return self._with_chart(verdict(check, "failed", message, diagnosis="too-slow", hint=hint))
        advice = _(
            "There is no loop, but this is slower than it could be. Look for work that is done twice, or "
            "for a large array of which only a small part is kept."
        )
        return self._with_chart(verdict(check, "passed", message, advice=advice if slowdown.reported > CLUMSY else ""))

    def _find_loop(self, watch: Stopwatch | None) -> CheckResult | None:
        attempt, check, axes = self.attempt, self.check, list(self.check.axes)
        for axis, counted in check.axes.items():
            cases = growth.counted_cases(axes, axis)
            request = attempt.exam.key.request(check, "count", cases=cases)
            outcomes = attempt.session(check).observe(request, attempt.seconds(check)).outcomes
            self._raise_problem(outcomes)
            if not (growing := growth.growing_line(outcomes)):
                continue
            location = attempt.tree.locate(*growing[:2])
            message = _(
                "Python's work grows with {axis} ({counted}) at {place}: {few} steps for {axis} = {small}, "
                "and {many} for {axis} = {large}.",
                **{"axis": axis, "counted": counted, "place": location.label if location else "?"},
                **{"few": growing[2][0], "small": cases[0][axis], "many": growing[2][-1], "large": cases[-1][axis]},
            )
            with contextlib.suppress(StoppedError):
                if watch:
                    timed = growth.timed_cases(axes, axis)[:2]
                    message = joined([message, in_case(_slowdown(watch.slowdown(timed, bool).reported), timed[0])])
            hint = _(
                "Replace the loop over the {counted} with operations on whole arrays. Comprehensions, `map`, "
                "Python's own `sum` and `max`, `np.vectorize` and `np.apply_along_axis` are loops too.",
                counted=counted,
            )
            return verdict(check, "failed", message, diagnosis="loop", hint=hint, evidence=Evidence(location=location))
        return None

    def _own_loops(self) -> CheckResult:
        attempt, check = self.attempt, self.check
        outcomes = attempt.observe(check, "count")
        self._raise_problem(outcomes)
        counts = ((origin, *item) for each in outcomes for origin, lines in each.work.items() for item in lines.items())
        loops = any(count > REPEATS_OF_A_LOOP and attempt.owns(origin, line) for origin, line, count in counts)
        called = [name for name in check.shortcuts if any(name in each.entered for each in outcomes)]
        if called and not loops:
            message = _("This version has no loop of its own: it only calls `{name}`.", name=called[0])
            hint = _("Write the naive version with explicit loops. It is what you check the fast one against.")
            return verdict(check, "failed", message, diagnosis="delegates", hint=hint)
        self._verify(attempt.observe(check, "plain"), 0)
        return verdict(check, "passed")

    def _verify(self, outcomes: Outcomes, turn: int) -> None:
        """Speed counts only for the right answer, or for one with a slip that is already charged."""
        self._raise_problem(outcomes)
        exam, check = self.attempt.exam, self.check
        opinions = []
        for variants in ((), *self.recognised):
            if expected := exam.key.expected(check, variants, turn):
                opinions.append(list(hear(exam, check, outcomes, expected)))
                if all(each.passed for each in opinions[-1]):
                    return
        for hearings in zip(*opinions, strict=True):
            claims = (each.claims for each in hearings if len(each.claims) == len(hearings[0].claims))
            if not all(any(claim.holds for claim in views) for views in zip(*claims, strict=True)):
                raise _WrongError(from_claims(check, hearings[:1]))

    def _raise_problem(self, outcomes: Outcomes) -> None:
        for problem in filter(None, (outcome.problem for outcome in outcomes)):
            raise _WrongError(self.attempt.raised(self.check, problem))

    def _with_chart(self, result: CheckResult) -> CheckResult:
        attempt, check, key = self.attempt, self.check, self.attempt.exam.key
        curves = {}
        with contextlib.suppress(LoadError, StoppedError), contextlib.ExitStack() as stack:
            curves["student"] = curve(attempt, check, attempt.session(check))
            if reference := key.reference(check.unit):
                curves["reference"] = curve(attempt, check, reference)
                if check.naive and (naive := key.reference(check.naive)):
                    curves["other"] = key.remembered(check.name, lambda: curve(attempt, check, naive))
            elif check.naive and (own := self.own_session(check.naive)):
                curves["other"] = curve(attempt, check, stack.enter_context(own))
                if (ratio := curves["other"][-1] / curves["student"][-1]) >= 1:
                    gain = _("It is {ratio} times as fast as your naive version.", ratio=f"{ratio:.0f}")
                    result = dataclasses.replace(result, message=joined(filter(None, [result.message, gain])))
        charts = (speed_chart(check, curves),) if curves else ()
        return dataclasses.replace(result, evidence=dataclasses.replace(result.evidence, charts=charts))


def _slowdown(ratio: float) -> str:
    if ratio < 1.5:
        return _("it is about as fast as the reference.")
    return _("it takes {ratio} times as long as the reference.", ratio=f"{ratio:.0f}")
