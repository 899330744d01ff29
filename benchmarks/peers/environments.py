"""The Python that a contender runs in. Each peer has its own, since sharing one slows otter-grader."""

import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import click

ROOT = Path(__file__).resolve().parents[2]
CONSTRAINTS = ROOT / "constraints.txt"
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
"""As in the grader's sandbox."""
NOT_INHERITED = ("PYTHON", "PYTEST", "JUPYTER", "IPYTHON")
SHOWN_LINES = 20


@dataclass(frozen=True)
class Environment:
    python: Path

    def run(self, folder: Path, *arguments: str | Path, accept: Sequence[int] = (0,), **extra: str) -> str:
        """Runs Python in `folder` with `extra` variables, away from the user's own settings."""
        variables = {name: text for name, text in os.environ.items() if not name.startswith(NOT_INHERITED)}
        settings = dict.fromkeys(("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR"), str(folder / ".settings"))
        path = {"PATH": os.pathsep.join([str(self.python.parent), *os.get_exec_path()])}
        command = [str(self.python), *map(str, arguments)]
        done = subprocess.run(
            command,
            cwd=folder,
            env=variables | settings | path | ONE_THREAD | extra,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode not in accept:
            ending = "\n".join((done.stdout + done.stderr).splitlines()[-SHOWN_LINES:])
            raise click.ClickException(f"In {folder}, `{shlex.join(command)}` exited with {done.returncode}:\n{ending}")
        return done.stdout

    def version(self, package: str) -> str:
        code = "import importlib.metadata, sys; print(importlib.metadata.version(sys.argv[1]))"
        return self.run(ROOT, "-c", code, package).strip()


CURRENT = Environment(Path(sys.executable))


def installed(folder: Path, requirements: Sequence[str]) -> Environment:
    """The environment in `folder`. It is made again if the pins change, or if it moves, which breaks its scripts."""
    environment, stamp = Environment(folder / "bin" / "python"), folder / "installed.txt"
    wanted = "\n".join([str(folder), *requirements, CONSTRAINTS.read_text("utf-8")])
    if not (environment.python.exists() and stamp.exists() and stamp.read_text("utf-8") == wanted):
        click.echo(f"Installing {', '.join(requirements)} in {folder}", err=True)
        CURRENT.run(ROOT, "-m", "venv", *(["--clear"] if stamp.exists() else []), folder)
        environment.run(ROOT, "-m", "pip", "install", "--constraint", CONSTRAINTS, *requirements)
        stamp.write_text(wanted, "utf-8")
    return environment
