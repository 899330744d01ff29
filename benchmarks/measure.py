"""Runs the grader as a command, and measures it from outside."""

import contextlib
import subprocess
import sys
import time
from dataclasses import dataclass

import psutil


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    """The peak, over the run, of the proportional set size of the grader and all its children together."""
    output: str


def command(*arguments: object) -> list[str]:
    return [sys.executable, "-m", "grader", *map(str, arguments)]


def measure(*arguments: object, every: float = 0.2) -> Cost:
    start, peak = time.perf_counter(), 0
    with psutil.Popen(command(*arguments), stdout=subprocess.PIPE, text=True) as process:
        while True:
            try:
                output = process.communicate(timeout=every)[0]
                break
            except subprocess.TimeoutExpired:
                with contextlib.suppress(psutil.Error):
                    peak = max(peak, sum(map(_memory, (process, *process.children(recursive=True)))))
    if process.returncode:
        raise SystemExit(f"grader {arguments[0]} failed:\n{output}")
    return Cost(time.perf_counter() - start, peak / 2**20, output)


def _memory(process: psutil.Process) -> int:
    with contextlib.suppress(psutil.Error):
        return process.memory_full_info().pss
    return 0
