"""The one way in which a program is run on cases."""

import contextlib
import copy
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import cloudpickle

from grader.checks.declare import Check
from grader.checks.mistakes import Wrappers
from grader.checks.types.base import Cases
from grader.repair.functions import UNEDITED, Patch
from grader.repair.survey import Survey, survey
from grader.results import CORRECTNESS
from grader.running.cache import Cache, cache_key
from grader.running.definition import Definition
from grader.running.inputs import InputSource
from grader.sandbox.launchers import Launcher
from grader.sandbox.process import Child, StoppedError
from grader.sandbox.replies import Outcome, Outcomes
from grader.sandbox.requests import Limits, Load, Mode, Observe, Swap
from grader.sandbox.session import History, LoadError, Loading, Session

REFERENCE_MULTIPLE = 10
CASES_FOR_A_BUDGET = 12
"""A check with more cases than this gets more time, in proportion."""
AFTER_A_HANG = 1 / 8
"""Once a unit has hung, its other checks get this share of the time, so that hanging everywhere is cheap."""
FOR_A_SLOW_LIBRARY = 15
EDITS_FOR_A_UNIT, EDITS_PER_STOP = 3_600, 600
SLOWER = {"bare": 2, "survey": 2, "record": 6}
"""Edited and instrumented code gets this many times as long."""
EDITS_AT_ONCE, SECONDS_PER_EDIT = 32, 0.05


@dataclass(frozen=True)
class Conditions:
    """What all the runs of one hand-in, or of the reference, have in common."""

    launcher: Launcher
    inputs: InputSource
    limits: Limits
    tensors: bool
    hidden: frozenset[Check] = frozenset()
    """These run in a child of their own."""
    reference_seconds: Callable[[Check], float] = lambda _check: 0
    is_verbose: bool = False


@dataclass
class Budget:
    seconds: float
    """For one run, on top of the check's own and a multiple of the reference's."""
    edits: int = EDITS_FOR_A_UNIT
    """How many more edited runs there may be. They are counted and not timed, so a busy machine changes no grade."""


class Runner:
    """Runs one definition, as it is or with edits. Its children start when needed, and again after `close`.

    A run raises `LoadError` if the definition cannot be loaded, and `StoppedError` if its child dies or is ended.
    """

    def __init__(
        self, definition: Definition, conditions: Conditions, history: History, cache: Cache | None = None
    ) -> None:
        self.definition, self.budget, self.patch = definition, Budget(conditions.limits.seconds), UNEDITED
        self.conditions, self._history, self._cache = conditions, history, cache or Cache()
        self._lock = threading.Lock()  # two units may time the reference's naive version at once
        unit, program = definition.unit, definition.program
        wrappers = cloudpickle.dumps(definition.wrappers) if definition.wrappers else b""
        load = Load(program, unit.target.qualified if unit.target else "", conditions.tensors, unit.is_live, wrappers)
        files = definition.tree.copy(program, unit.target.file if unit.target else None)
        self._public = Session(conditions.launcher, load, files, conditions.limits, history)
        # Nothing that code has seen of a hidden check's inputs may come out, even as a note.
        self._hidden = Session(conditions.launcher, load, files, conditions.limits, history.forked())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._public.close()
        self._hidden.close()

    def fresh(self, wrappers: Wrappers | None = None) -> "Runner":
        """The same definition in new children, with a new budget. Nothing that it does is told in the report."""
        definition = replace(self.definition, wrappers=wrappers) if wrappers else self.definition
        fresh = Runner(definition, replace(self.conditions, is_verbose=False), self._history.forked())
        fresh.budget.seconds = max(fresh.budget.seconds, self.budget.seconds)  # a slow library starts again too
        return fresh.with_patch(self.patch)

    def with_patch(self, patch: Patch) -> Self:
        """A runner whose runs have these edits. It shares this one's children, cache and budget."""
        patched = copy.copy(self)
        patched.patch = patch
        return patched

    def run(self, check: Check, mode: Mode = "plain", cases: Cases = (), draw: int = 0) -> Outcomes:
        """Run each of the check's cases, or else these.

        If time runs out inside a library, which may compile on its first call, they run again with more. A hand-in
        that hangs even then gets no more such runs.
        """
        try:
            return self._observe(check, self._request(check, mode, cases, draw))
        except StoppedError as stop:
            if stop.reason != "time" or self.patch is not UNEDITED:
                raise
            usual = self.conditions.limits.seconds
            self._history.has_hung_with_more_time |= self.budget.seconds > usual
            if not stop.is_in_a_library or self._history.has_hung_with_more_time:
                self.budget.seconds = usual * AFTER_A_HANG
                raise
        self.budget.seconds = usual * FOR_A_SLOW_LIBRARY
        return self.run(check, mode, cases, draw)

    def run_cached(self, check: Check, mode: Mode = "plain", cases: Cases = (), draw: int = 0) -> Outcomes:
        """Like `run`, but the code runs only the first time that it is asked."""
        unit = None if self.definition.unit is check.unit else self.definition.unit.id
        swaps = tuple(self.patch.swaps.values())
        entry = cache_key(check, self.definition.variants, draw, cases, None if mode == "plain" else mode, unit, swaps)
        if (outcomes := self._cache.get(entry)) is None:
            self._cache.put(entry, outcomes := self.run(check, mode, cases, draw))
        return outcomes

    def run_case(self, check: Check, case: int, mode: Mode = "bare", swaps: Sequence[Swap] | None = None) -> Outcome:
        """`swaps` replace those of the patch."""
        request = self._request(check, mode)
        alone = request.cases[case] if swaps is None else replace(request.cases[case], swaps=tuple(swaps))
        return self._observe(check, replace(request, cases=(alone,)))[0]

    def try_edits(
        self, check: Check, case: int, edits: Sequence[tuple[Swap, ...]], cost: int = 1
    ) -> Iterator[Outcome | None]:
        """Run one case with each edit in turn, and take `cost` from the budget for each.

        An edit that stops its child gives None and costs much more. Once the budget is spent, a stop is raised.
        """
        request = self._request(check, "bare")
        for start in range(0, len(edits), EDITS_AT_ONCE):
            some = edits[start : start + EDITS_AT_ONCE]
            cases = tuple(replace(request.cases[case], swaps=swaps) for swaps in some)
            self.budget.edits -= cost * len(some)
            try:
                yield from self._observe(check, replace(request, cases=cases), SECONDS_PER_EDIT * cost * len(some))
            except StoppedError:
                if len(some) > 1:
                    self.budget.edits += cost * len(some)
                    for each in some:
                        yield from self.try_edits(check, case, [each], cost)
                elif self.budget.edits > 0:
                    self.budget.edits -= EDITS_PER_STOP
                    yield None
                else:
                    raise

    def survey(self, check: Check, case: int) -> Survey:
        """Which statements run in one case, and what each expression gives."""
        functions = [self.patch.functions.get(each.key, each) for each in self.definition.functions]
        return survey(partial(self.run_case, check, case), functions, self.patch.swaps)

    def timed(self, check: Check, cases: Cases, draw: int) -> tuple[Outcomes, float]:
        """With the CPU time that the child spent, as read from outside."""
        with self._session(check) as session:
            reply, seconds = session.timed(self._request(check, "time", cases, draw), self._seconds_for(check))
        return reply.outcomes, seconds

    def child(self, check: Check) -> Child:
        with self._session(check) as session:
            return session.child()

    @property
    def output(self) -> str:
        """What the code printed. Known once the runner is closed."""
        return self._public.output

    @property
    def loading(self) -> Loading:
        """How the top-level code ran, in a child that has seen nothing hidden."""
        if not self._public.has_started:
            with contextlib.suppress(LoadError, StoppedError):
                self._public.child()
        return self._public.loading

    def _request(self, check: Check, mode: Mode, cases: Cases = (), draw: int = 0) -> Observe:
        files = {"files": self.definition.tree.files.ending_in(check.reads)} if check.reads else {}
        swaps = tuple(self.patch.swaps.values())
        drawn = self.conditions.inputs.cases(check, draw, cases)
        forbidden = check.unit.forbidden if mode == "plain" and check.kind in CORRECTNESS else ()
        shown: Mode = "verbose" if mode == "plain" and self.conditions.is_verbose else mode
        return Observe(
            check.packed,
            tuple(replace(each, given=each.given | files, swaps=swaps) for each in drawn),
            shown,
            forbidden,
            check.is_an_own_test,
        )

    def _observe(self, check: Check, request: Observe, extra_seconds: float = 0) -> Outcomes:
        seconds = self._seconds_for(check) * SLOWER.get(request.mode, 1) + extra_seconds
        with self._session(check) as session:
            return session.observe(request, seconds).outcomes

    @contextlib.contextmanager
    def _session(self, check: Check) -> Iterator[Session]:
        with self._lock:
            is_hidden = any(each.name == check.name for each in self.conditions.hidden)  # a self-test has its name
            yield self._hidden if is_hidden else self._public

    def _seconds_for(self, check: Check) -> float:
        allowed = self.budget.seconds * max(1, len(check.cases) / CASES_FOR_A_BUDGET)
        return allowed + check.seconds + REFERENCE_MULTIPLE * self.conditions.reference_seconds(check)
