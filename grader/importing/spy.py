"""Runs a master's statements in the sandbox, and describes each call that they make to an answer."""

import contextlib
import functools
import inspect
import json
import math
import os
import re
import signal
import sys
import time
import types
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from grader.contracts.derivatives.classes import arrays_in
from grader.contracts.own_tests import Globals, OwnTest, run_test
from grader.contracts.samplers import state_of_the_generators
from grader.sandbox.child.subject import own_object

cloudpickle.register_pickle_by_value(sys.modules[__name__])  # no child can import this package

Json = dict[str, Any]
ALIKE_LOOKED_AT, UNLIKE_LOOKED_AT = 8, 100
"""In one step, of calls to one answer: those whose arguments have one outline, and how many outlines."""
KEPT_OF_A_KIND, MOST_ITEMS = 20, 40
OPAQUE: Json = {"kind": "opaque"}


class _TookTooLong(BaseException):
    """It passes through the master's own `except Exception`."""


def spied_on(
    steps: Sequence[tuple[OwnTest, float]],
    loaded: Mapping[str, str],
    defined: Mapping[str, str],
    is_at_home: bool,
    code: Any,
    _rng: object,
    /,
    home: Globals,
) -> Json:
    """Both mappings give answers' ids by name: those in modules, and those that these steps define."""
    spy, namespace, outcomes = _CallWatcher(), home if is_at_home else {"__name__": "__main__"}, []
    for name, unit in loaded.items():
        with contextlib.suppress(Exception):
            spy.watch_everywhere(unit, own_object(code, name))
    for test, seconds in steps:
        outcomes.append(spy.run(test, seconds, namespace))
        for name in defined.keys() & namespace.keys():
            namespace[name] = spy.watched(defined[name], namespace[name])
    calls = [call | {"callees": list(spy.callees.get(call["unit"], ()))} for call in spy.calls]
    return {"json": np.frombuffer(json.dumps({"steps": outcomes, "calls": calls}).encode(), np.uint8)}


def twice(probe: Callable[..., Json], code: Any, rng: Any, /, **case: Any) -> Json:
    """A probe's results, and whether a second run on the same inputs gave them too."""
    start, runs = rng.get_state(), []
    for _run in range(2):
        rng.set_state(start)
        runs.append(probe(code, rng, **case))
    digests = [json.dumps([described(each) for each in run.values()]) for run in runs]
    return runs[0] | {"is steady": digests[0] == digests[1]}


def described(value: Any, depth: int = 0) -> Json:
    """Enough to draw another value like it."""
    if isinstance(value, np.generic):
        value = value.item()
    if f"{type(value).__module__}.{type(value).__name__}" == "torch.device":
        value = "cpu"
    if value is None or isinstance(value, bool | int | float | str):
        is_plain = len(value) < 60 if isinstance(value, str) else not isinstance(value, float) or math.isfinite(value)
        return {"kind": "literal", "value": value} if is_plain else OPAQUE
    if type(value) is np.ndarray or (type(value).__module__.startswith("torch") and hasattr(value, "requires_grad")):
        return _described_array(value)
    if isinstance(value, type) and issubclass(value, np.floating):
        return {"kind": "type", "value": value.__name__}
    if isinstance(value, np.random.Generator | np.random.RandomState):
        return {
            "kind": "generator",
            "value": "default_rng" if isinstance(value, np.random.Generator) else "RandomState",
        }
    is_a_table = type(value) is dict and all(isinstance(key, str) for key in value)
    if (is_a_table or type(value) in (list, tuple)) and depth < 4 and len(value) <= MOST_ITEMS:
        items = value.items() if is_a_table else enumerate(value)
        return {"kind": type(value).__name__, "items": {str(key): described(each, depth + 1) for key, each in items}}
    return OPAQUE


def _described_array(value: Any) -> Json:
    is_a_tensor = not isinstance(value, np.ndarray)
    array = value.detach().cpu().numpy() if is_a_tensor else value
    if array.dtype.kind not in "fiub" or not array.size:
        return OPAQUE
    sample = np.nan_to_num(array.ravel()[:100_000].astype(float), posinf=1e30, neginf=-1e30)
    is_a_parameter = type(value).__name__ == "Parameter"
    return {
        "kind": "array",
        "shape": array.shape,
        "dtype": array.dtype.kind.replace("u", "i"),
        "low": float(sample.min()),
        "high": float(sample.max()),
        "sum": float(sample.sum() + (value.grad.abs().sum() if is_a_parameter and value.grad is not None else 0)),
        "is_whole": bool((sample % 1 == 0).all()),
        "counts_up": bool(array.ndim and array.shape[-1] > 2 and (array == np.arange(array.shape[-1])).all()),
        "sums_to_one": [axis for axis, size in enumerate(array.shape) if size > 1 and np.allclose(array.sum(axis), 1)],
        "has_a_structure": array.dtype.kind != "b" and array.size <= 100_000 and _has_a_structure(array),
        "is_a_tensor": is_a_tensor,
        "needs_gradient": is_a_tensor and value.requires_grad,
        "is_a_parameter": is_a_parameter,
        "has_a_gradient": is_a_parameter and value.grad is not None,
    }


def _has_a_structure(array: np.ndarray) -> bool:
    """It is symmetric or triangular, or has rows of length 1, and is not just a constant or a diagonal matrix."""
    if array.ndim < 2 or np.ptp(array) == 0:
        return False
    if np.allclose(np.linalg.norm(array, axis=-1), 1) and (array % 1).any():
        return True
    if array.ndim > 2 or not 2 < len(array) == array.shape[1]:
        return False
    above, below = np.triu(array, 1), np.tril(array, -1)
    return bool(above.any() != below.any() or (above.any() and np.allclose(above, below.T)))


class _CallWatcher:
    def __init__(self) -> None:
        self.calls: list[Json] = []
        self._kept: dict[tuple[str, bool], set[str]] = {}
        self._built_from: dict[int, tuple[Any, Json]] = {}
        self._held: dict[int, list[str]] = {}
        self._caches: deque[tuple[Any, str]] = deque(maxlen=50)
        self._first_caches: deque[tuple[Any, str]] = deque(maxlen=200)
        """Those of each step's first calls, which the many calls of a numerical gradient must not push out."""
        self._earlier: deque[tuple[str, list[Any], list[Any]]] = deque(maxlen=200)
        """The answer, the arguments and the results of the calls that were looked at."""
        self._running: list[str] = []
        self._called: dict[str, None] = {}
        self._reached: dict[str, Counter[str]] = {}
        """By answer, how many calls had each outline."""
        self.callees: dict[str, dict[str, None]] = {}

    def run(self, test: OwnTest, seconds: float, namespace: Globals) -> Json:
        self._called, self._reached, self._running = {}, {}, []
        start, error = time.process_time(), ""
        try:
            with _within(seconds):
                if test.code:  # as a file of the master's, its plots are imitated
                    exec(compile(test.code, Path.cwd() / "step", "exec"), namespace)
                else:
                    run_test(test, namespace)
        except _TookTooLong:
            error = f"it takes more than {seconds:g} s"
        except BaseException as raised:
            error = f"{type(raised).__name__}: {' '.join(str(raised).split())[:200]}".removesuffix(": ")
        error, taken = re.sub(r"[^\s'\"]*[/\\]handin[/\\]", "", error), time.process_time() - start
        return {"error": error, "seconds": taken, "called": [*self._called], "reached": [*self._reached]}

    def watch_everywhere(self, unit: str, answer: Any) -> None:
        """Other modules may have imported it by name."""
        watched = self.watched(unit, answer)
        for module in list(sys.modules.values()):
            names = getattr(module, "__dict__", {})
            if f"{os.sep}handin{os.sep}" in str(names.get("__file__")):
                names.update({name: watched for name, each in names.items() if each is answer})

    def watched(self, unit: str, answer: Any) -> Any:
        if "is_watched" in getattr(answer, "__dict__", {}) or not callable(answer):
            return answer
        if not isinstance(answer, type):
            return self._wrapped(unit, answer, "")
        if _family_of(answer) == "autograd":
            answer.apply = staticmethod(self._wrapped(unit, answer.apply, "apply", answer.forward))  # type: ignore[attr-defined]
        for name, method in list(vars(answer).items()):
            if inspect.isfunction(method) and (name in ("__init__", "__call__") or not name.startswith("_")):
                setattr(answer, name, self._wrapped(unit, method, name))
        answer.is_watched = True  # type: ignore[attr-defined]
        return answer

    def _wrapped(self, unit: str, function: Any, method: str, like: Any = None) -> Any:
        @functools.wraps(function)
        def watched(*args: Any, **options: Any) -> Any:
            is_direct = not self._running
            for caller in self._running:
                self.callees.setdefault(caller, {})[unit] = None
            self._called |= {unit: None} if is_direct else {}
            call = None
            if self._is_worth_a_look(unit, method, [*args, *options.values()]):
                with contextlib.suppress(TypeError, ValueError):
                    given = inspect.signature(like or function).bind(*([None] if like else []), *args, **options)
                    call = self._before(unit, method, dict(given.arguments), is_direct)
            self._running.append(unit)
            try:
                returned = function(*args, **options)
            finally:
                self._running.pop()
            if isinstance(returned, tuple) and returned and isinstance(returned[-1], tuple | dict | list | np.ndarray):
                (self._first_caches if call else self._caches).append((returned[-1], unit))
            if call:
                call(returned)
            return self.watched(unit, returned) if isinstance(returned, type) else returned

        watched.is_watched = True  # type: ignore[attr-defined]
        return watched

    def _is_worth_a_look(self, unit: str, method: str, arguments: list[Any]) -> bool:
        """A numerical gradient or a training loop makes thousands of calls that are all alike."""
        counts = self._reached.setdefault(unit, Counter())
        if len(counts) > UNLIKE_LOOKED_AT:
            return method == "__init__"
        outline = repr([method, id(arguments[0]) if method and arguments else 0, *map(_outline_of, arguments)])
        counts[outline] += 1
        return counts[outline] <= ALIKE_LOOKED_AT or method == "__init__"

    def _before(self, unit: str, method: str, given: Json, is_direct: bool) -> Callable[[Any], None]:
        """Describes the arguments, and returns what to do with the result."""
        instance = given.pop(next(iter(given))) if method and given else None
        before, generators = {name: described(each) for name, each in given.items()}, state_of_the_generators()
        caches = [*self._first_caches, *self._caches]
        makers = {name: maker for name, each in given.items() for cache, maker in caches if each is cache}
        are_related = self._are_related(unit, list(given.values()))

        def after(returned: Any) -> None:
            self._earlier.append((unit, [*given.values()], [*returned] if type(returned) is tuple else [returned]))
            if not method and _family_of(type(returned)) == "module":
                self._watch_a_built_module(unit, returned, before)
            if method == "__init__":
                self._built_from[id(instance)], self._held[id(instance)] = (instance, before), arrays_in(instance)
            elif (
                instance is not None
                and id(instance) not in self._built_from
                and hasattr(type(instance).__init__, "is_watched")
            ):
                return  # it is a copy, so what it was built from is not known
            changed = {name: now for name, each in given.items() if (now := described(each)) != before[name]}
            built = self._built_from.get(id(instance), (None, {}))[1]
            call = {"unit": unit, "method": method, "given": before, "built": built, "is_direct": is_direct}
            call |= {"returned": described(returned), "changed": changed, "made_by": makers, "are_related": are_related}
            call |= {"holds": self._held.get(id(instance), []), "holds_now": arrays_in(instance)}
            family = "autograd" if method == "apply" else _family_of(type(instance), instance)
            self._keep(call | {"family": family, "is_random": state_of_the_generators() != generators})

        return after

    def _are_related(self, unit: str, arguments: list[Any]) -> bool:
        """One was computed from another, or both by one call, as a layer's input and its activations are."""
        ids = {id(each) for each in arguments if not isinstance(each, int | float | str | None)}
        for maker, inputs, results in self._earlier:
            given, made = ids.intersection(map(id, inputs)), ids.intersection(map(id, results))
            if maker != unit and made - given and len(given | made) > 1:
                return True
        return False

    def _watch_a_built_module(self, unit: str, module: Any, arguments: Json) -> None:
        """A function that returns a module stands for its class."""
        self._built_from[id(module)] = module, arguments
        module.forward = types.MethodType(self._wrapped(unit, type(module).forward, "forward"), module)

    def _keep(self, call: Json) -> None:
        """One for each form of the arguments."""
        kept = self._kept.setdefault((f"{call['unit']}.{call['method']}", call["is_direct"]), set())
        form = json.dumps([_form_of(each) for part in ("given", "built") for each in call[part].values()])
        if form not in kept and len(kept) < KEPT_OF_A_KIND:
            kept.add(form)
            self.calls.append(call)


def _outline_of(value: Any) -> Any:
    if type(value) is dict:
        return [each for each in value.values() if isinstance(each, int | float | str)]
    return value if isinstance(value, int | float | str) else getattr(value, "shape", None)


def _form_of(value: Json) -> Any:
    if "items" in value:
        return {key: _form_of(each) for key, each in value["items"].items()}
    return [value["shape"], value["dtype"], value["low"] < 0] if value["kind"] == "array" else value.get("value")


def _family_of(Class: type, instance: Any = None) -> str:
    bases = {f"{each.__module__.partition('.')[0]}.{each.__name__}" for each in Class.__mro__}
    for family, base in {
        "module": "torch.Module",
        "optimizer": "torch.Optimizer",
        "autograd": "torch.Function",
    }.items():
        if base in bases:
            return family
    if hasattr(Class, "forward") and hasattr(Class, "backward"):
        return "layer"
    return "model" if isinstance(getattr(instance, "params", None), dict) else ""


@contextlib.contextmanager
def _within(seconds: float) -> Iterator[None]:
    if not hasattr(signal, "SIGPROF"):
        yield
        return

    def interrupt(*_details: object) -> None:
        raise _TookTooLong

    signal.signal(signal.SIGPROF, interrupt)
    signal.setitimer(signal.ITIMER_PROF, seconds, 0.2)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
