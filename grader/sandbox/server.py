"""The fork server: imports the heavy libraries once, then forks a child for each request.

Children inherit its memory, so nothing private ever passes through it. It is handed three pipes and
forks; all that follows is between the parent and the child.
"""

import contextlib
import gc
import importlib
import json
import os
import signal
import socket
import sys
import traceback
from os import _exit  # the real one: a child replaces `os._exit`
from pathlib import Path

from grader.sandbox.child.main import serve
from grader.sandbox.scratch import remove_folder


def main() -> None:
    _import_all(json.loads(sys.stdin.readline()))  # while the parent still works out the settings
    settings = json.loads(sys.stdin.readline())
    os.chdir(settings["scratch"])
    control = socket.socket(fileno=settings["control"])
    _import_all(settings["preload"])
    confine = None
    if settings["guards"]:  # a student's self-check has none, nor the libraries that they need
        from grader.sandbox.confinement.guards import Guards, Policy

        confine = Guards(Policy(settings["readable"], settings["libraries"], settings["guards"])).apply
    sys.path[:] = settings["libraries"]
    gc.freeze()  # or each child's first collection copies every page
    children: set[int] = set()
    try:
        while pipes := socket.recv_fds(control, 1, 3)[1]:
            if (pid := os.fork()) == 0:
                try:
                    control.close()
                    serve(pipes[0], pipes[1], pipes[2], confine)
                except Exception:
                    traceback.print_exc()
                finally:
                    _exit(1)
            for pipe in pipes:
                os.close(pipe)
            children = {child for child in children if os.waitpid(child, os.WNOHANG)[0] == 0} | {pid}
    finally:  # the grader has finished, or was killed
        for child in children:
            with contextlib.suppress(ProcessLookupError):
                os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
        remove_folder(Path(settings["scratch"]))
    _exit(0)


def _import_all(modules: list[str]) -> None:
    for module in modules:
        importlib.import_module(module)
