import csv
from dataclasses import dataclass
from pathlib import Path

import pytest

from grader.authoring.new import new_assignment
from grader.classroom.batch import run_batch
from grader.classroom.options import BatchOptions
from grader.course.course import Course
from tests.support import markdown, notebook, write

QUESTION = "manual: {q1: {points: 2, title: Question 1}}\n"


def answered(text):
    return notebook(markdown(f"## Question 1\n{text}"))


@dataclass
class Evening:
    """A one-unit course, whose batches are quick."""

    folder: Path

    def __post_init__(self):
        new_assignment(self.folder / "course", "hw")
        self.out, self.rubric = self.folder / "out", self.folder / "course/rubrics/hw.yaml"
        self.right = (self.folder / "course/reference/hw/loss.py").read_text()
        self.slip = self.right.replace("0.5 * ", "")  # scores 7.5

    def hand_in(self, files):
        return write(self.folder / "class", files)

    def add_to_rubric(self, text):
        self.rubric.write_text(self.rubric.read_text() + text)

    def change_rubric(self, old, new):
        assert old in self.rubric.read_text()
        self.rubric.write_text(self.rubric.read_text().replace(old, new))

    def type_marks(self, text):
        write(self.out, {"marks.csv": text})

    def roster(self, text, name="roster.csv"):
        return [write(self.folder, {name: text}) / name]

    def run(self, download=None, **options):
        request = BatchOptions(download or self.folder / "class", self.out, **options)
        return run_batch(Course(self.folder / "course"), request, lambda *_: None)

    def table(self, name="grades.csv", **options):
        return list(csv.DictReader((self.out / name).read_text("utf-8-sig").splitlines(), **options))

    @property
    def statuses(self):
        return {row["student"]: row["status"] for row in self.table()}

    @property
    def grades(self):
        return {row["student"]: row["score"] for row in self.table()}


@pytest.fixture
def evening(tmp_path):
    return Evening(tmp_path)
