"""Edits that add a call which PyTorch expects. Without it, the code crashes on a line that has nothing wrong."""

import ast
from collections.abc import Iterator
from itertools import combinations

from grader.repair.functions import Function, written
from grader.repair.kinds import Edit
from grader.text import _

MOST_INPUTS = 4


def missing_calls(function: Function) -> Iterator[Edit]:
    """Each goes before the method's first statement."""
    arguments = [each.arg for each in function.node.args.args]
    if function.owner is None or not function.owner.bases or not arguments:
        return
    attributes = {node.attr for node in function.parents if isinstance(node, ast.Attribute)}
    first, *inputs = arguments
    if function.node.name == "__init__" and "__init__" not in attributes:
        # `super()` needs a cell that the loaded function does not have.
        call = f"{function.owner.name}.__base__.__init__({first})"
        yield _starting_with(call, function, _("The parent class is never initialised. That must come first."))
    if function.node.name == "forward" and first != "self" and "save_for_backward" not in attributes:
        for count in range(1, MOST_INPUTS + 1):
            for saved in combinations(inputs[:MOST_INPUTS], count):
                call = f"{first}.save_for_backward({', '.join(saved)})"
                yield _starting_with(call, function, _("`forward` does not save the tensors that `backward` reads."))


def _starting_with(call: str, function: Function, words: str) -> Edit:
    body = function.node.body
    start = body[1] if ast.get_docstring(function.node) and len(body) > 1 else body[0]
    added = ast.copy_location(ast.Expr(written(call, start)), start)
    return Edit("edit-missing-call", {start: [added, start]}, words)
