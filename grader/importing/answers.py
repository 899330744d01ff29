"""What students must write: each function, class or variable that the solution has and the starter lacks."""

import ast
import keyword
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from grader.importing.master import Master
from grader.submission.statements import DEFINITIONS, IMPORTS, Statement
from grader.submission.stubs import code_in

RESERVED = ("np", "torch", "contracts", "assignment", "unit", "tests", "hidden", "Path", "Assignment")
"""The other names in a `checks.py`."""
GENERATORS = {"default_rng", "RandomState", "Generator", "shuffle", "rng", "generator"}


@dataclass(frozen=True, eq=False)
class Answer:
    id: str
    name: str
    path: str
    statement: Statement
    is_announced: bool
    """The starter has its name. Otherwise it is a helper of the solution's, unless a test names it."""
    attributes: frozenset[str] = frozenset()
    """Those that students are told of: in the starter's definition or its docstrings, or by a test that they see."""

    @property
    def is_a_variable(self) -> bool:
        return not isinstance(self.statement.node, DEFINITIONS)

    @property
    def may_draw(self) -> bool:
        """From a generator of its own, whose use a run does not show."""
        parameters = {each.arg for each in ast.walk(self.statement.node) if isinstance(each, ast.arg)}
        return bool(GENERATORS & (self.statement.mentions | parameters))

    @property
    def variable(self) -> str:
        """That holds its unit, in `checks.py`."""
        return f"{self.id}_" if self.id in RESERVED or keyword.iskeyword(self.id) else self.id

    def function(self, method: str = "") -> ast.FunctionDef | None:
        node = self.statement.node
        parts = node.body if isinstance(node, ast.ClassDef) else [node]
        return next((it for it in parts if isinstance(it, ast.FunctionDef) and method in ("", it.name)), None)


def withheld_statements(master: Master, path: str) -> list[Statement]:
    """Those of a file that students do not get as they are, other than its tests."""
    given = master.students_tree.own.get(path)
    shown = {repr(code_in(each.node)) for each in given.parsed.statements} if given else set()
    source = master.tree.own[path]
    tests = {cell.number for cell in master.cells.get(path, ()) if cell.is_test or cell.starter is None}
    statements = (each for each in source.parsed.statements if source.parsed.cells[each.origin].number not in tests)
    return [each for each in statements if repr(code_in(each.node)) not in shown]


def answers_in(master: Master) -> list[Answer]:
    """In the order of the files, except that each comes after those that it calls."""
    found: dict[tuple[str, str], Answer] = {}
    shown = (each for source in master.students_tree.own.values() for each in source.parsed.statements)
    nodes = (node for each in shown if not isinstance(each.node, ast.ClassDef) for node in ast.walk(each.node))
    of_tests = frozenset(node.attr for node in nodes if isinstance(node, ast.Attribute))
    for path in master.solved:
        given = master.students_tree.own.get(path)
        announced = {name: each for each in (given.parsed.statements if given else ()) for name in each.binds}
        for statement in withheld_statements(master, path):
            for name in _names_of(statement):
                is_taken = any(each.id == name.lower() and key != (path, name) for key, each in found.items())
                unit = f"{name}_{PurePosixPath(path).stem}" if is_taken else name
                unit = "".join(each if each.isalnum() else "_" for each in unit.lower())
                words = re.findall(r"self\.(\w+)", ast.unparse(announced[name].node)) if name in announced else []
                found[path, name] = Answer(unit, name, path, statement, name in announced, of_tests | frozenset(words))
    return list(_callees_first(list(found.values())))


def other_gaps(master: Master, units: Sequence[Answer]) -> Iterator[tuple[str, str]]:
    """With its place, why each is no unit: a solution in a top-level loop, or in a cell that has no unit."""
    for path in master.solved:
        with_a_unit = {each.statement.origin for each in units if each.path == path}
        for each in withheld_statements(master, path):
            cell = master.tree.own[path].parsed.cells[each.origin].number
            place = f"{path}, cell {cell}" if cell else f"{path}:{each.node.lineno}"
            if isinstance(each.node, ast.For | ast.While):
                yield place, "the gap in a top-level loop. Move it into a function."
            elif cell and each.origin not in with_a_unit and not isinstance(each.node, IMPORTS):
                yield place, "no test asserts anything of what students write there."


def _names_of(statement: Statement) -> list[str]:
    is_an_assignment = isinstance(statement.node, (*DEFINITIONS, ast.Assign))
    return sorted(statement.binds) if is_an_assignment and not statement.is_in_main_block else []


def _callees_first(answers: list[Answer]) -> Iterator[Answer]:
    seen: set[Answer] = set()

    def visited(answer: Answer) -> Iterator[Answer]:
        if answer not in seen:
            seen.add(answer)
            for other in (it for it in answers if it.name in answer.statement.reads and not it.is_a_variable):
                yield from visited(other)
            yield answer

    return (each for answer in answers for each in visited(answer))
