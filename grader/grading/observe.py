"""The second stage, and the only one that talks to a child with the student's code in it."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Self

import cloudpickle

from grader.checks.declare import Check, Unit
from grader.checks.types.base import Cases, Lap, Observation
from grader.checks.variants import Wrappers
from grader.grading.assessed import Assessed, Attempt
from grader.grading.context import Context
from grader.sandbox.process import StoppedError, on_one_core
from grader.sandbox.replies import Outcome, Outcomes
from grader.sandbox.requests import Load, Mode, Observe, Swap
from grader.sandbox.session import History, LoadError, Loading, Session

REFERENCE_MULTIPLE = 10
TRIALS_AT_ONCE, SECONDS_PER_EDIT = 32, 0.05
AFTER_A_HANG = 1 / 8
"""Once a unit has hung, its other checks get this share of the time, so that hanging everywhere is cheap."""

Observed = Mapping[Check, Observation | Exception]
"""For each check, what the code did, or what stopped it."""


def observe(observer: "Observer", checks: Iterable[Check]) -> Observed:
    observed: dict[Check, Observation | Exception] = {}
    for check in checks:
        try:
            observed[check] = check.type.observe(check, observer)
        except Exception as error:  # the judge tells the student's doing from ours
            observer.note_stop(error)
            observed[check] = error
    return observed


class Observer:
    """One attempt, loaded in the sandbox. It is the `Bench` of the check types, and runs what a diagnoser asks."""

    def __init__(
        self,
        context: Context,
        attempt: Attempt,
        earlier: Mapping[Unit, Assessed],
        history: History,
        verbose: bool,
        wrappers: Wrappers,
    ) -> None:
        self._context, self._key, self._earlier, self._history = context, context.key, earlier, history
        self._files, self._verbose = attempt.tree.files, verbose
        self._wrappers = cloudpickle.dumps(wrappers) if wrappers else b""
        self.swaps: tuple[Swap, ...] = ()
        """Edits that stand during its runs."""
        self._seconds = context.rubric.sandbox_limits.seconds
        self._public = self._session(attempt, history)
        # Nothing that code has seen of a hidden check's inputs may come out, even as a note.
        self._hidden = self._session(attempt, history.forked())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self._public.close()
        self._hidden.close()

    @property
    def output(self) -> str:
        return self._public.output

    @property
    def loading(self) -> Loading:
        """As a child that has seen nothing hidden reports it."""
        if not self._public.has_started:
            with contextlib.suppress(LoadError, StoppedError):
                self._public.child()
        return self._public.loading

    @property
    def has_reference(self) -> bool:
        return self._key.has_reference

    def slowdown_allowed(self, check: Check) -> float:
        return self._context.rubric.slowdown_of(check.unit)

    def is_known_to_be_slow(self, unit: Unit) -> bool:
        return unit in self._earlier and self._earlier[unit].is_slow

    def note_stop(self, error: Exception) -> None:
        if isinstance(error, StoppedError) and error.reason == "time":
            self._seconds = self._context.rubric.sandbox_limits.seconds * AFTER_A_HANG

    def run(self, check: Check, mode: Mode = "plain", cases: Cases = ()) -> Outcomes:
        request = self._key.request(check, "verbose" if self._verbose and mode == "plain" else mode, cases=cases)
        request = self._with_swaps(request)
        if check.reads:
            files = {"files": self._files.ending_in(check.reads)}
            request = replace(request, cases=tuple(replace(case, given=case.given | files) for case in request.cases))
        return self._session_for(check).observe(request, self._seconds_for(check)).outcomes

    def try_out(
        self,
        check: Check,
        trials: Sequence[tuple[int, Sequence[Swap]]],
        mode: Mode = "bare",
        turn: int = 0,
        cost: int = 1,
    ) -> Outcomes:
        """Each trial is one of the check's cases, with some of the code swapped. `cost` is that of one, in edits."""
        request = self._key.request(check, mode, turn)
        outcomes: list[Outcome] = []
        cases = [replace(request.cases[case], swaps=tuple(swaps)) for case, swaps in trials]
        for start in range(0, len(cases), TRIALS_AT_ONCE):
            some = tuple(cases[start : start + TRIALS_AT_ONCE])
            seconds = 2 * self._seconds_for(check) + SECONDS_PER_EDIT * cost * len(some)
            outcomes += self._session_for(check).observe(replace(request, cases=some), seconds).outcomes
        return tuple(outcomes)

    def run_alone(self, check: Check, case: int) -> Outcome | None:
        """One case, as the first thing that a new process does. None if that process is stopped."""
        request = self._key.request(check)
        with contextlib.suppress(LoadError, StoppedError), self._session_for(check).fresh() as session:
            alone = replace(request, cases=request.cases[case : case + 1])
            return session.observe(alone, self._seconds_for(check)).outcomes[0]
        return None

    @contextlib.contextmanager
    def side_by_side(self, check: Check) -> Iterator[Callable[[Cases, int], Lap]]:
        session = self._session_for(check)

        def run_lap(cases: Cases, turn: int) -> Lap:
            request = self._key.request(check, "time", turn, cases)
            reference, reference_seconds = self._key.time(check, request)
            reply, seconds = session.timed(self._with_swaps(request), self._seconds_for(check))
            return Lap(reference, reference_seconds, reply.outcomes, seconds)

        with on_one_core(session.child(), self._key.child(check.unit)):
            yield run_lap

    def time_for_show(self, check: Check, cases: Cases, whose: Unit | None = None) -> Outcomes | None:
        with contextlib.suppress(LoadError, StoppedError):
            return self._key.time_for_show(check, cases, whose) if whose else self.run(check, "time", cases)
        return None

    def time_own_version(self, check: Check, cases: Cases, unit: Unit) -> Outcomes | None:
        assessed = self._earlier.get(unit)
        if assessed and assessed.attempt and assessed.is_perfect:
            with contextlib.suppress(LoadError, StoppedError), self._session(assessed.attempt, self._history) as own:
                return own.observe(self._key.request(check, "time", cases=cases), self._seconds_for(check)).outcomes
        return None

    def _with_swaps(self, request: Observe) -> Observe:
        return replace(request, cases=tuple(replace(case, swaps=self.swaps) for case in request.cases))

    def _session(self, attempt: Attempt, history: History) -> Session:
        context, target = self._context, attempt.unit.target
        load = Load(
            attempt.program, target.qualified if target else "", context.tensors, attempt.unit.is_live, self._wrappers
        )
        copy = attempt.tree.copy(attempt.program.scripts)
        return Session(context.launcher, load, copy, context.rubric.sandbox_limits, history)

    def _session_for(self, check: Check) -> Session:
        return self._hidden if check in self._context.hidden else self._public

    def _seconds_for(self, check: Check) -> float:
        return (
            self._seconds
            + check.seconds
            + REFERENCE_MULTIPLE * sum(outcome.seconds for outcome in self._key.reference(check))
        )
