"""There must be no loop over the data. The count of the interpreter's work can show one, and so can the clock."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from grader.checks.mistakes import Slowness
from grader.checks.space import Case
from grader.checks.types.base import Cases, MethodCheck, Run
from grader.checks.types.growth import MANY, Axes, Loop, find_loop
from grader.checks.types.stopwatch import Slowdown, measure
from grader.checks.verdicts import Verdict, in_case
from grader.errors import AuthoringError
from grader.results import Chart, Evidence, Series
from grader.sandbox.process import StoppedError
from grader.sandbox.replies import Outcomes, first_problem
from grader.sandbox.session import LoadError
from grader.text import _, joined

if TYPE_CHECKING:
    from grader.checks.declare import Check, Unit
    from grader.running.harness import Harness

CLUMSY = 4
"""Loop-free code that is this many times slower than the reference gets advice."""


@dataclass(frozen=True)
class LoopFree(MethodCheck):
    axes: Axes
    naive: "Unit | None" = None

    @property
    def companions(self) -> tuple["Unit", ...]:
        return (self.naive,) if self.naive else ()

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.axes.labels.values())

    def judge(self, check: "Check", _observation: None, harness: "Harness") -> Verdict:
        for axis in self.axes.labels:
            counts = harness.run(check, "count", self.axes.counted(axis))
            if problem := first_problem(counts):
                return harness.of_problem(problem)
            if loop := find_loop(axis, counts):
                return self._with_a_chart(self._loops(loop, check, harness), axis, check, harness)
        verdict = self.on_the_results(check, [Run(harness.run(check, "time"))], harness)
        # The set-up may run the student's earlier units, and the clock would charge their loops to this one.
        neighbours = {each.unit for each in check.prerequisites} - {check.unit}
        if verdict.passed and harness.key.reference and neighbours.isdisjoint(harness.slow_units):
            verdict = self._by_the_clock(check, harness)
        if verdict.passed or verdict.mistake:
            return self._with_a_chart(verdict, self.axes.samples, check, harness)
        return verdict

    def _loops(self, loop: Loop, check: "Check", harness: "Harness") -> Verdict:
        axis, counted, cases = loop.axis, self.axes.labels[loop.axis], self.axes.counted(loop.axis)
        location = harness.definition.tree.locate(*loop.place)
        message = _(
            "Python's work grows with {axis} ({counted}) at {place}: {few} steps for {axis} = {small}, "
            "and {many} for {axis} = {large}.",
            axis=axis,
            counted=counted,
            place=location.label if location else "?",
            few=loop.few,
            small=cases[0][axis],
            many=loop.many,
            large=cases[-1][axis],
        )
        hint = _(
            "Replace the loop over the {counted} with operations on whole arrays. Comprehensions, `map`, "
            "Python's own `sum` and `max`, `np.vectorize` and `np.apply_along_axis` are loops too.",
            counted=counted,
        )
        return Verdict("failed", message, Slowness("loop", hint), evidence=Evidence(location=location))

    def _by_the_clock(self, check: "Check", harness: "Harness") -> Verdict:
        """Slow code is measured again, then with twice the samples: a loop stays slow, and a fixed cost fades."""
        limit = harness.rubric.slowdown_of(check.unit)
        slowdown, runs = measure(check, harness, check.cases, lambda s: s.measured < limit and s.reported < CLUMSY)
        for number, cases in enumerate((check.cases, self.axes.timed(size=2 * MANY)), start=1):
            if slowdown.measured > limit:
                again, more_runs = measure(check, harness, cases, lambda s: s.measured < limit, number)
                slowdown, runs = min(slowdown, again), runs + more_runs
        verdict = self.on_the_results(check, runs, harness)
        return _with_its_speed(verdict, slowdown, limit, check.cases) if verdict.passed else verdict

    def _with_a_chart(self, verdict: Verdict, axis: str, check: "Check", harness: "Harness") -> Verdict:
        """A self-check has no reference, so it draws the student's own naive version, and says what was gained."""
        reference, largest = harness.key.reference, self.axes.timed(axis)[0][axis]
        sizes = (max(largest // 16, 2), max(largest // 4, 4), largest)
        cases: Cases = [case for size in sizes for case in self.axes.timed(axis, size)[:2]]

        def curve(
            label: str, role: Literal["student", "reference", "other"], run: Callable[..., Outcomes]
        ) -> Series | None:
            """Milliseconds for a call, the better of two, by the child's own word."""
            try:
                seconds = [outcome.seconds for outcome in run(check, "time", cases)]
            except (LoadError, StoppedError, AuthoringError):  # a chart costs nobody a grade
                return None
            best = map(min, seconds[::2], seconds[1::2])
            return Series(label, sizes, tuple(float(f"{max(each * 1e3, 1e-3):.3g}") for each in best), role)

        own, fast, naive = curve(_("Yours"), "student", harness.run), None, None
        if reference:
            fast = curve(_("Reference"), "reference", reference.runner(check.unit).run)
            naive = curve(_("Naive version"), "other", reference.runner(self.naive).run_cached) if self.naive else None
            if own and fast and not (verdict.mistake and verdict.evidence.slowdown):
                verdict = _with_the_charts_ratio(verdict, own.y[-1] / fast.y[-1], cases[-1])
        elif self.naive and self.naive in harness.right_units:
            with harness.right_units[self.naive].fresh() as runner:
                naive = curve(_("Naive version"), "other", runner.run)
            if naive and own and (ratio := naive.y[-1] / own.y[-1]) >= 1:
                gain = _("It is {ratio} times as fast as your naive version.", ratio=f"{ratio:.0f}")
                verdict = replace(verdict, message=joined(filter(None, [verdict.message, gain])))
        curves = tuple(filter(None, (own, fast, naive)))
        x_label = _("{axis} ({counted})", axis=axis, counted=self.axes.labels[axis])
        chart = Chart(_("Time for one call"), x_label, _("milliseconds"), curves, log_x=True, log_y=True)
        return replace(verdict, evidence=replace(verdict.evidence, charts=(chart,) if curves else ()))


def _with_its_speed(passed: Verdict, slowdown: Slowdown, limit: float, cases: Cases) -> Verdict:
    evidence = Evidence(slowdown=round(slowdown.reported, 1))
    if slowdown.measured > limit:
        hint = _(
            "This is as slow as a loop over the samples: the limit is {limit} times the reference. Look for "
            "work that is done sample by sample, or for an array with a row and a column for each sample.",
            limit=f"{limit:g}",
        )
        message = in_case(_in_words(slowdown.measured), cases[0])
        return Verdict("failed", message, Slowness("too-slow", hint), evidence=evidence)
    advice = _(
        "There is no loop, but this is slower than it could be. Look for work that is done twice, or "
        "for a large array of which only a small part is kept."
    )
    return replace(passed, advice=advice if slowdown.reported > CLUMSY else "", evidence=evidence)


def _with_the_charts_ratio(verdict: Verdict, ratio: float, case: Case) -> Verdict:
    """The words give the very figure that the chart shows. Only `too-slow` has its own, which decided it."""
    message = joined(filter(None, [verdict.message, in_case(_in_words(ratio), case)]))
    slowdown = verdict.evidence.slowdown or round(ratio, 1)
    return replace(verdict, message=message, evidence=replace(verdict.evidence, slowdown=slowdown))


def _in_words(ratio: float) -> str:
    if ratio < 1.5:
        return _("it is about as fast as the reference.")
    return _("it takes {ratio} times as long as the reference.", ratio=f"{ratio:.0f}")
