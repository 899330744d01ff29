"""For each assignment: one correct hand-in from a cold start, and a batch of right and wrong ones.

python -m benchmarks.assignments [--count 50]
"""

import statistics
import tempfile
import zipfile
from pathlib import Path

import click

from benchmarks.classes import write_class
from benchmarks.measure import measure
from grader.course.course import BUNDLED, Course


@click.command(help=__doc__)
@click.option("--count", default=50)
def main(count: int) -> None:
    course = Course(BUNDLED)
    click.echo(f"grader --help: {statistics.median(measure('--help').seconds for _ in range(9)):.2f} s")
    click.echo(f"{'':12}{'one hand-in':>18}{f'batch of {count}':>22}")
    for loaded in map(course.load, course.ids):
        with tempfile.TemporaryDirectory() as scratch:
            work, download, out = (Path(scratch, name) for name in ("work.zip", "class.zip", "out"))
            with zipfile.ZipFile(work, "w") as archive:
                for name, text in loaded.solution.items():
                    archive.writestr(name, text)
            write_class(loaded, count, download, troubled=False)
            one = sorted((measure("grade", work, "--out", out / "one") for _ in range(3)), key=lambda c: c.seconds)[1]
            batch = measure("batch", download, "--out", out, every=1)
        click.echo(f"{loaded.id:12}" + "".join(f"{c.seconds:10.1f} s{c.megabytes:6.0f} MB" for c in (one, batch)))


if __name__ == "__main__":
    main()
