"""Edits that change when a statement runs, or which value it starts from."""

import ast
from collections.abc import Iterator
from functools import partial
from itertools import takewhile
from typing import Any

from grader.repair.functions import altered, copied, written
from grader.repair.kinds import Confidence, Edit, EditKind, Shown
from grader.repair.survey import Surveyed


def of_a_statement(node: ast.stmt, surveyed: Surveyed) -> Iterator[Edit]:
    yield from _from_its_first_value(node, surveyed)
    yield from _moved(node, surveyed)
    if isinstance(node, ast.With):
        yield from _moved(node.body[0], surveyed)


def back_into_a_loop(surveyed: Surveyed) -> Iterator[Edit]:
    """The statements after a loop that read what its last turn has left may have lost their indentation."""
    for loop in (each for each in surveyed.statements if isinstance(each, ast.For | ast.While)):
        block = getattr(surveyed.function.parents[loop], "body", [])
        following = block[block.index(loop) + 1 :] if loop in block else []
        before = {it.id for it in _names(surveyed.function.node, ast.Store) if it.lineno < loop.lineno}
        its_own = {it.id for it in _names(loop, ast.Store)} - before - set(surveyed.function.parameters)
        moved: list[ast.stmt] = []
        for statement in following:
            reads_its_own = any(it.id in its_own for it in _names(statement, ast.Load))
            if not (reads_its_own and isinstance(statement, ast.Assign | ast.AugAssign | ast.Expr)):
                break
            moved.append(statement)
            changes: Any = {each: [] for each in moved} | {loop: altered(loop, body=[*loop.body, *moved])}
            yield Edit(EditKind.PLACEMENT, changes, confidence=Confidence.CORRECTS)


def _names(node: ast.AST, context: type[ast.expr_context]) -> Iterator[ast.Name]:
    return (each for each in ast.walk(node) if isinstance(each, ast.Name) and isinstance(each.ctx, context))


def _from_its_first_value(node: ast.stmt, surveyed: Surveyed) -> Iterator[Edit]:
    """A parameter is changed at each turn of a loop, and the changes were not meant to compound."""
    function = surveyed.function.node
    match node:
        case ast.Assign([ast.Name(name)], value):
            pass
        case ast.AugAssign(ast.Name(name), op, change):
            value = ast.copy_location(ast.BinOp(written(name, node), op, change), node)
        case _:
            return
    top = next(each for each in function.body if node in ast.walk(each))
    is_read = any(isinstance(each, ast.Name) and each.id == name for each in ast.walk(value))
    if top is not node and is_read and name in surveyed.function.parameters:
        anew = written(f"{name} = _a", node, _a=_renamed(value, name))
        loop = surveyed.function.edited({node: anew}).node.body[function.body.index(top)]
        shown = Shown(surveyed.function.origin, node, ast.unparse(anew))
        yield Edit(EditKind.ACCUMULATION, {top: [written(f"first_value = {name}", top), loop]}, shown=shown)


def _renamed(node: Any, name: str) -> Any:
    if isinstance(node, ast.Name) and node.id == name:
        return altered(node, id="first_value")
    return copied(node, partial(_renamed, name=name))


def _moved(node: ast.stmt, surveyed: Surveyed) -> Iterator[Edit]:
    """Move a statement past the next one, out of its block, or into the one beside it."""
    parent = surveyed.function.parents[node]
    body = getattr(parent, "body", [])
    if node not in body or hasattr(node, "body"):
        return
    at, is_nested = body.index(node), isinstance(parent, ast.For | ast.While | ast.If | ast.With) and len(body) > 1
    if is_nested and at in (0, len(body) - 1):
        rest: Any = altered(parent, body=[each for each in body if each is not node])
        yield Edit(EditKind.PLACEMENT, {node: node, parent: [rest, node] if at else [node, rest]})
    elif is_nested and isinstance(node, ast.AugAssign):
        rest = altered(parent, body=[each for each in body if each is not node])
        yield Edit(EditKind.PLACEMENT, {node: node, parent: [node, rest]})
    for other in (body[near] for near in (at - 1, at + 1) if 0 <= near < len(body)):
        is_before = other.lineno < node.lineno
        if isinstance(other, ast.For | ast.While | ast.If):
            inside = [*other.body, node] if is_before else [node, *other.body]
            yield Edit(EditKind.PLACEMENT, {node: [], other: altered(other, body=inside)})
        elif not is_before:
            yield Edit(EditKind.PLACEMENT, {node: [], other: [other, node]})
    starting = list(takewhile(starts_a_total, body[at:]))
    for loop in (each for each in body[at:] if isinstance(each, ast.For | ast.While)):
        alone = [] if loop is body[at + 1] else [[node]]
        for moved in [*alone, starting] if len(starting) > 1 else alone:
            changes: Any = {each: [] for each in moved} | {loop: altered(loop, body=[*moved, *loop.body])}
            yield Edit(EditKind.PLACEMENT, changes)


def starts_a_total(node: ast.stmt) -> bool:
    """Whether it is like `total = 0`, or `total, count = 0, 0`."""
    values = getattr(node.value, "elts", [node.value]) if isinstance(node, ast.Assign) else []
    return bool(values) and all(isinstance(each, ast.Constant) for each in values)
