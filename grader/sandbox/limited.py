"""Runs one of the grader's own functions on a student's file, under a limit of time and memory.

It confines nothing, and is not for student code. The process is a new one, since a thread cannot safely fork.
"""

import contextlib
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable

import psutil

SECONDS_BETWEEN_LOOKS = 0.02


def within_limits(function: Callable[[bytes], bytes], content: bytes, *, seconds: float, memory: int) -> bytes | None:
    """None if the function raises or passes a limit. It must be one that its module names. `memory` is in bytes."""
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-m", __name__, str(seconds), str(memory)],
            input=pickle.dumps((function, content)),
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            capture_output=True,
            timeout=seconds,
        )
    except subprocess.TimeoutExpired:
        return None
    return done.stdout if done.returncode == 0 else None


def _serve(seconds: float, memory: int) -> None:
    threading.Thread(target=_exit_beyond, args=(seconds, memory), daemon=True).start()
    if sys.platform == "linux":  # for one allocation so large that the thread would come too late
        with contextlib.suppress(psutil.AccessDenied):  # a lower limit is set already
            psutil.Process().rlimit(psutil.RLIMIT_DATA, (2 * memory, 2 * memory))
    function, content = pickle.load(sys.stdin.buffer)
    sys.stdout.buffer.write(function(content))


def _exit_beyond(seconds: float, memory: int) -> None:
    """It works on any system, and even if the process that waits for this one was killed."""
    deadline, process = time.monotonic() + seconds, psutil.Process()
    while time.monotonic() < deadline and process.memory_info().rss < memory:
        time.sleep(SECONDS_BETWEEN_LOOKS)
    os._exit(1)


if __name__ == "__main__":
    _serve(float(sys.argv[1]), int(sys.argv[2]))
