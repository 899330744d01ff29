"""Grades every form in `forms.py` many times on a busy machine, and reports each verdict and slowdown.

python -m benchmarks.vectorization [--runs 20] [--idle] [--no-count] [--only 'softmax_vec/*']
"""

import contextlib
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from fnmatch import fnmatch
from unittest import mock

import click

from benchmarks.forms import FREE, LOOPING, as_variants
from grader.course.course import BUNDLED, Course
from grader.course.variants import Variant, apply_variants
from grader.grading.exam import Exam, open_exam
from grader.grading.grade import grade
from grader.results import CheckResult
from grader.submission.files import Files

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


def loop_verdict(exam: Exam, form: Variant) -> CheckResult:
    files = apply_variants(exam.material.solution, exam.material.assignment, [form])
    (unit,) = grade(exam, Files.of(files), form.id, only=[form.unit]).units
    if wrong := [check for check in unit.faults if check.kind != "vectorization"]:
        raise click.ClickException(f"{form.unit}/{form.id} is not correct: {wrong[0].message}")
    return next(check for check in unit.checks if check.kind == "vectorization")


@click.command(help=__doc__)
@click.option("--runs", default=20)
@click.option("--idle", is_flag=True, help="Do not load the cores.")
@click.option("--no-count", is_flag=True, help="Leave the verdict to the clock alone.")
@click.option("--only", default="*")
def main(runs: int, idle: bool, no_count: bool, only: str) -> None:
    course = Course(BUNDLED)
    tally = dict.fromkeys(("loop-free", "accused", "looping", "missed", "flipped"), 0)
    with (
        open_exam(course.material("tp1"), course.rubric(course.rubric_path("tp1"))) as exam,
        busy_cores(0 if idle else os.cpu_count() or 1),
        mock.patch("grader.checks.growth.growing_line", return_value=None) if no_count else contextlib.nullcontext(),
    ):
        for label, fault, right, forms in (
            ("loop-free", "accused", "passed", FREE),
            ("looping", "missed", "failed", LOOPING),
        ):
            for form in (form for form in as_variants(forms) if fnmatch(f"{form.unit}/{form.id}", only)):
                verdicts = [loop_verdict(exam, form) for _ in range(runs)]
                statuses = sorted({verdict.status for verdict in verdicts})
                ratios = [int(m[1]) if (m := re.search(r"(\d+) times as long", v.message)) else 1 for v in verdicts]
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
