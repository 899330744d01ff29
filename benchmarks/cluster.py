"""How a batch's time falls with the number of Dask workers, on loopback.

python -m benchmarks.cluster [--count 40]
"""

import os
import tempfile
from pathlib import Path

import click
from distributed import LocalCluster

from benchmarks.classes import write_class
from benchmarks.measure import measure
from grader.course.course import BUNDLED, Course


@click.command(help=__doc__)
@click.option("--count", default=40)
def main(count: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        download, local = Path(scratch, "class.zip"), Path(scratch, "local")
        write_class(Course(BUNDLED).load("tp1"), count, download, troubled=False)
        click.echo(f"no cluster: {measure('batch', download, '--out', local, every=1).seconds:.1f} s")
        for workers in range(1, (os.cpu_count() or 1) + 1):
            out = Path(scratch, f"on-{workers}")
            with LocalCluster(  # type: ignore[no-untyped-call]
                n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
            ) as cluster:
                before = _own_seconds()
                cost = measure("batch", download, "--out", out, "--cluster", cluster.scheduler_address, every=1)
                here = _own_seconds() - before
            click.echo(f"workers: {workers}, {cost.seconds:.1f} s, with {here:.1f} s of CPU on the instructor's side")
            if (out / "grades.csv").read_bytes() != (local / "grades.csv").read_bytes():
                raise SystemExit("The grades differ from those of the local run.")


def _own_seconds() -> float:
    """The CPU time of the commands that have ended. The workers are still running, so they do not count."""
    times = os.times()
    return times.children_user + times.children_system


if __name__ == "__main__":
    main()
