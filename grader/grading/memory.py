"""Remembers each unit's verdicts while a student works, so that a save runs only the units that it changed."""

import ast
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from grader.checks.declare import Unit
from grader.explain.assessment import Assessment
from grader.grading.locate import Located
from grader.submission.planning.planner import plan_program
from grader.submission.program import BadSyntax, Program
from grader.submission.search import Target
from grader.submission.tree import Tree


@dataclass
class Memory:
    _units: dict[Unit, tuple[Hashable, Assessment]] = field(default_factory=dict)
    _located: dict[Unit, Located] = field(default_factory=dict)
    ran: list[Unit] = field(default_factory=list)
    """Those that the last grading did not recall."""

    def recall(self, located: Located, earlier: Mapping[Unit, Assessment]) -> Assessment | None:
        """`earlier` holds the units that it builds on."""
        unit = located.unit
        self._located[unit] = located
        signature, assessed = self._units.get(unit, (None, None))
        if assessed and signature and signature == _signature(located, assessed) and not _waits(earlier):
            return replace(assessed, candidate=located.candidates[0]) if located.candidates else assessed
        self.ran.append(unit)
        return None

    def keep(self, assessed: Mapping[Unit, Assessment]) -> None:
        for unit, each in assessed.items():
            self._units[unit] = _signature(self._located[unit], each), each


def _waits(earlier: Mapping[Unit, Assessment]) -> bool:
    return any(each.is_held for each in earlier.values())


def _signature(located: Located, assessed: Assessment) -> Hashable:
    """A unit's cache key, or None if it must run again. It has line numbers unless the unit is perfect or missing."""
    symbols, tree = located.symbols(next(iter(located.candidates), None)), located.search.tree
    mode = assessed.harness.definition.program.mode if assessed.harness else None
    if mode is None or mode.after or len(located.candidates) > 1 or isinstance(symbols, Target):
        return None
    program = plan_program(tree, symbols, mode, located.unit.is_live, located.unit.reads)
    cites_lines = not (assessed.is_perfect or assessed.is_missing)
    statements = tuple(ast.dump(node, include_attributes=cites_lines) for node in _nodes(program, tree) if node)
    steps = (step for script in program.scripts.values() for step in script.steps)
    unreadable = tuple(step.code for step in steps if isinstance(step.code, BadSyntax))
    return tuple(symbols.items()), statements, unreadable, tuple(tree.files.data.items())


def _nodes(program: Program, tree: Tree) -> Iterator[ast.stmt | None]:
    """The statements that it needs, and any that may act on it."""
    for path, script in program.scripts.items():
        needed = {step.place for step in script.steps if step.is_needed}
        for statement in tree.sources[path].parsed.statements:
            if statement.place in needed or statement.acts:
                yield statement.node
