"""What one person waits for: `grade` and `batch` beside another checkout's, and the self-check after a save.

git worktree add out/other COMMIT
python -m benchmarks.waiting out/other
"""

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

RUNS, HANDINS = 9, 30
REGION = "# BEGIN SOLUTION"


@click.command(help=__doc__)
@click.argument("other", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(other: Path) -> None:
    for example in ("right", "slips"):
        turns = [
            [_seconds(checkout, "grade", f"examples/{example}") for checkout in (BUNDLED, other)]
            for _ in range(RUNS + 1)
        ]
        ours, theirs = (statistics.median(seconds) for seconds in zip(*turns[1:], strict=True))
        click.echo(f"examples/{example}: {ours:.2f} s, and {theirs:.2f} s in {other}")
    with tempfile.TemporaryDirectory() as scratch:
        _time_a_batch(Path(scratch, "class"), other)
        _time_the_saves(Path(scratch, "handout"))


def _seconds(checkout: Path, *arguments: object) -> float:
    with tempfile.TemporaryDirectory() as out:
        start = time.perf_counter()
        subprocess.run(command(*arguments, "--out", out), cwd=checkout, check=True, capture_output=True)
        return time.perf_counter() - start


def _time_a_batch(folder: Path, other: Path) -> None:
    """With one worker, as the peers are timed. A comment makes each hand-in differ."""
    for number in range(HANDINS):
        work = shutil.copytree(BUNDLED / "examples/right", folder / f"student{number}")
        for path in work.rglob("*.py"):
            path.write_text(f"# {number}\n{path.read_text('utf-8')}", "utf-8")
    ours, theirs = (_seconds(checkout, "batch", folder, "--jobs=1") / HANDINS for checkout in (BUNDLED, other))
    click.echo(f"a correct TP1 in a batch: {ours:.2f} s, and {theirs:.2f} s in {other}")


def _time_the_saves(handout: Path) -> None:
    """Each part that a student writes in TP1 gains a line, in turn."""
    subprocess.run(command("release", "tp1", "--out", handout), check=True, capture_output=True)
    solution = Course(BUNDLED).load("tp1").solution
    for name, text in solution.items():
        (handout / name).write_text(text, "utf-8")
    watch = [sys.executable, "selfcheck.py", "--watch"]
    with subprocess.Popen(watch, cwd=handout, stdout=subprocess.PIPE, text=True) as process:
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
