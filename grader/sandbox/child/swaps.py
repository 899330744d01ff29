"""Runs a probe with other code in some of the student's functions, and notes what that code asks to be noted."""

import builtins
import collections
import contextlib
import gc
import marshal
import numbers
import sys
from collections.abc import Callable, Iterator, Sequence
from types import CodeType, FrameType, FunctionType
from typing import Any

import numpy as np

from grader.sandbox.child.home import Home
from grader.sandbox.child.loading.toplevel import in_file
from grader.sandbox.fingerprints import NOTE, TICK, Fingerprint, ValueKind
from grader.sandbox.replies import Outcome
from grader.sandbox.requests import Swap
from grader.submission.program import Place

MOST_TURNS = 20_000
"""Of the `while` loops in edited code. An edit that needs more has made one endless."""
LARGEST_DESCRIBED = 200_000


class Swapper:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._functions: dict[tuple[str, int, str], list[FunctionType]] = {}
        self._values: dict[int, Fingerprint] = {}
        self._turns = 0

    @contextlib.contextmanager
    def swapped(self, swaps: Sequence[Swap]) -> Iterator[None]:
        self._turns, originals = 0, []
        if swaps:
            vars(builtins).update({NOTE: self._note, TICK: self._tick})
        try:
            for swap in swaps:
                code = in_file(marshal.loads(swap.code), self._home.filename(swap.path, swap.origin))
                for function in self._functions_like(code):
                    originals.append((function, function.__code__))
                    function.__code__ = code
            yield
        finally:
            for function, code in reversed(originals):
                function.__code__ = code

    def surveyed(self, run: Callable[[], Outcome]) -> Outcome:
        """With the lines that ran, the values that were noted, and a count of steps that no clock affects."""
        self._values = {}
        lines: collections.Counter[Place] = collections.Counter()
        calls = 0

        def on_event(frame: FrameType, event: str, _argument: Any) -> Any:
            nonlocal calls
            if event == "line":
                lines[self._home.place(frame)] += 1
            calls += event == "call"
            return on_event if self._home.holds(frame.f_code.co_filename) else None

        sys.settrace(on_event)
        try:
            outcome = run()
        finally:
            sys.settrace(None)
        noted, steps = tuple(self._values.values()), calls + lines.total()
        return Outcome(problem=outcome.problem, work=tuple(lines.items()), fingerprints=noted, steps=steps)

    def _functions_like(self, code: CodeType) -> list[FunctionType]:
        """The live functions that were compiled from the same `def`, even behind a decorator or in a table."""
        key = _identity(code)
        if not self._functions.get(key):
            functions = (each for each in gc.get_objects() if type(each) is FunctionType)
            self._functions[key] = [each for each in functions if _identity(each.__code__) == key]
        return [each for each in self._functions[key] if each.__code__.co_freevars == code.co_freevars]

    def _note(self, number: int, value: Any) -> Any:
        """Record an expression's value, the first time that it is reached."""
        if number not in self._values:
            self._values[number] = Fingerprint(number)
            with contextlib.suppress(Exception), np.errstate(all="ignore"):
                _number, kind, *sums = _described(number, value)
                self._values[number] = Fingerprint(number, kind, *np.nan_to_num(np.array(sums, float)).tolist())
        return value

    def _tick(self) -> int:
        self._turns += 1
        if self._turns > MOST_TURNS:
            raise TimeoutError
        return self._turns


def _identity(code: CodeType) -> tuple[str, int, str]:
    return code.co_filename, code.co_firstlineno, code.co_name


def _described(number: int, value: Any) -> Fingerprint:
    if isinstance(value, numbers.Integral):
        return Fingerprint(number, ValueKind.INTEGER, norm=float(value))
    if hasattr(type(value), "detach"):
        value = value.detach().numpy()
    if not isinstance(value, numbers.Real | np.ndarray) or getattr(value, "size", 1) > LARGEST_DESCRIBED:
        return Fingerprint(number)
    array = np.asarray(value)
    entries = array.astype(float).ravel()
    norm = float(np.sqrt(entries @ entries))
    if not array.ndim:
        return Fingerprint(number, ValueKind.NUMBER, norm=norm, total=float(entries[0]))
    kind = ValueKind.FLOATS if array.dtype.kind == "f" else ValueKind.INDICES
    rows, columns = array.shape[0], array.shape[-1]
    if not np.ptp(entries):
        return Fingerprint(number, kind, array.ndim, array.size, rows, columns, norm)
    sizes = np.abs(entries) / norm
    sums = sizes.sum(), (sizes**3).sum(), abs(entries.sum()) / norm
    return Fingerprint(number, kind, array.ndim, array.size, rows, columns, norm, *sums)
