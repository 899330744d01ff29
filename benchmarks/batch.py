"""A generated TP1 class: the first run, a rerun, and a run that is killed midway and resumed.

python -m benchmarks.batch [--count 300] [--no-resume]
"""

import subprocess
import tempfile
import time
from pathlib import Path

import click

from benchmarks.classes import write_class
from benchmarks.measure import command, measure
from grader.course.course import BUNDLED, Course


@click.command(help=__doc__)
@click.option("--count", default=300)
@click.option("--resume/--no-resume", default=True)
def main(count: int, resume: bool) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        download, whole, resumed = (Path(scratch, name) for name in ("class.zip", "whole", "resumed"))
        write_class(Course(BUNDLED).load("tp1"), count, download, troubled=True)
        for label in ("first run", "rerun"):
            cost = measure("batch", download, "--out", whole, every=1)
            click.echo(f"{label:10}{cost.seconds:7.1f} s{cost.megabytes:6.0f} MB  {cost.output.splitlines()[0]}")
        if resume:
            with subprocess.Popen(command("batch", download, "--out", resumed)) as process:
                while process.poll() is None and len(list(resumed.glob("students/*"))) < count // 2:
                    time.sleep(0.5)
                process.kill()
            click.echo(f"{'resumed':28}{measure('batch', download, '--out', resumed, every=1).output.splitlines()[0]}")
            ours, theirs = (set((each / "grades.csv").read_text("utf-8").splitlines()) for each in (whole, resumed))
            click.echo(f"{len(ours - theirs)} grades differ between the whole run and the resumed one.")
            if ours != theirs:
                raise SystemExit(1)


if __name__ == "__main__":
    main()
