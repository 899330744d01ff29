"""What is left of code when its names, spellings, comments, order and idle lines are taken away.

Each statement gives several traits: the shape of each of its expressions, its own shape, and its shape together with
those of the statements that compute what it reads. The last kind follows the data, and so survives reordering.
"""

import ast
import builtins
import contextlib
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

from grader.classroom.similarity.traits import Trait, trait
from grader.submission.source import Source
from grader.submission.spelling import library_names, one_spelling

SMALLEST_EXPRESSION = 5
"""In nodes."""
SHORT_FUNCTION = 4
"""In statements."""
KEPT_NAMES = frozenset(vars(builtins))
NO_WORK = (ast.Pass, ast.Import, ast.ImportFrom, ast.Global, ast.Nonlocal, ast.Delete)
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class Lines(NamedTuple):
    path: str
    cell: int | None
    first: int
    last: int


def traits_of_code(sources: Sequence[Source]) -> dict[Trait, list[Lines]]:
    """With where each is found."""
    found: dict[Trait, list[Lines]] = defaultdict(list)
    for source in sources:
        libraries = library_names(source)
        for origin, cell in source.parsed.cells.items():
            nodes = [each.node for each in source.parsed.statements if each.origin == origin and each.node]
            with contextlib.suppress(RecursionError, ValueError):  # nesting, or a number, beyond all reason
                for statement, each in _traits_of_scope(nodes, libraries, is_a_function=False):
                    found[each].append(Lines(source.path, cell.number, statement.lineno, _last_line(statement)))
    return found


def _traits_of_scope(
    body: Sequence[ast.stmt], libraries: Container[str], is_a_function: bool
) -> Iterator[tuple[ast.stmt, Trait]]:
    everything = list(_statements(body))
    for definition in (each for each in everything if isinstance(each, DEFINITIONS)):
        yield from _traits_of_scope(definition.body, libraries, not isinstance(definition, ast.ClassDef))
    statements = _live(everything) if is_a_function else everything
    shapes = {each: _Shape(each, libraries) for each in statements if not isinstance(each, DEFINITIONS)}
    makers: dict[str, list[Trait]] = defaultdict(list)
    for statement, shape in shapes.items():
        yield from ((statement, each) for each in (shape.whole, *shape.parts))
        for earlier in {each for name in shape.reads for each in makers[name][-2:]}:
            yield statement, trait("flow", earlier, shape.whole)
        for name in shape.writes:
            makers[name].append(shape.whole)
    if is_a_function and len(shapes) <= SHORT_FUNCTION:
        yield from _in_company(shapes)


def _in_company(shapes: Mapping[ast.stmt, "_Shape"]) -> Iterator[tuple[ast.stmt, Trait]]:
    """A trait for each pair of statements. In a short function, single ones are too common to show copying."""
    for one, other in combinations(shapes, 2):
        together = trait("company", *sorted((shapes[one].whole, shapes[other].whole)))
        yield from ((one, together), (other, together))


def _statements(body: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    """Those of one scope, in order, without the ones that do nothing."""
    for statement in body:
        inner = [*getattr(statement, "body", ()), *getattr(statement, "orelse", ())]
        if isinstance(statement, DEFINITIONS):
            yield statement
        elif inner and not _is_never_run(statement) and (working := list(_statements(inner))):
            yield from (statement, *working)
        elif not inner and not _is_idle(statement):
            yield statement


def _is_never_run(statement: ast.stmt) -> bool:
    test = getattr(statement, "test", None)
    return isinstance(test, ast.Constant) and not test.value and not getattr(statement, "orelse", ())


def _is_idle(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Constant() | ast.Name() | ast.Call(ast.Name("print"))) | ast.Assert(ast.Constant()):
            return True
        case ast.Assign([ast.Name(target)], ast.Name(source)):
            return target == source
    return isinstance(statement, NO_WORK)


def _live(statements: list[ast.stmt]) -> list[ast.stmt]:
    """Without assignments to variables that nothing reads."""
    loads = (node for each in statements for node in _own_nodes(each) if isinstance(node, ast.Name))
    read = {node.id for node in loads if isinstance(node.ctx, ast.Load)}

    def is_dead(statement: ast.stmt) -> bool:
        targets = statement.targets if isinstance(statement, ast.Assign) else [getattr(statement, "target", None)]
        is_an_assignment = isinstance(statement, ast.Assign | ast.AnnAssign)
        return is_an_assignment and all(isinstance(each, ast.Name) and each.id not in read for each in targets)

    live = [each for each in statements if not is_dead(each)]
    return live if len(live) == len(statements) else _live(live)


def _own_nodes(statement: ast.stmt) -> Iterator[ast.AST]:
    """A definition may read the variables around it. The body of a loop or a branch is met in its turn."""
    for child in ast.iter_child_nodes(one_spelling(statement, ())):
        if isinstance(statement, DEFINITIONS) or not isinstance(child, ast.stmt):
            yield from ast.walk(child)


def _last_line(statement: ast.stmt) -> int:
    return statement.lineno if hasattr(statement, "body") else statement.end_lineno or statement.lineno


class _Shape:
    """One statement. Variables and the attributes of `self` lose their names; libraries' names and numbers stay."""

    def __init__(self, statement: ast.stmt, libraries: Container[str]) -> None:
        self._libraries = libraries
        self.reads: set[str] = set()
        self.writes: set[str] = set()
        self.parts: list[Trait] = []
        self.whole = self._of(statement)[0]

    def _of(self, node: Any) -> tuple[Trait, int]:
        """With its size."""
        match node := one_spelling(node, self._libraries):
            case ast.Name(name) if name in KEPT_NAMES and name not in ("input", "id", "filter"):
                return trait(name), 1
            case ast.Name(name, context) | ast.Attribute(ast.Name("self"), name, context):
                key = name if isinstance(node, ast.Name) else f"self.{name}"
                (self.reads if isinstance(context, ast.Load) else self.writes).add(key)
                return trait(type(node).__name__), 1
            case ast.Constant(value):
                return trait("text" if isinstance(value, str) else repr(value)), 1
        return self._of_its_children(node)

    def _of_its_children(self, node: Any) -> tuple[Trait, int]:
        own = (each for each in ast.iter_child_nodes(node) if not isinstance(each, ast.stmt | ast.expr_context))
        children = [self._of(each) for each in own]
        shapes, size = [shape for shape, _size in children], 1 + sum(size for _shape, size in children)
        commutes = isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Mult)
        label = getattr(node, "attr", None) or getattr(node, "arg", None)
        shape = trait(type(node).__name__, label, *(sorted(shapes) if commutes else shapes))
        if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store) and isinstance(node.value, ast.Name):
            self.writes.add(node.value.id)
        if isinstance(node, ast.expr) and size >= SMALLEST_EXPRESSION:
            self.parts.append(shape)
        return shape, size
