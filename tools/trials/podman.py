"""Grades in a real Podman with Landlock made unavailable, beside the same work graded natively. Run it as root.

tools/trials/base_image.sh
GRADER_BASE_IMAGE=localhost/debian-python .venv/bin/python -m tools.trials.podman
"""

import errno
import inspect
import json
import operator
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import pyseccomp as seccomp

from grader.places.containers import in_a_container
from grader.places.images import Engine
from tests.sandbox import test_guards

ROOT = Path(__file__).resolve().parents[2]
GRADER = [sys.executable, "-m", "grader"]
ATTEMPTING = """
import json, pathlib, socket, subprocess, sys, tempfile, cloudpickle
from grader.sandbox.confinement.selftest import open_sandbox
from grader.sandbox.requests import Case, Limits, Load, Observe
from grader.sandbox.time_limit import ImportTime, TimeLimit
from grader.submission.program import Copy, Program
{error_of}
folder, listener = tempfile.mkdtemp(), socket.socket(type=socket.SOCK_DGRAM)
listener.bind(("127.0.0.1", 0))
pathlib.Path(folder, "secret").write_text("answer")
victim = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
targets = dict(folder=folder, secret=folder + "/secret", victim=victim.pid, port=listener.getsockname()[1])
with open_sandbox([], [], trust=False, disposable=True) as launcher:
    found = json.dumps({{code: error_of(launcher, code, targets) for code in {attempts!r}}}).encode()
"""
OF_A_CONTAINER = [
    *(f"open('{folder}/new', 'w')" for folder in ("/tmp", "/var/tmp", "/dev/shm")),
    *(f"os.listdir('{folder}')" for folder in ("/root/.cache", "/opt/engine")),
]


def without_landlock() -> None:
    """For this process and all that it starts, the containers included."""
    rules = seccomp.SyscallFilter(seccomp.ALLOW)
    rules.set_attr(seccomp.Attr.CTL_NNP, 0)
    rules.add_rule(seccomp.ERRNO(errno.ENOSYS), "landlock_create_ruleset")
    rules.load()


def grades_of(folder: Path, out: Path, *options: str) -> bytes:
    start = time.perf_counter()
    subprocess.run([*GRADER, "batch", folder, "--out", out, *options], check=True, stdout=subprocess.DEVNULL)
    print(f"{out.name}: {time.perf_counter() - start:.1f} s")
    return (out / "grades.csv").read_bytes()


def classes_in(scratch: Path) -> list[Path]:
    """One of numpy, and one of PyTorch with a mistake."""
    for name in ("right", "wrong"):
        shutil.copytree(ROOT / "reference/as-tp1", scratch / "torch" / name)
    for path in (scratch / "torch/wrong").rglob("*.py"):
        path.write_text(path.read_text("utf-8").replace(" - ", " + ", 1), "utf-8")
    return [ROOT / "examples", scratch / "torch"]


def attempts_that_succeed() -> list[str]:
    attempts = [*(code for codes in test_guards.ATTEMPTS.values() for code in codes), *OF_A_CONTAINER]
    source = ATTEMPTING.format(error_of=inspect.getsource(test_guards.error_of), attempts=attempts)
    job = partial(eval, "exec(source, names := {'__name__': '__main__'}) or names['found']", {"source": source})
    errors = json.loads(in_a_container(Engine.find(""), ROOT, False, operator.call, job))
    print(f"{len(errors)} ways out were tried.")
    return [code for code, error in errors.items() if error is None]


def running_containers() -> list[str]:
    command = ["podman", "ps", "--all", "--quiet", "--filter=name=nn-grader-"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()


def containers_left_by(ending: signal.Signals, out: Path) -> list[str]:
    with subprocess.Popen([*GRADER, "batch", ROOT / "examples", "--out", out]) as batch:
        while not running_containers() and batch.poll() is None:
            time.sleep(0.1)
        time.sleep(1)
        batch.send_signal(ending)
    time.sleep(0 if ending is signal.SIGINT else 5)
    return running_containers()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        natively = {each: grades_of(each, scratch / f"{each.name} natively") for each in classes_in(scratch)}
        without_landlock()
        os.environ.pop("GRADER_ENGINE", None)
        for each, expected in natively.items():
            for run in ("first", "second"):
                assert grades_of(each, scratch / f"{each.name} in a container, {run}") == expected
        assert (open_ways := attempts_that_succeed()) == [], open_ways
        for ending in (signal.SIGINT, signal.SIGKILL):
            assert containers_left_by(ending, scratch / ending.name) == []
        for command in (["import", ROOT / "docs/hw2.ipynb"], ["release", "hw2"], ["verify", "--seeds=2"]):
            subprocess.run([*GRADER, *command], cwd=scratch, check=True)
    print("The grades are the same, every guard holds, and no container is left.")


if __name__ == "__main__":
    main()
