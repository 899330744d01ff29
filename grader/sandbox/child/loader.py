"""Builds the student's modules from the statements that the parent sent. Their files are never opened."""

import builtins
import marshal
import sys
import traceback
from collections.abc import Callable
from types import ModuleType
from typing import Any

from grader.sandbox.child import standins
from grader.sandbox.requests import Load
from grader.submission.program import Step, Symbol

MAX_FAILURES = 20


class Loader:
    def __init__(self, request: Load, announce: Callable[[str, int], None]) -> None:
        self._program, self._skip, self._announce = request.program, request.skip, announce
        self._modules: dict[str, ModuleType] = {}
        self._causes: dict[str, BaseException] = {}
        self.failures: list[dict[str, Any]] = []
        self.origins = frozenset(step.origin for each in self._program.modules.values() for step in each.steps)
        self.builtins = vars(builtins) | standins.BUILTINS | {"__import__": self._import}

    def fetch(self, symbol: Symbol) -> Any:
        namespace = vars(self._module(symbol.path))
        if symbol.name not in namespace:
            raise NameError(f"name {symbol.name!r} is not defined", name=symbol.name)
        return namespace[symbol.name]

    def describe(self, error: BaseException) -> dict[str, Any]:
        """A name that is undefined because its statement failed is reported as that failure."""
        for _ in range(len(self._causes)):
            if isinstance(error, NameError | ImportError) and error.name in self._causes:
                error = self._causes[error.name]
        places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
        origin, line = next((place for place in reversed(places) if place[0] in self.origins), ("", 0))
        kind = "MemoryError" if "DefaultCPUAllocator" in _message(error) else type(error).__name__
        body = {"type": kind[:100], "message": _message(error), "origin": origin, "line": line or 0}
        if isinstance(error, _UnreadableError):
            body |= error.args[0]
        if isinstance(error, ModuleNotFoundError):
            body["module"] = str(error.name)[:100]
        return body

    def _module(self, path: str) -> ModuleType:
        if path in self._modules:
            return self._modules[path]
        source = self._program.modules[path]
        if broken := source.unreadable:
            kind, _, reason = broken.reason.partition(": ")
            raise _UnreadableError({"type": kind, "message": reason, "origin": broken.origin, "line": broken.line})
        module = self._modules[path] = ModuleType(f"submission_{len(self._modules)}")
        vars(module).update(__builtins__=self.builtins, __file__=path)
        sys.modules[module.__name__] = module  # dataclasses and pickle look there
        for step in source.steps:
            self._run(step, module)
        return module

    def _run(self, step: Step, module: ModuleType) -> None:
        try:
            if (step.origin, step.line) in self._skip:
                reason = "this statement did not finish"
                raise _UnreadableError({"type": "Error", "message": reason, "origin": step.origin, "line": step.line})
            self._announce(step.origin, step.line)
            exec(marshal.loads(step.code), vars(module))
        except BaseException as error:
            self._causes.update(dict.fromkeys(step.binds, error))
            if len(self.failures) < MAX_FAILURES:
                self.failures.append(self.describe(error))

    def _import(
        self, name: str, scope: Any = None, _locals: Any = None, fromlist: Any = (), level: int = 0, **_: Any
    ) -> Any:
        importer = self._program.modules.get((scope or {}).get("__file__", ""))
        links = importer.links if importer else {}
        dotted = "." * level + name
        if dotted not in links:
            if name.partition(".")[0] in standins.INERT_LIBRARIES:
                return standins.inert_library(name)
            if name.partition(".")[0] == "grader":
                raise ImportError("the grader's own code is not for use in an answer")
            if level:
                raise ImportError(f"there is no file for the relative import {dotted!r}")
            return builtins.__import__(name, None, None, fromlist)
        module = self._linked(dotted, links)
        for item in fromlist or ():
            child = f"{dotted}{'' if dotted.endswith('.') else '.'}{item}"
            if item not in vars(module) and child in links:
                setattr(module, item, self._linked(child, links))
            elif item not in vars(module) and item in self._causes:
                raise self._causes[item]
        while not fromlist and "." in dotted:  # `import a.b.c` gives `a`
            dotted, _dot, last = dotted.rpartition(".")
            module, inner = self._linked(dotted, links), module
            setattr(module, last, inner)
        return module

    def _linked(self, dotted: str, links: dict[str, str | None]) -> ModuleType:
        path = links.get(dotted)
        return self._module(path) if path else self._modules.setdefault(f"/{dotted}", ModuleType(dotted))


class _UnreadableError(ImportError):
    """Carries a problem that has no traceback."""


def _message(error: BaseException) -> str:
    try:
        return str(error)[:500]
    except BaseException:
        return ""
