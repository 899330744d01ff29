"""The ways to start a child: confined, from the fork server, or trusted, as a new interpreter."""

import contextlib
import os
import socket
import subprocess
import tempfile
import threading
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from io import BufferedReader
from pathlib import Path
from typing import IO, Any, Self

from grader.sandbox.confinement import visibility
from grader.sandbox.interpreter import server_process, start_python
from grader.sandbox.process import Child, SandboxError
from grader.sandbox.requests import Limits
from grader.sandbox.scratch import remove_folder
from grader.submission.program import Copy

Pipes = tuple[IO[bytes], IO[bytes], BufferedReader]
"""The parent's ends: requests, replies and output."""

GUARDS = ("rlimits", "landlock", "capabilities", "seccomp")


class Launcher(ABC):
    confined: bool
    ahead: int

    def __init__(self) -> None:
        self._scratch = Path(tempfile.mkdtemp(prefix="grader-")).resolve()
        self._ready: dict[int, list[Pipes]] = {}
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def start(self, limits: Limits, copy: Copy) -> Child:
        """The next children start ahead of need. A forked worker keeps to its own."""
        ready = self._ready.setdefault(os.getpid(), [])
        with self._lock:
            ready += [self._spawn() for _ in range(self.ahead + 1 - len(ready))]
            pipes = ready.pop(0)
        return Child(*pipes, Path(tempfile.mkdtemp(dir=self._scratch)), limits, copy)

    def close(self) -> None:
        for pipes in self._ready.pop(os.getpid(), []):
            for pipe in pipes:
                pipe.close()
        remove_folder(self._scratch)

    @abstractmethod
    def _spawn(self) -> Pipes:
        """A new process, which waits to be told what to do."""


class ForkServer(Launcher):
    """Processes forked from the one that made it can start children too."""

    ahead = 1

    def __init__(self, private: Iterable[Path], preload: Iterable[str], guards: Collection[str] = GUARDS) -> None:
        super().__init__()
        self.confined = bool(guards)
        self._server = server_process()
        settings = {
            "scratch": str(self._scratch),
            "libraries": visibility.library_folders(),
            "readable": visibility.readable([*private, self._scratch]),
            "preload": ["grader.sandbox.child.escapes", *preload],
            "guards": list(guards),
        }
        self._server.configure(settings)

    def _spawn(self) -> Pipes:
        requests, replies, output = os.pipe(), os.pipe(), os.pipe()
        theirs = [requests[0], replies[1], output[1]]
        with contextlib.suppress(OSError):  # a dead server shows later, as a child that does not answer
            socket.send_fds(self._server.control, [b"."], theirs)
        for pipe in theirs:
            os.close(pipe)
        return os.fdopen(requests[1], "wb"), os.fdopen(replies[0], "rb"), os.fdopen(output[0], "rb")

    def start(self, limits: Limits, copy: Copy) -> Child:
        try:
            return super().start(limits, copy)
        except SandboxError as error:
            raise SandboxError(f"{error} {self._server.last_words()}".strip()) from error

    def close(self) -> None:
        self._server.close()
        super().close()


class Nowhere(Launcher):
    """For a machine that must run no code."""

    confined, ahead = True, 0

    def _spawn(self) -> Pipes:
        raise SandboxError("Code is not to be run on this machine.")


class Spawner(Launcher):
    """For code that is trusted, on any system: the limits hold, and nothing else does."""

    confined = False
    ahead = 2

    def __init__(self) -> None:
        super().__init__()
        self._processes: list[subprocess.Popen[bytes]] = []

    def _spawn(self) -> Pipes:
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process: Any = start_python("grader.sandbox.child.standalone", self._scratch, **pipes)
        self._processes = [*(each for each in self._processes if each.poll() is None), process]
        return process.stdin, process.stdout, process.stderr

    def close(self) -> None:
        for process in self._processes:
            process.kill()
            process.wait()
        super().close()
