"""Proves, before any student code runs, that a child cannot get out."""

import contextlib
import sys
import tempfile
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import cloudpickle

from grader.errors import UnconfinableError
from grader.sandbox.child.escapes import try_escapes
from grader.sandbox.launchers import GUARDS, ForkServer, Launcher, Spawner
from grader.sandbox.process import SandboxError, StoppedError
from grader.sandbox.requests import Case, Limits, Load, Observe
from grader.sandbox.time_limit import ImportTime, TimeLimit
from grader.submission.program import Copy, Program

WITHOUT_LANDLOCK = ("rlimits", "user", "capabilities", "seccomp")


def open_sandbox(private: Sequence[Path], preload: Sequence[str], *, trust: bool, disposable: bool = False) -> Launcher:
    """A launcher whose guards have been seen to hold, unless the code to grade is trusted.

    In a `disposable` container, whose private folders are closed to other users, a plain user may stand in
    for Landlock.
    """
    if trust:
        return Spawner()
    if sys.platform != "linux":
        raise _unconfinable("it needs Linux")
    for guards in (GUARDS, WITHOUT_LANDLOCK) if disposable else (GUARDS,):
        with contextlib.ExitStack() as stack:
            server = stack.enter_context(ForkServer(private, preload, guards))
            try:
                if not (open_ways := ways_out(server, private)):
                    stack.pop_all()
                    return server
                why = "a test child could " + ", ".join(open_ways)
            except SandboxError as error:
                why = str(error)
    raise _unconfinable(why)


def ways_out(launcher: Launcher, private: Sequence[Path] = ()) -> list[str]:
    """What a child managed to do that it should not. Each attempt is harmless, or aimed at something made for it."""
    samples = [next((str(file) for file in chain([path], path.rglob("*")) if file.is_file()), "") for path in private]
    limits = Limits()
    with tempfile.TemporaryDirectory() as folder, launcher.start(limits, Copy()) as child:
        Path(folder, "secret").touch()
        case = Case(0, {"folder": folder, "private": list(filter(None, samples)), "memory_mb": limits.memory_mb})
        try:
            child.ask(Load(Program(), ""), TimeLimit(60, ImportTime()))
            (outcome,) = child.ask(
                Observe(cloudpickle.dumps(try_escapes), (case,)), TimeLimit(60, ImportTime())
            ).outcomes
        except StoppedError as error:
            raise SandboxError(f"the test child died: {child.output[-200:]}") from error
    if outcome.problem:
        raise SandboxError(outcome.problem.message)
    return [way for way, succeeded in outcome.values.items() if succeeded]


def _unconfinable(why: str) -> UnconfinableError:
    return UnconfinableError(f"Student code cannot be confined on this machine ({why.rstrip('.')}).")
