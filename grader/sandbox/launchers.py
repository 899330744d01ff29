"""The two ways to start a child: confined, from the fork server, or trusted, as a new interpreter."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from io import BufferedReader
from pathlib import Path
from typing import IO, Any, Self

from grader.packaging import PACKAGE
from grader.sandbox import visibility
from grader.sandbox.process import Child, SandboxError
from grader.sandbox.requests import Limits
from grader.sandbox.scratch import remove_folder
from grader.submission.program import Copy

Pipes = tuple[IO[bytes], IO[bytes], BufferedReader]
"""The parent's ends: requests, replies and output."""

GUARDS = ("rlimits", "landlock", "capabilities", "seccomp")
# One thread: a child forked from a process with a thread pool hangs, and timings must not depend on cores.
ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    "VECLIB_MAXIMUM_THREADS": "1",
    "JOBLIB_MULTIPROCESSING": "0",
    "MPLBACKEND": "Agg",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "USER": "student",
}
# What Python and BLAS need in order to start. Nothing else of the marker's environment reaches a child.
INHERITED = ("SYSTEMROOT", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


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

    def _python(self, module: str, **options: Any) -> subprocess.Popen[bytes]:
        # This copy of the engine comes before any that is installed, and after the standard library.
        path = sorted([str(PACKAGE.parent), *filter(None, sys.path)], key=_search_order)
        start = f"import sys; sys.path[:] = sys.argv[1:]; from {module} import main; main()"
        return subprocess.Popen(
            [sys.executable, "-B", "-P", "-c", start, *dict.fromkeys(path)],
            env=ENVIRONMENT | {name: os.environ[name] for name in INHERITED if name in os.environ},
            cwd=self._scratch,
            start_new_session=True,  # Ctrl-C is the parent's to handle
            **options,
        )


def _search_order(entry: str) -> int:
    if entry == str(PACKAGE.parent):
        return 1
    return 3 if entry not in visibility.library_folders() else 2 if entry.endswith("-packages") else 0


class ForkServer(Launcher):
    """Processes forked from the one that made it can start children too."""

    ahead = 1

    def __init__(self, private: Iterable[Path], preload: Iterable[str], guards: Collection[str] = GUARDS) -> None:
        super().__init__()
        self.confined = bool(guards)
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        settings = {
            "control": theirs.fileno(),
            "scratch": str(self._scratch),
            "libraries": visibility.library_folders(),
            "readable": visibility.readable([*private, self._scratch]),
            "preload": ["grader.sandbox.child.escapes", *preload],
            "guards": list(guards),
        }
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        with theirs, tempfile.TemporaryFile("w+") as handover:
            json.dump(settings, handover)
            handover.seek(0)
            streams = {"stdin": handover, "stdout": self._log, "stderr": self._log}
            self._server = self._python("grader.sandbox.server", pass_fds=[theirs.fileno()], **streams)

    def _spawn(self) -> Pipes:
        requests, replies, output = os.pipe(), os.pipe(), os.pipe()
        theirs = [requests[0], replies[1], output[1]]
        with contextlib.suppress(OSError):  # a dead server shows later, as a child that does not answer
            socket.send_fds(self._control, [b"."], theirs)
        for pipe in theirs:
            os.close(pipe)
        return os.fdopen(requests[1], "wb"), os.fdopen(replies[0], "rb"), os.fdopen(output[0], "rb")

    def start(self, limits: Limits, copy: Copy) -> Child:
        try:
            return super().start(limits, copy)
        except SandboxError as error:
            self._log.seek(0)
            last_words = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise SandboxError(f"{error} {last_words}".strip()) from error

    def close(self) -> None:
        self._control.shutdown(socket.SHUT_RDWR)
        self._control.close()
        self._server.wait()
        self._log.close()
        super().close()


class Spawner(Launcher):
    """For code that is trusted, on any system: the limits hold, and nothing else does."""

    confined = False
    ahead = 2

    def __init__(self) -> None:
        super().__init__()
        self._processes: list[subprocess.Popen[bytes]] = []

    def _spawn(self) -> Pipes:
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process: Any = self._python("grader.sandbox.child.standalone", **pipes)
        self._processes = [*(each for each in self._processes if each.poll() is None), process]
        return process.stdin, process.stdout, process.stderr

    def close(self) -> None:
        for process in self._processes:
            process.kill()
            process.wait()
        super().close()
