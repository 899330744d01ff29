"""Detects unfinished code from its syntax tree, without running it."""

import ast

from grader.submission.statements import DEFINITIONS


def member(node: ast.stmt, method: str | None) -> ast.stmt:
    """A class's own method of that name, or else the whole definition."""
    body = node.body if isinstance(node, ast.ClassDef) else []
    return next((part for part in reversed(body) if getattr(part, "name", "") == method), node)


def is_untouched(node: ast.stmt) -> bool:
    """It ends as a starter does."""
    if not isinstance(node, DEFINITIONS):
        return False
    return is_a_gap(node.body[-1])


def methods(node: ast.stmt | None) -> dict[str, bool]:
    """Whether each method of a class is written. A function counts as its own only method."""
    parts = node.body if isinstance(node, ast.ClassDef) else [node]
    return {part.name: _is_written(part) for part in parts if isinstance(part, ast.FunctionDef)}


def _is_written(function: ast.FunctionDef) -> bool:
    match function.body[-1]:
        case ast.Expr(ast.Constant()) | ast.Return(None | ast.Constant()):
            return False
        case ast.Return(ast.Name()):
            body = function.body[1:] if ast.get_docstring(function) else function.body
            return len(body) > 1
    return not is_untouched(function)


def is_the_starters(node: ast.stmt, starter: ast.stmt) -> bool:
    """Nothing is written in it. What is supplied around the gap may return a placeholder, or raise."""
    return code_in(node) == code_in(starter)


def is_added_to(name: str, statement: ast.stmt) -> bool:
    """Whether a statement may give a class a method: by assigning one, or by passing the class to a helper."""
    for node in ast.walk(statement):
        match node:
            case ast.Attribute(ast.Name(found), _, ast.Store()) if found == name:
                return True
            case ast.Call(ast.Name(called), [ast.Name(found), *_]) if found == name and called != "super":
                return True
    return False


def is_a_gap(node: ast.AST) -> bool:
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Raise) and "NotImplemented" in ast.unparse(node))


def stores_a_calculation(node: ast.AST) -> bool:
    """No placeholder does: it only names, copies or makes zeros."""
    if not isinstance(node, ast.Assign | ast.AugAssign):
        return False
    operations = (each for each in ast.walk(node) if isinstance(each, ast.BinOp | ast.AugAssign))
    return any(not any(isinstance(part, ast.Constant) for part in ast.iter_child_nodes(each)) for each in operations)


def _is_filler(node: ast.AST) -> bool:
    return is_a_gap(node) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))


def code_in(node: object) -> object:
    """Its syntax tree as nested lists, without gaps, docstrings and `...`."""
    if isinstance(node, ast.AST):
        return [type(node), *(code_in(each) for _name, each in ast.iter_fields(node))]
    return [code_in(each) for each in node if not _is_filler(each)] if isinstance(node, list) else node
