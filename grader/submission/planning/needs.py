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
    reused = _reused_names(statements, is_interactive)
    found: dict[str, list[Statement]] = defaultdict(list)
    for statement, changed in _changed_names(statements).items():
        provided = (statement.binds - reused[statement]) | changed
        for name in provided | {ALWAYS} if statement.imports_everything else provided:
            found[name].append(statement)
    return found


def later_changes(statements: Sequence[Statement], defined: Collection[Statement], names: set[str]) -> set[Statement]:
    """The statements below these definitions that rebind, delete or change one of the names that were bound by then.

    An import that is only repeated changes nothing. A new `def` or method for what is defined is a later answer.
    """
    above = statements[: max(map(statements.index, defined), default=len(statements)) + 1]
    settled = names & set(vars(builtins)).union(*(each.binds for each in above))
    answers = {name for each in defined for name in each.binds}
    imports = {ast.dump(each.node) for each in above if isinstance(each.node, IMPORTS)}
    found = set()
    for statement, changed in list(_changed_names(statements).items())[len(above) :]:
        is_a_later_answer = answers & (
            statement.assigns | statement.binds if statement.may_define else statement.assigns
        )
        is_repeated = isinstance(statement.node, IMPORTS) and ast.dump(statement.node) in imports
        if settled & (statement.binds | statement.deletes | changed) and not (is_a_later_answer or is_repeated):
            found.add(statement)
    return found


def _changed_names(statements: Sequence[Statement]) -> dict[Statement, set[str]]:
    """By statement, the names whose values it changes: by itself, or through a function of the file that it calls."""
    imported = {name for each in statements if isinstance(each.node, IMPORTS) for name in each.binds}
    functions = {each.node.name: each for each in statements if isinstance(each.node, ast.FunctionDef)}
    containers = {name for each in statements if _makes_a_container(each.node) for name in each.binds}
    changed: dict[Statement, set[str]] = {}
    for statement in statements:
        if isinstance(statement.node, DEFINITIONS):
            decorators = (node for part in statement.node.decorator_list for node in ast.walk(part))
            actors = [functions[node.id] for node in decorators if isinstance(node, ast.Name) and node.id in functions]
        else:
            actors = [statement, *(functions[name] for name in statement.reads if name in functions)]
        changed[statement] = _arguments(statement.node, functions) & containers
        for actor in actors:
            changed[statement] |= actor.assigns | (actor.receivers - imported)
    return changed


def _makes_a_container(node: ast.stmt) -> bool:
    return isinstance(node, ast.Assign | ast.AnnAssign) and isinstance(node.value, ast.Dict | ast.List | ast.Set)


def _arguments(node: ast.stmt, functions: Collection[str]) -> set[str]:
    """The names that a statement passes to one of the file's own functions: `TABLE`, in `fill(TABLE)`."""
    match node:
        case ast.Expr(ast.Call(ast.Name(function), arguments)) if function in functions:
            return {each.id for each in arguments if isinstance(each, ast.Name)}
    return set()


def _reused_names(statements: Sequence[Statement], is_interactive: bool) -> dict[Statement, set[str]]:
    """By statement, the names to which it gives a new meaning, though definitions above rely on the first.

    In a notebook, `loss = 0.3` reuses the name of an earlier `def loss`, and `eps = 5` that of a constant which only
    earlier definitions read. In a module, this holds only for a builtin's name, as in `sum = 0`. A statement that
    reads the name too, such as `f = cached(f)`, may be meant to wrap it, and is no reuse.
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
            if had_a_meaning and name not in statement.reads and (is_interactive or name in vars(builtins)):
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
