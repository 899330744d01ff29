"""Cuts each of a master's tests out, with the statements that it needs, and gives it to an answer."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from itertools import groupby
from pathlib import PurePosixPath

from grader.contracts.own_tests import OwnTest
from grader.course.masters.cells import MasterCell
from grader.importing.answers import Answer, withheld_statements
from grader.importing.master import Master, imported_by
from grader.importing.scripts import ScriptStep, place_of
from grader.submission.program import DISPLAY_LIBRARIES
from grader.submission.statements import DEFINITIONS, IMPORTS, Statement

QUICK = 0.02
"""In seconds. A test that takes longer is not run again for each edit."""


@dataclass(frozen=True, eq=False)
class TheirTest:
    name: str
    test: OwnTest
    named: tuple[Answer, ...]
    """The answers that it calls or reads itself, in their order."""
    reached: tuple[Answer, ...]
    asserts: bool = True
    is_hidden: bool = False
    points: Fraction | None = None
    seconds: float = 0


@dataclass
class Assertions:
    """Tells the statements that can fail a test: they assert, or call a function of the master's that does."""

    master: Master
    answers: Sequence[Answer]
    _known: dict[str, bool] = field(default_factory=dict)

    @cached_property
    def _functions(self) -> Mapping[str, Statement]:
        statements = (each for source in self.master.tree.own.values() for each in source.parsed.statements)
        theirs = {each.name for each in self.answers}
        return {
            it.node.name: it for it in statements if isinstance(it.node, ast.FunctionDef) and it.node.name not in theirs
        }

    def are_in(self, statement: Statement) -> bool:
        for node in ast.walk(statement.node):
            is_a_refusal = isinstance(node, ast.Raise) and "Assertion" in ast.unparse(node)
            if isinstance(node, ast.Assert) or is_a_refusal:
                return True
        return any(name.startswith("assert") or self._is_a_test(name) for name in statement.mentions)

    def _is_a_test(self, name: str) -> bool:
        if name not in self._known and name in self._functions:
            self._known[name] = False  # it may call itself
            self._known[name] = self.are_in(self._functions[name])
        return self._known.get(name, False)


class Cutter:
    """For one file, once its steps have been run."""

    def __init__(self, master: Master, path: str, steps: Sequence[ScriptStep], assertions: Assertions) -> None:
        self._master, self._path, self._steps, self._assertions = master, path, steps, assertions
        self._answers, self._cells = assertions.answers, {it.number: it for it in master.cells.get(path, ()) if it.raw}
        self._withheld = set(withheld_statements(master, path)) if path in master.solved else set()
        self._answer_cells = {step.cell for step in steps if step.statement in self._withheld and step.cell}
        imports = (each.statement for each in steps if each.statement and isinstance(each.statement.node, IMPORTS))
        displays = (
            it for it in imports if any(each.module.partition(".")[0] in DISPLAY_LIBRARIES for each in it.imports)
        )
        self._displays = {"get_ipython", "display", *(name for each in displays for name in each.binds)} - {"tqdm"}

    def tests(self) -> Iterator[TheirTest]:
        """Where a notebook says which cells are tests, no other cell's assertions count."""
        are_declared = any(cell.is_test for cell in self._cells.values())
        for step in (each for each in self._steps if each.statement is None and not each.error):
            test = replace(step.test, is_slow=bool(step.test.pytest) or step.seconds > QUICK)
            yield from self._given_to_answers(step.name, test, [step], is_hidden=self._master.is_secret(self._path))
        for number, steps in groupby((each for each in self._steps if each.statement), key=lambda each: each.cell):
            cell, own = self._cells.get(number or 0), [each for each in steps if each.statement not in self._withheld]
            for each in self._of_a_cell(cell, own):
                yield replace(each, asserts=False) if are_declared and not (cell and cell.is_test) else each

    def _of_a_cell(self, cell: MasterCell | None, steps: list[ScriptStep]) -> Iterator[TheirTest]:
        """A cell with hidden lines gives two tests, which share its points: what students see of it, and all of it."""
        body = [step for step in steps if not step.error and self._is_part_of_a_test(step)]
        shown = [step for step in body if not self._is_hidden(step)]
        parts = [each for each in (shown, body) if each][: 1 + (shown != body)]
        checking = [each for each in parts if self._can_fail(cell, each)]
        name = f"{cell.name}_{cell.number}" if cell and cell.name else f"cell_{cell.number}" if cell else "main"
        for part in checking or parts[:1]:
            is_hidden = any(map(self._is_hidden, part))
            setup, reads = self._needs_of(part, may_be_hidden=is_hidden)
            test = OwnTest(
                place_of(self._path, cell.number if cell else None),
                setup="\n".join(step.test.code for step in setup),
                code="\n".join(step.test.code for step in part),
                shows=cell.expected if cell else None,
                reads=sorted(reads),
                is_slow=sum(step.seconds for step in (*setup, *part)) > QUICK,
            )
            points = cell.points / len(checking) if cell and cell.points is not None and checking else None
            details = {"asserts": bool(checking), "is_hidden": is_hidden, "points": points}
            yield from self._given_to_answers(
                f"{name}_hidden" if is_hidden else name, test, [*setup, *part], part, **details
            )

    def _given_to_answers(
        self, name: str, test: OwnTest, steps: list[ScriptStep], body: Sequence[ScriptStep] = (), **details: object
    ) -> Iterator[TheirTest]:
        called = {unit for step in body or steps for unit in step.called}
        reached = {unit for step in steps for unit in step.reached}
        in_this_file = [each for each in self._answers if each.path == self._path and each.name in test.reads]
        read = {name for step in body if step.statement for name in step.statement.reads}
        named = tuple(it for it in self._answers if it.id in called or (it in in_this_file and it.name in read))
        if not named and details.get("asserts"):  # it looks at what an earlier statement got from an answer
            named = tuple(each for each in self._answers if any(each.id in step.called for step in steps))
        is_apart = self._path not in self._master.solved
        test = replace(
            test, files=self._files(test) if is_apart or test.setup or test.pytest else (), is_apart=is_apart
        )
        if len({*self._master.solved, *self._master.tests}) > 1 and not (test.pytest or test.doctest):
            name = f"{PurePosixPath(self._path).stem}_{name}"
        name = re.sub(r"\W+", "_", name.lower())
        if named:
            everyone = tuple(each for each in self._answers if each.id in reached or each in (*named, *in_this_file))
            seconds = sum(step.seconds for step in steps)
            yield TheirTest(name, test, named, everyone, seconds=seconds, **details)  # type: ignore[arg-type]

    def _files(self, test: OwnTest) -> list[str]:
        """The supplied modules that the test needs, and the students' own code does not."""
        master = self._master
        of_the_answers = imported_by(
            master.tree, [master.tree.own[path] for path in master.solved if path.lower().endswith(".py")]
        )
        paths = imported_by(master.tree, [master.tree.own[self._path]])
        theirs = [
            path
            for path in paths
            if path not in (*master.solved, *of_the_answers) and master.starter[path] == master.solution[path]
        ]
        return [*theirs, self._path] if test.pytest and self._path not in master.solved else theirs

    def _is_part_of_a_test(self, step: ScriptStep) -> bool:
        assert step.statement is not None
        only_displays = bool(self._displays & (step.statement.reads | step.statement.binds))
        return not only_displays or self._assertions.are_in(step.statement)

    def _can_fail(self, cell: MasterCell | None, steps: list[ScriptStep]) -> bool:
        statements = (
            it.statement for it in steps if it.statement and not isinstance(it.statement.node, (*DEFINITIONS, *IMPORTS))
        )
        return (cell is not None and cell.expected is not None) or any(map(self._assertions.are_in, statements))

    def _is_hidden(self, step: ScriptStep) -> bool:
        cell = self._cells.get(step.cell or 0)
        lines = range(step.statement.node.lineno, (step.statement.node.end_lineno or 0) + 1) if step.statement else ()
        return bool(cell and cell.hidden_lines.intersection(lines)) or self._master.is_secret(self._path)

    def _needs_of(self, body: list[ScriptStep], may_be_hidden: bool) -> tuple[list[ScriptStep], set[str]]:
        """The earlier statements that give it its names, and the names that are left to the student's own cells."""
        wanted: set[str] = set()
        for own in (step.statement for step in reversed(body) if step.statement):
            wanted = (wanted - _surely_bound(own)) | own.reads
        setup, theirs = list[ScriptStep](), set[str]()
        for step in reversed(self._steps[: self._steps.index(body[0])]):
            if (statement := step.statement) is None or step.error or (self._is_hidden(step) and not may_be_hidden):
                continue
            provided = wanted & (statement.binds | statement.assigns | (statement.receivers - self._imported))
            is_the_students = statement in self._withheld or step.cell in self._answer_cells
            if is_the_students and not isinstance(statement.node, IMPORTS):
                theirs |= provided
                wanted -= provided
            elif (provided or statement.imports_everything) and self._is_part_of_a_test(step):
                setup.insert(0, step)
                wanted = (wanted - _surely_bound(statement)) | statement.reads
        in_this_module = {each.name for each in self._answers if each.path == self._path} & wanted
        return setup, theirs | in_this_module

    @cached_property
    def _imported(self) -> set[str]:
        imports = (it.statement for it in self._steps if it.statement and isinstance(it.statement.node, IMPORTS))
        return {name for each in imports for name in each.binds}


def _surely_bound(statement: Statement) -> frozenset[str]:
    return statement.binds if isinstance(statement.node, (ast.Assign, ast.For, *DEFINITIONS, *IMPORTS)) else frozenset()
