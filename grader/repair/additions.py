"""Edits that bring in something which the student did not write there, made of what the function has at hand."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from grader.repair.functions import altered, written
from grader.repair.kinds import Confidence, Edit, EditKind
from grader.repair.survey import Surveyed
from grader.sandbox.fingerprints import Fingerprint, ValueKind
from grader.text import _

MOST_OF_A_KIND = 12
REDUCTIONS = ("sum", "mean", "max", "min", "argmax", "argmin", "norm", "var", "std")
OF_ANY_NUMBER = (
    (EditKind.SIGN, "-_a"),
    (EditKind.FACTOR, "2 * _a"),
    (EditKind.FACTOR, "_a / 2"),
    (EditKind.POWER, "_a ** 2"),
    (EditKind.POWER, "_a ** 0.5"),
    *((EditKind.MISSING_TERM, each) for each in ("1 + _a", "1 - _a")),
)
OF_ANY_ARRAY = tuple((EditKind.AXIS, each) for each in ("_a.sum()", "_a.mean()", "_a.sum(0)"))
OF_A_VECTOR = (*OF_ANY_ARRAY, (EditKind.AXIS, "_a.reshape(-1, 1)"), (EditKind.COPY, "_a * 1.0"))
"""Not `_a[:, None]`, which in a loop would add an axis at each turn, until memory ran out."""
OF_A_MATRIX = (
    (EditKind.TRANSPOSITION, "_a.T"),
    *OF_ANY_ARRAY,
    (EditKind.AXIS, "_a.sum(1)"),
    (EditKind.MISSING_CALL, "_a.clip(0)"),
    (EditKind.COPY, "_a * 1.0"),
)
"""For two axes or more. None adds an axis, since in a loop broadcasting would then grow the array at each turn."""


@dataclass(frozen=True)
class Scope:
    """What an edit in one function may use, as text."""

    surveyed: Surveyed

    @cached_property
    def values(self) -> dict[str, Fingerprint]:
        """Its names, and the entries of dicts that it reads, such as `self.cache["X"]`."""
        found = dict(self.surveyed.names)
        for node, value in self.surveyed.values.items():
            if _is_a_reference(node):
                found.setdefault(ast.unparse(node), value)
        return {text: value for text, value in found.items() if value.kind != ValueKind.OTHER}

    def of_kind(self, *kinds: ValueKind) -> list[str]:
        return [text for text, value in self.values.items() if value.kind in kinds][: 2 * MOST_OF_A_KIND]

    @cached_property
    def sizes(self) -> list[str]:
        """An expression for each distinct size in scope: `N` if there is such a name, or else `len(X)`."""
        by_value: dict[float, str] = {}
        for text in self.of_kind(ValueKind.INTEGER):
            by_value.setdefault(self.values[text].norm, text)
        for text in self.of_kind(ValueKind.FLOATS, ValueKind.INDICES):
            by_value.setdefault(self.values[text].shape[0], f"len({text})")
            by_value.setdefault(self.values[text].shape[-1], f"{text}.shape[-1]")
        return [text for size, text in by_value.items() if size > 1][:MOST_OF_A_KIND]

    @cached_property
    def unused_arrays(self) -> list[str]:
        read = self.surveyed.function.read_names
        return [text for text in self.of_kind(ValueKind.FLOATS) if text.isidentifier() and text not in read]

    def fitting(self, value: Fingerprint) -> list[str]:
        """The arrays that have a value's shape, then those that broadcast to it."""
        arrays = {text: self.values[text] for text in self.of_kind(ValueKind.FLOATS, ValueKind.INDICES)}
        same = [text for text, each in arrays.items() if each.shape == value.shape]
        sides = (*value.shape[:1], *value.shape[-1:])
        lines = [text for text, each in arrays.items() if each.size in sides and text not in same]
        return [*same, *lines][:MOST_OF_A_KIND] if value.is_array else []


def _is_a_reference(node: ast.AST) -> bool:
    match node:
        case ast.Name() | ast.Attribute(ast.Name()):
            return True
        case ast.Subscript(inner, ast.Constant(str()) | ast.Name()):
            return _is_a_reference(inner)
    return False


def other_names(node: ast.expr, scope: Scope) -> Iterator[Edit]:
    """Replace a variable or a number with a variable of the same kind, or with any if it could not be read."""
    value, parent = scope.surveyed.of(node), scope.surveyed.function.parents[node]
    is_a_size = _is_a_size(node) or (
        value and value.kind is ValueKind.INTEGER and isinstance(parent, ast.Assign | ast.Tuple)
    )
    if isinstance(node, ast.Constant):
        is_given_a_name = isinstance(parent, ast.Assign | ast.Tuple)
        may_stand_for_a_size = type(node.value) is int and (node.value > 1 or (node.value == 1 and is_given_a_name))
        others = scope.sizes if may_stand_for_a_size else []
        others = [*others, *scope.of_kind(ValueKind.NUMBER)] if value and node.value else others
    elif not (_is_a_reference(node) or is_a_size):
        return
    elif value is None:
        others = list(scope.values)
    elif value.is_array:
        arrays = scope.of_kind(ValueKind.FLOATS, ValueKind.INDICES)
        others = sorted(arrays, key=lambda text: scope.values[text].shape != value.shape)
    elif value.kind == ValueKind.INTEGER:
        others = [*scope.of_kind(ValueKind.INTEGER), *scope.sizes]
    else:
        others = scope.of_kind(value.kind)
    own = ast.unparse(node)
    for text in dict.fromkeys(each for each in others if each != own):
        yield Edit(EditKind.NAME, {node: written(text, node)}, recipe=f"{own} {text}", confidence=Confidence.REPLACES)


def _is_a_size(node: ast.expr) -> bool:
    match node:
        case ast.Call(ast.Name("len")) | ast.Subscript(ast.Attribute(attr="shape"), ast.Constant()):
            return True
    return False


def rescaled(node: ast.expr, scope: Scope) -> Iterator[Edit]:
    """Multiply or divide a result, or one of its terms, by a size, by 2 or by −1."""
    value = scope.surveyed.of(node)
    if value is None or not value.is_real:
        return
    for size in scope.sizes:
        words = _("This is `{size}` times too large.", size=size)
        yield Edit(EditKind.FACTOR, {node: written(f"_a / {size}", node, _a=node)}, words, f"/ {size}")
        words = _("This is `{size}` times too small.", size=size)
        yield Edit(EditKind.FACTOR, {node: written(f"_a * {size}", node, _a=node)}, words, f"* {size}")
    yield from _by_patterns(node, OF_ANY_NUMBER[:3])
    if value.axes > 2:  # as the scores of attention are
        yield from _by_patterns(node, [(EditKind.MISSING_FACTOR, f"_a / {size} ** 0.5") for size in scope.sizes])


def wrapped(node: ast.expr, scope: Scope) -> Iterator[Edit]:
    """Put one small operation around any part of an expression: a square, a transposition, a `+ 1`."""
    value = scope.surveyed.of(node)
    if isinstance(node, ast.Slice) and node.upper is None:
        yield Edit(EditKind.OFF_BY_ONE, {node: altered(node, upper=written("-1", node))})
    if value is None:
        return
    if value.kind == ValueKind.INTEGER and not isinstance(node, ast.Constant):
        yield from _by_patterns(
            node, [(EditKind.OFF_BY_ONE, "_a + 1"), (EditKind.OFF_BY_ONE, "_a - 1"), (EditKind.FACTOR, "2 * _a")]
        )
    if (value.is_real or value.is_array) and not isinstance(node, ast.Constant):
        yield from _by_patterns(node, OF_ANY_NUMBER)
    if value.is_array:
        yield from _by_patterns(node, OF_A_MATRIX if value.axes > 1 else OF_A_VECTOR)
        swaps = [f"_a.swapaxes({axis}, {axis + 1})" for axis in range(value.axes - 1) if value.axes > 2]
        yield from _by_patterns(node, [(EditKind.TRANSPOSITION, each) for each in swaps])


def with_a_keyword(node: ast.expr, scope: Scope) -> Iterator[Edit]:
    """A default that was not meant: it corrects the call, as surely as a changed argument does."""
    if isinstance(node, ast.Call):
        yield from _with_an_axis(node)
        yield from _with_another_divisor(node)
        yield from _passing_on(node, scope)
        if getattr(node.func, "attr", "").endswith("_like") and not node.keywords:
            yield Edit(EditKind.CONSTANT, {node: _with_keywords(node, "dtype=float")}, recipe="float")


def _with_an_axis(node: ast.Call) -> Iterator[Edit]:
    given = {each.arg for each in node.keywords}
    if getattr(node.func, "attr", "") == "squeeze" and not given:
        yield from (Edit(EditKind.AXIS, {node: altered(node, args=[*node.args, written(it, node)])}) for it in "01")
    if getattr(node.func, "attr", "") not in REDUCTIONS:
        return
    additions = ["keepdims=True"]
    if not given & {"axis", "dim"}:
        additions += ["axis=0", "axis=1", "axis=1, keepdims=True"]
    for text in (each for each in additions if not given & {"keepdims", "keepdim"} or "keepdims" not in each):
        yield Edit(EditKind.AXIS, {node: _with_keywords(node, text)})


def _with_another_divisor(node: ast.Call) -> Iterator[Edit]:
    """By default, torch divides a variance by N − 1, and numpy by N."""
    if getattr(node.func, "attr", "") in ("var", "std", "var_mean", "std_mean"):
        for text in ("unbiased=False", "ddof=1"):
            yield Edit(EditKind.CONSTANT, {node: _with_keywords(node, text)})


def _passing_on(node: ast.Call, scope: Scope) -> Iterator[Edit]:
    """A parameter that the function never reads may be meant for a function that it calls."""
    for name in (each for each in scope.surveyed.function.unread_parameters if each != "self"):
        words = _("`{name}` is not passed on here.", name=name)
        yield Edit(EditKind.MISSING_TERM, {node: _with_keywords(node, f"{name}={name}")}, words)


def _with_keywords(node: ast.Call, text: str) -> ast.Call:
    return altered(node, keywords=[*node.keywords, *written(f"f({text})", node).keywords])


def with_one_more(node: ast.expr, scope: Scope) -> Iterator[Edit]:
    """A variable as a further term or factor."""
    value = scope.surveyed.of(node)
    if value is None or not value.is_numeric:
        return
    names = [*scope.fitting(value), *scope.of_kind(ValueKind.NUMBER)]
    if value.kind == ValueKind.INTEGER:
        names = scope.of_kind(ValueKind.INTEGER)
    elif value.kind == ValueKind.NUMBER:
        names += scope.unused_arrays
    for name in names:
        yield from _by_patterns(node, [(EditKind.MISSING_FACTOR, f"_a {sign} {name}") for sign in "*/"])
        yield from _by_patterns(node, [(EditKind.MISSING_TERM, f"_a {sign} {name}") for sign in "+-"])


def with_a_term(node: ast.expr, scope: Scope) -> Iterator[Edit]:
    """A small expression as a further term or factor of a whole result: a penalty, a gate, a complement."""
    value = scope.surveyed.of(node)
    if value is None or not value.is_real:
        return
    zeros = [text for text in scope.of_kind(ValueKind.INTEGER) if not scope.values[text].norm]  # a strength that is off
    numbers, arrays = (
        [*scope.of_kind(ValueKind.NUMBER), *zeros][:MOST_OF_A_KIND],
        scope.of_kind(ValueKind.FLOATS)[:MOST_OF_A_KIND],
    )
    terms, factors = [], [f"{sign} (1 - {each})" for each in numbers for sign in "*/"]
    for array in scope.fitting(value):
        terms += [f"{sign} {number} * {array}" for number in numbers for sign in ("+", "+ 2 *")]
        factors += [f"* ({array} > 0)", f"* (1 - {array})"]
    if not value.is_array:
        terms += [
            f"+ {half}{number} * ({array} ** 2).sum()"
            for number in numbers
            for array in arrays
            for half in ("0.5 * ", "")
        ]
    yield from _by_patterns(node, [(EditKind.MISSING_TERM, f"_a {term}") for term in terms])
    yield from _by_patterns(node, [(EditKind.MISSING_FACTOR, f"_a {factor}") for factor in factors])


def _by_patterns(node: ast.expr, patterns: Iterable[tuple[EditKind, str]]) -> Iterator[Edit]:
    return (Edit(kind, {node: written(pattern, node, _a=node)}, recipe=pattern) for kind, pattern in patterns)
