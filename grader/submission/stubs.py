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
    last = node.body[-1]
    return isinstance(last, ast.Pass) or (isinstance(last, ast.Raise) and "NotImplemented" in ast.unparse(last))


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
