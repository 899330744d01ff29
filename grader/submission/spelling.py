"""Python, numpy and torch have several ways to write one operation. One of them stands for all."""

import ast
import copy
from collections.abc import Container
from typing import Any

from grader.submission.source import Source

USUAL_LIBRARIES = ("np", "numpy", "torch")
OPERATORS: dict[str, type[ast.operator]] = {
    **dict.fromkeys(("dot", "matmul", "mm"), ast.MatMult),
    **dict.fromkeys(("multiply", "mul"), ast.Mult),
    **dict.fromkeys(("divide", "true_divide", "div"), ast.Div),
    **dict.fromkeys(("subtract", "sub"), ast.Sub),
    **dict.fromkeys(("power", "pow"), ast.Pow),
    "add": ast.Add,
}
SYNONYMS = {"amax": "max", "amin": "min", "absolute": "abs"}


def library_names(source: Source) -> set[str]:
    """What a file calls the modules that it imports."""
    names = set(USUAL_LIBRARIES)
    for statement in source.parsed.statements:
        if isinstance(statement.node, ast.Import):
            names.update(each.asname or each.name for each in statement.node.names)
    return names


def one_spelling(node: Any, libraries: Container[str]) -> Any:
    """An assignment is a plain one. A call is an operator, or else a method. No node is changed."""
    match node:
        case ast.AnnAssign(target, _annotation, ast.expr() as value):
            return ast.Assign([target], value)
        case ast.AugAssign(target, operator, value):
            before = copy.copy(target)
            before.ctx = ast.Load()
            return ast.Assign([target], ast.BinOp(before, operator, value))
        case ast.Call(ast.Attribute(ast.Name(owner), name), [first, *rest], keywords) if owner in libraries:
            method = ast.Attribute(first, SYNONYMS.get(name, name), ast.Load())
            return _of_a_method(ast.Call(method, rest, keywords))
        case ast.keyword("axis" | "dim", value):
            return one_spelling(value, libraries)
    return _of_a_method(node)


def _of_a_method(node: Any) -> Any:
    match node:
        case ast.Call(ast.Attribute(left, name), [right], []) if name in OPERATORS:
            return ast.BinOp(left, OPERATORS[name](), right)
        case ast.Call(ast.Attribute(array, "square"), [], []):
            return ast.BinOp(array, ast.Pow(), ast.Constant(2))
        case ast.Call(ast.Attribute(array, "transpose" | "t"), [], []):
            return ast.Attribute(array, "T", ast.Load())
        case ast.Call(ast.Attribute(_, "reshape") as method, [ast.Tuple(sizes)], keywords):
            return ast.Call(method, sizes, keywords)
    return node
