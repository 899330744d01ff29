"""What a runner runs: one definition of a unit, with the top-level code that is loaded for it."""

import ast
from dataclasses import dataclass, field
from functools import cached_property

from grader.checks.declare import Unit
from grader.checks.mistakes import Variants, Wrappers
from grader.repair.functions import Function, functions_in
from grader.results import Excerpt
from grader.sandbox.replies import Problem
from grader.submission import stubs
from grader.submission.program import Place, Program
from grader.submission.search import Candidate
from grader.submission.tree import Tree


@dataclass(frozen=True)
class Definition:
    unit: Unit
    tree: Tree
    candidate: Candidate | None
    """None for a unit that only combines others."""
    program: Program
    wrappers: Wrappers = field(default_factory=dict)
    variants: Variants = ()
    """For the reference: those that were made in it."""

    @property
    def source(self) -> Excerpt | None:
        return self.candidate.excerpt if self.candidate else None

    @cached_property
    def functions(self) -> list[Function]:
        """Those that may be at fault: all that the program loads, less those that are still as the starter has them."""
        own = (self.tree.own[path] for path in self.program.scripts if path in self.tree.own)
        return [each for source in own for each in functions_in(source) if not self._is_supplied(each)]

    @property
    def is_the_starters(self) -> bool:
        """Whether the student has written nothing in it, and adds nothing to it further down."""
        target, candidate = self.unit.target, self.candidate
        if not (target and candidate and candidate.node):
            return False
        own = [each.node for each in self.tree.own[candidate.symbol.path].parsed.statements]
        if any(stubs.is_added_to(target.name, each) for each in own if isinstance(each, ast.stmt)):
            return False
        supplied = (each.node for source in self.tree.starter.values() for each in source.parsed.statements)
        starters = [
            each for each in supplied if isinstance(each, ast.stmt) and getattr(each, "name", "") == target.name
        ]
        node = stubs.member(candidate.node, target.method)
        return any(stubs.is_the_starters(node, stubs.member(each, target.method)) for each in starters)

    def contains(self, place: Place) -> bool:
        """Whether a place lies in the unit's own `def` or `class`."""
        location = self.tree.locate(*place)
        if not (location and self.source):
            return False
        start = self.source.start
        return location.line in self.source.lines and (location.file, location.cell) == (start.file, start.cell)

    def students_place(self, problem: Problem) -> Place:
        """Where it was raised, or if that is in supplied code, the student's line that led there."""
        for origin, line in (problem.place, *problem.callers):
            location = self.tree.locate(origin, line)
            functions = functions_in(self.tree.sources[location.file]) if location else ()
            if not any(each.origin == origin and line in each.lines and self._is_supplied(each) for each in functions):
                return origin, line
        return problem.place

    def _is_supplied(self, function: Function) -> bool:
        starters = (each for source in self.tree.starter.values() for each in functions_in(source))
        return any(each.name == function.name and ast.dump(each.node) == ast.dump(function.node) for each in starters)
