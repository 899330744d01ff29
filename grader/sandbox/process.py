"""One child, seen from the parent: requests go in, validated replies come out, and a watchdog stands by."""

import contextlib
import ctypes
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from io import BufferedReader
from itertools import takewhile
from pathlib import Path
from typing import IO, Literal, Self

import psutil

from grader.errors import GraderError
from grader.sandbox import scratch
from grader.sandbox.confinement.visibility import library_folders
from grader.sandbox.output import Capture
from grader.sandbox.replies import Reply, read_reply
from grader.sandbox.requests import HANDIN, Enter, Limits, Observe, Request
from grader.sandbox.time_limit import TimeLimit
from grader.sandbox.wire import WireError
from grader.submission.program import Copy, Place
from grader.submission.source import as_origin

TICK = 0.025
MAX_THREADS = 64
POLITE_END = 0.005
"""Seconds for a child to close its output before it is killed, which is quicker than waiting for a killed one's."""
STALLED = 20
"""A child that waits for a core is charged one part in this many of the wall time, so that it times out in the end."""

Reason = Literal["time", "memory", "scratch", "threads", "crash", "exit", "garbled"]


class SandboxError(GraderError):
    """No child could be started. This is never the student's doing."""


@dataclass
class StoppedError(Exception):
    """The child is dead."""

    reason: Reason
    frames: list[Place]
    running: Place | None
    detail: str
    is_in_a_library: bool = False
    """The student's code had called a library other than numpy or torch, which had not yet returned."""


class Child:
    def __init__(
        self, requests: IO[bytes], replies: IO[bytes], output: BufferedReader, folder: Path, limits: Limits, copy: Copy
    ) -> None:
        self._room = scratch.lay_out(copy, folder / HANDIN, limits.scratch_mb << 20)
        self._requests, self._replies, self._folder = requests, replies, folder
        self._capture = Capture(output, limits.output_kb << 10)
        self._closed = threading.Event()
        self._reason: Reason | None = None
        self._budget: TimeLimit | None = None
        try:
            self._send(Enter(str(folder), limits))
            self.process = psutil.Process(read_reply(replies).pid)
        except (OSError, EOFError, psutil.Error) as error:
            self._capture.finish(stopped=False)
            last_words = self._capture.text.strip().rpartition("\n")[2]
            raise SandboxError(f"A child process could not start. {last_words}".strip()) from error
        self._memory = self.process.memory_info().rss + (limits.memory_mb << 20)
        self._clock = _cpu_clock(self.process.pid)
        threading.Thread(target=self._watch, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    @property
    def alive(self) -> bool:
        return not self._closed.is_set()

    @property
    def output(self) -> str:
        """What it printed. Known once it is closed."""
        return self._capture.text

    def ask(self, request: Request, limit: TimeLimit) -> Reply:
        """Raises `StoppedError` if the child ends, or has to be ended, before it answers."""
        self._budget = limit
        try:
            self._send(request)
            while (reply := read_reply(self._replies)).progress:
                limit.hear(reply.progress)
            if isinstance(request, Observe) and len(reply.outcomes) != len(request.cases):
                raise WireError("the reply does not answer the request")
            if self._is_scratch_full():
                self._reason = "scratch"
            elif self._reason is None:
                return reply
        except WireError:
            self._reason = self._reason or "garbled"
        except (EOFError, OSError):
            pass
        except KeyboardInterrupt:
            self._kill()  # or closing its pipe could wait on it
            raise
        finally:
            self._budget = None
        self.close(stopped=True)
        reason = self._reason or ("crash" if self._capture.fatal else "exit")
        raise StoppedError(reason, self._frames(), limit.statement, self._capture.fatal, self._is_in_a_library())

    def timed(self, request: Request, limit: TimeLimit) -> tuple[Reply, float]:
        """The reply, and the CPU time that the child spent on it, as the system reports it."""
        before = self._settled_clock()
        reply = self.ask(request, limit)
        return reply, max(self._settled_clock() - before, 0)

    def close(self, stopped: bool = False) -> None:
        if not self.alive:
            return
        self._closed.set()
        if stopped:
            self._kill()
        for pipe in (self._requests, self._replies):
            with contextlib.suppress(OSError):
                pipe.close()
        self._capture.wait_for_end(POLITE_END)
        self._kill()
        self._capture.finish(stopped)
        scratch.remove_folder(self._folder)

    def _frames(self) -> list[Place]:
        """Where it was in the hand-in when it ended, innermost first."""
        prefix = as_origin(f"{self._folder / HANDIN}{os.sep}")
        ours = ((name.removeprefix(prefix), line) for name, line in self._capture.frames if name.startswith(prefix))
        return [(name.replace("\\", "/") if os.sep == "\\" else name, line) for name, line in ours]

    def _is_in_a_library(self) -> bool:
        files = (name for name, _line in self._capture.frames)
        called = list(takewhile(lambda name: not name.startswith(as_origin(str(self._folder))), files))
        if not called or not self._frames():
            return False
        is_installed = called[-1].startswith(tuple(map(as_origin, library_folders())))
        return is_installed and {"numpy", "torch", "grader"}.isdisjoint(Path(called[-1]).parts)

    def _send(self, request: Request) -> None:
        self._requests.write(pickle.dumps(request, pickle.HIGHEST_PROTOCOL))
        self._requests.flush()

    def _kill(self) -> None:
        with contextlib.suppress(psutil.Error):
            self.process.kill()

    def _settled_clock(self) -> float:
        """Linux brings another process's clock up to date when that process stops running."""
        if self._clock is None:
            return time.perf_counter()
        deadline = time.monotonic() + 0.02
        try:
            while self.process.status() == psutil.STATUS_RUNNING and time.monotonic() < deadline:
                time.sleep(0)
            return self._clock()
        except (OSError, psutil.Error):
            return 0  # it has ended, which the next request finds out

    def _is_scratch_full(self) -> bool:
        return scratch.is_over(self._folder, self.process.pid, self._room)

    def _watch(self) -> None:
        """Charge a request for CPU time and for sleep, but not for waiting on a busy machine."""
        limit, cpu_before = None, 0.0
        with contextlib.suppress(psutil.Error):
            while not self._closed.wait(TICK):
                with self.process.oneshot():
                    cpu = sum(self.process.cpu_times()[:2])
                    waiting = self.process.status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
                    memory, threads = self.process.memory_info().rss, self.process.num_threads()
                if self._budget is not limit:
                    limit = self._budget
                elif limit:
                    limit.charge(max(cpu - cpu_before, TICK / STALLED if waiting else TICK))
                cpu_before = cpu
                if limit and limit.is_spent:
                    self._stop("time")
                elif memory > self._memory:
                    self._stop("memory")
                elif threads > MAX_THREADS:
                    self._stop("threads")
                elif self._is_scratch_full():
                    self._stop("scratch")

    def _stop(self, reason: Reason) -> None:
        self._reason = self._reason or reason
        if sys.platform != "win32":
            self.process.send_signal(signal.SIGUSR1)  # the child's faulthandler prints where it is
            self._capture.wait_for_dump()
        self._kill()


@contextlib.contextmanager
def on_one_core(*children: Child) -> Iterator[None]:
    """Cores differ in speed, by design or because of what runs next to them. Only Linux is asked."""
    if sys.platform != "linux":
        yield
        return
    with contextlib.suppress(psutil.Error):
        core = children[0].process.cpu_num()
        for child in children:
            child.process.cpu_affinity([core])
    try:
        yield
    finally:
        for child in children:
            with contextlib.suppress(psutil.Error):
                child.process.cpu_affinity(sorted(os.sched_getaffinity(0)))


def _cpu_clock(pid: int) -> Callable[[], float] | None:
    """Only Linux gives a fine CPU clock for another process."""
    if sys.platform != "linux":
        return None
    clock = ctypes.c_int()
    ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock))
    return lambda: time.clock_gettime(clock.value)
