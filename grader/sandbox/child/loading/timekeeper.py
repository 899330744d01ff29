"""Tells the parent what the child's time goes to, and interrupts top-level code that is only in the way."""

import contextlib
import math
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from grader.sandbox.replies import Progress, Reply
from grader.sandbox.requests import SPARE_SECONDS, SPARE_TOTAL_SECONDS
from grader.submission.program import Place, Step

TICK = 0.02


class Overrun(BaseException):
    """As the interrupt button does in Jupyter."""


@dataclass
class _Task:
    statement: Place | None = None
    is_importing: bool = False
    deadline: float = math.inf
    """In the process's CPU time, so that a busy machine interrupts nothing sooner."""


class Timekeeper:
    def __init__(self, send: Callable[[Reply], None]) -> None:
        self._send = send
        self._task = _Task()
        self._spare = SPARE_TOTAL_SECONDS

    @contextlib.contextmanager
    def running(self, step: Step) -> Iterator[None]:
        """A statement that the unit needs has only the parent's limit."""
        if step.is_needed or sys.platform == "win32" or not _is_main_thread():
            with self._doing(_Task(step.place)):
                yield
            return
        allowed = min(SPARE_SECONDS, max(self._spare, TICK))
        task = _Task(step.place, deadline=time.process_time() + allowed)
        # A timer on CPU time would coarsen the CPU clock, which times vectorized code.
        signal.signal(signal.SIGALRM, self._interrupt)
        outer_timer = signal.setitimer(signal.ITIMER_REAL, TICK, TICK)
        try:
            with self._doing(task):
                yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, *outer_timer)
            self._spare -= allowed - (task.deadline - time.process_time())

    def importing(self) -> contextlib.AbstractContextManager[None]:
        """A library's import is not the student's time."""
        if self._task.is_importing:
            return contextlib.nullcontext()
        return self._doing(_Task(self._task.statement, is_importing=True))

    @contextlib.contextmanager
    def _doing(self, task: _Task) -> Iterator[None]:
        if not _is_main_thread():
            yield
            return
        outer, start = self._task, time.process_time()
        self._switch(task)
        try:
            yield
        finally:
            outer.deadline += time.process_time() - start
            self._switch(outer)

    def _switch(self, task: _Task) -> None:
        before, self._task = self._task, task
        if task.statement or task.is_importing != before.is_importing:
            self._send(Reply(progress=Progress(statement=task.statement, is_importing=task.is_importing)))

    def _interrupt(self, _signal: int, frame: Any) -> None:
        is_in_this_file = frame is not None and frame.f_code.co_filename in (__file__, contextlib.__file__)
        if time.process_time() > self._task.deadline and not is_in_this_file:
            raise Overrun


def _is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
