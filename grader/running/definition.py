"""What a runner runs: one definition of a unit, with the top-level code that is loaded for it."""

import ast
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import PurePosixPath
from typing import NamedTuple

from grader.checks.declare import Unit
from grader.checks.mistakes import Variants, Wrappers
from grader.repair.functions import Function, functions_in
from grader.results import Excerpt
from grader.sandbox.replies import Problem
from grader.submission import stubs
from grader.submission.program import Place, Program
from grader.submission.search import Candidate
from grader.submission.source import Source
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
        unchanged = [it for each in starters if stubs.is_the_starters(node, it := stubs.member(each, target.method))]
        has_a_gap = any(stubs.is_a_gap(part) for each in unchanged for part in ast.walk(each))
        return has_a_gap or (bool(unchanged) and not self._leads_to_written_code(node))

    @property
    def loses_a_result(self) -> bool:
        """Whether the student wrote a calculation in the unit itself, with no gap, and left a value unread."""
        method = self.unit.target.method if self.unit.target else None
        own = [it for it in self.functions if self.contains(it.key) and method in (None, it.node.name)]
        statements = [(it, node) for it in own for node in it.parents if isinstance(node, ast.stmt)]
        has_a_gap = any(stubs.is_a_gap(node) for _function, node in statements)
        leaves_a_value_unread = any(it.lost_variables for it in own)
        if has_a_gap or not leaves_a_value_unread:
            return False
        return any(stubs.stores_a_calculation(node) and not self.is_supplied(it, node) for it, node in statements)

    def _leads_to_written_code(self, node: ast.stmt) -> bool:
        """A supplied adapter stays as it is, and the work lies in what it names."""
        written = {each.name.partition(".")[0] for each in self.functions}
        return any(isinstance(each, ast.Name) and each.id in written for each in ast.walk(node))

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

    def is_supplied(self, function: Function, statement: ast.stmt) -> bool:
        """Whether the starter's function of that name has this very statement."""
        return ast.dump(statement) in self._starters.get(function.name, _Supplied()).statements

    def methods_in_the_starter(self, class_name: str) -> set[str]:
        return {name.partition(".")[2] for name in self._starters if name.startswith(f"{class_name}.")}

    def _is_supplied(self, function: Function) -> bool:
        """A function that the starter has complete is supplied in any wording, if it is in the same file.

        Another year's starter may differ. In the unit's own class, where a student may have reason to change a method,
        only the starter's own wording counts.
        """
        if (starter := self._starters.get(function.name)) is None:
            return False
        is_in_its_file = PurePosixPath(function.path).name == starter.file
        is_complete = is_in_its_file and not (starter.has_a_gap or self._is_in_its_class(function))
        return is_complete or ast.dump(function.node) == starter.text

    def _is_in_its_class(self, function: Function) -> bool:
        return self.candidate is not None and function.name.partition(".")[0] == self.candidate.symbol.name

    @cached_property
    def _starters(self) -> dict[str, "_Supplied"]:
        return {name: each for source in self.tree.starter.values() for name, each in _supplied_in(source).items()}


class _Supplied(NamedTuple):
    file: str = ""
    text: str = ""
    statements: frozenset[str] = frozenset()
    has_a_gap: bool = False


@lru_cache(maxsize=256)
def _supplied_in(source: Source) -> dict[str, _Supplied]:
    """The same starter serves every unit of every hand-in."""
    found = {}
    for function in (each for each in functions_in(source) if each.name.isidentifier() or "." in each.name):
        statements = [node for node in function.parents if isinstance(node, ast.stmt)]
        dumps, has_a_gap = frozenset(map(ast.dump, statements)), any(map(stubs.is_a_gap, statements))
        found[function.name] = _Supplied(PurePosixPath(function.path).name, ast.dump(function.node), dumps, has_a_gap)
    return found
