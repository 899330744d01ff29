"""Runs the reference and its variants, in children that no student's code shares."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from grader.checks.declare import Assignment, Check, Unit
from grader.checks.mistakes import Variants
from grader.checks.space import Space
from grader.errors import AuthoringError, with_advice
from grader.running.cache import Cache
from grader.running.definition import Definition
from grader.running.runner import Conditions, Runner
from grader.running.variants import apply_variants, wrappers_of
from grader.sandbox.process import StoppedError
from grader.sandbox.replies import Outcomes, Problem, first_problem
from grader.sandbox.requests import Limits, Observe
from grader.sandbox.session import History, LoadError, Session
from grader.submission.files import Files
from grader.submission.planning.planner import plan_program
from grader.submission.program import Extent, LoadMode
from grader.submission.search import Search
from grader.submission.source import Source
from grader.submission.tree import Tree

REFERENCE_LIMITS = Limits(seconds=120)


@dataclass(frozen=True)
class Reference:
    assignment: Assignment
    solution: Mapping[str, str]
    folders: Sequence[Path]
    """Where the solution's files lie. A later folder's file replaces an earlier one's."""
    conditions: Conditions
    cache: Cache
    data: Mapping[str, bytes] = field(default_factory=dict)
    history: History = field(default_factory=History)
    _runners: dict[Unit, Runner] = field(default_factory=dict)

    def runner(self, unit: Unit) -> Runner:
        """It is kept, since timing needs it again for each student."""
        if unit not in self._runners:
            self._runners.setdefault(unit, _ReferenceRunner(self._definition(unit, self.solution, ()), self))
        return self._runners[unit]

    def variant_runner(self, unit: Unit, variants: Variants) -> Runner | None:
        """The caller closes it. None if two variants change the same words."""
        try:
            files = apply_variants(self.solution, self.assignment, variants)
        except AuthoringError:
            if len(variants) == 1:
                raise
            return None
        return _ReferenceRunner(self._definition(unit, files, variants), self)

    def close(self) -> None:
        while self._runners:
            self._runners.popitem()[1].close()

    @cached_property
    def _sources(self) -> Mapping[str, Source]:
        return Files.of(self.solution).code

    def _definition(self, unit: Unit, files: Mapping[str, str], variants: Variants) -> Definition:
        changed = Files.of({path: text for path, text in files.items() if text != self.solution[path]})
        tree = Tree(Files({**self._sources, **changed.code}), data=self.data)
        return replace(define(unit, tree), wrappers=wrappers_of(self.assignment, variants), variants=variants)


def define(unit: Unit, tree: Tree) -> Definition:
    """A unit as an author's files have it. A notebook also trains and plots, so only what the unit needs is run."""
    search, symbols = Search(tree, {}), {}
    for target in unit.targets:
        if not (found := search.candidates(target)):
            raise AuthoringError(f"The reference does not define `{target.name}`.")
        symbols[target] = found[0].symbol
    is_a_notebook = any(tree.sources[each.path].is_notebook for each in symbols.values())
    mode = LoadMode(Extent.NEEDED if is_a_notebook else Extent.ALL)
    program = plan_program(tree, symbols, mode, unit.is_live, unit.reads)
    if is_a_notebook:  # the modules that it imports run whole, since a test may need any part of them
        homes = {each.path for each in symbols.values()}
        program = replace(program, scripts={path: each for path, each in program.scripts.items() if path in homes})
    return Definition(unit, tree, None, program)


class _ReferenceRunner(Runner):
    """Whatever goes wrong is the author's doing, so it is raised as an `AuthoringError` with their file and line."""

    def __init__(self, definition: Definition, reference: Reference) -> None:
        super().__init__(definition, reference.conditions, reference.history, reference.cache)
        self._folders = reference.folders

    def _observe(self, check: Check, request: Observe, extra_seconds: float = 0) -> Outcomes:
        outcomes = super()._observe(check, request, extra_seconds)
        must_run = request.mode == "plain" and not self.definition.variants  # a variant may well raise
        needed = outcomes[:1] if isinstance(check.cases, Space) else outcomes  # `verify` tells of other scenarios
        if must_run and (problem := first_problem(needed)):
            raise self._blame(problem, check)
        return outcomes

    @contextlib.contextmanager
    def _session(self, check: Check) -> Iterator[Session]:
        try:
            with super()._session(check) as session:
                yield session
        except LoadError as error:
            raise self._blame(error.problem, check) from error
        except StoppedError as stop:
            message = f"{self._place(check)}: the reference was stopped in {check.name} ({stop.reason})."
            raise AuthoringError(message) from stop

    def _place(self, check: Check) -> str:
        return self.definition.variants[-1].place if self.definition.variants else str(check.place)

    def _blame(self, problem: Problem, check: Check) -> AuthoringError:
        paths = [folder / problem.origin for folder in self._folders if (folder / problem.origin).is_file()]
        place = f"{paths[-1]}:{problem.line}" if paths else self._place(check)
        return AuthoringError(with_advice(f"{place}: {problem.type}: {problem.message}"))
