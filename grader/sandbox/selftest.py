"""Proves, before any student code runs, that a child cannot get out."""

import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import cloudpickle

from grader.errors import GraderError
from grader.sandbox.child.escapes import try_escapes
from grader.sandbox.launchers import ForkServer, Launcher, Spawner
from grader.sandbox.process import SandboxError, StoppedError
from grader.sandbox.requests import Case, Limits, Load, Observe
from grader.submission.program import Program


def open_sandbox(private: Iterable[Path], preload: Iterable[str], *, trust: bool) -> Launcher:
    """A launcher whose guards have been seen to hold, unless the code to grade is trusted."""
    if trust:
        return Spawner()
    if sys.platform != "linux":
        raise _unconfinable("it needs Linux")
    server = ForkServer(private, preload)
    try:
        if open_ways := ways_out(server):
            raise _unconfinable("a test child could " + ", ".join(open_ways))
    except BaseException as error:
        server.close()
        if isinstance(error, SandboxError):
            raise _unconfinable(str(error)) from error
        raise
    return server


def ways_out(launcher: Launcher) -> list[str]:
    """What a child managed to do that it should not. Each attempt is aimed at something made for it."""
    limits = Limits()
    with tempfile.TemporaryDirectory() as folder, launcher.start(limits) as child:
        Path(folder, "secret").touch()
        case = Case(0, {"folder": folder, "memory_mb": limits.memory_mb})
        try:
            child.ask(Load(Program({}, {}), ""), 60)
            (outcome,) = child.ask(Observe(cloudpickle.dumps(try_escapes), (case,)), 60).outcomes
        except StoppedError as error:
            raise SandboxError(f"the test child died: {child.output[-200:]}") from error
    if outcome.problem:
        raise SandboxError(outcome.problem.message)
    return [way for way, succeeded in outcome.values.items() if succeeded]


def _unconfinable(why: str) -> GraderError:
    return GraderError(
        f"Student code cannot be confined on this machine ({why.rstrip('.')}).\n"
        "Either grade in a Linux container (kernel 5.13 or newer, with Landlock and libseccomp),\n"
        "or, if you trust this code with your files, pass --trust (TRUST=1 with make)."
    )
