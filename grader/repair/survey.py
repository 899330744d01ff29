"""One run of the student's code, in which every expression tells what it gave."""

import ast
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from grader.repair.functions import Function
from grader.repair.instruments import Instrumenter
from grader.repair.recording import Recording, read_recording
from grader.sandbox.fingerprints import Fingerprint, ValueKind
from grader.sandbox.replies import Outcome
from grader.sandbox.requests import Mode, Swap

Run = Callable[[Mode, Sequence[Swap]], Outcome]
"""Runs one case, with these swaps."""


@dataclass(frozen=True)
class Surveyed:
    """A function that ran."""

    function: Function
    lines: frozenset[int]
    values: Mapping[ast.AST, Fingerprint]
    """For each expression that was reached."""
    names: Mapping[str, Fingerprint]
    """Its arguments, its variables and the attributes of `self`, used or not."""
    crashed_on: int = 0
    """The line that raised an exception, if it is in this function."""

    def of(self, node: ast.AST) -> Fingerprint | None:
        if isinstance(node, ast.Constant) and type(node.value) in (int, float):
            return Fingerprint(0, ValueKind.INTEGER if isinstance(node.value, int) else ValueKind.NUMBER)
        return self.values.get(node)

    @cached_property
    def statements(self) -> list[ast.stmt]:
        """Those that ran, in the order of the text."""
        found = [node for node in self.function.parents if isinstance(node, ast.stmt) and not _is_idle(node)]
        found = [node for node in found if not _is_a_print(node) or node.lineno == self.crashed_on]
        ran = [node for node in found if not self.lines.isdisjoint(range(node.lineno, _last_line_of_its_own(node) + 1))]
        return sorted(ran, key=lambda node: (node.lineno, node.col_offset))


@dataclass(frozen=True)
class Survey:
    functions: tuple[Surveyed, ...]
    steps: int
    """What a run costs, by a measure that a busy machine does not change."""
    recording: Recording


def survey(run: Run, functions: Iterable[Function], standing: Mapping[tuple[str, int], Swap]) -> Survey:
    """Run twice: to see which functions run, then with those instrumented. `standing` holds the edits so far."""
    plain = run("survey", list(standing.values()))
    ran = dict(plain.work)
    lines = {each: frozenset(line for line in each.lines if (each.origin, line) in ran) for each in functions}
    numbered: list[tuple[Function, ast.AST | str]] = []
    noting = {
        each.key: Instrumenter(each, numbered).function().compiled(each.has_a_while) for each in lines if lines[each]
    }
    noted = run("record", [*filter(None, {**standing, **noting}.values())])

    values: dict[Function, dict[Any, Fingerprint]] = {each: {} for each in lines if lines[each]}
    for value in noted.fingerprints:
        if value.number in range(len(numbered)):
            function, subject = numbered[value.number]
            values[function].setdefault(subject, value)
    found = []
    for function, of_it in values.items():
        names = {name: value for name, value in of_it.items() if isinstance(name, str)}
        expressions = {node: value for node, value in of_it.items() if not isinstance(node, str)}
        crashed_on = plain.problem.line if plain.problem and plain.problem.origin == function.origin else 0
        found.append(Surveyed(function, lines[function], expressions, names, crashed_on))
    is_faithful = bool(noted.problem) == bool(plain.problem)
    return Survey(tuple(found), plain.steps, read_recording(noted, numbered) if is_faithful else Recording())


def _is_idle(node: ast.stmt) -> bool:
    """A docstring or an import is never the line at fault."""
    match node:
        case ast.Expr(ast.Constant()):
            return True
    return isinstance(node, ast.Raise | ast.Import | ast.ImportFrom | ast.FunctionDef | ast.Try | ast.Pass | ast.Global)


def _is_a_print(node: ast.stmt) -> bool:
    match node:
        case ast.Expr(ast.Call(ast.Name("print"))):
            return True
    return False


def _last_line_of_its_own(node: ast.stmt) -> int:
    body = getattr(node, "body", None)
    return max(body[0].lineno - 1, node.lineno) if body else node.end_lineno or node.lineno
