"""Stops a call that the assignment forbids. Functions are known by what they are, so no alias helps."""

import contextlib
import inspect
import pkgutil
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from types import CodeType, FrameType, ModuleType
from typing import Any

import numpy as np

from grader.sandbox.child import disguises
from grader.sandbox.child.home import Home


class ForbiddenCall(BaseException):
    """Its message is the function's name, as the assignment gives it."""


@contextlib.contextmanager
def forbidding(names: Sequence[str], home: Home) -> Iterator[None]:
    """A call counts if the student's code makes it, or has a library make it. Catching the error does not help."""
    if not names:
        yield
        return
    watch = _Watch({name: pkgutil.resolve_name(name) for name in names}, home)
    with watch.on_ufuncs(), watch.on_torch(), watch.on_python():
        try:
            yield
        finally:
            if watch.first:
                raise watch.first


class _Watch:
    def __init__(self, functions: dict[str, Any], home: Home) -> None:
        self._functions, self._home = functions, home
        self._by_code = {code: name for name, each in functions.items() if (code := _code_of(each))}
        self._by_identity = {id(each): name for name, each in functions.items()}
        self.first: ForbiddenCall | None = None

    def _stop(self, name: str | None, frame: FrameType | None) -> None:
        if name and self._home.nearest(frame):
            error = ForbiddenCall(name)
            self.first = self.first or error
            raise error

    @contextlib.contextmanager
    def on_python(self) -> Iterator[None]:
        def on_call(frame: FrameType, event: str, function: Any) -> None:
            if event == "call":
                self._stop(self._by_code.get(frame.f_code), frame)
            elif event == "c_call":
                self._stop(self._by_identity.get(id(function)), frame)

        sys.setprofile(on_call)
        try:
            yield
        finally:
            sys.setprofile(None)

    def on_torch(self) -> contextlib.AbstractContextManager[object]:
        """torch offers one operation as a function, as a method and under `torch.ops`, all of the same name."""
        names = {name.rpartition(".")[2]: name for name in self._functions if name.startswith("torch.")}
        names = {short: name for short, name in names.items() if inspect.isbuiltin(self._functions[name])}
        if not names:
            return contextlib.nullcontext()
        import torch

        stop = self._stop

        class StopForbidden(torch.overrides.TorchFunctionMode):
            def __torch_function__(self, function: Any, _types: Any, args: Any = (), kwargs: Any = None) -> Any:
                short = getattr(function, "__name__", "").partition(".")[0].strip("_")
                stop(names.get(short), sys._getframe())
                return function(*args, **kwargs or {})

        return StopForbidden()

    def on_ufuncs(self) -> contextlib.AbstractContextManager[None]:
        """A profiler does not see a call to a ufunc, so it is replaced under each of its names."""
        replacements: dict[ModuleType, dict[str, Any]] = defaultdict(dict)
        for name, function in self._functions.items():
            if isinstance(function, np.ufunc):
                module = pkgutil.resolve_name(name.rpartition(".")[0])
                aliases = [alias for alias, value in vars(module).items() if value is function]
                replacements[module] |= dict.fromkeys(aliases, partial(self._stopping, name))
        return disguises.as_replaced(self._home, replacements)

    def _stopping(self, name: str, *_args: Any, **_options: Any) -> None:
        self._stop(name, sys._getframe())


def _code_of(function: Any) -> CodeType | None:
    """For a class, that of its constructor."""
    called = inspect.getattr_static(function, "__init__") if isinstance(function, type) else function
    return getattr(inspect.unwrap(called), "__code__", None)
