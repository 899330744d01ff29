"""There must be no loop over the data. The count of the interpreter's work can show one, and so can the clock."""

import contextlib
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from grader.checks.types.base import Bench, Cases, CheckType, Observation, Panel
from grader.checks.types.growth import MANY, Axes, Growth, growing_line
from grader.checks.types.results import Run, verdict_on_results
from grader.checks.types.stopwatch import Slowdown, measure
from grader.checks.verdicts import Fault, Verdict, in_case
from grader.results import Chart, Evidence, Series
from grader.sandbox.process import StoppedError
from grader.sandbox.replies import Outcomes, first_problem
from grader.text import _, joined

if TYPE_CHECKING:
    from grader.checks.declare import Check, Unit

CLUMSY = 4
"""Loop-free code that is this many times slower than the reference gets advice."""


@dataclass(frozen=True)
class Loop:
    axis: str
    growth: Growth


@dataclass(frozen=True)
class Measured(Observation):
    """`outcomes` are those of the count, if it raised."""

    loop: Loop | None = None
    runs: tuple[Run, ...] = ()
    slowdown: Slowdown | None = None
    limit: float = 0
    curves: tuple[Series, ...] = ()
    gain: float = 0
    """In a self-check, how many times as fast it is as the student's naive version."""


@dataclass(frozen=True)
class LoopFree(CheckType):
    axes: Axes
    naive: "Unit | None" = None
    is_about_method = True

    @property
    def companions(self) -> tuple["Unit", ...]:
        return (self.naive,) if self.naive else ()

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.axes.labels.values())

    def observe(self, check: "Check", bench: Bench) -> Measured:
        for axis in self.axes.labels:
            counts = bench.run(check, "count", self.axes.counted(axis))
            if first_problem(counts):
                return Measured(counts)
            if growth := growing_line(counts):
                slowdown = self._slowdown_along(axis, check, bench)
                return self._with_curves(Measured((), Loop(axis, growth), slowdown=slowdown), check, bench)
        measured = Measured((), runs=(Run(check.cases, 0, bench.run(check, "time")),))
        if first_problem(measured.runs[0].outcomes):
            return measured
        # The set-up may run the student's earlier units, and the clock would charge their loops to this one.
        others = {each.unit for each in check.prerequisites} - {check.unit}
        if bench.has_reference and not any(map(bench.is_known_to_be_slow, others)):
            measured = self._with_the_clock(measured, check, bench)
        return self._with_curves(measured, check, bench)

    def _slowdown_along(self, axis: str, check: "Check", bench: Bench) -> Slowdown | None:
        """Only for the message."""
        if bench.has_reference:
            with contextlib.suppress(StoppedError):
                return measure(check, bench, self.axes.timed(axis)[:2], lambda _slowdown: True).slowdown
        return None

    def _with_the_clock(self, measured: Measured, check: "Check", bench: Bench) -> Measured:
        """Slow code is measured again, then with twice the samples: a loop stays slow, and a fixed cost fades."""
        limit = bench.slowdown_allowed(check)
        slowdown, runs = measure(check, bench, check.cases, lambda s: s.measured < limit and s.reported < CLUMSY)
        for number, cases in enumerate((check.cases, self.axes.timed(size=2 * MANY)), start=1):
            if slowdown.measured > limit:
                again = measure(check, bench, cases, lambda s: s.measured < limit, number)
                slowdown, runs = min(slowdown, again.slowdown), runs + again.runs
        return replace(measured, runs=measured.runs + runs, slowdown=slowdown, limit=limit)

    def _with_curves(self, measured: Measured, check: "Check", bench: Bench) -> Measured:
        axis = self._charted(measured)
        largest = self.axes.timed(axis)[0][axis]
        sizes = (max(largest // 16, 2), max(largest // 4, 4), largest)
        cases: Cases = [case for size in sizes for case in self.axes.timed(axis, size)[:2]]
        own = _curve(_("Yours"), "student", sizes, bench.time_for_show(check, cases))
        reference = _curve(_("Reference"), "reference", sizes, bench.time_for_show(check, cases, check.unit))
        naive, gain = None, 0.0
        if self.naive and bench.has_reference:
            naive = _curve(_("Naive version"), "other", sizes, bench.time_for_show(check, cases, self.naive))
        elif self.naive:
            naive = _curve(_("Naive version"), "other", sizes, bench.time_own_version(check, cases, self.naive))
            gain = naive.y[-1] / own.y[-1] if naive and own else 0
        return replace(measured, curves=tuple(filter(None, (own, reference, naive))), gain=gain)

    def _charted(self, measured: Measured) -> str:
        """The axis that the message is about."""
        return measured.loop.axis if measured.loop else self.axes.samples

    def judge(self, check: "Check", observation: Measured, panel: Panel) -> Verdict:
        if problem := first_problem(observation.outcomes):
            return panel.of_problem(problem)
        if observation.loop:
            return self._illustrated(self._loops(observation.loop, observation.slowdown, panel), observation)
        verdict = verdict_on_results(check, observation.runs, panel)
        if not verdict.passed:
            return verdict
        if observation.slowdown:
            verdict = _by_the_clock(verdict, observation.slowdown, observation.limit, check.cases)
        return self._illustrated(verdict, observation)

    def _loops(self, loop: Loop, slowdown: Slowdown | None, panel: Panel) -> Verdict:
        axis, counted, cases = loop.axis, self.axes.labels[loop.axis], self.axes.counted(loop.axis)
        location = panel.locate(loop.growth.place)
        message = _(
            "Python's work grows with {axis} ({counted}) at {place}: {few} steps for {axis} = {small}, "
            "and {many} for {axis} = {large}.",
            axis=axis,
            counted=counted,
            place=location.label if location else "?",
            few=loop.growth.counts[0],
            small=cases[0][axis],
            many=loop.growth.counts[-1],
            large=cases[-1][axis],
        )
        if slowdown:
            message = joined([message, in_case(_in_words(slowdown.reported), self.axes.timed(axis)[0])])
        hint = _(
            "Replace the loop over the {counted} with operations on whole arrays. Comprehensions, `map`, "
            "Python's own `sum` and `max`, `np.vectorize` and `np.apply_along_axis` are loops too.",
            counted=counted,
        )
        return Verdict("failed", message, "loop", hint, evidence=Evidence(location=location), fault=Fault.SLOW)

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
        return Verdict("failed", in_case(_in_words(slowdown.measured), cases[0]), "too-slow", hint, fault=Fault.SLOW)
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


def _curve(
    label: str, role: Literal["student", "reference", "other"], sizes: tuple[int, ...], outcomes: Outcomes | None
) -> Series | None:
    """Milliseconds per call, the better of two, by the child's own word: for the picture, never the verdict."""
    if not outcomes:
        return None
    best = (min(one.seconds, other.seconds) for one, other in zip(outcomes[::2], outcomes[1::2], strict=True))
    return Series(label, sizes, tuple(float(f"{max(seconds * 1e3, 1e-3):.3g}") for seconds in best), role)
