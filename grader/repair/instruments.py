"""Rewrites a function so that each statement and each expression reports to `sandbox/child/recorder.py`."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from grader.repair.functions import Function, altered, copied, is_stored, position_of, written
from grader.sandbox.fingerprints import RECORD, RETURNS

NOTED = (ast.Name, ast.Attribute, ast.Subscript, ast.BinOp, ast.UnaryOp, ast.Call, ast.Compare, ast.IfExp)
OPAQUE = (ast.JoinedStr, ast.pattern, ast.arguments, ast.Raise, ast.Assert)
"""What is in these is neither noted nor edited."""
SIMPLE = (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Expr, ast.Return)
MOST_NAMES = 40
CALL = "_grader_call"


def expressions_in(statement: ast.AST) -> Iterator[ast.expr]:
    """A statement's own expressions, outermost first: not its nested statements, its targets or what it calls.

    What it calls on `self` does count, since another statement may have built that.
    """
    for name, child in ast.iter_fields(statement):
        if name in ("annotation", "returns") or isinstance(statement, OPAQUE):
            continue
        for node in child if isinstance(child, list) else [child]:
            if not isinstance(node, ast.AST) or isinstance(node, (ast.stmt, *OPAQUE)):
                continue
            is_called = isinstance(statement, ast.Call) and name == "func"
            is_a_target = isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)
            if isinstance(node, ast.expr) and (not is_called or is_on_self(node)) and not is_a_target:
                yield node
            yield from expressions_in(node)


def is_on_self(node: ast.AST) -> bool:
    return isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id == "self"


class Instrumenter:
    """`numbered` gains an entry for each statement, expression and name that will report."""

    def __init__(self, function: Function, numbered: list[tuple[Function, ast.AST | str]]) -> None:
        self._function, self._numbered = function, numbered
        statements = [node for node in function.parents if isinstance(node, ast.stmt)]
        self._noted = {node for each in statements for node in expressions_in(each) if isinstance(node, NOTED)}

    def function(self) -> Function:
        node, parameters = self._function.node, self._function.parameters
        twin, first = copied(node, self._rewritten), node.body[0]
        start = written(f"{CALL} = {RECORD}({tuple(parameters)})", first)
        twin.body[:0] = [start, *self._describing([*parameters, *self._attributes()], first)]
        return replace(self._function, node=twin)

    def _attributes(self) -> list[str]:
        """All that the class names on `self`, with the entries of its dicts."""
        function, names = self._function, []
        owners = [function.owner] if function.owner else function.classes if "self" in function.parameters else []
        for node in (each for owner in owners for each in ast.walk(owner)):
            match node:
                case ast.Attribute(ast.Name("self")) | ast.Subscript(
                    ast.Attribute(ast.Name("self")), ast.Constant(str())
                ):
                    names.append(ast.unparse(node))
                case ast.Assign([ast.Attribute(ast.Name("self"), name)], ast.Dict(keys)):
                    names += [f"self.{name}[{key.value!r}]" for key in keys if isinstance(key, ast.Constant)]
        return list(dict.fromkeys(names))[:MOST_NAMES]

    def _rewritten(self, node: Any) -> Any:
        twin = copied(node, self._rewritten)
        if node in self._noted:
            return self._noting(node, twin, self._makes(node))
        if isinstance(node, ast.For):
            twin.iter = self._header(node, twin.iter)
            twin.body[:0] = self._describing(_bound_in(node.target), node)
        if isinstance(node, ast.If | ast.While):
            twin.test = self._header(node, twin.test)
        if not isinstance(node, SIMPLE):
            return twin
        block = written(f"with {CALL}.statement(_n, _s): pass", node, **self._about(node))
        block.body = [twin]
        if isinstance(node, ast.AugAssign):
            before, after = (self._noting_the_target(node, twin.target, makes) for makes in (False, True))
            block.body = [before, twin, after]
        targets = node.targets if isinstance(node, ast.Assign) else []
        return [block, *self._describing([name for target in targets for name in _bound_in(target)], node)]

    def _header(self, node: ast.stmt, expression: ast.expr) -> Any:
        return written(f"{CALL}.end({CALL}.start(_n), _s, _a)", expression, _a=expression, **self._about(node))

    def _about(self, node: ast.stmt) -> dict[str, ast.AST]:
        return {"_n": self._number(node, node), "_s": _constant(tuple(_stored_by(node)), node)}

    def _noting(self, node: ast.expr, value: ast.expr, makes: bool) -> Any:
        parent = self._function.parents.get(node)
        is_looked_into = isinstance(parent, ast.Subscript | ast.Attribute) and parent.value is node
        about = [_constant(each, node) for each in (_name_of(node), makes, not is_looked_into)]
        return _recording("note", [self._number(node, node), *about, value], node)

    def _noting_the_target(self, node: ast.AugAssign, target: ast.expr, makes: bool) -> ast.stmt:
        loaded = altered(target, ctx=ast.Load())
        return ast.copy_location(ast.Expr(self._noting(node.target, loaded, makes)), node)

    def _makes(self, node: ast.expr) -> bool:
        """Whether it gives a value of its own: it computes or selects, and does not merely refer to one."""
        match node:
            case ast.Attribute(attr="T") | ast.Subscript(slice=ast.Slice() | ast.Tuple()):
                return True
            case ast.Subscript():
                return isinstance(self._function.parents[node], SIMPLE)
        return not isinstance(node, ast.Name | ast.Attribute)

    def _describing(self, names: Iterable[str], at: ast.AST) -> list[ast.stmt]:
        pattern = f"try: {CALL}.describe(_n, _a)\nexcept Exception: pass"
        return [written(pattern, at, _n=self._number(name, at), _a=written(name, at)) for name in names]

    def _number(self, subject: ast.AST | str, at: ast.AST) -> ast.AST:
        self._numbered.append((self._function, subject))
        return _constant(len(self._numbered) - 1, at)


def _recording(method: str, arguments: list[Any], at: ast.AST) -> ast.Call:
    """A call of the recorder. There is one for each expression, so it is built without `written`, which is slower."""
    place = position_of(at)
    recorder = ast.Name(CALL, ast.Load(), **place)
    return ast.Call(ast.Attribute(recorder, method, ast.Load(), **place), arguments, [], **place)


def _constant(value: Any, at: ast.AST) -> ast.AST:
    return ast.Constant(value, **position_of(at))


def _name_of(node: ast.AST) -> str:
    return node.id if isinstance(node, ast.Name) else f".{node.attr}" if isinstance(node, ast.Attribute) else ""


def _stored_by(statement: ast.stmt) -> Iterator[str]:
    """The variables and attributes that it sets, or whose object it may change, as in `losses.append(loss)`."""
    waiting: list[Any] = [*getattr(statement, "targets", ()), getattr(statement, "target", None)]
    match statement:
        case ast.Return():
            yield RETURNS
        case ast.Expr(ast.Call(ast.Attribute(ast.Name("self"), "register_buffer"), [ast.Constant(str(name)), *_])):
            yield f".{name}"
        case ast.Expr(ast.Call(ast.Attribute(receiver))) if _name_of(receiver) != "self":
            waiting.append(receiver)
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.Tuple | ast.List):
            waiting += node.elts
        elif isinstance(node, ast.Subscript | ast.Starred):
            waiting.append(node.value)
        elif isinstance(node, ast.Name | ast.Attribute):
            yield _name_of(node)


def _bound_in(target: ast.AST) -> list[str]:
    return [node.id for node in ast.walk(target) if isinstance(node, ast.Name) and is_stored(node)]
