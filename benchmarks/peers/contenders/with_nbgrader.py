"""One `nbgrader autograde` for the class. Writing feedback is a further command, which is not run."""

import csv
import json
from typing import Any

from benchmarks.peers.contenders.base import Contender
from benchmarks.peers.task import files
from benchmarks.peers.task.probes import POINTS


class Nbgrader(Contender):
    name = "nbgrader"
    requirements = ("nbgrader==0.9.6",)

    def prepare(self) -> None:
        files.write(self.folder / "support", files.peer_support(self.library))
        files.write(self.folder, {"source/softmax/loss.ipynb": json.dumps(_notebook(files.solution(self.library)))})
        self._nbgrader("generate_assignment", "softmax")
        notebook = json.loads((self.folder / "release/softmax/loss.ipynb").read_text("utf-8"))
        for each in self.submissions:
            notebook["cells"][0]["source"] = each.source
            files.write(self.folder / "submitted" / each.student, {"softmax/loss.ipynb": json.dumps(notebook)})

    def grade(self) -> None:
        self._nbgrader("autograde", "softmax")

    def scores(self) -> dict[str, float]:
        self._nbgrader("export")
        rows = csv.DictReader((self.folder / "grades.csv").read_text("utf-8").splitlines())
        return {row["student_id"]: float(row["score"]) for row in rows}

    def _nbgrader(self, *arguments: str) -> None:
        self.environment.run(self.folder, "-m", "nbgrader", *arguments, PYTHONPATH=str(self.folder / "support"))


def _notebook(solution: str) -> dict[str, Any]:
    """The answer's cell, then a cell for each check."""
    tests = [
        _cell(name, f"from judge import check\ncheck({name!r}, softmax_loss)", grade=True, locked=True, points=points)
        for name, points in POINTS.items()
    ]
    return {
        "cells": [_cell("answer", solution, solution=True), *tests],
        "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}},
        "nbformat": 4,
        "nbformat_minor": 5,
    }


def _cell(name: str, source: str, **role: object) -> dict[str, Any]:
    defaults = {"schema_version": 3, "grade_id": name, "grade": False, "solution": False, "locked": False}
    return {
        "cell_type": "code",
        "id": name,
        "source": source,
        "metadata": {"nbgrader": defaults | role},
        "execution_count": None,
        "outputs": [],
    }
