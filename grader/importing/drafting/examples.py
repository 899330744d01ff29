"""From the calls that an answer was seen to get: its kind of contract, its arguments, and which sizes are tied."""

import ast
import contextlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Any, cast

from grader.importing.answers import Answer
from grader.importing.drafting.drafts import Draft, Slot, ValuePath
from grader.importing.recording import Described, SeenCall

Leaves = dict[ValuePath, Described]
METHODS = {"": "", "module": "forward", "model": "loss", "autograd": "apply", "layer": "forward"}
"""By family, the calls that a contract is learnt from."""
CACHE = re.compile(r"cache|^(ctx|context|memo|saved|memory)$")
GRADIENT = re.compile(r"grad|^d_?([wxb]|weights?|bias|gamma|beta)\d*$", re.IGNORECASE)
ANY_FORWARD = cast(ast.FunctionDef, ast.parse("def forward(): ...").body[0])
"""That of a module which a function builds, and whose text is therefore torch's."""


@dataclass(frozen=True)
class Example:
    """The fullest call, as a draft with no sizes yet, and the other calls of the same form."""

    draft: Draft
    leaves: Leaves
    others: list[Leaves]
    functions: list[ast.FunctionDef]
    """The definitions that take its arguments."""

    def with_leaves(self, changed: Leaves) -> "Example":
        leaves, draft = self.leaves | changed, self.draft
        built = None if draft.built is None else _with_leaves("built", draft.built, leaves)
        others = [each for each in self.others if _has_the_form_of(each, leaves)]
        draft = replace(draft, given=_with_leaves("given", draft.given, leaves), built=built)
        return replace(self, draft=draft, leaves=leaves, others=others)

    def length_of(self, slot: Slot, leaves: Leaves | None = None) -> int | None:
        path, axis = slot
        value = (self.leaves if leaves is None else leaves).get(path)
        if value is None or (axis is None) != (value.kind != "array"):
            return None
        return value.shape[axis] if axis is not None else value.value if type(value.value) is int else None


def example_of(answer: Answer, calls: Sequence[SeenCall], answers: Sequence[Answer]) -> Example | None:
    """None if no call can be drawn again, or it is a backward pass that goes with its forward pass."""
    own = [call for call in calls if call.unit == answer.id]
    if optimizer := next((call for call in own if call.family == "optimizer"), None):
        return Example(_optimizer(answer, optimizer), {}, [], [])
    if any(call.is_direct and _caches_of(call) for call in own):
        return None
    usable = [call for call in own if METHODS.get(call.family) == call.method and _can_be_drawn(call)]
    if not usable:
        return None
    call = max(usable, key=_fullness)
    method = "forward" if call.family == "autograd" else call.method
    function, constructor = answer.function(method), answer.function("__init__") if call.family else None
    if call.family == "module" and isinstance(answer.statement.node, ast.FunctionDef):
        function, constructor = ANY_FORWARD, answer.statement.node
    if function is None or function.args.vararg or function.args.posonlyargs:
        return None
    alike = [_completed(each, function, constructor) for each in usable]
    completed = _completed(call, function, constructor)
    leaves = _leaves_of(completed)
    others = [each for each in map(_leaves_of, alike) if _has_the_form_of(each, leaves)]
    followers = [each for each in calls if answer.id in each.made_by.values()]
    draft = (
        _layer_class(answer, own)
        if call.family == "layer"
        else _draft_of(answer, completed, function, followers, answers)
    )
    if draft is None:
        return None
    is_torch = call.family in ("module", "autograd") or any(each.is_a_tensor for each in leaves.values())
    built = completed.built if call.family in ("module", "model", "layer") else None
    draft = replace(draft, given=completed.given, built=built, is_torch=is_torch)
    example = Example(draft, leaves, others, [function, *filter(None, [constructor])])
    return example.with_leaves({path: _as_seen_in_all(path, value, others) for path, value in leaves.items()})


def returns_a_cache(answer: Answer, returned: Described, calls: Sequence[SeenCall]) -> bool:
    """Whether its last result is one whose form each student chooses: by its name, or by how it is passed on."""
    function = answer.function()
    names = _names_of_the_results(function, returned) if function else []
    is_passed_on = any(call.made_by[name] == answer.id for call in calls for name in _caches_of(call))
    return len(names) > 1 and (is_passed_on or bool(CACHE.search(names[-1])))


def literal_of(value: Described) -> Any:
    items = [literal_of(each) for each in value.items.values()]
    return value.value if value.kind == "literal" else items if value.kind == "list" else tuple(items)


def is_a_setting(value: Described) -> bool:
    is_a_sequence = value.kind in ("list", "tuple") and all(map(is_a_setting, value.items.values()))
    return value.kind == "literal" or is_a_sequence


def _caches_of(call: SeenCall) -> list[str]:
    """The arguments that are another answer's cache, whose form each student chooses."""
    made = (name for name, maker in call.made_by.items() if maker != call.unit)
    return [name for name in made if call.given[name].kind in ("tuple", "opaque") or CACHE.search(name)]


def _can_be_drawn(call: SeenCall) -> bool:
    values = (*call.given.values(), *call.built.values())
    has_a_result = call.returned.value is not None or call.returned.kind != "literal" or bool(call.changed)
    has_a_cache = any(map(CACHE.search, call.given))  # whose parts follow from each other
    is_structured = any(each.has_a_structure for name, each in call.given.items() if "mask" not in name)
    are_free = not (call.are_related or has_a_cache or is_structured or any(each.is_opaque for each in values))
    parts = call.returned.items.values() if call.is_random and call.returned.kind == "list" else ()
    is_uneven = len({repr([it.shape for it in (each, *each.items.values())]) for each in parts}) > 1  # in any order
    return has_a_result and call.returned.kind != "opaque" and are_free and not is_uneven


def _fullness(call: SeenCall) -> tuple[object, ...]:
    """A test's own call, with the most arrays and axes, and the smallest whole numbers, such as a stride of 1."""
    leaves = _leaves_of(call).values()
    arrays = [each for each in leaves if each.kind == "array"]
    floats, axes = sum(it.dtype == "f" for it in arrays), sum(size > 1 for it in arrays for size in it.shape)
    numbers, entries = sum(it.value for it in leaves if type(it.value) is int), sum(prod(it.shape) for it in arrays)
    return call.is_direct, bool(call.changed), len(arrays), axes, floats, -numbers, -entries


def _leaves_of(call: SeenCall) -> Leaves:
    def inside(path: ValuePath, value: Described) -> Iterator[tuple[ValuePath, Described]]:
        if value.kind in ("array", "type", "generator") or is_a_setting(value):
            yield path, value
        else:
            yield from (leaf for key, each in value.items.items() for leaf in inside((*path, key), each))

    parts = ((part, name, value) for part in ("given", "built") for name, value in getattr(call, part).items())
    return dict(leaf for part, name, value in parts for leaf in inside((part, name), value))


def _with_leaves(part: str, arguments: Mapping[str, Described], leaves: Leaves) -> dict[str, Described]:
    def rebuilt(path: ValuePath, value: Described) -> Described:
        return leaves.get(path) or replace(value, items={k: rebuilt((*path, k), it) for k, it in value.items.items()})

    return {name: rebuilt((part, name), value) for name, value in arguments.items()}


def _has_the_form_of(leaves: Leaves, fullest: Leaves) -> bool:
    arrays = {path: each for path, each in leaves.items() if each.kind == "array"}
    return all(path in fullest and len(fullest[path].shape) == len(each.shape) for path, each in arrays.items())


def _as_seen_in_all(path: ValuePath, value: Described, calls: list[Leaves]) -> Described:
    """An array is drawn from all that any call had there. One that is constant, as first weights are, is free."""
    arrays = [each[path] for each in calls if path in each and each[path].kind == "array"]
    if value.kind != "array":
        return value
    low, high = min(each.low for each in arrays), max(each.high for each in arrays)
    kind = "f" if any(each.dtype == "f" for each in arrays) else value.dtype
    is_constant = kind == "f" and all(each.low == each.high for each in arrays) and "var" not in path[-1]
    is_whole = all(each.is_whole for each in arrays)
    high = value.high if kind == "i" else high  # labels stay below a size of the fullest call
    return replace(value, low=-1 if is_constant else low, high=high, dtype=kind, is_whole=is_whole)


def _completed(call: SeenCall, function: ast.FunctionDef, constructor: ast.FunctionDef | None) -> SeenCall:
    """With the defaults that the call left out: those of the signature, and those that the code reads from a dict."""
    given = _with_defaults(call.given, function, is_positional=True)
    for name, key, default in _keys_with_defaults(function):
        if name in given and given[name].kind == "dict" and key not in given[name].items:
            given[name] = replace(given[name], items=given[name].items | {key: default})
    return replace(call, given=given, built=_with_defaults(call.built, constructor, False) if constructor else {})


def _with_defaults(
    passed: Mapping[str, Described], function: ast.FunctionDef, is_positional: bool
) -> dict[str, Described]:
    signature = function.args
    defaults = dict(zip((each.arg for each in reversed(signature.args)), reversed(signature.defaults), strict=False))
    found = dict(passed) if function is ANY_FORWARD else {}
    for name in (each.arg for each in (*signature.args, *signature.kwonlyargs)):
        if value := passed.get(name) or (name in defaults and _constant(defaults[name])):
            found[name] = value
        elif found and is_positional:
            break
    return found


def _keys_with_defaults(function: ast.FunctionDef) -> Iterator[tuple[str, str, Described]]:
    for node in ast.walk(function):
        match node:
            case ast.Call(ast.Attribute(ast.Name(name), "get" | "setdefault"), [ast.Constant(str(key)), default]):
                if value := _constant(default):
                    yield name, key, value


def _constant(node: ast.expr) -> Described | None:
    with contextlib.suppress(ValueError):
        if isinstance(value := ast.literal_eval(node), bool | int | float | str | None):
            return Described("literal", value)
    return None


def _optimizer(answer: Answer, call: SeenCall) -> Draft:
    """With the tests' own settings: sound orders of a weight decay and a step differ where the rate is large."""
    settings = {name: literal_of(each) for name, each in call.built.items() if is_a_setting(each)}
    epsilon = next((name for name in settings if name.startswith("eps")), None)
    options = {"settings": repr([{name: each for name, each in settings.items() if name != epsilon}])}
    options |= {"epsilon": repr(epsilon)} if epsilon else {}
    options |= {} if isinstance(answer.statement.node, ast.ClassDef) else {"via": "lambda get: get()"}
    return Draft("optimizer", (answer,), options | {"unusual": "contracts.AS_TESTED"}, is_torch=True)


def _layer_class(answer: Answer, calls: list[SeenCall]) -> Draft | None:
    """Only the arrays that students are told of by name are set, and looked at."""
    backward = answer.function("backward")
    if backward is None or len(backward.args.args) > 2:
        return None
    held, used = ({path for call in calls for path in getattr(call, it)} for it in ("holds", "holds_now"))
    told = sorted(path for path in used | held if path.partition(".")[0] in answer.attributes)
    if any(path not in told and not GRADIENT.search(path) for path in held):
        return None
    weights = [path for path in told if path in held and not GRADIENT.search(path)]
    options = {"weights": weights, "stores": [path for path in told if path in held or GRADIENT.search(path)]}
    flags = {"is_a_loss": len(backward.args.args) == 1, "has_modes": "training" in answer.statement.mentions}
    return Draft("layer_class", (answer,), {name: repr(each) for name, each in (options | flags).items() if each})


def _draft_of(
    answer: Answer, call: SeenCall, function: ast.FunctionDef, followers: list[SeenCall], answers: Sequence[Answer]
) -> Draft | None:
    floats = [name for name, each in call.given.items() if each.dtype == "f"]
    if call.family in ("module", "model"):
        return Draft(call.family, (answer,))
    if call.family == "autograd":
        return Draft("function", (answer,), {"wrt": repr(floats), "is_a_loss": repr(not call.returned.shape)})
    names = _names_of_the_results(function, call.returned)
    results = list(call.returned.items.values()) if len(names) > 1 else [call.returned]
    has_a_cache = returns_a_cache(answer, call.returned, followers)
    backward = [each for each in followers if each.is_direct and _takes_upstreams(each, results)]
    units = [each for each in answers if any(it.unit == each.id for it in backward)]
    paired = next(filter(None, (_layer((answer, *units), call, names[:-1], each.returned) for each in backward)), None)
    if paired and not call.is_random:
        return paired
    kept = len(names) - has_a_cache
    if any(each.is_opaque for each in results[:kept]):
        return None
    options = {"returns": repr(names[:kept] if kept > 1 else names[0])} | _how_to_call(call, kept if has_a_cache else 0)
    if not call.is_random:
        return _plain_function(answer, call, function, options)
    if paired and kept == len(units) == 1:
        return Draft("sampler", paired.answers, options | {"wrt": paired.options["wrt"]})
    return Draft("sampler", (answer,), options)


def _takes_upstreams(follower: SeenCall, results: list[Described]) -> bool:
    """It is given an array of each output's rank, and then the last result."""
    given = list(follower.given.values())
    pairs = zip(given[:-1], results[:-1], strict=False)
    return len(given) == len(results) > 1 and all(
        it.kind == "array" and len(it.shape) == len(out.shape) for it, out in pairs
    )


def _how_to_call(call: SeenCall, before_the_cache: int) -> dict[str, str]:
    """A cache is dropped. A loss of shape (1,) may as well be a number."""
    start = "lambda function, *arguments:"
    if before_the_cache:
        return {"call": f"{start} function(*arguments)[{f':{before_the_cache}' if before_the_cache > 1 else 0}]"}
    is_one_number = call.returned.shape and prod(call.returned.shape) == 1
    return {"call": f"{start} np.squeeze(function(*arguments))"} if is_one_number else {}


def _plain_function(answer: Answer, call: SeenCall, function: ast.FunctionDef, options: dict[str, str]) -> Draft:
    """What it changes counts only if it returns nothing, or its docstring says that it works in place."""
    if call.returned.kind == "literal" and call.returned.value is None:
        options = {"returns": "()", "changes": repr(list(call.changed))}
    elif call.changed and re.search(r"(?<!not )\bin.place", ast.get_docstring(function) or "", re.IGNORECASE):
        options["changes"] = repr([name for name in call.changed if repr(name) not in options["returns"]])
    elif wrt := [name for name, it in call.given.items() if it.needs_gradient and call.returned.needs_gradient]:
        options["wrt"] = repr(wrt)
    iterables = (it.arg for it in function.args.args if it.annotation and "Iterable" in ast.unparse(it.annotation))
    is_lazy = any(name in call.given and call.given[name].items for name in iterables)
    return Draft("plain_function", (answer,), options, unusual={"any-iterable": True} if is_lazy else {})


def _layer(units: tuple[Answer, ...], call: SeenCall, outputs: list[str], returned: Described) -> Draft | None:
    """Each gradient that the backward pass returned is that of the next input of its rank."""
    gradients = list(returned.items.values()) if returned.kind == "tuple" else [returned]
    inputs, wrt = iter(call.given.items()), []
    for gradient in gradients:
        wrt.append(next((name for name, it in inputs if it.dtype == "f" and len(it.shape) == len(gradient.shape)), ""))
    if "" in wrt or not all(each.kind == "array" for each in gradients):
        return None
    options = {"returns": repr([*outputs, *(f"d{name}" for name in wrt)]), "wrt": repr(wrt)}
    stores = [f"{name}.{key}" for name, table in call.changed.items() for key, it in table.items.items() if it.shape]
    options |= {"stores": repr(stores)} if stores else {}
    return Draft("layer", units, options)


def _names_of_the_results(function: ast.FunctionDef, returned: Described) -> list[str]:
    """As its last `return` has them, where that names them."""
    returns = sorted((it for it in ast.walk(function) if isinstance(it, ast.Return)), key=lambda it: it.lineno)
    value = returns[-1].value if returns else None
    parts = value.elts if isinstance(value, ast.Tuple) else [value]
    count = len(returned.items) if returned.kind == "tuple" else 1
    names = [each.id for each in parts if isinstance(each, ast.Name)]
    if len({name.lower() for name in names}) == len(parts) == count:
        return names
    return [f"output_{at}" for at in range(1, count + 1)] if count > 1 else ["output"]
