"""What a top-level statement defines, changes, reads and imports."""

import __future__

import ast
import dis
import marshal
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from types import CodeType

from grader.submission.program import Step

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)


@dataclass(frozen=True)
class Import:
    """`import module`, or `from module import name`. A relative module keeps its dots."""

    module: str
    name: str | None

    @property
    def as_submodule(self) -> str:
        return f"{self.module}{'' if self.module.endswith('.') else '.'}{self.name}"


class Statement:
    def __init__(self, node: ast.stmt, origin: str) -> None:
        self.node, self.origin = node, origin
        with warnings.catch_warnings(action="ignore"):
            # Annotations are never evaluated, so the names in them are not needed.
            flags = __future__.annotations.compiler_flag | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
            self.code = compile(ast.Module([node], []), origin, "exec", flags, dont_inherit=True)

    @cached_property
    def step(self) -> Step:
        return Step(self.origin, self.node.lineno, marshal.dumps(self.code), self.binds)

    @cached_property
    def binds(self) -> frozenset[str]:
        if isinstance(self.node, DEFINITIONS):
            return frozenset({self.node.name})
        return _names(self.code, {"STORE_NAME", "STORE_GLOBAL"})

    @cached_property
    def reads(self) -> frozenset[str]:
        """The global names that it, or any function in it, may look up."""
        return frozenset().union(*(_names(code, {"LOAD_NAME", "LOAD_GLOBAL"}) for code in _nested(self.code)))

    @cached_property
    def mentions(self) -> frozenset[str]:
        """Every global and attribute name in it."""
        return frozenset(name for code in _nested(self.code) for name in code.co_names)

    @cached_property
    def imports(self) -> tuple[Import, ...]:
        found: list[Import] = []
        for node in self._nodes:
            if isinstance(node, ast.Import):
                found += [Import(alias.name, None) for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                found += [Import("." * node.level + (node.module or ""), alias.name) for alias in node.names]
        return tuple(found)

    @cached_property
    def assigns(self) -> frozenset[str]:
        """The global names that it rebinds or assigns into, as in `TABLE[key] = value`."""
        changed = {name for code in _nested(self.code) for name in _names(code, {"STORE_GLOBAL"})}
        for node in self._nodes:
            if isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store):
                changed |= _root(node) & self.reads
            elif isinstance(node, ast.Call) and _root(node.func) == {"setattr"} and node.args:
                changed |= _root(node.args[0]) & self.reads
        return frozenset(changed)

    @cached_property
    def receivers(self) -> frozenset[str]:
        """The global names on which it calls a method for its effect, as in `TABLE.update(...)`."""
        calls = (node.value for node in self._nodes if isinstance(node, ast.Expr))
        methods = (c.func for c in calls if isinstance(c, ast.Call) and isinstance(c.func, ast.Attribute))
        return frozenset().union(*map(_root, methods)) & self.reads

    @cached_property
    def _nodes(self) -> list[ast.AST]:
        return list(ast.walk(self.node))


def split(tree: ast.Module, origin: str) -> Iterator[Statement]:
    """One statement per imported name, so that a failing import takes no other with it."""
    for node in tree.body:
        if isinstance(node, ast.Import):
            parts: list[ast.stmt] = [ast.Import([alias]) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            parts = [ast.ImportFrom(node.module, [alias], node.level) for alias in node.names]
        else:
            parts = [node]
        yield from (Statement(ast.copy_location(part, node), origin) for part in parts)


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _names(code: CodeType, operations: set[str]) -> frozenset[str]:
    present = set(code.co_code[::2])
    if present.isdisjoint(dis.opmap[name] for name in operations):  # disassembling is the slow part
        return frozenset()
    return frozenset(op.argval for op in dis.get_instructions(code) if op.opname in operations)


def _root(node: ast.expr) -> set[str]:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return {node.id} if isinstance(node, ast.Name) else set()
