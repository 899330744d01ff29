"""Edits that add a call which PyTorch expects. Without it, the fault shows on a line that has nothing wrong."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

from grader.repair.functions import Function, written
from grader.repair.kinds import Edit, EditKind
from grader.repair.replacement import LOADED_TORCH
from grader.text import _

MOST_INPUTS = 4


def missing_calls(function: Function) -> Iterator[Edit]:
    arguments = [each.arg for each in function.node.args.args]
    if function.owner is None or not function.owner.bases or not arguments:
        return
    attributes = {node.attr for node in function.parents if isinstance(node, ast.Attribute)}
    first, *inputs = arguments
    if function.node.name == "__init__" and "__init__" not in attributes:
        # `super()` needs a cell that the loaded function does not have.
        call = f"{function.owner.name}.__base__.__init__({first})"
        words = _("The parent class is never initialised. That must come first.")
        yield replace(_starting_with(call, function, words), added="super().__init__()")
    if function.node.name == "__init__" and any(ast.unparse(each).endswith("Module") for each in function.owner.bases):
        yield from _registered(function)
    if function.node.name == "forward" and first != "self" and "save_for_backward" not in attributes:
        for count in range(1, MOST_INPUTS + 1):
            for saved in combinations(inputs[:MOST_INPUTS], count):
                call = f"{first}.save_for_backward({', '.join(saved)})"
                yield _starting_with(call, function, _("`forward` does not save the tensors that `backward` reads."))


def _registered(function: Function) -> Iterator[Edit]:
    """Each attribute alone, and then all those of a kind."""
    words = _("torch does not know of what this line stores.")
    wrapped: dict[str, dict[ast.AST, ast.AST]] = defaultdict(dict)
    for node in function.parents:
        match node:
            case ast.Assign([ast.Attribute()], ast.List() | ast.ListComp() as value):
                wrapper = "ModuleList"
            case ast.Assign([ast.Attribute()], value) if ast.unparse(value).startswith("torch.") and _is_plain(value):
                wrapper = "Parameter"
            case _:
                continue
        # Where torch is not loaded, the module is not one of torch's.
        wrapped[wrapper][value] = written(f"{LOADED_TORCH}.nn.{wrapper}(_a)", value, _a=value)
        yield Edit(EditKind.MISSING_CALL, {value: wrapped[wrapper][value]}, words)
    yield from (Edit(EditKind.MISSING_CALL, changes, words) for changes in wrapped.values() if len(changes) > 1)


def _is_plain(value: ast.expr) -> bool:
    return not ast.unparse(value).startswith("torch.nn.")


def _starting_with(call: str, function: Function, words: str) -> Edit:
    body = function.node.body
    start = body[1] if ast.get_docstring(function.node) and len(body) > 1 else body[0]
    added = ast.copy_location(ast.Expr(written(call, start)), start)
    return Edit(EditKind.MISSING_CALL, {start: [added, start]}, words, added=call)
