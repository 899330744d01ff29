"""Which top-level statements of a file can be seen to give each name its value."""

import ast
import builtins
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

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


def later_changes(statements: Sequence[Statement], defined: Collection[Statement]) -> list[Statement]:
    """The statements that rebind, delete or change what these definitions read, once they were ready for use.

    They are ready at their first call, or if there is none, when all that they read has a value. An import that is
    only repeated changes nothing, and a new `def` or method for one of them is a later answer.
    """
    answers, start = _bound_by(defined), max(map(statements.index, defined), default=len(statements)) + 1
    first_call = next((at for at, each in enumerate(statements) if at >= start and each.calls & answers), None)
    wrappers = [each for each in statements[start : first_call or start] if each.binds & answers]
    names = _with_all_they_read(answers.union(*(each.reads for each in wrappers)), _reads_of_definitions(statements))
    ready = first_call or max(start, _end_of_first_bindings(statements, names - set(vars(builtins))))
    settled = names & (_bound_by(statements[:ready]) | set(vars(builtins)))
    imports = {ast.dump(each.node) for each in statements[:ready] if isinstance(each.node, IMPORTS)}
    found = []
    for statement, changed in list(_changed_names(statements).items())[ready:]:
        is_a_later_answer = answers & statement.assigns or (statement.may_define and answers & statement.binds)
        is_repeated = isinstance(statement.node, IMPORTS) and ast.dump(statement.node) in imports
        if settled & (statement.binds | statement.deletes | changed) and not (is_a_later_answer or is_repeated):
            found.append(statement)
    return found


def _bound_by(statements: Iterable[Statement]) -> set[str]:
    return {name for each in statements for name in each.binds}


def _end_of_first_bindings(statements: Sequence[Statement], names: set[str]) -> int:
    firsts = (next((at for at, each in enumerate(statements) if name in each.binds), -1) for name in names)
    return max(firsts, default=-1) + 1


def last_uses(statements: Sequence[Statement]) -> dict[str, int]:
    """By name, the position of the last statement that calls it, or calls a definition that leads to it."""
    reads, last = _reads_of_definitions(statements), {}
    for position, statement in enumerate(statements):
        last.update(dict.fromkeys(_with_all_they_read(statement.calls, reads), position))
    return last


def _reads_of_definitions(statements: Sequence[Statement]) -> dict[str, set[str]]:
    reads: dict[str, set[str]] = defaultdict(set)
    for statement in (each for each in statements if each.may_define):
        for name in statement.binds:
            reads[name] |= statement.reads
    return reads


def _with_all_they_read(names: Iterable[str], reads: Mapping[str, set[str]]) -> set[str]:
    found, waiting = set(), list(names)
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += reads.get(name, ())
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
    earlier definitions read. In a module, this holds only for a builtin's name, as in `sum = 0`. It is no reuse if the
    statement reads the name too, as `f = cached(f)` does, or if a later call goes on to use the new meaning.
    """
    last_reader: dict[str, int] = {}
    for position, statement in enumerate(statements):
        if isinstance(statement.node, DEFINITIONS):
            last_reader.update(dict.fromkeys(statement.reads, position))
    reused: dict[Statement, set[str]] = defaultdict(set)
    bound, defined, last_use = set(vars(builtins)), set[str](), last_uses(statements)
    for position, statement in enumerate(statements):
        for name in () if statement.may_define else statement.binds:
            is_past_use = last_reader.get(name, position) < position and not isinstance(statement.node, IMPORTS)
            had_a_meaning = name in defined or (is_past_use and name in bound)
            is_meant = name in statement.reads or last_use.get(name, position) > position
            if had_a_meaning and not is_meant and (is_interactive or name in vars(builtins)):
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
