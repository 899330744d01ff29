"""The answer key: each check's inputs, and what the reference and its variants make of them."""

import contextlib
import hmac
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from grader.checks.claims import Rng
from grader.checks.declare import Check, Unit
from grader.course.course import Material
from grader.course.solution import fingerprint
from grader.course.variants import Variant, apply_variants
from grader.errors import AuthoringError
from grader.sandbox.launchers import Launcher
from grader.sandbox.process import StoppedError
from grader.sandbox.replies import Outcome, Problem
from grader.sandbox.requests import Case, Limits, Load, Mode, Observe
from grader.sandbox.session import Findings, LoadError, Session
from grader.submission.files import Files
from grader.submission.planning import plan
from grader.submission.program import Reading
from grader.submission.search import Search
from grader.submission.source import Source
from grader.submission.tree import Tree

REFERENCE_SECONDS = 120
Outcomes = tuple[Outcome, ...]
Variants = tuple[Variant, ...]


class Key(ABC):
    def __init__(self, seed: str, variants: Sequence[Variant]) -> None:
        self._seed, self.variants = seed, variants
        self._measurements: dict[str, tuple[float, ...]] = {}
        self._data: dict[tuple[str, int], tuple[dict[str, Any], dict[str, Any]]] = {}

    @abstractmethod
    def expected(self, check: Check, variants: Variants = (), turn: int = 0) -> Outcomes | None:
        """None if the variants cannot be combined. Timing asks for further turns, each with fresh inputs."""

    @abstractmethod
    def reference(self, unit: Unit) -> Session | None:
        """The reference, running, if there is one to time against."""

    def close(self) -> None:  # noqa: B027
        """End the reference's children, if any. What they observed is kept, and they start again when needed."""

    def request(
        self, check: Check, mode: Mode = "plain", turn: int = 0, cases: Sequence[Mapping[str, Any]] = ()
    ) -> Observe:
        drawn = [
            Case(self._derive(check, "inputs", turn, index), dict(sizes), self._draw(check, index)[0])
            for index, sizes in enumerate(cases or check.cases)
        ]
        return Observe(check.packed, tuple(drawn), mode)

    def remembered(self, name: str, measure: Callable[[], tuple[float, ...]]) -> tuple[float, ...]:
        """A measurement of the reference that is only for show, and so is made once."""
        if name not in self._measurements:
            self._measurements[name] = measure()
        return self._measurements[name]

    def withheld(self, check: Check, index: int) -> dict[str, Any]:
        return self._draw(check, index)[1]

    def _draw(self, check: Check, index: int) -> tuple[dict[str, Any], dict[str, Any]]:
        if check.data and (check.name, index) not in self._data:
            self._data[check.name, index] = check.data(Rng(self._derive(check, "data", index)))
        return self._data.get((check.name, index), ({}, {}))

    def _derive(self, check: Check, *purpose: object) -> int:
        """One-way, so that a child learns nothing of another check's inputs."""
        return int.from_bytes(hmac.digest(self._seed.encode(), repr((check.name, *purpose)).encode(), "sha256")[:4])


class LiveKey(Key):
    """Runs the reference, once for each question, in children that no student's code shares."""

    def __init__(self, material: Material, launcher: Launcher, seed: str | None = None) -> None:
        super().__init__(seed or fingerprint(material.solution), material.variants)
        self._material, self._launcher = material, launcher
        self._sources = dict(Files.of(material.solution).code)
        self._findings = Findings()
        self._sessions: dict[str, Session] = {}
        self._outcomes: dict[tuple[str, Variants, int], Outcomes | None] = {}

    def close(self) -> None:
        while self._sessions:
            self._sessions.popitem()[1].close()

    def reference(self, unit: Unit) -> Session:
        if unit.id not in self._sessions:
            self._sessions[unit.id] = self._session(unit, self._sources)
        return self._sessions[unit.id]

    def expected(self, check: Check, variants: Variants = (), turn: int = 0) -> Outcomes | None:
        if (check.name, variants, turn) not in self._outcomes:
            if variants:
                self._run_variant(check, variants, turn)
            else:
                self._outcomes[check.name, (), turn] = self._run_reference(check, turn)
        return self._outcomes[check.name, variants, turn]

    def _run_reference(self, check: Check, turn: int) -> Outcomes:
        outcomes = self._observe(self.reference(check.unit), check, turn, check.place)
        for problem in filter(None, (outcome.problem for outcome in outcomes)):
            raise AuthoringError(self._blame(problem, check.place))
        return outcomes

    def _run_variant(self, check: Check, variants: Variants, turn: int) -> None:
        """One child answers for all the checks, or all the turns, that will be asked about next."""
        if check.is_about_loops:
            questions = [(check, each) for each in range(turn, turn + 4)]
        else:
            questions = [(each, turn) for each in check.unit.checks if each.method == check.method]
        answers: list[Outcomes | None] = [None] * len(questions)
        if sources := self._edited(variants):
            with self._session(check.unit, sources) as session:
                answers = [self._observe(session, *question, variants[-1].place) for question in questions]
        for (asked, asked_turn), answer in zip(questions, answers, strict=True):
            self._outcomes[asked.name, variants, asked_turn] = answer

    def _edited(self, variants: Variants) -> dict[str, Source] | None:
        solution = self._material.solution
        with contextlib.suppress(*([AuthoringError] if len(variants) > 1 else [])):  # both edit one line
            files = apply_variants(solution, self._material.assignment, variants)
            return self._sources | dict(Files.of({p: text for p, text in files.items() if text != solution[p]}).code)
        return None

    def _observe(self, session: Session, check: Check, turn: int, place: str) -> Outcomes:
        try:
            return session.observe(self.request(check, turn=turn), REFERENCE_SECONDS).outcomes
        except LoadError as error:
            raise AuthoringError(self._blame(error.problem, place)) from error
        except StoppedError as error:
            raise AuthoringError(f"{place}: the reference was stopped in {check.name} ({error.reason}).") from error

    def _session(self, unit: Unit, sources: Mapping[str, Source]) -> Session:
        search, symbols = Search(Tree(Files(sources)), {}), {}
        for target in filter(None, (unit.target, *unit.uses)):
            if not (found := search.candidates(target)):
                raise AuthoringError(f"The reference for {self._material.id} does not define `{target.name}`.")
            symbols[target.name] = found[0].symbol
        entry = unit.target.qualified if unit.target else ""
        program = plan(search.tree, symbols, (unit.target or unit.uses[0]).file, Reading(is_whole=True))
        load, limits = Load(program, entry, self._material.assignment.tensors), Limits(seconds=REFERENCE_SECONDS)
        return Session(self._launcher, load, search.tree.copy(()), limits, self._findings)

    def _blame(self, problem: Problem, place: str) -> str:
        folders = (self._material.course.root / "reference" / each.id for each in reversed(self._material.lineage))
        path = next((folder / problem.origin for folder in folders if (folder / problem.origin).is_file()), None)
        return f"{f'{path}:{problem.line}' if path else place}: {problem.type}: {problem.message}"
