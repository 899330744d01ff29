"""Changes what a name means to the student's code alone, for the length of one measurement."""

import contextlib
import sys
from collections.abc import Iterator, Mapping
from types import ModuleType
from typing import Any

import numpy as np

from grader.sandbox.child.home import Home
from grader.sandbox.child.loading.standins import Inert

UNBOUND = object()


@contextlib.contextmanager
def as_global(namespace: dict[str, Any], name: str, value: Any) -> Iterator[None]:
    before, namespace[name] = namespace.get(name, UNBOUND), value
    try:
        yield
    finally:
        if namespace.get(name) is value:  # unless the student's code has assigned it since
            if before is UNBOUND:
                del namespace[name]
            else:
                namespace[name] = before


@contextlib.contextmanager
def as_builtins(home: Home, replacements: Mapping[str, Any]) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        for namespace in list(home.namespaces.values()):
            for name in replacements.keys() - namespace.keys():
                stack.enter_context(as_global(namespace, name, replacements[name]))
        yield


@contextlib.contextmanager
def _as_attributes(home: Home, module: ModuleType, replacements: Mapping[str, Any]) -> Iterator[None]:
    """The module's own dictionary is not touched, and a library that looks the name up gets the real thing."""
    plain = type(module)

    def look_up(self: ModuleType, name: str) -> Any:
        if name in replacements and home.is_students(sys._getframe(1)):
            return replacements[name]
        return plain.__getattribute__(self, name)

    module.__class__ = type(plain.__name__, (plain,), {"__getattribute__": look_up})
    try:
        yield
    finally:
        module.__class__ = plain


@contextlib.contextmanager
def as_replaced(home: Home, replacements: Mapping[ModuleType, Mapping[str, Any]]) -> Iterator[None]:
    """Replace functions of libraries, by module and name, and under any name that the student imported them as."""
    by_identity = {
        id(getattr(module, name)): new for module in replacements for name, new in replacements[module].items()
    }
    with contextlib.ExitStack() as stack:
        for namespace in list(home.namespaces.values()):
            for name, value in list(namespace.items()):
                if id(value) in by_identity:
                    stack.enter_context(as_global(namespace, name, by_identity[id(value)]))
        for module, functions in replacements.items():
            stack.enter_context(_as_attributes(home, module, functions))
        yield


@contextlib.contextmanager
def silence(home: Home) -> Iterator[None]:
    """A debugging `print` must not count as slow code, nor must the formatting of an array for it."""
    brief: dict[str, Any] = {"threshold": 0, "edgeitems": 1}
    if np.lib.NumpyVersion(np.__version__) >= "2.1.0":
        brief["override_repr"] = lambda _array: "array"
    with as_builtins(home, {"print": Inert()}), np.printoptions(**brief):
        yield
