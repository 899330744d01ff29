"""The entry point of a child that is its own interpreter, with no fork server to end it."""

import contextlib
import os
import threading
import time

import psutil

from grader.sandbox.child.main import serve


def main() -> None:
    threading.Thread(target=_end_with, args=(psutil.Process(os.getppid()),), daemon=True).start()
    serve(os.dup(0), os.dup(1), os.dup(2))


def _end_with(parent: psutil.Process) -> None:
    with contextlib.suppress(psutil.NoSuchProcess):
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)
    psutil.Process().kill()
