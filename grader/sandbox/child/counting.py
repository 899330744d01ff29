"""Counts the interpreter's work in one call, line by line.

Work is a line of the student's that runs, an item that goes through an iterating builtin or a numpy
function that calls Python for each item, or an element of an array of Python objects.
"""

import _thread
import builtins
import collections
import contextlib
import functools
import itertools
import math
import sys
import threading
from collections.abc import Callable, Iterator, Sized
from types import FrameType, ModuleType
from typing import Any

import numpy as np

from grader.sandbox.child import disguises
from grader.sandbox.child.home import Home
from grader.sandbox.replies import Outcome
from grader.submission.program import Place

Function = Callable[..., Any]

# By name, the position of the argument that is iterated.
ITERATING_BUILTINS = {"sum": 0, "min": 0, "max": 0, "any": 0, "all": 0, "sorted": 0, "map": 1, "filter": 1}
ITERATING_FUNCTIONS = {functools: {"reduce": 1}, math: {"fsum": 0}, itertools: {"starmap": 1, "accumulate": 0}}
VECTORIZED_CALL = np.vectorize.__call__.__code__


class WorkCounter:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._work: collections.Counter[Place] = collections.Counter()
        self._entered: set[str] = set()
        self._is_counting = False
        # A pool's threads may start long before a count, and cannot be reached once they run.
        threading.settrace(self._on_call)
        threading.setprofile(self._on_builtin_call)

    def count(self, set_up: Callable[[], Callable[[], object]]) -> Outcome:
        """`set_up` gives the call to count."""
        call = set_up()
        call()  # caches and lazy imports are not work that grows
        # If it raises, it is set up anew, since a backward pass may free its cache. Last, it runs without hooks.
        if not (self._trace_with_hooks(call) or self._trace_with_hooks(set_up())):
            self._trace(set_up())
        return Outcome(work=tuple(self._work.items()), entered=tuple(sorted(self._entered)))

    def _trace_with_hooks(self, call: Callable[[], object]) -> bool:
        with contextlib.suppress(Exception), self._hooks():
            self._trace(call)
            return True
        return False

    def _trace(self, call: Callable[[], object]) -> None:
        self._work, self._entered = collections.Counter(), set()
        self._is_counting = True
        sys.setprofile(self._on_builtin_call)
        sys.settrace(self._on_call)
        try:
            call()
        finally:
            sys.settrace(None)
            sys.setprofile(None)
            self._is_counting = False

    @contextlib.contextmanager
    def _hooks(self) -> Iterator[None]:
        """Only the student's code sees them, and only now."""
        hooks: dict[ModuleType, dict[str, Function]] = {
            module: {name: self._iterating(getattr(module, name), position) for name, position in functions.items()}
            for module, functions in {builtins: ITERATING_BUILTINS, **ITERATING_FUNCTIONS}.items()
        }
        hooks[np] = {name: self._calling_back(getattr(np, name)) for name in ("frompyfunc", "apply_along_axis")}
        hooks[sys] = {"settrace": lambda _function, /: None}
        hooks[_thread] = {"start_new_thread": _start_traced_thread}
        with contextlib.ExitStack() as stack:
            for namespace in list(self._home.namespaces.values()):
                for name in [name for name, value in namespace.items() if _is_python_ufunc(value)]:
                    stack.enter_context(disguises.as_global(namespace, name, self._elementwise(namespace[name])))
            stack.enter_context(disguises.as_replaced(self._home, hooks))
            stack.enter_context(disguises.as_builtins(self._home, hooks[builtins]))
            yield

    def _on_call(self, frame: FrameType, _event: str, _argument: Any) -> Any:
        if not self._is_counting:
            return None
        if frame.f_code is VECTORIZED_CALL and frame.f_back and self._home.is_students(frame.f_back):
            self._add(frame, _largest(frame.f_locals.get("args", ())))
        if not self._home.is_students(frame):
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
        if self._is_counting and event == "c_call" and self._home.is_students(frame):
            receiver = getattr(function, "__self__", None)
            is_tensor_loop = function.__name__ in ("apply_", "map_") and hasattr(type(receiver), "numel")
            self._add(frame, receiver.numel() if is_tensor_loop else _objects_in(receiver))  # type: ignore[union-attr]

    def _add(self, frame: FrameType, amount: int) -> None:
        if amount:
            self._work[self._home.place(self._home.nearest(frame) or frame)] += amount

    def _iterating(self, function: Function, position: int) -> Function:
        def hooked(*args: Any, **options: Any) -> Any:
            compares_arguments = function in (min, max) and len(args) > 1
            if len(args) > position and not compares_arguments:
                items, caller = args[position], sys._getframe(1)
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

    def _calling_back(self, function: Function) -> Function:
        def hooked(given: Function, *args: Any, **options: Any) -> Any:
            def callback(*items: Any, **settings: Any) -> Any:
                self._add(sys._getframe(), 1)
                return given(*items, **settings)

            return function(callback, *args, **options)

        return hooked

    def _elementwise(self, function: Function) -> Function:
        def hooked(*args: Any, **options: Any) -> Any:
            self._add(sys._getframe(1), _largest(args))
            return function(*args, **options)

        return hooked


def _start_traced_thread(
    function: Function, args: tuple[Any, ...], options: dict[str, Any] | None = None
) -> int | None:
    thread = threading.Thread(target=function, args=args, kwargs=options, daemon=True)
    thread.start()
    return thread.ident


def _is_python_ufunc(value: object) -> bool:
    """What `np.frompyfunc` makes."""
    return isinstance(value, np.ufunc) and value.__name__.endswith("(vectorized)")


def _largest(arguments: tuple[Any, ...]) -> int:
    return max((len(each) if isinstance(each, list) else np.size(each) for each in arguments), default=0)


def _objects_in(value: object) -> int:
    return value.size if isinstance(value, np.ndarray) and value.dtype == object else 0
