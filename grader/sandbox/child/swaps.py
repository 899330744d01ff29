"""Runs a probe with other code in some of the student's functions, and tells which lines ran or what they did."""

import builtins
import collections
import contextlib
import gc
import marshal
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from types import CodeType, FrameType, FunctionType
from typing import Any

from grader.sandbox.child.home import Home
from grader.sandbox.child.loading.toplevel import in_file
from grader.sandbox.child.recorder import RecordedCall, Recorder
from grader.sandbox.fingerprints import RECORD, TICK
from grader.sandbox.replies import Outcome
from grader.sandbox.requests import Swap
from grader.submission.program import Place

MOST_TURNS = 20_000
"""Of the `while` loops in edited code. An edit that needs more has made one endless."""

Identity = tuple[str, int, str]


class Swapper:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._functions: dict[Identity, list[FunctionType]] = {}
        self._turns = 0

    @contextlib.contextmanager
    def swapped(self, swaps: Sequence[Swap]) -> Iterator[None]:
        self._turns, originals = 0, []
        if swaps:
            vars(builtins)[TICK] = self._tick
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
        """With the lines that ran, and a count of steps that no clock affects."""
        lines: collections.Counter[Place] = collections.Counter()
        calls = 0

        def on_line(frame: FrameType, event: str, _argument: Any) -> Any:
            if event == "line":
                lines[self._home.place(frame)] += 1
            return on_line

        def on_call(frame: FrameType, _event: str, _argument: Any) -> Any:
            nonlocal calls
            calls += 1
            return on_line if self._home.holds(frame.f_code.co_filename) else None

        sys.settrace(on_call)
        try:
            outcome = run()
        finally:
            sys.settrace(None)
        return Outcome(problem=outcome.problem, work=tuple(lines.items()), steps=calls + lines.total())

    def recorded(self, run: Callable[[], Outcome]) -> Outcome:
        """Its values are the recorder's tables, and not the probe's results."""
        recorder = Recorder()
        vars(builtins)[RECORD] = partial(RecordedCall, recorder)
        problem = run().problem
        return Outcome(problem=problem, values=recorder.tables, fingerprints=tuple(recorder.fingerprints.values()))

    def _functions_like(self, code: CodeType) -> list[FunctionType]:
        """The live functions that were compiled from the same `def`, even behind a decorator or in a table.

        They are all looked for at once, and again only for one that a later import may have brought.
        """
        key = _identity(code)
        if key not in self._functions:
            found: dict[Identity, list[FunctionType]] = {key: []}
            for each in gc.get_objects():
                if type(each) is FunctionType and self._home.holds(each.__code__.co_filename):
                    found.setdefault(_identity(each.__code__), []).append(each)
            self._functions |= found
        return [each for each in self._functions[key] if each.__code__.co_freevars == code.co_freevars]

    def _tick(self) -> int:
        self._turns += 1
        if self._turns > MOST_TURNS:
            raise TimeoutError
        return self._turns


def _identity(code: CodeType) -> Identity:
    return code.co_filename, code.co_firstlineno, code.co_name
