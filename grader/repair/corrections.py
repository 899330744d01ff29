"""Edits that take away or replace something which the student wrote. They are tried first: their line is the surest."""

import ast
import difflib
from collections.abc import Iterator
from itertools import combinations, product

import numpy as np

from grader.repair.functions import Changes, altered, written
from grader.repair.instruments import expressions_in
from grader.repair.kinds import Edit, EditKind
from grader.repair.replacement import LOADED_NUMPY
from grader.repair.survey import Surveyed
from grader.sandbox.fingerprints import ValueKind
from grader.text import _

OPERATORS: dict[type[ast.AST], tuple[type[ast.operator], ...]] = {
    ast.Add: (ast.Sub, ast.Mult),
    ast.Sub: (ast.Add, ast.Div),
    ast.Mult: (ast.Div, ast.Pow, ast.Add, ast.FloorDiv),
    ast.Div: (ast.Mult, ast.FloorDiv, ast.Sub),
    ast.FloorDiv: (ast.Div, ast.Mod),
    ast.Pow: (ast.Mult,),
    ast.Mod: (ast.FloorDiv,),
    ast.BitXor: (ast.Pow,),
    ast.BitAnd: (ast.BitOr,),
    ast.BitOr: (ast.BitAnd,),
}
COMPARISONS = ((ast.Lt, ast.Gt, ast.LtE, ast.GtE, ast.Eq, ast.NotEq), (ast.Is, ast.IsNot), (ast.In, ast.NotIn))
FAMILIES = (
    ("sum", "mean", "max"),
    ("max", "min", "argmax", "maximum"),
    ("maximum", "minimum"),
    ("min", "minimum", "argmin"),
    ("argmax", "argmin"),
    ("zeros", "ones"),
    ("zeros_like", "ones_like"),
    ("sqrt", "abs", "square", "sign"),
    ("exp", "log", "expm1"),
    ("log", "log10", "log2", "log1p"),
    ("tanh", "tan", "cosh", "sinh"),
    ("rand", "randn"),
    ("var", "std"),
    ("any", "all"),
    ("floor", "ceil"),
    ("softmax", "log_softmax"),
    ("reshape", "transpose"),
    ("train", "eval"),
    ("chunk", "split"),
    ("cat", "stack"),
    ("repeat", "tile"),
    ("sigmoid", "tanh", "relu"),
)
KNOWN_FUNCTIONS = sorted({*dir(np), *dir(np.ndarray), *(name for family in FAMILIES for name in family)})
FLOORS = ("max", "maximum", "clip", "clamp", "clamp_min")
MASKS = ("masked_fill", "masked_fill_", "where")
PRODUCTS = ("dot", "matmul", "mm", "outer")
ARRANGEMENTS = (
    *(
        f"{first} @ {second}"
        for a, b in ("ab", "ba")
        for first in (f"_{a}", f"_{a}.T")
        for second in (f"_{b}", f"_{b}.T")
    ),
    "_a * _b",
    "_a[:, None] * _b",
)


def of_an_expression(node: ast.expr, surveyed: Surveyed) -> Iterator[Edit]:
    if factors := _factors(node, surveyed):
        a, b = (each.value if isinstance(each, ast.Attribute) and each.attr == "T" else each for each in factors)
        yield from (Edit(EditKind.PRODUCT, {node: written(each, node, _a=a, _b=b)}) for each in ARRANGEMENTS)
    match node:
        case ast.BinOp():
            yield from _of_an_operation(node, surveyed)
        case ast.UnaryOp(op, operand):
            yield Edit(
                EditKind.SIGN if isinstance(op, ast.USub) else EditKind.COMPARISON, {node: operand}, recipe="unary"
            )
        case ast.Compare() | ast.BoolOp() | ast.IfExp():
            yield from _of_a_condition(node)
        case ast.Constant():
            yield from _of_a_constant(node)
        case ast.Call():
            yield from _of_a_call(node, surveyed)
        case _:
            yield from _of_an_access(node, surveyed)


def _factors(node: ast.expr, surveyed: Surveyed) -> tuple[ast.expr, ast.expr] | None:
    def is_a_matrix(each: ast.expr) -> bool:
        return (value := surveyed.of(each)) is not None and value.axes == 2

    match node:
        case ast.BinOp(a, ast.MatMult(), b):
            return a, b
        case ast.BinOp(a, ast.Mult(), b) if is_a_matrix(a) and is_a_matrix(b) and surveyed.of(node) is None:
            return a, b
        case ast.Call(ast.Attribute(a, name), [b]) | ast.Call(ast.Attribute(attr=name), [a, b]) if name in PRODUCTS:
            return a, b
    return None


def _of_an_operation(node: ast.BinOp, surveyed: Surveyed) -> Iterator[Edit]:
    left, right, is_additive = node.left, node.right, isinstance(node.op, ast.Add | ast.Sub)
    for other in OPERATORS.get(type(node.op), ()):
        if other is not ast.Pow or isinstance(right, ast.Constant) or not _is_an_integer(right, surveyed):
            kind = EditKind.SIGN if is_additive and other in (ast.Add, ast.Sub) else EditKind.OPERATOR
            yield Edit(kind, {node: altered(node, op=other())}, recipe=f"{type(node.op)} {other}")
    for kept, dropped in ((left, right), (right, left)):
        yield Edit(EditKind.EXTRA, {node: kept}, recipe=f"without {ast.dump(dropped)}")
    if isinstance(node.op, ast.Sub | ast.Div):
        yield Edit(EditKind.ORDER, {node: altered(node, left=right, right=left)}, recipe="swapped")
    yield from (Edit(EditKind.BRACKETS, {node: each}) for each in _regrouped(node))


def _regrouped(node: ast.BinOp) -> Iterator[ast.AST]:
    match node.left:
        case ast.BinOp(first, _op, second):
            yield altered(node.left, left=first, right=altered(node, left=second))
        case ast.Call(args=[inner, *others]) if isinstance(node.op, ast.Pow | ast.Add | ast.Sub):
            yield altered(node.left, args=[altered(node, left=inner), *others])
        case ast.Call(ast.Attribute(inner) as method) if isinstance(node.op, ast.Pow):
            yield altered(node.left, func=altered(method, value=altered(node, left=inner)))
    if isinstance(node.right, ast.BinOp):
        yield altered(node.right, left=altered(node, right=node.right.left))


def _is_an_integer(node: ast.expr, surveyed: Surveyed) -> bool:
    return (value := surveyed.of(node)) is not None and value.kind == ValueKind.INTEGER


def _of_a_condition(node: ast.Compare | ast.BoolOp | ast.IfExp) -> Iterator[Edit]:
    if isinstance(node, ast.IfExp):
        yield Edit(EditKind.ORDER, {node: altered(node, body=node.orelse, orelse=node.body)})
    elif isinstance(node, ast.BoolOp):
        yield Edit(
            EditKind.COMPARISON, {node: altered(node, op=ast.Or() if isinstance(node.op, ast.And) else ast.And())}
        )
        yield from (Edit(EditKind.COMPARISON, {node: kept}) for kept in node.values)
    else:
        family = next(each for each in COMPARISONS if type(node.ops[0]) in each)
        for other in (each for each in family if not isinstance(node.ops[0], each)):
            changed = altered(node, ops=[other(), *node.ops[1:]])
            yield Edit(EditKind.COMPARISON, {node: changed}, recipe=f"{type(node.ops[0])} {other}")


def _of_a_constant(node: ast.Constant) -> Iterator[Edit]:
    others = other_numbers(node.value) if isinstance(node.value, int | float) else []
    for text in others:
        yield Edit(EditKind.CONSTANT, {node: written(text, node)}, recipe=f"{node.value!r} {text}")


def other_numbers(number: float) -> list[str]:
    """What may have been meant, as text."""
    if isinstance(number, bool):
        return [repr(not number)]
    half = number // 2 if number % 2 == 0 else number / 2
    others = [number - 1, number + 1, half, 2 * number, -number, 0, 1, 2, 0.5, float(number)]
    if 0 < number < 1:
        others += [round(each, 15) for each in (10 * number, number / 10, 1 - number, 1 - 10 * (1 - number))]
    return list(dict.fromkeys(repr(each) for each in others if repr(each) != repr(number)))


def _with_another_function(node: ast.Call, name: str, surveyed: Surveyed) -> Iterator[Edit]:
    def calling(other: str) -> Changes:
        field = "attr" if isinstance(node.func, ast.Attribute) else "id"
        return {node: altered(node, func=altered(node.func, **{field: other}))}

    meant = [each for family in FAMILIES if name in family for each in family]
    if name and surveyed.of(node) is None and name not in KNOWN_FUNCTIONS:  # the call failed, and may be misspelt
        meant += difflib.get_close_matches(name, KNOWN_FUNCTIONS, 2, 0.75)
    for other in dict.fromkeys(each for each in meant if each != name):
        yield Edit(EditKind.FUNCTION, calling(other), recipe=name + other)
    if name.endswith("_") and not name.endswith("__"):
        yield Edit(EditKind.COPY, calling(name[:-1]), _("This call changes its tensor in place."), "anew")


def _of_a_call(node: ast.Call, surveyed: Surveyed) -> Iterator[Edit]:
    name = getattr(node.func, "attr", getattr(node.func, "id", ""))
    yield from _with_another_function(node, name, surveyed)
    operands = [node.func.value, *node.args] if isinstance(node.func, ast.Attribute) else node.args
    for position, operand in enumerate(operands):
        value = surveyed.of(operand)
        if value and (value.is_array or value.is_real) and not isinstance(operand, ast.Constant):
            yield Edit(EditKind.EXTRA, {node: operand}, recipe=f"without {name} {position}")
            if name == "norm":
                yield Edit(EditKind.POWER, {node: written("(_a * _a).sum()", node, _a=operand)})
    for keyword in node.keywords:
        others = [each for each in node.keywords if each is not keyword]
        kind = EditKind.AXIS if keyword.arg in ("axis", "dim") else EditKind.CONSTANT
        yield Edit(kind, {node: altered(node, keywords=others)}, recipe=f"without {keyword.arg}")
    yield from (Edit(EditKind.ORDER, {node: altered(node, args=each)}) for each in _with_two_swapped(node.args))
    if name in MASKS:
        fills = (each for each in node.args if isinstance(getattr(each, "operand", each), ast.Constant))
        yield from (Edit(EditKind.CONSTANT, {each: written("-float('inf')", each)}) for each in fills)
    if name == "zip":
        yield from _paired_by_key(node)
    if name in FLOORS:
        yield from _with_a_sum_for_a_floor(node, operands, surveyed)
    if name in ("reshape", "view") and isinstance(node.func, ast.Attribute):
        yield from _with_axes_in_order(node, node.func.value, surveyed)


def _paired_by_key(node: ast.Call) -> Iterator[Edit]:
    match node.args:
        case [ast.Call(ast.Attribute(keys)) | keys, ast.Call(ast.Attribute(table, "values")) as values]:
            by_key = written("map(_a.get, _b)", values, _a=table, _b=keys)
            yield Edit(EditKind.ORDER, {values: by_key}, _("This pairs two dicts by position, and not by key."))


def _with_a_sum_for_a_floor(node: ast.Call, operands: list[ast.expr], surveyed: Surveyed) -> Iterator[Edit]:
    """A small number is used as a lower bound, where it should be added."""
    given = [each for each in (*operands, *(it.value for it in node.keywords)) if _is_real(each, surveyed)]
    if len(given) == 2:
        yield Edit(EditKind.FUNCTION, {node: written("_a + _b", node, _a=given[0], _b=given[1])}, recipe="sum")


def _is_real(node: ast.expr, surveyed: Surveyed) -> bool:
    return (value := surveyed.of(node)) is not None and value.is_real


def _with_axes_in_order(node: ast.Call, array: ast.expr, surveyed: Surveyed) -> Iterator[Edit]:
    """A reshape cannot move an axis. Two are swapped before it, or after a reshape that names them the other way."""
    value, words = surveyed.of(array), _("A reshape keeps the order of the entries, and cannot swap two axes.")
    for axis in range(value.axes - 1 if value else 0):
        method = written(f"_a.swapaxes({axis}, {axis + 1}).reshape", node, _a=array)
        yield Edit(EditKind.TRANSPOSITION, {node: altered(node, func=method)}, words, f"swap {axis} first")
    for axis in range(len(node.args) - 1):
        sizes = [*node.args[:axis], node.args[axis + 1], node.args[axis], *node.args[axis + 2 :]]
        swapped = written(f"_a.swapaxes({axis}, {axis + 1})", node, _a=altered(node, args=sizes))
        yield Edit(EditKind.TRANSPOSITION, {node: swapped}, words, f"swap {axis} last")


def _of_an_access(node: ast.expr, surveyed: Surveyed) -> Iterator[Edit]:
    match node:
        case ast.Attribute(kept, "T"):
            yield Edit(EditKind.TRANSPOSITION, {node: kept})
        case ast.Attribute(kept, "data"):
            yield Edit(EditKind.EXTRA, {node: kept})
        case ast.Attribute(attr="train"):
            yield Edit(EditKind.NAME, {node: altered(node, attr="training")})
        case ast.Attribute() if _is_an_uncalled_method(node, surveyed):
            words = _("This names a method, and does not call it.")
            yield Edit(EditKind.MISSING_CALL, {node: written("_a()", node, _a=node)}, words, "call")
        case ast.Subscript(kept):
            yield Edit(EditKind.EXTRA, {node: kept})
        case ast.Slice(upper=ast.UnaryOp(ast.USub()) as end):
            safe = altered(node, upper=written("_a or None", end, _a=end))
            yield Edit(EditKind.EMPTY_SLICE, {node: safe}, recipe="or None")
        case ast.Slice(lower, upper, None) if upper:
            yield Edit(EditKind.OFF_BY_ONE, {node: altered(node, upper=None, step=upper if lower else None)})
        case ast.Tuple(parts):
            yield from (Edit(EditKind.ORDER, {node: altered(node, elts=each)}) for each in _with_two_swapped(parts))


def _is_an_uncalled_method(node: ast.Attribute, surveyed: Surveyed) -> bool:
    value, parent = surveyed.of(node), surveyed.function.parents[node]
    is_used_as_an_object = isinstance(parent, ast.Attribute | ast.Subscript) or getattr(parent, "func", None) is node
    return value is not None and value.kind is ValueKind.OTHER and not is_used_as_an_object


def _with_two_swapped(parts: list[ast.expr]) -> Iterator[list[ast.expr]]:
    for first, second in combinations(range(min(len(parts), 4)), 2):
        swapped = list(parts)
        swapped[first], swapped[second] = parts[second], parts[first]
        yield swapped


def of_a_statement(node: ast.stmt, surveyed: Surveyed) -> Iterator[Edit]:
    if isinstance(node, ast.Assert):
        yield Edit(EditKind.ASSERTION, {node: written("pass", node)})
        return
    yield from _with_two_operands_swapped(node, surveyed)
    yield from _with_two_pairs_crossed(node)
    if isinstance(node, ast.Assign) and len(node.targets) == 1:
        yield from _of_an_assignment(node, node.targets[0])
    if isinstance(node, ast.Assign) and isinstance(node.value, ast.Name | ast.Attribute):
        is_an_array = (value := surveyed.of(node.value)) is not None and value.is_array
        yield from [Edit(EditKind.COPY, {node.value: written("_a * 1.0", node.value, _a=node.value)})] * is_an_array
    if isinstance(node, ast.With):
        yield Edit(EditKind.EXTRA, {node: node.body})
    if isinstance(node, ast.AugAssign):
        yield from _of_an_update(node)
    if isinstance(node, ast.If):
        yield Edit(EditKind.COMPARISON, {node.test: written("not _a", node.test, _a=node.test)})
        yield Edit(EditKind.COMPARISON, {node.test: written("True", node.test)})
        yield from _compared_with_none(node.test)
        for name in (name for name, value in surveyed.names.items() if value.kind is ValueKind.INTEGER):
            for clause in (f"_a and {name} == 1", f"_a or {name} != 1") if name in surveyed.function.parameters else ():
                yield Edit(EditKind.COMPARISON, {node.test: written(clause, node.test, _a=node.test)})
    if not isinstance(node, ast.For | ast.While | ast.With):
        called = [each.attr for each in ast.walk(node) if isinstance(each, ast.Attribute)]
        yield Edit(EditKind.EXTRA, {node: written("pass", node)}, recipe=f"without {called}" if called else "")


def _compared_with_none(test: ast.expr) -> Iterator[Edit]:
    """An array has no truth value, and a zero is false."""
    match test:
        case ast.UnaryOp(ast.Not(), value):
            yield Edit(EditKind.COMPARISON, {test: written("_a is None", test, _a=value)})
        case ast.Name() | ast.Attribute() | ast.Call():
            yield Edit(EditKind.COMPARISON, {test: written("_a is not None", test, _a=test)})


def _with_two_operands_swapped(node: ast.stmt, surveyed: Surveyed) -> Iterator[Edit]:
    """The numbers that weigh two terms, as in `m * old + (1 - m) * new` or `old.mul_(m).add_(new, alpha=1 - m)`."""
    for total in expressions_in(node):
        match total:
            case ast.BinOp(left, ast.Add() | ast.Sub(), right):
                added = _factors_of(right)
            case ast.Call(ast.Attribute(left, name), operands, keywords) if name.startswith("add"):
                added = [*operands, *(each.value for each in keywords)]
            case _:
                continue
        for first, second in product(_weights_in(_factors_of(left), surveyed), _weights_in(added, surveyed)):
            yield Edit(EditKind.ORDER, {first: second, second: first}, recipe="weights swapped")


def _with_two_pairs_crossed(node: ast.stmt) -> Iterator[Edit]:
    """As in the widths of a padding, where `(a, b), (a, b)` and `(a, a), (b, b)` are taken for each other."""
    for parts in (each.elts for each in expressions_in(node) if isinstance(each, ast.Tuple | ast.List)):
        match parts:
            case [*_, ast.Tuple([_, second]), ast.Tuple([third, _])]:
                yield Edit(EditKind.ORDER, {second: third, third: second})


def _factors_of(term: ast.expr) -> list[ast.expr]:
    match term:
        case ast.BinOp(left, ast.Mult() | ast.Div(), right) | ast.Call(ast.Attribute(left, "mul" | "mul_"), [right]):
            return [left, right]
    return []


def _weights_in(factors: list[ast.expr], surveyed: Surveyed) -> Iterator[ast.expr]:
    for factor in factors:
        is_a_number = (value := surveyed.of(factor)) is not None and value.kind is ValueKind.NUMBER
        yield from [factor] if is_a_number else _weights_in(_factors_of(factor), surveyed)


def _of_an_assignment(node: ast.Assign, target: ast.expr) -> Iterator[Edit]:
    if isinstance(target, ast.Tuple):
        yield from (
            Edit(EditKind.ORDER, {target: altered(target, elts=each)}) for each in _with_two_swapped(target.elts)
        )
    elif isinstance(target, ast.Name | ast.Attribute | ast.Subscript):
        old = altered(target, ctx=ast.Load())
        for sign in "+-*/":
            added = written(f"_a {sign} _b", node, _a=old, _b=node.value)
            yield Edit(EditKind.ACCUMULATION, {node: altered(node, value=added)}, recipe=f"{sign}=")


def _of_an_update(node: ast.AugAssign) -> Iterator[Edit]:
    is_additive, old = isinstance(node.op, ast.Add | ast.Sub), altered(node.target, ctx=ast.Load())
    for other in (each for each in OPERATORS.get(type(node.op), ()) if each is not ast.Pow):
        kind = EditKind.SIGN if is_additive and other in (ast.Add, ast.Sub) else EditKind.OPERATOR
        yield Edit(kind, {node: altered(node, op=other())}, recipe=f"{type(node.op)} {other}")
    yield Edit(EditKind.ACCUMULATION, {node: written("a = _b", node, a=node.target, _b=node.value)}, recipe="=")
    anew = ast.copy_location(ast.BinOp(old, node.op, node.value), node)
    yield Edit(EditKind.COPY, {node: written("a = _b", node, a=node.target, _b=anew)}, recipe="anew")
    if is_additive and isinstance(node.target, ast.Subscript):
        # With an array as its index, `+=` counts a repeated position once.
        index = altered(node.target, value=written(f"{LOADED_NUMPY}.s_", node), ctx=ast.Load())
        pattern = f"{LOADED_NUMPY}.{'add' if isinstance(node.op, ast.Add) else 'subtract'}.at(_a, _i, _b)"
        call = written(pattern, node, _a=node.target.value, _i=index, _b=node.value)
        yield Edit(EditKind.ACCUMULATION, {node: ast.copy_location(ast.Expr(call), node)}, recipe="at")
