"""A student's function as a tree that can be edited, and compiled to stand in for the one that is loaded."""

import ast
import marshal
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from types import CodeType
from typing import Any, TypeGuard, TypeVar

from grader.sandbox.fingerprints import TICK
from grader.sandbox.requests import Swap
from grader.submission.program import Place
from grader.submission.source import Source

Node = TypeVar("Node", bound=ast.AST)
Changes = Mapping[ast.AST, ast.AST | list[ast.stmt]]
"""For each node, what takes its place. A statement may become several."""

POSITION = ("lineno", "col_offset", "end_lineno", "end_col_offset")


@dataclass(frozen=True, eq=False)
class Function:
    """A `def` or a `lambda` at the top level or in a class. A `lambda` stands as a `def` that only returns."""

    path: str
    origin: str
    owner: ast.ClassDef | None
    node: ast.FunctionDef
    constants: Mapping[str, tuple[str, ast.Constant]] = field(default_factory=dict)
    """The numbers that its file names at the top level, each with its origin."""
    knows_its_class: bool = False
    """As it was loaded, it names `super`. Code that stands in for it must have the same closure."""
    classes: tuple[ast.ClassDef, ...] = ()
    """Those of its file. A helper that takes `self` is given an object of one of them."""

    @property
    def key(self) -> Place:
        """Where its `def` stands, which no edit changes."""
        return self.origin, self.node.lineno

    @property
    def name(self) -> str:
        return f"{self.owner.name}.{self.node.name}" if self.owner else self.node.name

    @property
    def lines(self) -> range:
        return range(self.node.body[0].lineno, (self.node.end_lineno or 0) + 1)

    @property
    def parameters(self) -> list[str]:
        return [each.arg for each in (*self.node.args.posonlyargs, *self.node.args.args, *self.node.args.kwonlyargs)]

    @property
    def named_numbers(self) -> dict[str, tuple[str, ast.Constant]]:
        """Those constants, and its own defaults."""
        signature = self.node.args
        defaults = dict(
            zip(reversed([each.arg for each in signature.args]), reversed(signature.defaults), strict=False)
        )
        numbers = {name: (self.origin, each) for name, each in defaults.items() if _is_a_number(each)}
        return {name: each for name, each in self.constants.items() if name not in self.parameters} | numbers

    @cached_property
    def parents(self) -> dict[ast.AST, ast.AST]:
        return {child: node for node in ast.walk(self.node) for child in ast.iter_child_nodes(node)}

    @cached_property
    def read_names(self) -> set[str]:
        return {node.id for node in self.parents if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}

    @property
    def unread_parameters(self) -> list[str]:
        return [name for name in self.parameters if name not in self.read_names]

    @cached_property
    def latest_variables(self) -> list[str]:
        """The names that it sets, from the last line up."""
        stored = [node for node in self.parents if isinstance(node, ast.Name) and is_stored(node)]
        return list(dict.fromkeys(node.id for node in sorted(stored, key=lambda node: -node.lineno)))

    @cached_property
    def lost_variables(self) -> set[str]:
        """Those whose last mention gives them, or an entry of them, a value."""
        mentions = [node for node in self.parents if isinstance(node, ast.Name)]
        last = {node.id: node for node in sorted(mentions, key=lambda node: (node.lineno, -node.col_offset))}
        return {name for name, node in last.items() if is_stored(node) or is_stored(self.parents[node])}

    def edited(self, changes: Changes) -> "Function":
        """Only the nodes on the way to a change are copied, so this is quick."""
        on_the_way = set()
        for node in changes:
            while (parent := self.parents.get(node)) and parent not in on_the_way:
                on_the_way.add(node := parent)

        def rebuilt(node: ast.AST) -> Any:
            if node in changes:
                return changes[node]
            return copied(node, rebuilt) if node in on_the_way else node

        return replace(self, node=rebuilt(self.node))

    def compiled(self, has_a_while: bool = True) -> Swap | None:
        """A method is compiled in a class of its own name, which `super()` and private names need."""
        node: ast.stmt = _with_bounded_loops(self.node) if has_a_while else self.node
        if self.knows_its_class:
            node = altered(node, body=[*vars(node)["body"], written("return None if True else __class__", node)])
        if self.owner:
            node = altered(self.owner, body=[node], bases=[], keywords=[], decorator_list=[])
        try:
            with warnings.catch_warnings(action="ignore"):
                code = compile(ast.Module([node], []), self.origin, "exec", dont_inherit=True)
        except (SyntaxError, ValueError, RecursionError):
            return None
        for name in self.name.split("."):
            code = _inside(code, name)
        return Swap(self.path, self.origin, marshal.dumps(code))

    @cached_property
    def has_a_while(self) -> bool:
        return any(isinstance(node, ast.While) for node in self.parents)


@dataclass(frozen=True, eq=False)
class Patch:
    """The functions that have been edited so far, by their keys."""

    functions: Mapping[Place, Function]

    @cached_property
    def swaps(self) -> dict[Place, Swap]:
        return {key: swap for key, function in self.functions.items() if (swap := function.compiled())}

    def with_edit(self, function: Function, changes: Changes) -> "Patch":
        """The edited tree is copied, so that it shares no node and can be edited again."""
        return Patch({**self.functions, function.key: replace(function, node=fresh(function.edited(changes).node))})

    def swaps_with(self, function: Function, changes: Changes) -> tuple[Swap, ...] | None:
        """What a child needs to try one more edit. None if the edit does not compile."""
        swap = function.edited(changes).compiled(function.has_a_while)
        return tuple((self.swaps | {function.key: swap}).values()) if swap else None


UNEDITED = Patch({})


def functions_in(source: Source) -> Iterator[Function]:
    constants, classes = {}, tuple(it.node for it in source.parsed.statements if isinstance(it.node, ast.ClassDef))
    for statement in source.parsed.statements:
        match statement.node:
            case ast.Assign([ast.Name(name)], value) if _is_a_number(value):
                constants[name] = statement.origin, value
    for statement in source.parsed.statements:
        owner = statement.node if isinstance(statement.node, ast.ClassDef) else None
        for node in owner.body if owner else [statement.node]:
            if isinstance(node, ast.FunctionDef):
                names_super = owner is not None and any(getattr(each, "id", "") == "super" for each in ast.walk(node))
                yield Function(source.path, statement.origin, owner, node, constants, names_super, classes)
            elif isinstance(node, ast.Assign | ast.AnnAssign):
                yield from (
                    Function(source.path, statement.origin, None, each, constants, classes=classes)
                    for each in _lambdas_in(node)
                )


def is_stored(node: ast.AST) -> bool:
    return isinstance(getattr(node, "ctx", None), ast.Store)


def _is_a_number(node: ast.AST) -> TypeGuard[ast.Constant]:
    return isinstance(node, ast.Constant) and type(node.value) in (int, float)


def _lambdas_in(node: ast.AST) -> Iterator[ast.FunctionDef]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Lambda):
            returned = ast.copy_location(ast.Return(child.body), child.body)
            yield altered(written("def f(): pass", child), name="<lambda>", args=child.args, body=[returned])
        else:
            yield from _lambdas_in(child)


def _inside(code: CodeType, name: str) -> CodeType:
    """With type parameters, a definition lies one level further in."""
    inner = [each for each in code.co_consts if isinstance(each, CodeType) and name in each.co_name]
    return inner[-1] if inner[-1].co_name == name else _inside(inner[-1], name)


def altered(node: Node, **fields: object) -> Node:
    twin = node.__class__.__new__(node.__class__)
    vars(twin).update(vars(node), **fields)
    return twin


def copied(node: Node, child_for: Callable[[Any], Any]) -> Node:
    """The node, with what `child_for` makes of each of its children."""
    twin = node.__class__.__new__(node.__class__)
    fields = vars(twin)
    for name, value in vars(node).items():
        if isinstance(value, list):
            fields[name] = []
            for item in value:
                child = child_for(item) if isinstance(item, ast.AST) else item
                fields[name] += child if isinstance(child, list) else [child]
        else:
            fields[name] = child_for(value) if isinstance(value, ast.AST) else value
    return twin


def fresh(node: Node) -> Node:
    return copied(node, fresh)


def position_of(node: Any) -> dict[str, Any]:
    return {name: getattr(node, name) for name in POSITION}


def written(pattern: str, at: ast.AST, **parts: ast.AST) -> Any:
    """An expression or a statement from its text, placed where `at` is. A name among `parts` stands for that node."""
    position = position_of(at)

    def filled(node: Any) -> Any:
        if isinstance(node, ast.Name) and node.id in parts:
            return parts[node.id]
        if not node._fields:  # an operator, or `Load`
            return node
        twin = copied(node, filled)
        if hasattr(node, "lineno"):
            vars(twin).update(position)
        return twin

    statement = _parsed(pattern)
    return filled(statement.value if isinstance(statement, ast.Expr) else statement)


@cache
def _parsed(pattern: str) -> ast.stmt:
    return ast.parse(pattern).body[0]


def _with_bounded_loops(node: Any) -> Any:
    twin = copied(node, _with_bounded_loops)
    if isinstance(twin, ast.While):
        twin.test = written(f"{TICK}() and _a", twin.test, _a=twin.test)
    return twin
