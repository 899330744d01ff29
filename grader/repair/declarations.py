"""Edits of what lies outside a function's body: its signature, its defaults, and constants at the top level."""

import ast
from collections.abc import Iterator, Sequence

from grader.repair.corrections import other_numbers
from grader.repair.functions import Changes, Function, altered, written
from grader.repair.kinds import Confidence, Edit, EditKind, Shown


def of_a_signature(function: Function) -> Iterator[Edit]:
    """For a function that could not be called: a parameter too many or too few, which may be `self`."""
    given, shown_as = function.node.args.args, "self" if function.owner else "_"
    for at, parameter in enumerate(given):
        if parameter.arg in function.unread_parameters:
            yield _with_parameters(function, [*given[:at], *given[at + 1 :]])
    for at in range(len(given) + 1):
        name = shown_as if not at and shown_as not in function.parameters else "unused"
        yield _with_parameters(function, [*given[:at], ast.copy_location(ast.arg(name), function.node), *given[at:]])


def _with_parameters(function: Function, parameters: list[ast.arg]) -> Edit:
    edited = altered(function.node.args, args=parameters)
    shown = Shown(function.origin, function.node, f"def {function.node.name}({ast.unparse(edited)}):")
    return Edit(EditKind.SIGNATURE, {function.node.args: edited}, confidence=Confidence.CORRECTS, shown=shown)


def of_named_numbers(function: Function, expressions: Sequence[ast.expr]) -> Iterator[Edit]:
    """For those among the expressions. Only code can be swapped, so each use of the name takes the new number."""
    names = [node for node in function.parents if isinstance(node, ast.Name)]
    assigned = {node.id for node in names if not isinstance(node.ctx, ast.Load)}
    wanted = {node.id for node in expressions if isinstance(node, ast.Name)} - assigned
    for name in sorted(wanted & function.named_numbers.keys()):
        origin, constant = function.named_numbers[name]
        assert isinstance(constant.value, int | float)
        for number in other_numbers(constant.value):
            pattern = f"{number} if _a == {constant.value!r} else _a"
            changes: Changes = {node: written(pattern, node, _a=node) for node in names if node.id == name}
            shown = Shown(origin, constant, f"{name} = {number}")
            yield Edit(EditKind.CONSTANT, changes, confidence=Confidence.CORRECTS, shown=shown)
