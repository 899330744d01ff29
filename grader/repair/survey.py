"""One run of the student's code, in which every expression tells what it gave."""

import ast
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from grader.repair.functions import Function, copied, written
from grader.sandbox.fingerprints import NOTE, Fingerprint, ValueKind
from grader.sandbox.replies import Outcome
from grader.sandbox.requests import Swap

NOTED = (ast.Name, ast.Attribute, ast.Subscript, ast.BinOp, ast.UnaryOp, ast.Call, ast.Compare, ast.IfExp)
OPAQUE = (ast.JoinedStr, ast.pattern, ast.arguments, ast.Raise, ast.Assert)
"""What is in these is neither noted nor edited."""
MOST_NAMES = 40

Run = Callable[[Sequence[Swap]], Outcome]
"""Surveys one case, with these swaps."""


@dataclass(frozen=True)
class Surveyed:
    """A function that ran."""

    function: Function
    lines: frozenset[int]
    values: Mapping[ast.AST, Fingerprint]
    """For each expression that was reached."""
    names: Mapping[str, Fingerprint]
    """Its arguments, its variables and the attributes of `self`, used or not."""

    def of(self, node: ast.AST) -> Fingerprint | None:
        if isinstance(node, ast.Constant) and type(node.value) in (int, float):
            return Fingerprint(0, ValueKind.INTEGER if isinstance(node.value, int) else ValueKind.NUMBER)
        return self.values.get(node)

    @cached_property
    def statements(self) -> list[ast.stmt]:
        """Those that ran, in the order of the text."""
        found = [node for node in self.function.parents if isinstance(node, ast.stmt) and not _is_idle(node)]
        ran = [node for node in found if not self.lines.isdisjoint(range(node.lineno, _last_line_of_its_own(node) + 1))]
        return sorted(ran, key=lambda node: (node.lineno, node.col_offset))


@dataclass(frozen=True)
class Survey:
    functions: tuple[Surveyed, ...]
    steps: int
    """What a run costs, by a measure that a busy machine does not change."""

    @property
    def distinct_values(self) -> tuple[Fingerprint, ...]:
        """Its numbers and arrays, with nothing that tells where in the code they were."""
        values = (value for each in self.functions for value in (*each.values.values(), *each.names.values()))
        return tuple(sorted({each._replace(number=0) for each in values if each.kind != ValueKind.OTHER}))


def survey(run: Run, functions: Iterable[Function], standing: Mapping[tuple[str, int], Swap]) -> Survey:
    """Run twice: to see which functions run, then with those instrumented. `standing` holds the edits so far."""
    plain = run(list(standing.values()))
    ran = dict(plain.work)
    lines = {each: frozenset(line for line in each.lines if (each.origin, line) in ran) for each in functions}
    subjects: list[tuple[Function, ast.AST | str]] = []
    noting = {each.key: _Noting(each, subjects).function().compiled() for each in lines if lines[each]}
    noted = run([*filter(None, {**standing, **noting}.values())])

    values: dict[Function, dict[Any, Fingerprint]] = {each: {} for each in lines if lines[each]}
    for value in noted.fingerprints:
        if value.number in range(len(subjects)):
            function, subject = subjects[value.number]
            values[function].setdefault(subject, value)
    found = []
    for function, of_it in values.items():
        names = {name: value for name, value in of_it.items() if isinstance(name, str)}
        expressions = {node: value for node, value in of_it.items() if not isinstance(node, str)}
        found.append(Surveyed(function, lines[function], expressions, names))
    return Survey(tuple(found), plain.steps)


def expressions_in(statement: ast.AST) -> Iterator[ast.expr]:
    """A statement's own expressions, outermost first: not its nested statements, its targets or what it calls."""
    for name, child in ast.iter_fields(statement):
        if name in ("annotation", "returns"):
            continue
        for node in child if isinstance(child, list) else [child]:
            if not isinstance(node, ast.AST) or isinstance(node, (ast.stmt, *OPAQUE)):
                continue
            is_called = isinstance(statement, ast.Call) and name == "func"
            is_a_target = isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)
            if isinstance(node, ast.expr) and not is_called and not is_a_target:
                yield node
            yield from expressions_in(node)


class _Noting:
    """Puts a call to `NOTE` around each expression of a function."""

    def __init__(self, function: Function, subjects: list[tuple[Function, ast.AST | str]]) -> None:
        self._function, self._subjects = function, subjects
        statements = [node for node in function.parents if isinstance(node, ast.stmt) and not isinstance(node, OPAQUE)]
        self._noted = {node for each in statements for node in expressions_in(each) if isinstance(node, NOTED)}

    def function(self) -> Function:
        node = self._function.node
        arguments = [each.arg for each in (*node.args.posonlyargs, *node.args.args, *node.args.kwonlyargs)]
        twin = copied(node, self._rewritten)
        twin.body[:0] = self._noting_names([*arguments, *self._attributes()], node.body[0])
        return replace(self._function, node=twin)

    def _attributes(self) -> list[str]:
        """All that the class names on `self`, with the entries of its dicts."""
        names = []
        for node in ast.walk(self._function.owner) if self._function.owner else ():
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
            return written(f"{NOTE}(_n, _a)", node, _n=self._number(node, node), _a=twin)
        if isinstance(node, ast.For):
            twin.body[:0] = self._noting_names(_bound_in(node.target), node)
        if isinstance(node, ast.Assign):
            return [twin, *self._noting_names([name for target in node.targets for name in _bound_in(target)], node)]
        return twin

    def _noting_names(self, names: Iterable[str], at: ast.AST) -> list[ast.stmt]:
        pattern = f"try: {NOTE}(_n, _a)\nexcept Exception: pass"
        return [written(pattern, at, _n=self._number(name, at), _a=written(name, at)) for name in names]

    def _number(self, subject: ast.AST | str, at: ast.AST) -> ast.AST:
        self._subjects.append((self._function, subject))
        return ast.copy_location(ast.Constant(len(self._subjects) - 1), at)


def _bound_in(target: ast.AST) -> list[str]:
    return [node.id for node in ast.walk(target) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]


def _is_idle(node: ast.stmt) -> bool:
    """A docstring, a `print`, an import or an assertion is never the line at fault."""
    match node:
        case ast.Expr(ast.Constant() | ast.Call(ast.Name("print"))):
            return True
    return isinstance(node, (*OPAQUE, ast.Import, ast.ImportFrom, ast.FunctionDef, ast.Try, ast.Pass, ast.Global))


def _last_line_of_its_own(node: ast.stmt) -> int:
    body = getattr(node, "body", None)
    return max(body[0].lineno - 1, node.lineno) if body else node.end_lineno or node.lineno
