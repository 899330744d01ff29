"""What a top-level statement defines, changes, reads and imports."""

import __future__

import ast
import dis
import marshal
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from types import CodeType

from grader.submission.parsing import PARSE_ERRORS, Unparsed
from grader.submission.program import BadSyntax, Place, Step

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)
POSTPONED = __future__.annotations.compiler_flag
NAMED_IN_TEXT = re.compile(r"^[ \t]*(?:def|class) +(\w+)|^(?:type +)?(\w+) *=", re.MULTILINE)
MAIN_GUARDS = ("__name__ == '__main__'", "'__main__' == __name__")
NOTHING = compile("", "", "exec")


@dataclass(frozen=True)
class Import:
    """`import module`, or `from module import name`. A relative module keeps its dots."""

    module: str
    name: str | None

    @property
    def level(self) -> int:
        return len(self.module) - len(self.module.lstrip("."))

    @property
    def as_submodule(self) -> str:
        return f"{self.module}{'' if self.module.endswith('.') else '.'}{self.name}"


class Statement:
    def __init__(self, node: ast.stmt, origin: str, flags: int = 0, is_in_main_block: bool = False) -> None:
        self.node, self.origin, self._flags, self.is_in_main_block = node, origin, flags, is_in_main_block
        self.syntax_error: BadSyntax | None = None
        try:
            self.code = self._compiled(flags)
        except PARSE_ERRORS as error:  # such as a `return` outside a function
            self.code = NOTHING
            self.syntax_error = _bad_syntax(error, getattr(error, "lineno", None) or node.lineno, "")

    @classmethod
    def unreadable(cls, unparsed: Unparsed, origin: str) -> "Statement":
        last_line = unparsed.first_line + unparsed.text.rstrip().count("\n")
        node = ast.Pass(lineno=unparsed.first_line, end_lineno=last_line, col_offset=0, end_col_offset=0)
        statement = cls(node, origin)
        statement.syntax_error = _bad_syntax(unparsed.error, min(unparsed.error_line, last_line), unparsed.text)
        return statement

    def _compiled(self, flags: int) -> CodeType:
        node = self.node
        if self.is_in_main_block:
            node = ast.copy_location(ast.If(ast.parse(MAIN_GUARDS[0], mode="eval").body, [node], []), node)
        with warnings.catch_warnings(action="ignore"):
            flags |= ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
            return compile(ast.Module([node], []), self.origin, "exec", flags, dont_inherit=True)

    @property
    def place(self) -> Place:
        return self.origin, self.node.lineno

    @cached_property
    def step(self) -> Step:
        if self.syntax_error:
            return Step(self.origin, self.node.lineno, self.syntax_error, self.binds)
        is_annotated = any(getattr(node, "annotation", None) or getattr(node, "returns", None) for node in self._nodes)
        may_run_twice = isinstance(self.node, (*DEFINITIONS, ast.AnnAssign))
        unannotated = marshal.dumps(self._compiled(self._flags | POSTPONED)) if is_annotated and may_run_twice else None
        return Step(
            self.origin,
            self.node.lineno,
            marshal.dumps(self.code),
            self.binds | {"*"} if self.imports_everything else self.binds,
            is_import=isinstance(self.node, IMPORTS),
            is_try=isinstance(self.node, ast.Try),
            unannotated=unannotated,
        )

    @cached_property
    def binds(self) -> frozenset[str]:
        if isinstance(self.node, DEFINITIONS):
            return frozenset({self.node.name})
        if self.syntax_error:
            return frozenset(defined or assigned for defined, assigned in NAMED_IN_TEXT.findall(self.syntax_error.text))
        return _names(self.code, {"STORE_NAME", "STORE_GLOBAL"})

    @cached_property
    def deletes(self) -> frozenset[str]:
        return _names(self.code, {"DELETE_NAME"})

    @cached_property
    def reads(self) -> frozenset[str]:
        """The global names that it, or any function in it, may look up."""
        return frozenset().union(*(_names(code, {"LOAD_NAME", "LOAD_GLOBAL"}) for code in _nested(self.code)))

    @cached_property
    def calls(self) -> frozenset[str]:
        """The plain names that it calls. A definition calls nothing until it is called itself."""
        nodes = [] if isinstance(self.node, DEFINITIONS) else self._nodes
        return frozenset(
            each.func.id for each in nodes if isinstance(each, ast.Call) and isinstance(each.func, ast.Name)
        )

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

    @property
    def imports_everything(self) -> bool:
        return any(each.name == "*" for each in self.imports)

    @cached_property
    def assigns(self) -> frozenset[str]:
        """The global names that it rebinds or assigns into, as in `TABLE[key] = value`."""
        changed = {name for code in _nested(self.code) for name in _names(code, {"STORE_GLOBAL"})}
        for node in self._nodes:
            if isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store):
                changed |= _root(node) & self.reads
            elif isinstance(node, ast.Call) and _root(node.func) == {"setattr"} and node.args:
                changed |= _root(node.args[0]) & self.reads
        match self.node:  # `for each in (A, B): each.step = step` assigns into both
            case ast.For(ast.Name(variable), items) if variable in changed:
                changed |= {each.id for each in ast.walk(items) if isinstance(each, ast.Name)} - self.calls
        return frozenset(changed)

    @cached_property
    def receivers(self) -> frozenset[str]:
        """The global names on which it calls a method for its effect, as in `TABLE.update(...)`."""
        calls = (node.value for node in self._nodes if isinstance(node, ast.Expr))
        methods = (c.func for c in calls if isinstance(c, ast.Call) and isinstance(c.func, ast.Attribute))
        return frozenset().union(*map(_root, methods)) & self.reads

    @cached_property
    def acts(self) -> bool:
        """Whether it calls, loops or raises as soon as it is run, other than to define something."""
        if isinstance(self.node, DEFINITIONS):
            return False
        return any(isinstance(node, ast.Call | ast.While | ast.For | ast.Raise) for node in self._nodes)

    def defines(self, name: str) -> bool:
        """With `def` or `class`, at any depth."""
        if self.syntax_error and self.syntax_error.text:
            return any(defined == name for defined, _assigned in NAMED_IN_TEXT.findall(self.syntax_error.text))
        return any(isinstance(node, DEFINITIONS) and node.name == name for node in self._nodes)

    @cached_property
    def may_define(self) -> bool:
        return bool(self.syntax_error) or any(isinstance(node, (*DEFINITIONS, ast.Lambda)) for node in self._nodes)

    @cached_property
    def _nodes(self) -> list[ast.AST]:
        return list(ast.walk(self.node))


def split(nodes: Iterable[ast.stmt | Unparsed], origin: str, flags: int) -> Iterator[Statement]:
    """Each imported name and each statement under the main guard stands alone, so that it can fail alone."""
    for node in nodes:
        match node:
            case Unparsed():
                yield Statement.unreadable(node, origin)
            case ast.If(ast.Compare() as test, body, []) if ast.unparse(test) in MAIN_GUARDS:
                yield from (Statement(part, origin, flags, True) for inner in body for part in _by_name(inner))
            case _:
                yield from (Statement(part, origin, flags) for part in _by_name(node))


def _by_name(node: ast.stmt) -> list[ast.stmt]:
    if isinstance(node, ast.Import):
        return [ast.copy_location(ast.Import([alias]), node) for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        return [ast.copy_location(ast.ImportFrom(node.module, [alias], node.level), node) for alias in node.names]
    return [node]


def future_flags(nodes: Iterable[ast.stmt | Unparsed]) -> int:
    futures = (node for node in nodes if isinstance(node, ast.ImportFrom) and node.module == "__future__")
    return POSTPONED if any(alias.name == "annotations" for node in futures for alias in node.names) else 0


def _bad_syntax(error: BaseException, line: int, text: str) -> BadSyntax:
    message = error.msg if isinstance(error, SyntaxError) else str(error)
    # It was parsed apart from the rest of its file, so a line that the message names would mislead.
    return BadSyntax(type(error).__name__, re.sub(r" (\(detected at|on) line \d+\)?", "", message), line, text)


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
