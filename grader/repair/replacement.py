"""An edit as a student would write it, for a rubric that shows fixes."""

import ast

from grader.repair.functions import Function
from grader.repair.kinds import Edit

LOADED_NUMPY, LOADED_TORCH = "__import__('numpy')", "__import__('sys').modules['torch']"
"""How an edit names these libraries, whatever the student has imported."""


def replacement(function: Function, edit: Edit) -> str:
    """The statement as the edit leaves it. A statement that moves is shown in its whole function."""
    if edit.shown:
        return edit.shown.text
    statement: ast.AST = edit.site
    while not isinstance(statement, ast.stmt):
        statement = function.parents[statement]
    if edit.added:
        return f"{edit.added}\n{_first_line(statement)}"
    edited = function.edited(edit.changes).node
    if edit.moves_a_statement:
        return ast.unparse(edited)
    line = _first_line(_in_the_place_of(statement, edited))
    return line.replace(LOADED_NUMPY, "np").replace(LOADED_TORCH, "torch")


def _in_the_place_of(statement: ast.stmt, edited: ast.FunctionDef) -> ast.stmt:
    for node in ast.walk(edited):
        if isinstance(node, ast.stmt) and (node.lineno, node.col_offset) == (statement.lineno, statement.col_offset):
            return node
    return ast.Pass()


def _first_line(statement: ast.stmt) -> str:
    """Of a loop or a branch, the body is left out."""
    return ast.unparse(statement).partition("\n")[0]
