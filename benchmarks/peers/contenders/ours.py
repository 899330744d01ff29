"""`grader batch`, with the sandbox and the reports, on a course of one assignment and no variants."""

from typing import ClassVar

import click

from benchmarks.peers.contenders.base import Contender
from benchmarks.peers.environments import ROOT
from benchmarks.peers.task import files
from benchmarks.peers.task.probes import POINTS
from benchmarks.peers.task.submissions import as_files
from grader.reports.files import read_result

RUBRIC = f"""\
format: 1
assignment: softmax
units:
  softmax: {sum(POINTS.values())}
slip_credit: 0
"""
"""The peers give no partial credit."""


class Ours(Contender):
    name = "grader"
    rubric: ClassVar[str] = RUBRIC

    def prepare(self) -> None:
        course = {
            "assignments/softmax/checks.py": files.read("checks.py.txt", library=self.library),
            "assignments/softmax/probes.py": files.read("probes.py"),
            "reference/softmax/loss.py": files.solution(self.library),
            "rubrics/softmax.yaml": self.rubric,
        }
        files.write(self.folder / "course", course)
        files.write(self.folder, as_files(self.submissions))

    def grade(self) -> None:
        options = ("--course=course", "--assignment=softmax", "--out=graded", "--jobs=1")
        self.environment.run(self.folder, "-m", "grader", "batch", "class", *options, PYTHONPATH=str(ROOT))

    def scores(self) -> dict[str, float]:
        scores = {}
        for report in self.folder.glob("graded/students/*/report.html"):
            result = read_result(report.with_name("result.json"))
            if not result.confined:
                raise click.ClickException(f"{result.student} was graded without the sandbox.")
            if result.score is not None:
                scores[result.student] = result.score
        return scores


class OursWithoutLines(Ours):
    """It does what the peers do: it says which checks fail, and not on which line."""

    name = "grader-no-lines"
    rubric = RUBRIC + "find_lines: no\n"
