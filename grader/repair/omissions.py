"""Edits that add what PyTorch or Python expects. Without it, the fault shows on a line that has nothing wrong."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, permutations

from grader.repair.functions import Function, altered, is_stored, written
from grader.repair.instruments import is_on_self
from grader.repair.kinds import Confidence, Edit, EditKind
from grader.repair.replacement import LOADED_TORCH
from grader.repair.survey import Surveyed
from grader.sandbox.fingerprints import ValueKind
from grader.text import _

MOST_INPUTS = MOST_RESULTS = 4


def in_a_method(function: Function) -> Iterator[Edit]:
    arguments = [each.arg for each in function.node.args.args]
    if function.owner is None or not arguments:
        return
    yield from _each_and_all(_stored_on_self(function, function.owner))
    if not function.owner.bases:
        return
    attributes = {node.attr for node in function.parents if isinstance(node, ast.Attribute)}
    first, *inputs = arguments
    if function.node.name == "__init__" and "__init__" not in attributes:
        # `super()` needs a cell that the loaded function does not have.
        call = f"{function.owner.name}.__base__.__init__({first})"
        words = _("The parent class is never initialised. That must come first.")
        yield replace(_before(_first_statement(function), call, words), added="super().__init__()")
    if any(ast.unparse(each).endswith("Module") for each in function.owner.bases):
        yield from _each_and_all(_registered(function) if function.node.name == "__init__" else _detached(function))
    if function.node.name == "forward" and first != "self" and "save_for_backward" not in attributes:
        words = _("`forward` does not save the tensors that `backward` reads.")
        for count in range(1, MOST_INPUTS + 1):
            for saved in combinations(inputs[:MOST_INPUTS], count):
                yield _before(_first_statement(function), f"{first}.save_for_backward({', '.join(saved)})", words)


def unshared(function: Function) -> Iterator[Edit]:
    """`a = b = zeros(...)` makes one array. The fault would show where either name is changed in place."""
    for node in function.parents:
        if isinstance(node, ast.Assign) and len(node.targets) > 1 and isinstance(node.value, ast.Call):
            apart: list[ast.stmt] = [altered(node, targets=[each]) for each in node.targets]
            yield Edit(EditKind.COPY, {node: apart}, confidence=Confidence.CORRECTS)


def kept(surveyed: Surveyed) -> Iterator[Edit]:
    """A result is thrown away or never returned, or what was read from a table is never put back."""
    yield from _returned(surveyed)
    for statement in surveyed.statements:
        match statement:
            case ast.Expr(ast.Call() as call):
                yield from _assigned_to_its_operand(statement, call, surveyed)
            case ast.Assign([ast.Name(name)], value):
                yield from _stored_back(statement, name, value, surveyed.function)
                yield from _in_place(statement, name, value, surveyed.function)


def _returned(surveyed: Surveyed) -> Iterator[Edit]:
    """For a function with no `return`: some of the variables that it sets last, in any order."""
    function = surveyed.function
    if function.node.name == "__init__" or any(isinstance(node, ast.Return) for node in function.parents):
        return
    unread = [name for name in function.latest_variables if name in function.lost_variables]
    names = list(dict.fromkeys([*unread, *function.latest_variables]))[:MOST_RESULTS] if unread else []
    last, words = function.node.body[-1], _("The function returns nothing after this.")
    for count in range(1, MOST_RESULTS):
        for results in permutations(names, count):
            added = written(f"return {', '.join(results)}", last)
            yield Edit(EditKind.LOST_RESULT, {last: [last, added]}, words, confidence=Confidence.CORRECTS)


def _in_place(statement: ast.stmt, name: str, value: ast.expr, function: Function) -> Iterator[Edit]:
    """As in `weight = weight - step`, when nothing reads `weight` afterwards."""
    match value:
        case ast.BinOp(ast.Name(old), operator, change) if old == name and name in function.lost_variables:
            update = altered(written(f"{name} += _a", statement, _a=change), op=operator)
            words = _("This makes a new array, and leaves the one that it should change as it was.")
            yield Edit(EditKind.LOST_RESULT, {statement: update}, words, confidence=Confidence.CORRECTS)


def _assigned_to_its_operand(statement: ast.stmt, call: ast.Call, surveyed: Surveyed) -> Iterator[Edit]:
    result, words = surveyed.of(call), _("The result of this line is thrown away.")
    arrays = (node for node in ast.walk(call) if isinstance(node, ast.Name) or is_on_self(node))
    alike = (node for node in arrays if result and (value := surveyed.of(node)) and value.shape == result.shape)
    for name in dict.fromkeys(map(ast.unparse, alike)) if result and result.is_array else ():
        assigned = written(f"{name} = _a", statement, _a=call)
        yield Edit(EditKind.COPY, {statement: assigned}, words, confidence=Confidence.CORRECTS)


def _stored_back(statement: ast.stmt, name: str, value: ast.expr, function: Function) -> Iterator[Edit]:
    """After the last line of its block that changes the variable or the entry."""
    block = getattr(function.parents[statement], "body", [])
    for node in ast.walk(value) if statement in block else ():
        match node:
            case ast.Call(ast.Attribute(table, "get"), [key, *_]) | ast.Subscript(table, ast.Name() as key) if (
                isinstance(table, ast.Name | ast.Attribute)
            ):
                entry = f"{ast.unparse(table)}[{ast.unparse(key)}]"
            case _:
                continue
        changing = [each for each in block[block.index(statement) :] if {name, entry} & _targets_of(each)]
        last = changing[-1]
        if entry in _targets_of(last) and last is not block[-1]:
            last = block[block.index(last) + 1]  # which uses the changed entry
        added = written(f"{entry} = {name}", last)
        yield Edit(EditKind.ACCUMULATION, {last: [last, added]}, _("After this line, a value is not stored back."))


def _targets_of(statement: ast.stmt) -> set[str]:
    targets = [statement.target] if isinstance(statement, ast.AugAssign) else getattr(statement, "targets", [])
    return set(map(ast.unparse, targets))


def in_a_training_loop(surveyed: Surveyed) -> Iterator[Edit]:
    """A model is put in a mode before a loop over batches. Gradients are cleared in it, and used after `backward`."""
    models, optimizers = (
        [name for name, value in surveyed.names.items() if value.kind is kind and name != "self"]
        for kind in (ValueKind.MODULE, ValueKind.OPTIMIZER)
    )
    loops = [each for each in surveyed.statements if isinstance(each, ast.For)]
    for loop in reversed(loops):
        for name in optimizers:
            yield _before(loop.body[0], f"{name}.zero_grad()")
        for name in models if optimizers else ():
            yield from (_before(loop, f"{name}.{mode}()") for mode in ("train", "eval"))
    for name in () if optimizers else models:  # a helper that only scores a model
        yield _before(_first_statement(surveyed.function), f"{name}.eval()")
    numbers = [name for name, value in surveyed.names.items() if value.kind is ValueKind.NUMBER]
    for statement in surveyed.statements if optimizers else ():
        match statement:
            case ast.Expr(ast.Call(ast.Attribute(attr="step"))):
                yield from (_before(statement, f"{name}.backward()") for name in numbers)
            case ast.Expr(ast.Call(ast.Attribute(attr="backward"))):
                step = ast.copy_location(ast.Expr(written(f"{optimizers[0]}.step()", statement)), statement)
                yield Edit(
                    EditKind.MISSING_CALL, {statement: [statement, step]}, _("A call is missing after this line.")
                )


def _stored_on_self(function: Function, owner: ast.ClassDef) -> Iterator[Edit]:
    """A variable has the name of an attribute, which this method never sets."""
    attributes = {node.attr for node in ast.walk(owner) if is_on_self(node) and isinstance(node, ast.Attribute)}
    stores = [node for node in function.parents if is_stored(node)]
    attributes -= {node.attr for node in stores if isinstance(node, ast.Attribute)}
    words = _("This sets a local variable, which is lost when the method returns.")
    for node in function.parents:
        match node:
            case ast.Assign([ast.Name(name)], value) if name in attributes and not is_on_self(value):
                both = written(f"{name} = self.{name} = _a", node, _a=value)
                yield Edit(EditKind.NAME, {node: both}, words, "self", Confidence.REPLACES)


def _registered(function: Function) -> Iterator[Edit]:
    words = _("torch does not know of what this line stores.")
    for node in function.parents:
        match node:
            case ast.Assign([ast.Attribute()], ast.List() | ast.ListComp() as value):
                wrapped = written(f"{LOADED_TORCH}.nn.ModuleList(_a)", value, _a=value)
                yield Edit(EditKind.MISSING_CALL, {value: wrapped}, words, "list")
            case ast.Assign([ast.Attribute(owner, name)], value) if _is_a_plain_tensor(value):
                wrapped = written(f"{LOADED_TORCH}.nn.Parameter(_a)", value, _a=value)
                yield Edit(EditKind.MISSING_CALL, {value: wrapped}, words, "parameter")
                call = written(f"_o.register_buffer({name!r}, _a)", node, _o=owner, _a=value)
                yield Edit(EditKind.MISSING_CALL, {node: ast.copy_location(ast.Expr(call), node)}, words, "buffer")


def _detached(function: Function) -> Iterator[Edit]:
    words = _("What this line keeps is still part of the graph.")
    for node in function.parents:
        if isinstance(node, ast.Assign) and is_on_self(node.targets[0]):
            yield Edit(
                EditKind.MISSING_CALL, {node.value: written("_a.detach()", node.value, _a=node.value)}, words, "detach"
            )


def _each_and_all(edits: Iterator[Edit]) -> Iterator[Edit]:
    """Each alone, and then all those of one recipe."""
    alike: dict[str, list[Edit]] = defaultdict(list)
    for edit in edits:
        alike[edit.recipe].append(edit)
        yield edit
    for group in (each for each in alike.values() if len(each) > 1):
        yield replace(group[0], changes={node: new for edit in group for node, new in edit.changes.items()})


def _is_a_plain_tensor(value: ast.expr) -> bool:
    text = ast.unparse(value)
    return text.startswith("torch.") and not text.startswith("torch.nn.")


def _first_statement(function: Function) -> ast.stmt:
    body = function.node.body
    return body[1] if ast.get_docstring(function.node) and len(body) > 1 else body[0]


def _before(statement: ast.stmt, call: str, words: str = "") -> Edit:
    added = ast.copy_location(ast.Expr(written(call, statement)), statement)
    words = words or _("A call is missing before this line.")
    return Edit(EditKind.MISSING_CALL, {statement: [added, statement]}, words, added=call)
