"""Which top-level statements of a file can be seen to give each name its value.

This is a guess, and is used only to be quick and to share out time. No verdict rests on it alone.
"""

import ast
import builtins
from collections import defaultdict
from collections.abc import Collection, Sequence

from grader.submission.statements import DEFINITIONS, IMPORTS, Statement

ALWAYS = "*"
"""The name under which statements are filed that could matter to anything."""


def providers(statements: Sequence[Statement], is_interactive: bool) -> dict[str, list[Statement]]:
    imported = {name for each in statements if isinstance(each.node, IMPORTS) for name in each.binds}
    functions = {each.node.name: each for each in statements if isinstance(each.node, ast.FunctionDef)}
    containers = {name for each in statements if _makes_a_container(each.node) for name in each.binds}
    takeovers = _takeovers(statements, is_interactive)
    found: dict[str, list[Statement]] = defaultdict(list)
    for statement in statements:
        provided = set(statement.binds - takeovers[statement])
        if isinstance(statement.node, DEFINITIONS):
            decorators = (node for part in statement.node.decorator_list for node in ast.walk(part))
            actors = [functions[node.id] for node in decorators if isinstance(node, ast.Name) and node.id in functions]
        else:
            actors = [statement, *(functions[name] for name in statement.reads if name in functions)]
            provided |= _arguments(statement.node, functions) & containers
        for actor in actors:
            provided |= actor.assigns | (actor.receivers - imported)
        if statement.imports_everything or _is_setting(statement):
            provided.add(ALWAYS)
        for name in provided:
            found[name].append(statement)
    return found


def _makes_a_container(node: ast.stmt) -> bool:
    return isinstance(node, ast.Assign | ast.AnnAssign) and isinstance(node.value, ast.Dict | ast.List | ast.Set)


def _arguments(node: ast.stmt, functions: Collection[str]) -> set[str]:
    """What one of the file's own functions is called on for its effect, as in `fill(TABLE)`."""
    match node:
        case ast.Expr(ast.Call(ast.Name(function), arguments)) if function in functions:
            return {each.id for each in arguments if isinstance(each, ast.Name)}
    return set()


def _is_setting(statement: Statement) -> bool:
    return isinstance(statement.node, ast.Expr) and any("set_default" in name for name in statement.mentions)


def _takeovers(statements: Sequence[Statement], is_interactive: bool) -> dict[Statement, set[str]]:
    """Names that a later experiment takes over, though the definitions above rely on their first meaning."""
    last_reader: dict[str, int] = {}
    for position, statement in enumerate(statements):
        if isinstance(statement.node, DEFINITIONS):
            last_reader.update(dict.fromkeys(statement.reads, position))
    taken: dict[Statement, set[str]] = defaultdict(set)
    bound, defined = set(vars(builtins)), set[str]()
    for position, statement in enumerate(statements):
        for name in () if statement.may_define else statement.binds:
            is_past_use = last_reader.get(name, position) < position and not isinstance(statement.node, IMPORTS)
            is_suspect = is_interactive or name in vars(builtins)
            if is_suspect and name not in statement.reads and (name in defined or (is_past_use and name in bound)):
                taken[statement].add(name)
        bound |= statement.binds
        if isinstance(statement.node, DEFINITIONS):
            defined |= statement.binds
    return taken


def may_keep_state(statement: Statement) -> bool:
    """A variable of the module or of a class, a decorator, a default that can change, or a global that is assigned."""

    def is_plain(node: ast.stmt) -> bool:
        if isinstance(node, ast.ClassDef):
            return all(map(is_plain, node.body))
        if isinstance(node, ast.FunctionDef):
            return not node.decorator_list and all(isinstance(each, ast.Constant) for each in node.args.defaults)
        return isinstance(node, (*IMPORTS, ast.Pass, ast.Expr))

    return not is_plain(statement.node) or bool(statement.assigns)
