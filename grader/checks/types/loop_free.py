"""There must be no loop over the data. The count of the interpreter's work can show one, and so can the clock."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from grader.checks.mistakes import Slowness
from grader.checks.types.base import Cases, CheckType, Observation, Role, Run, verdict_on_results
from grader.checks.types.growth import MANY, Axes, Loop, find_loop
from grader.checks.types.stopwatch import Slowdown, measure
from grader.checks.verdicts import Verdict, in_case
from grader.errors import AuthoringError
from grader.results import Chart, Evidence, Series
from grader.sandbox.process import StoppedError
from grader.sandbox.replies import Outcomes, first_problem
from grader.sandbox.requests import Mode
from grader.sandbox.session import LoadError
from grader.text import _, joined

if TYPE_CHECKING:
    from grader.checks.declare import Check, Unit
    from grader.running.harness import Harness

CLUMSY = 4
"""Loop-free code that is this many times slower than the reference gets advice."""

RunCheck = Callable[["Check", Mode, Cases], Outcomes]


@dataclass(frozen=True)
class Measured(Observation):
    """What was counted and timed. `outcomes` is empty, unless the run that counts raised."""

    loop: Loop | None = None
    runs: tuple[Run, ...] = ()
    slowdown: Slowdown | None = None
    curves: tuple[Series, ...] = ()
    gain: float = 0
    """In a self-check, how many times as fast it is as the student's naive version."""


@dataclass(frozen=True)
class LoopFree(CheckType):
    axes: Axes
    naive: "Unit | None" = None
    role = Role.METHOD

    @property
    def companions(self) -> tuple["Unit", ...]:
        return (self.naive,) if self.naive else ()

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.axes.labels.values())

    def observe(self, check: "Check", harness: "Harness") -> Measured:
        for axis in self.axes.labels:
            counts = harness.run(check, "count", self.axes.counted(axis))
            if first_problem(counts):
                return Measured(counts)
            if loop := find_loop(axis, counts):
                slowdown = self._slowdown_along(axis, check, harness)
                return self._with_curves(Measured((), loop, slowdown=slowdown), check, harness)
        measured = Measured((), runs=(Run(harness.run(check, "time")),))
        if first_problem(measured.runs[0].outcomes):
            return measured
        # The set-up may run the student's earlier units, and the clock would charge their loops to this one.
        neighbours = {each.unit for each in check.prerequisites} - {check.unit}
        if harness.key.reference and neighbours.isdisjoint(harness.slow_units):
            measured = self._with_the_clock(measured, check, harness)
        return self._with_curves(measured, check, harness)

    def _slowdown_along(self, axis: str, check: "Check", harness: "Harness") -> Slowdown | None:
        """How slow a loop that the count has found is. It is only for the message."""
        if harness.key.reference:
            with contextlib.suppress(StoppedError):
                return measure(check, harness, self.axes.timed(axis)[:2], lambda _slowdown: True)[0]
        return None

    def _with_the_clock(self, measured: Measured, check: "Check", harness: "Harness") -> Measured:
        """Slow code is measured again, then with twice the samples: a loop stays slow, and a fixed cost fades."""
        limit = harness.rubric.slowdown_of(check.unit)
        slowdown, runs = measure(check, harness, check.cases, lambda s: s.measured < limit and s.reported < CLUMSY)
        for number, cases in enumerate((check.cases, self.axes.timed(size=2 * MANY)), start=1):
            if slowdown.measured > limit:
                again, more_runs = measure(check, harness, cases, lambda s: s.measured < limit, number)
                slowdown, runs = min(slowdown, again), runs + more_runs
        return replace(measured, runs=measured.runs + runs, slowdown=slowdown)

    def _with_curves(self, measured: Measured, check: "Check", harness: "Harness") -> Measured:
        """For the chart. A self-check has no reference, so it draws the student's own naive version."""
        axis, reference = self._charted(measured), harness.key.reference
        largest = self.axes.timed(axis)[0][axis]
        sizes = (max(largest // 16, 2), max(largest // 4, 4), largest)
        cases: Cases = [case for size in sizes for case in self.axes.timed(axis, size)[:2]]

        def curve(label: str, role: Literal["student", "reference", "other"], run: RunCheck) -> Series | None:
            """Milliseconds for a call, the better of two, by the child's own word."""
            try:
                seconds = [outcome.seconds for outcome in run(check, "time", cases)]
            except (LoadError, StoppedError, AuthoringError):  # a chart costs nobody a grade
                return None
            best = map(min, seconds[::2], seconds[1::2])
            return Series(label, sizes, tuple(float(f"{max(each * 1e3, 1e-3):.3g}") for each in best), role)

        own = curve(_("Yours"), "student", harness.run)
        fast, naive, gain = None, None, 0.0
        if reference:
            fast = curve(_("Reference"), "reference", reference.runner(check.unit).run)
            naive = curve(_("Naive version"), "other", reference.runner(self.naive).run_cached) if self.naive else None
        elif self.naive and self.naive in harness.right_units:
            with harness.right_units[self.naive].fresh() as runner:
                naive = curve(_("Naive version"), "other", runner.run)
            gain = naive.y[-1] / own.y[-1] if naive and own else 0
        return replace(measured, curves=tuple(filter(None, (own, fast, naive))), gain=gain)

    def _charted(self, measured: Measured) -> str:
        """The axis that the message is about."""
        return measured.loop.axis if measured.loop else self.axes.samples

    def judge(self, check: "Check", observation: Measured, harness: "Harness") -> Verdict:
        if problem := first_problem(observation.outcomes):
            return harness.of_problem(problem)
        if observation.loop:
            return self._illustrated(self._loops(observation.loop, observation.slowdown, harness), observation)
        verdict = verdict_on_results(check, observation.runs, harness)
        if not verdict.passed:
            return verdict
        if observation.slowdown:
            verdict = _by_the_clock(verdict, observation.slowdown, harness.rubric.slowdown_of(check.unit), check.cases)
        return self._illustrated(verdict, observation)

    def _loops(self, loop: Loop, slowdown: Slowdown | None, harness: "Harness") -> Verdict:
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
        if slowdown:
            message = joined([message, in_case(_in_words(slowdown.reported), self.axes.timed(axis)[0])])
        hint = _(
            "Replace the loop over the {counted} with operations on whole arrays. Comprehensions, `map`, "
            "Python's own `sum` and `max`, `np.vectorize` and `np.apply_along_axis` are loops too.",
            counted=counted,
        )
        return Verdict("failed", message, Slowness("loop", hint), evidence=Evidence(location=location))

    def _illustrated(self, verdict: Verdict, measured: Measured) -> Verdict:
        if measured.gain >= 1:
            gain = _("It is {ratio} times as fast as your naive version.", ratio=f"{measured.gain:.0f}")
            verdict = replace(verdict, message=joined(filter(None, [verdict.message, gain])))
        axis = self._charted(measured)
        x_label = _("{axis} ({counted})", axis=axis, counted=self.axes.labels[axis])
        chart = Chart(_("Time for one call"), x_label, _("milliseconds"), measured.curves, log_x=True, log_y=True)
        charts = (chart,) if measured.curves else ()
        slowdown = round(measured.slowdown.reported, 1) if measured.slowdown else None
        return replace(verdict, evidence=replace(verdict.evidence, charts=charts, slowdown=slowdown))


def _by_the_clock(passed: Verdict, slowdown: Slowdown, limit: float, cases: Cases) -> Verdict:
    if slowdown.measured > limit:
        hint = _(
            "This is as slow as a loop over the samples: the limit is {limit} times the reference. Look for "
            "work that is done sample by sample, or for an array with a row and a column for each sample.",
            limit=f"{limit:g}",
        )
        return Verdict("failed", in_case(_in_words(slowdown.measured), cases[0]), Slowness("too-slow", hint))
    advice = _(
        "There is no loop, but this is slower than it could be. Look for work that is done twice, or "
        "for a large array of which only a small part is kept."
    )
    message = in_case(_in_words(slowdown.reported), cases[0])
    return replace(passed, message=message, advice=advice if slowdown.reported > CLUMSY else "")


def _in_words(ratio: float) -> str:
    if ratio < 1.5:
        return _("it is about as fast as the reference.")
    return _("it takes {ratio} times as long as the reference.", ratio=f"{ratio:.0f}")
