"""What one person waits for: each command with an empty cache and again, and the self-check after a save.

python -m benchmarks.waiting
"""

import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click

from benchmarks.measure import command
from grader.course.course import BUNDLED, Course

RUNS, HANDINS, CELLS = 5, 30, 2_000
REGION = "# BEGIN SOLUTION"


@click.command(help=__doc__)
def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        _write_a_long_notebook(scratch / "long")
        commands = {
            "grade examples/right": command("grade", BUNDLED / "examples/right"),
            "grade examples/slips": command("grade", BUNDLED / "examples/slips"),
            f"grade the same in a notebook of {CELLS} cells": command("grade", "long"),
            "grade a correct tp-torch": command("grade", BUNDLED / "reference/tp-torch"),
            "import docs/hw2.ipynb": command("import", BUNDLED / "docs/hw2.ipynb", "--course=mine"),
            "verify hw2": command("verify", "hw2", "--course=mine"),
            "release hw2": command("release", "hw2", "--course=mine"),
            "release tp1": command("release", "tp1", "--out=handout"),
        }
        for label, arguments in commands.items():
            shutil.rmtree(scratch / "cache", ignore_errors=True)
            cold, warm = _seconds(scratch, arguments), _median(scratch, arguments, RUNS if "grade" in label else 1)
            click.echo(f"{label}: {cold:.1f} s cold, {warm:.1f} s warm")
        _time_a_batch(scratch)
        _time_the_self_check(scratch / "handout")


def _seconds(folder: Path, arguments: list[str]) -> float:
    """Bytecode is kept, as it is for users."""
    variables = os.environ | {"XDG_CACHE_HOME": str(folder / "cache"), "PYTHONDONTWRITEBYTECODE": ""}
    start = time.perf_counter()
    subprocess.run(arguments, cwd=folder, env=variables, check=True, capture_output=True)
    return time.perf_counter() - start


def _median(folder: Path, arguments: list[str], runs: int = RUNS) -> float:
    return statistics.median(_seconds(folder, arguments) for _ in range(runs))


def _write_a_long_notebook(folder: Path) -> None:
    losses = shutil.copytree(BUNDLED / "examples/slips", folder) / "utils/loss.py"
    trials = (f"x{number} = np.arange({number})\nprint(x{number}.sum())" for number in range(1, CELLS))
    empty: dict[str, object] = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    cells = [empty | {"source": source} for source in (losses.read_text("utf-8"), *trials)]
    notebook = {"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells}
    (folder / "work.ipynb").write_text(json.dumps(notebook), "utf-8")
    losses.unlink()


def _time_a_batch(scratch: Path) -> None:
    """With one worker, as the peers are timed. A comment makes each hand-in differ."""
    for number in range(HANDINS):
        work = shutil.copytree(BUNDLED / "examples/right", scratch / f"class/student{number}")
        for path in work.rglob("*.py"):
            path.write_text(f"# {number}\n{path.read_text('utf-8')}", "utf-8")
    ours = _seconds(scratch, command("batch", "class", "--jobs=1")) / HANDINS
    (scratch / "test_bare.py").write_text("import numpy\n\ndef test_one():\n    assert numpy.ones(1)\n", "utf-8")
    bare = _median(scratch, [sys.executable, "-m", "pytest", "--disable-plugin-autoload", "test_bare.py"])
    click.echo(f"a correct TP1 in a batch: {ours:.2f} s, or {ours / bare:.1f} times a bare pytest with numpy")


def _time_the_self_check(handout: Path) -> None:
    """Then each part that a student writes in TP1 gains a line, in turn."""
    solution = Course(BUNDLED).load("tp1").solution
    for name, text in solution.items():
        (handout / name).write_text(text, "utf-8")
    check = [sys.executable, "selfcheck.py"]
    click.echo(f"the self-check of tp1: {_seconds(handout, check):.1f} s cold, {_median(handout, check):.1f} s warm")
    with subprocess.Popen([*check, "--watch"], cwd=handout, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        reports = (line.strip() for line in process.stdout if line.startswith("Checked in"))
        try:
            next(reports)
            for name, text in solution.items():
                edited = text
                for _ in re.findall(REGION, text):
                    edited, start = edited.replace(REGION, "_saved = True", 1), time.perf_counter()
                    (handout / name).write_text(edited, "utf-8")
                    units = next(reports).partition(": ")[2]
                    click.echo(f"{time.perf_counter() - start:.2f} s after a save of {name}: {units}")
        finally:
            process.terminate()


if __name__ == "__main__":
    main()
