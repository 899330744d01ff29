"""Counts the interpreter's work in one call, line by line.

Work is a line of the student's that runs, an item that goes through an iterating builtin or a numpy
function that calls Python for each item, or an element of an array of Python objects.
"""

import collections
import functools
import itertools
import math
import sys
from collections.abc import Callable, Iterator, Sized
from types import FrameType
from typing import Any

import numpy as np

# By name, the position of the argument that is iterated.
ITERATING_BUILTINS = {"sum": 0, "min": 0, "max": 0, "any": 0, "all": 0, "sorted": 0, "map": 1, "filter": 1}
ITERATING_FUNCTIONS = (
    (functools, "reduce", 1),
    (math, "fsum", 0),
    (itertools, "starmap", 1),
    (itertools, "accumulate", 0),
)


class Counter:
    def __init__(self, student_builtins: dict[str, Any], origins: frozenset[str]) -> None:
        """Make it before the student's modules are loaded, since they may import the hooked names."""
        self._builtins, self._origins = student_builtins, origins
        self._work: collections.Counter[tuple[str, int]] | None = None
        self._entered: set[str] = set()
        for module, name, position in ITERATING_FUNCTIONS:
            setattr(module, name, self._iterating(getattr(module, name), position))
        for name in ("frompyfunc", "apply_along_axis"):
            setattr(np, name, self._calling_back(getattr(np, name)))
        vectorize: Any = np.vectorize
        vectorize.__call__ = self._elementwise(vectorize.__call__)

    def count(self, call: Callable[[], object]) -> dict[str, Any]:
        call()  # caches and lazy imports are not work that grows
        plain, set_trace = {name: self._builtins[name] for name in ITERATING_BUILTINS}, sys.settrace
        self._builtins.update({name: self._iterating(plain[name], at) for name, at in ITERATING_BUILTINS.items()})
        self._work, self._entered = collections.Counter(), set()
        sys.setprofile(self._on_builtin_call)
        set_trace(self._on_call)
        sys.settrace = lambda _function, /: None
        try:
            call()
        finally:
            sys.settrace = set_trace
            set_trace(None)
            sys.setprofile(None)
            self._builtins.update(plain)
            counted, self._work = self._work, None
        work: dict[str, dict[int, int]] = collections.defaultdict(dict)
        for (origin, line), amount in counted.items():
            work[origin][line] = amount
        return {"work": work, "entered": sorted(self._entered)}

    def _on_call(self, frame: FrameType, _event: str, _argument: Any) -> Any:
        if frame.f_builtins is not self._builtins:  # this also catches what the student gives to `exec`
            return None
        self._entered.add(frame.f_code.co_qualname)
        return self._on_line

    def _on_line(self, frame: FrameType, event: str, _argument: Any) -> Any:
        if event == "line":
            self._add(frame, 1)
        elif event == "return":
            self._add(frame, sum(map(_objects_in, list(frame.f_locals.values()))))
        return self._on_line

    def _on_builtin_call(self, frame: FrameType, event: str, function: Any) -> None:
        if event == "c_call" and frame.f_builtins is self._builtins:
            receiver = getattr(function, "__self__", None)
            is_tensor_loop = function.__name__ in ("apply_", "map_") and hasattr(type(receiver), "numel")
            self._add(frame, receiver.numel() if is_tensor_loop else _objects_in(receiver))  # type: ignore[union-attr]

    def _add(self, frame: FrameType | None, amount: int) -> None:
        while frame and frame.f_code.co_filename not in self._origins:
            frame = frame.f_back
        if frame and amount and self._work is not None:
            self._work[frame.f_code.co_filename, frame.f_lineno or 0] += amount

    def _is_counting(self, caller: FrameType) -> bool:
        return self._work is not None and caller.f_builtins is self._builtins

    def _iterating(self, function: Callable[..., Any], position: int) -> Callable[..., Any]:
        def hooked(*args: Any, **options: Any) -> Any:
            compares_arguments = function in (min, max) and len(args) > 1
            if self._is_counting(caller := sys._getframe(1)) and len(args) > position and not compares_arguments:
                items = args[position]
                if isinstance(items, Sized):
                    self._add(caller, len(items))
                else:
                    args = (*args[:position], self._each(items, caller), *args[position + 1 :])
            return function(*args, **options)

        return hooked

    def _each(self, items: Any, caller: FrameType) -> Iterator[Any]:
        for item in items:
            self._add(caller, 1)
            yield item

    def _calling_back(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def hooked(*args: Any, **options: Any) -> Any:
            if not args or sys._getframe(1).f_builtins is not self._builtins:
                return function(*args, **options)

            def callback(*items: Any, **settings: Any) -> Any:
                self._add(sys._getframe(), 1)
                return args[0](*items, **settings)

            return function(callback, *args[1:], **options)

        return hooked

    def _elementwise(self, method: Callable[..., Any]) -> Callable[..., Any]:
        def hooked(*args: Any, **options: Any) -> Any:
            if self._is_counting(caller := sys._getframe(1)):
                self._add(caller, max(map(np.size, args[1:]), default=0))
            return method(*args, **options)

        return hooked


def _objects_in(value: object) -> int:
    return value.size if isinstance(value, np.ndarray) and value.dtype == object else 0
