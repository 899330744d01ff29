"""The answer key: each check's inputs, and what the reference and its variants make of them."""

import hmac
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import cloudpickle
import numpy as np

from grader.checks.claims import Rng
from grader.checks.declare import AuthorsLine, Check, Unit
from grader.checks.types.base import Cases
from grader.checks.variants import Variant, Variants, Wrappers
from grader.course.course import LoadedAssignment
from grader.course.solution import fingerprint
from grader.course.variants import apply_variants, wrappers_of
from grader.errors import AuthoringError
from grader.grading.key_store import KeyStore
from grader.repair.functions import functions_in
from grader.repair.survey import survey
from grader.results import CORRECTNESS
from grader.sandbox.launchers import Launcher
from grader.sandbox.notes import VALUES, Kind
from grader.sandbox.process import Child, StoppedError
from grader.sandbox.replies import Outcome, Outcomes, Problem, first_problem
from grader.sandbox.requests import Case, Limits, Load, Mode, Observe, Swap
from grader.sandbox.session import History, LoadError, Session
from grader.submission.files import Files
from grader.submission.planning import plan_program
from grader.submission.program import Reading
from grader.submission.search import Search
from grader.submission.source import Source
from grader.submission.tree import Tree

REFERENCE_SECONDS = 120
TURNS_AHEAD = 4


class AnswerKey(ABC):
    has_reference = False
    """Whether the reference can be run, and so timed. Only then do `time` and `child` work."""

    def __init__(self, seed: str, variants: Sequence[Variant], datasets: Mapping[str, Any] | None = None) -> None:
        self._seed, self.variants, self._datasets = seed, variants, datasets or {}
        self._data: dict[tuple[str, int], tuple[dict[str, Any], dict[str, Any]]] = {}

    @abstractmethod
    def expected(self, check: Check, variants: Variants = (), turn: int = 0) -> Outcomes | None:
        """None if the variants cannot be combined. Timing asks for further turns, each with fresh inputs."""

    @abstractmethod
    def intermediates(self, check: Check) -> Outcomes | None:
        """For each case, a survey's few sums about every value that the reference computes on its way."""

    def reference(self, check: Check) -> Outcomes:
        outcomes = self.expected(check)
        assert outcomes is not None
        return outcomes

    def time(self, check: Check, request: Observe) -> tuple[Outcomes, float]:
        raise NotImplementedError

    def child(self, unit: Unit) -> Child:
        raise NotImplementedError

    def time_for_show(self, check: Check, cases: Cases, unit: Unit) -> Outcomes | None:
        return None

    def close(self) -> None:  # noqa: B027
        """End the reference's children, if any. What they observed is kept, and they start again when needed."""

    def request(self, check: Check, mode: Mode = "plain", turn: int = 0, cases: Cases = ()) -> Observe:
        files: dict[str, Any] = {"files": {}} if check.reads else {}
        drawn = [
            Case(self._derive(check, "inputs", turn, index), dict(sizes), self._draw(check, index)[0] | files)
            for index, sizes in enumerate(cases or check.cases)
        ]
        is_watched = check.kind in CORRECTNESS and mode in ("plain", "verbose")
        return Observe(check.packed, tuple(drawn), mode, check.unit.forbidden if is_watched else ())

    def withheld(self, check: Check, index: int) -> dict[str, Any]:
        return self._draw(check, index)[1]

    def _draw(self, check: Check, index: int) -> tuple[dict[str, Any], dict[str, Any]]:
        if check.data and (check.name, index) not in self._data:
            dataset = [self._datasets[check.on.name]] if check.on else []
            self._data[check.name, index] = check.data(Rng(self._derive(check, "data", index)), *dataset)
        return self._data.get((check.name, index), ({}, {}))

    def _derive(self, check: Check, *purpose: object) -> int:
        """One-way, so that a child learns nothing of another check's inputs."""
        return int.from_bytes(hmac.digest(self._seed.encode(), repr((check.name, *purpose)).encode(), "sha256")[:4])


class LiveAnswerKey(AnswerKey):
    """Runs the reference, once for each question, in children that no student's code shares."""

    has_reference = True

    def __init__(
        self, loaded: LoadedAssignment, launcher: Launcher, seed: str | None = None, store: KeyStore | None = None
    ) -> None:
        super().__init__(seed or fingerprint(loaded.solution), loaded.variants, loaded.datasets)
        self._loaded, self._launcher = loaded, launcher
        self._store, self._sources = store, dict(Files.of(loaded.solution).code)
        self._history = History()
        self._sessions: dict[str, Session] = {}
        self._outcomes: dict[tuple[str, Variants, int], Outcomes | None] = {}
        self._others: dict[tuple[str, str], Outcomes] = {}
        self._locks = {name: threading.Lock() for name in loaded.assignment.units}
        """Units are graded side by side, and two may be timed against one naive version."""

    def close(self) -> None:
        while self._sessions:
            self._sessions.popitem()[1].close()

    def expected(self, check: Check, variants: Variants = (), turn: int = 0) -> Outcomes | None:
        if (check.name, variants, turn) in self._outcomes:
            return self._outcomes[check.name, variants, turn]
        if stored := self._store and self._store.get(_question(check, variants, turn)):
            self._outcomes[check.name, variants, turn] = stored
        elif variants:
            self._run_variant(check, variants, turn)
        else:
            with self._locks[check.unit.id]:
                outcomes = self._observe(self._running(check.unit), check, turn, check.place)
            self._note(check, (), turn, self._without_problems(outcomes, check))
        return self._outcomes[check.name, variants, turn]

    def _note(self, check: Check, variants: Variants, turn: int, outcomes: Outcomes | None) -> None:
        self._outcomes[check.name, variants, turn] = outcomes
        if self._store and outcomes:
            self._store.put(_question(check, variants, turn), outcomes)

    def _once(self, question: tuple[str, str], answer: Callable[[], Outcomes]) -> Outcomes:
        if question not in self._others:
            stored = self._store and self._store.get(question)
            self._others[question] = stored or answer()
            if self._store and not stored:
                self._store.put(question, self._others[question])
        return self._others[question]

    def intermediates(self, check: Check) -> Outcomes | None:
        if not check.type.compares_with_reference:
            return None
        surveys = (self._surveyed(check, case) for case in self.request(check).cases)
        return self._once((check.name, "intermediates"), lambda: tuple(surveys))

    def _surveyed(self, check: Check, case: Case) -> Outcome:
        def run(swaps: Sequence[Swap]) -> Outcome:
            request = Observe(check.packed, (replace(case, swaps=tuple(swaps)),), "survey")
            return self._running(check.unit).observe(request, REFERENCE_SECONDS).outcomes[0]

        functions = [function for source in self._sources.values() for function in functions_in(source)]
        values = {value._replace(number=0) for value in survey(run, functions, {}).values if value.kind != Kind.OTHER}
        return Outcome(values={VALUES: np.array(sorted(values), float)})

    def child(self, unit: Unit) -> Child:
        return self._running(unit).child()

    def time(self, check: Check, request: Observe) -> tuple[Outcomes, float]:
        """Whatever goes wrong here is not the student's doing."""
        try:
            reply, seconds = self._running(check.unit).timed(request, REFERENCE_SECONDS)
        except StoppedError as error:
            raise AuthoringError(f"{check.place}: the reference was stopped ({error.reason}).") from error
        return self._without_problems(reply.outcomes, check), seconds

    def time_for_show(self, check: Check, cases: Cases, unit: Unit) -> Outcomes:
        """The check's own unit is timed beside each student's. Another is slow, and so is timed once."""

        def timed() -> Outcomes:
            with self._locks[unit.id]:
                return self._running(unit).observe(self.request(check, "time", cases=cases), REFERENCE_SECONDS).outcomes

        return timed() if unit is check.unit else self._once((check.name, repr(cases)), timed)

    def _running(self, unit: Unit) -> Session:
        if unit.id not in self._sessions:
            self._sessions[unit.id] = self._session(unit, self._sources, {})
        return self._sessions[unit.id]

    def _without_problems(self, outcomes: Outcomes, check: Check) -> Outcomes:
        if problem := first_problem(outcomes):
            raise AuthoringError(self._blame(problem, check.place))
        return outcomes

    def _run_variant(self, check: Check, variants: Variants, turn: int) -> None:
        """One child answers for all the checks, or all the turns, that will be asked about next."""
        if check.type.is_about_method:
            questions = [(check, each) for each in range(turn, turn + TURNS_AHEAD)]
        elif turn:
            questions = [(check, turn)]
        else:
            questions = [
                (each, turn)
                for each in check.unit.checks
                if type(each.type) is type(check.type) and each.on is check.on
            ]
        answers: list[Outcomes | None] = [None] * len(questions)
        if sources := self._edited(variants):
            with self._session(check.unit, sources, wrappers_of(self._loaded.assignment, variants)) as session:
                answers = [self._observe(session, *question, variants[-1].place) for question in questions]
        for (asked, asked_turn), answer in zip(questions, answers, strict=True):
            self._note(asked, variants, asked_turn, answer)

    def _edited(self, variants: Variants) -> dict[str, Source] | None:
        solution = self._loaded.solution
        try:
            files = apply_variants(solution, self._loaded.assignment, variants)
        except AuthoringError:
            if len(variants) == 1:
                raise
            return None  # they contradict each other
        changed = {path: text for path, text in files.items() if text != solution[path]}
        return {**self._sources, **Files.of(changed).code}

    def _observe(self, session: Session, check: Check, turn: int, place: AuthorsLine | str) -> Outcomes:
        try:
            return session.observe(self.request(check, turn=turn), REFERENCE_SECONDS + check.seconds).outcomes
        except LoadError as error:
            raise AuthoringError(self._blame(error.problem, place)) from error
        except StoppedError as error:
            raise AuthoringError(f"{place}: the reference was stopped in {check.name} ({error.reason}).") from error

    def _session(self, unit: Unit, sources: Mapping[str, Source], wrappers: Wrappers) -> Session:
        search, symbols = Search(Tree(Files(sources)), {}), {}
        for target in unit.targets:
            if not (found := search.candidates(target)):
                raise AuthoringError(f"The reference for {self._loaded.id} does not define `{target.name}`.")
            symbols[target.name] = found[0].symbol
        program = plan_program(search.tree, symbols, unit.targets[0].file, Reading(is_whole=True))
        entry, packed = unit.target.qualified if unit.target else "", cloudpickle.dumps(wrappers) if wrappers else b""
        load = Load(program, entry, self._loaded.assignment.tensors, unit.is_live, packed)
        return Session(self._launcher, load, search.tree.copy(()), Limits(seconds=REFERENCE_SECONDS), self._history)

    def _blame(self, problem: Problem, place: AuthorsLine | str) -> str:
        folders = (self._loaded.course.root / "reference" / each.id for each in reversed(self._loaded.lineage))
        path = next((folder / problem.origin for folder in folders if (folder / problem.origin).is_file()), None)
        return f"{f'{path}:{problem.line}' if path else place}: {problem.type}: {problem.message}"


def _question(check: Check, variants: Variants, turn: int) -> object:
    return check.name, check.cases, turn, [(each.id, each.unit, each.form, each.is_stock) for each in variants]
