"""Tells hand-ins whose graded code is the same but for comments, layout and the names of variables."""

import ast
import contextlib
import hashlib
import textwrap

from grader.results import Result

MIN_NODES = 150
"""Less code than this can be the same by chance."""


def likeness(result: Result) -> str:
    shapes, nodes = [], 0
    for unit in result.units:
        if unit.source and any(check.status != "missing" for check in unit.checks):
            with contextlib.suppress(SyntaxError, ValueError, RecursionError, MemoryError):
                tree = ast.parse("if 1:\n" + textwrap.indent(unit.source.text, " "))
                nodes += _anonymise(tree)
                shapes.append(ast.dump(tree))
    return hashlib.sha256("".join(shapes).encode()).hexdigest()[:16] if nodes >= MIN_NODES else ""


def _anonymise(tree: ast.AST) -> int:
    names: dict[str, str] = {}
    nodes = list(ast.walk(tree))
    for node in nodes:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            node.body = [
                part
                for part in node.body
                if not isinstance(getattr(part, "value", None), ast.Constant) or not isinstance(part, ast.Expr)
            ]
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            node.id = names.setdefault(node.id, str(len(names)))
        elif isinstance(node, ast.arg):
            node.arg = names.setdefault(node.arg, str(len(names)))
    return len(nodes)
