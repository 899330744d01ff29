"""One run as a graph: each execution of a statement, the values that it used, and who made them."""

import ast
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from grader.repair.functions import Function
from grader.sandbox.fingerprints import MOST_EXECUTIONS, NOBODY, Digest
from grader.sandbox.replies import Outcome

Numbered = Sequence[tuple[Function, ast.AST | str]]
"""What the numbers in instrumented code stand for."""


@dataclass(eq=False)
class Computed:
    """An array or a float. Equal ones are one, made by the first statement that gave it."""

    digest: Digest
    maker: "Execution | None" = None
    """None for one that came from outside the student's code."""
    expression: ast.AST | None = None
    """None if the maker changed it in place."""


class Usage(NamedTuple):
    expression: ast.AST | None
    value: Computed | None
    binder: "Execution | None"
    """The one that last set this variable or attribute."""


@dataclass(eq=False)
class Execution:
    time: int
    function: Function
    statement: ast.stmt
    uses: list[Usage] = field(default_factory=list)

    def uses_in(self, expression: ast.AST | None) -> list[Usage]:
        """Those that go into one expression. For an update or a change in place, that is all of them."""
        if expression is None or isinstance(self.statement, ast.AugAssign):
            return [use for use in self.uses if use.expression is not None]
        inside = set(ast.walk(expression))
        return [use for use in self.uses if use.expression in inside]


@dataclass(frozen=True)
class Recording:
    executions: Sequence[Execution] = ()
    values: Sequence[Computed] = ()
    """In the order in which they appeared."""

    @property
    def is_complete(self) -> bool:
        """Whether no loop ran so long that some of its values were left out."""
        counts = Counter(each.statement for each in self.executions).values()
        return bool(counts) and max(counts) < MOST_EXECUTIONS


def read_recording(outcome: Outcome, numbered: Numbered) -> Recording:
    """The tables come from a child. If they are absent or make no sense, nothing is known of the run."""
    try:
        return _linked({name: np.asarray(table).tolist() for name, table in outcome.values.items()}, numbered)
    except (LookupError, TypeError, ValueError):
        return Recording()


def _linked(tables: Mapping[str, Any], numbered: Numbered) -> Recording:
    def expression_of(number: int) -> ast.AST | None:
        node = None if number == NOBODY else numbered[number][1]
        return node if isinstance(node, ast.expr) else None

    executions = []
    for time, number in enumerate(tables["statements"]):
        function, statement = numbered[number]
        if not isinstance(statement, ast.stmt):
            raise ValueError("no statement has that number")
        executions.append(Execution(time, function, statement))
    values = [Computed(Digest(*each)) for each in tables["digests"]]
    for value, (maker, expression) in zip(values, tables["makers"], strict=True):
        if maker != NOBODY:
            value.maker, value.expression = executions[maker], expression_of(expression)
    for user, expression, used, binder in tables["uses"]:
        bound_by = None if binder == NOBODY else executions[binder]
        executions[user].uses.append(
            Usage(expression_of(expression), None if used == NOBODY else values[used], bound_by)
        )
    return Recording(executions, values)
