"""Edits that keep the exponentials of a softmax finite. The fault would otherwise show lines later, as a NaN."""

import ast
from collections.abc import Iterator

from grader.repair.functions import written
from grader.repair.kinds import Edit, EditKind
from grader.repair.survey import Surveyed

LARGEST_FLOAT32 = 3e38
SHIFTS = (
    "_a - _a.max(-1, keepdims=True)",
    "_a - _a.max(0, keepdims=True)",
    "_a - _a.amax(-1, keepdim=True)",
    "_a - _a.amax(0, keepdim=True)",
)
"""For samples in rows and in columns, as numpy and as torch spell it."""


def shifted(node: ast.expr, statement: ast.stmt, surveyed: Surveyed) -> Iterator[Edit]:
    """A variable is shifted above the statement, since a logarithm further down must see the same scores."""
    exponent, value = _exponent_of(node), surveyed.of(node)
    if exponent is None or value is None or value.norm < LARGEST_FLOAT32:
        return
    for shift in SHIFTS:
        if isinstance(exponent, ast.Name):
            added = written(f"{exponent.id} = {shift}", statement, _a=exponent)
            yield Edit(EditKind.OVERFLOW, {statement: [added, statement]}, added=ast.unparse(added))
        else:
            yield Edit(EditKind.OVERFLOW, {exponent: written(shift, exponent, _a=exponent)})


def _exponent_of(node: ast.expr) -> ast.expr | None:
    match node:
        case ast.Call(ast.Name("exp") | ast.Attribute(attr="exp"), [exponent]):
            return exponent
        case ast.Call(ast.Attribute(exponent, "exp"), []):
            return exponent
    return None
