"""Starts the Python processes that children come from. It imports little, so that one can start at once."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from grader.packaging import PACKAGE
from grader.sandbox.confinement import visibility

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


def start_python(module: str, folder: Path, **options: Any) -> subprocess.Popen[bytes]:
    """Run the module's `main` in that folder."""
    # This copy of the engine comes before any that is installed, and after the standard library.
    path = sorted([str(PACKAGE.parent), *filter(None, sys.path)], key=_search_order)
    # Importing makes no garbage, so the collector would only waste its time. A child switches it on again.
    start = f"import gc, sys; gc.disable(); sys.path[:] = sys.argv[1:]; from {module} import main; main()"
    return subprocess.Popen(
        [sys.executable, *(["-B"] if sys.dont_write_bytecode else []), "-P", "-c", start, *dict.fromkeys(path)],
        env=ENVIRONMENT | {name: os.environ[name] for name in INHERITED if name in os.environ},
        cwd=folder,
        start_new_session=True,  # Ctrl-C is the parent's to handle
        **options,
    )


def _search_order(entry: str) -> int:
    standard_library, engine, installed, other = range(4)
    if entry == str(PACKAGE.parent):
        return engine
    if entry not in visibility.library_folders():
        return other
    return installed if entry.endswith("-packages") else standard_library


class ServerProcess:
    """A fork server, which imports `modules` and then waits for its settings."""

    def __init__(self, modules: Sequence[str] = ()) -> None:
        self.control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._their_control = theirs.fileno()
        self._handover, stdin = socket.socketpair()
        streams = {"stdin": stdin, "stdout": self._log, "stderr": self._log}
        with theirs, stdin:
            self._process = start_python("grader.sandbox.server", Path("/"), pass_fds=[theirs.fileno()], **streams)
        self._is_configured = False
        self._tell(modules)

    def configure(self, settings: Mapping[str, object]) -> None:
        self._is_configured = True
        self._tell({**settings, "control": self._their_control})

    def _tell(self, message: object) -> None:
        with contextlib.suppress(OSError):  # a dead server shows later, as a child that does not answer
            self._handover.sendall(json.dumps(message).encode() + b"\n")

    def last_words(self) -> str:
        self._log.seek(0)
        return self._log.read().decode(errors="replace").strip().rpartition("\n")[2]

    def close(self) -> None:
        if not self._is_configured:  # so it has nothing to clear up
            self._process.kill()
        self._handover.close()
        self.control.shutdown(socket.SHUT_RDWR)
        self.control.close()
        self._process.wait()
        self._log.close()


_started_early: list[ServerProcess] = []


@contextlib.contextmanager
def starting_early(modules: Sequence[str]) -> Iterator[None]:
    """The next fork server imports these on another core, while the caller does its own."""
    _started_early.append(ServerProcess(modules))
    try:
        yield
    finally:
        while _started_early:
            _started_early.pop().close()


def server_process() -> ServerProcess:
    return _started_early.pop() if _started_early else ServerProcess()
