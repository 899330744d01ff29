"""Which top-level statements of a file can be seen to give each name its value."""

import ast
import builtins
from collections import defaultdict
from collections.abc import Collection, Sequence

from grader.submission.statements import DEFINITIONS, IMPORTS, Statement

ALWAYS = "*"
"""Stands for any name. A statement such as `from helpers import *` is filed under it."""


def providers(statements: Sequence[Statement], is_interactive: bool) -> dict[str, list[Statement]]:
    """By name, the statements that bind it or change its value, directly or through a function of the file."""
    imported = {name for each in statements if isinstance(each.node, IMPORTS) for name in each.binds}
    functions = {each.node.name: each for each in statements if isinstance(each.node, ast.FunctionDef)}
    containers = {name for each in statements if _makes_a_container(each.node) for name in each.binds}
    reused = reused_names(statements, is_interactive)
    found: dict[str, list[Statement]] = defaultdict(list)
    for statement in statements:
        # `f = cached(f)` reads the name that it reuses, and may be meant to wrap it.
        provided = set(statement.binds - (reused[statement] - statement.reads))
        if isinstance(statement.node, DEFINITIONS):
            decorators = (node for part in statement.node.decorator_list for node in ast.walk(part))
            actors = [functions[node.id] for node in decorators if isinstance(node, ast.Name) and node.id in functions]
        else:
            actors = [statement, *(functions[name] for name in statement.reads if name in functions)]
            provided |= _arguments(statement.node, functions) & containers
        for actor in actors:
            provided |= actor.assigns | (actor.receivers - imported)
        if statement.imports_everything:
            provided.add(ALWAYS)
        for name in provided:
            found[name].append(statement)
    return found


def _makes_a_container(node: ast.stmt) -> bool:
    return isinstance(node, ast.Assign | ast.AnnAssign) and isinstance(node.value, ast.Dict | ast.List | ast.Set)


def _arguments(node: ast.stmt, functions: Collection[str]) -> set[str]:
    """The names that a statement passes to one of the file's own functions: `TABLE`, in `fill(TABLE)`."""
    match node:
        case ast.Expr(ast.Call(ast.Name(function), arguments)) if function in functions:
            return {each.id for each in arguments if isinstance(each, ast.Name)}
    return set()


def reused_names(statements: Sequence[Statement], is_interactive: bool) -> dict[Statement, set[str]]:
    """By statement, the names to which it gives a new meaning, though definitions above rely on the first.

    In a notebook, `loss = 0.3` reuses the name of an earlier `def loss`, and `eps = 5` that of a constant which only
    earlier definitions read. In a module, this holds only for a builtin's name, as in `sum = 0`.
    """
    last_reader: dict[str, int] = {}
    for position, statement in enumerate(statements):
        if isinstance(statement.node, DEFINITIONS):
            last_reader.update(dict.fromkeys(statement.reads, position))
    reused: dict[Statement, set[str]] = defaultdict(set)
    bound, defined = set(vars(builtins)), set[str]()
    for position, statement in enumerate(statements):
        for name in () if statement.may_define else statement.binds:
            is_past_use = last_reader.get(name, position) < position and not isinstance(statement.node, IMPORTS)
            had_a_meaning = name in defined or (is_past_use and name in bound)
            if had_a_meaning and (is_interactive or name in vars(builtins)):
                reused[statement].add(name)
        bound |= statement.binds
        if isinstance(statement.node, DEFINITIONS):
            defined |= statement.binds
    return reused


def may_keep_state(statement: Statement) -> bool:
    """Whether it makes a place where a value can outlive a call, such as a global or a mutable default."""

    def is_plain(node: ast.stmt) -> bool:
        if isinstance(node, ast.ClassDef):
            return all(map(is_plain, node.body))
        if isinstance(node, ast.FunctionDef):
            return not node.decorator_list and all(isinstance(each, ast.Constant) for each in node.args.defaults)
        return isinstance(node, (*IMPORTS, ast.Pass, ast.Expr))

    return not is_plain(statement.node) or bool(statement.assigns)
