"""Grades every form in `tests/grading/forms.py` many times on a busy machine, and reports each verdict.

python -m benchmarks.vectorization [--runs 20] [--idle] [--no-count] [--only 'softmax_vec/*']
"""

import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator
from fnmatch import fnmatch
from unittest import mock

import click

from grader.course.course import BUNDLED, Course
from grader.grading.context import open_context
from tests.grading.forms import FREE, LOOPING, as_variants, loop_verdict

SPIN = "import os\nparent = os.getppid()\nwhile os.getppid() == parent: sum(range(10**6))"


@contextlib.contextmanager
def busy_cores(count: int) -> Iterator[None]:
    spinners = [subprocess.Popen([sys.executable, "-c", SPIN]) for _ in range(count)]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


@click.command(help=__doc__)
@click.option("--runs", default=20)
@click.option("--idle", is_flag=True, help="Do not load the cores.")
@click.option("--no-count", is_flag=True, help="Leave the verdict to the clock alone.")
@click.option("--only", default="*")
def main(runs: int, idle: bool, no_count: bool, only: str) -> None:
    course = Course(BUNDLED)
    tally = dict.fromkeys(("loop-free", "accused", "looping", "missed", "flipped"), 0)
    with (
        open_context(course.load("tp1"), course.rubric(course.rubric_path("tp1"))) as context,
        busy_cores(0 if idle else os.cpu_count() or 1),
        mock.patch("grader.checks.types.loop_free.growing_line", return_value=None)
        if no_count
        else contextlib.nullcontext(),
    ):
        for label, fault, right, forms in (
            ("loop-free", "accused", "passed", FREE),
            ("looping", "missed", "failed", LOOPING),
        ):
            for form in (form for form in as_variants(forms) if fnmatch(f"{form.unit}/{form.id}", only)):
                verdicts = [loop_verdict(context, form) for _ in range(runs)]
                statuses = sorted({verdict.status for verdict in verdicts})
                ratios = [round(verdict.evidence.slowdown or 1) for verdict in verdicts]
                advised = sum(bool(verdict.advice) for verdict in verdicts)
                name = f"{form.unit}/{form.id}"
                click.echo(
                    f"{label:10}{name:36}{'+'.join(statuses):14}{min(ratios):4} to {max(ratios):<4} advised {advised}"
                )
                tally[label] += 1
                tally[fault] += statuses != [right]
                tally["flipped"] += len(statuses) > 1
    click.echo(", ".join(f"{count} {name}" for name, count in tally.items()))
    sys.exit(bool(tally["accused"] or tally["flipped"] or (tally["missed"] and not no_count)))


if __name__ == "__main__":
    main()
