"""What there is to run in each of a master's files: its statements, its doctests and its pytest tests."""

import ast
import contextlib
import doctest
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from grader.contracts.own_tests import OwnTest
from grader.importing.answers import Answer
from grader.importing.master import Master
from grader.submission.source import Source
from grader.submission.statements import DEFINITIONS, IMPORTS, Statement

SECONDS_FOR_A_TEST, SECONDS_FOR_THE_REST = 20.0, 1.5
"""Of CPU time, for one statement. What takes longer and asserts nothing is training, or a demonstration."""


@dataclass(eq=False)
class ScriptStep:
    """A statement or a whole test, and then how it went on the solution."""

    test: OwnTest
    statement: Statement | None = None
    cell: int | None = None
    name: str = ""
    error: str = ""
    seconds: float = 0
    called: list[str] = field(default_factory=list)
    """The ids of the answers that it called itself."""
    reached: list[str] = field(default_factory=list)


def steps_in(master: Master, path: str, answers: list[Answer]) -> list[ScriptStep]:
    source = master.tree.own[path]
    if path not in master.solved and (collected := list(_pytest_tests(source))):
        return collected
    steps = []
    is_imported = path in master.solved and not source.is_notebook
    for statement in source.parsed.statements:
        cell = source.parsed.cells[statement.origin].number
        if statement.is_in_main_block or not is_imported or _is_a_loose_test(statement):
            steps.append(ScriptStep(OwnTest(place_of(path, cell), code=ast.unparse(statement.node)), statement, cell))
        for answer in (each for each in answers if each.statement is statement and not each.is_a_variable):
            steps += _doctests(answer, cell)
    return steps + list(_pytest_tests(source) if is_imported else ())


def place_of(path: str, cell: int | None) -> str:
    return f"{path}, cell {cell}" if cell else path


def seconds_for(step: ScriptStep, asserts: bool) -> float:
    is_needed = step.statement is None or isinstance(step.statement.node, (*IMPORTS, *DEFINITIONS))
    return SECONDS_FOR_A_TEST if is_needed or asserts else SECONDS_FOR_THE_REST


def _is_a_loose_test(statement: Statement) -> bool:
    return isinstance(statement.node, ast.Assert)


def _doctests(answer: Answer, cell: int | None) -> Iterator[ScriptStep]:
    definitions = (each for each in ast.walk(answer.statement.node) if isinstance(each, DEFINITIONS))
    texts = [text for each in definitions if _expects_something(text := ast.get_docstring(each) or "")]
    if texts:
        test = OwnTest(f"the docstring of `{answer.name}`", doctest="\n\n".join(texts))
        yield ScriptStep(test, cell=cell, name=f"{answer.id}_doctest")


def _expects_something(docstring: str) -> bool:
    """Examples with no output and no assertion only show how to call it."""
    with contextlib.suppress(ValueError):
        return any(each.want or "assert" in each.source for each in doctest.DocTestParser().get_examples(docstring))
    return False


def _pytest_tests(source: Source) -> Iterator[ScriptStep]:
    """As pytest collects them, which takes in unittest's classes too."""
    for statement in () if source.is_notebook else source.parsed.statements:
        match node := statement.node:
            case ast.FunctionDef(name) if name.startswith("test"):
                names = [[name]]
            case ast.ClassDef(name, bases) if name.startswith("Test") or "TestCase" in "".join(map(ast.unparse, bases)):
                methods = (each.name for each in node.body if isinstance(each, ast.FunctionDef))
                names = [[name, method] for method in methods if method.startswith("test")]
            case _:
                continue
        for parts in names:
            test = OwnTest(f"{PurePosixPath(source.path).name}, `{parts[-1]}`", pytest="::".join([source.path, *parts]))
            yield ScriptStep(test, name="_".join(parts))
