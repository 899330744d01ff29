"""The desk with a large class: the time to the next answer and to the grade files, to rank the pairs and to group.

python -m benchmarks.desk [--count 3000]
"""

import json
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import click
from playwright.sync_api import sync_playwright

from benchmarks.measure import command, measure
from grader.authoring.mutants import mutants
from grader.authoring.new import new_assignment
from grader.classroom.publishing.groups import Groups
from grader.classroom.similarity.code import traits_of_code
from grader.classroom.similarity.profile import Profile
from grader.classroom.similarity.ranking import Author, rank
from grader.classroom.similarity.traits import traits_of_prose
from grader.course.course import BUNDLED, Course
from grader.desk.state import Desk
from grader.results import Signature
from grader.submission.source import Source

WORDS = "the loss is close to one because each score starts near zero and so every class has about equal weight".split()  # noqa: SIM905
STYLES = 40
"""How many ways there are to write each file. Most traits are then shared by many, which is the slow case."""
NEXT_ANSWER = """async () => {
  const start = performance.now();
  document.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", code: "Enter" }));
  do await new Promise(requestAnimationFrame);
  while (!document.querySelector("#answer .origin"));
  await new Promise((resolve) => setTimeout(resolve));
  return performance.now() - start;
}"""
"""Milliseconds from the key until the next answer has been drawn."""


@click.command(help=__doc__)
@click.option("--count", default=3000)
def main(count: int) -> None:
    draw = random.Random(0)
    _time_the_ranking(count, draw)
    with tempfile.TemporaryDirectory() as scratch:
        out = _graded_class(Path(scratch), count, draw)
        _time_the_grouping(out, draw)
        with subprocess.Popen(command("mark", out, "--no-browser"), stdout=subprocess.PIPE, text=True) as desk:
            assert desk.stdout is not None
            try:
                _time_the_marking(desk.stdout.readline().strip(), out)
            finally:
                desk.terminate()
                desk.communicate()


def _answer(draw: random.Random) -> str:
    return " ".join(draw.choices(WORDS, k=150)) + "\n\n$$L = -\\frac{1}{N} \\sum_n \\ln y_{n, t_n}$$"


def _time_the_ranking(count: int, draw: random.Random) -> None:
    """On hand-ins as long as TP1's reference. The time includes parsing them."""
    solution = Course(BUNDLED).load("tp1").solution
    forms = {path: [text, *(each.text for each in mutants(path, text))][:STYLES] for path, text in solution.items()}
    start, subjects = time.perf_counter(), []
    for number in range(count):
        sources = [Source(path, draw.choice(texts).encode()) for path, texts in forms.items() if draw.random() < 0.48]
        profile = Profile([], list(traits_of_code(sources)), list(traits_of_prose(_answer(draw))), {})
        subjects.append(Author(profile, str(number)))
    read = time.perf_counter()
    rank(subjects, ())
    click.echo(f"similarity: {read - start:.1f} s to read {count} hand-ins, {time.perf_counter() - read:.1f} s to rank")


def _time_the_grouping(out: Path, draw: random.Random) -> None:
    """Each hand-in is made to fail ten units. Half the failures are common, and the others are one of a kind."""
    book = Desk(out).roll.book
    handins = {}
    for key, handin in book.graded.handins.items():
        ways = {f"unit{n}": f"{n} {draw.randrange(5) if draw.random() < 0.5 else key}" for n in range(10)}
        signatures = {unit: Signature(way, "", True, False) for unit, way in ways.items()}
        subtotals = dict.fromkeys(ways, handin.record.subtotals["squared"])
        handins[key] = replace(handin, record=replace(handin.record, signatures=signatures, subtotals=subtotals))
    start = time.perf_counter()
    groups = Groups(replace(book.graded, handins=handins), book.decisions)
    click.echo(f"grouping: {time.perf_counter() - start:.2f} s for {len(groups.ranked)} groups")


def _graded_class(folder: Path, count: int, draw: random.Random) -> Path:
    """The assignment is that of `grader new`, so that the batch is quick."""
    new_assignment(folder / "course", "hw")
    with (folder / "course/rubrics/hw.yaml").open("a") as rubric:
        rubric.write("manual: {q1: {points: 2, title: Question 1}}\n")
    for number in range(count):
        work = folder / f"class/student{number}"
        work.mkdir(parents=True)
        shutil.copy(folder / "course/reference/hw/loss.py", work)
        cells = [{"cell_type": "markdown", "source": f"## Question 1\n{_answer(draw)}"}]
        (work / "answers.ipynb").write_text(json.dumps({"cells": cells}))
    for label in ("the batch", "a rerun"):
        cost = measure("batch", folder / "class", "--course", folder / "course", "--out", folder / "out", every=1)
        click.echo(f"{label}: {cost.seconds:.1f} s, {cost.megabytes:.0f} MB")
    return folder / "out"


def _time_the_marking(link: str, out: Path) -> None:
    """At 8 keys a second, while the reports and the zip are being written again."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for path in ("", "students", "question/q1/", "question/q1/next"):
            start = time.perf_counter()
            page.goto(link + path)
            click.echo(f"opening /{path}: {time.perf_counter() - start:.2f} s")
        to_the_answer, to_the_file = [], []
        for _ in range(60):
            page.wait_for_timeout(125)
            page.keyboard.press("f")
            page.wait_for_timeout(125)
            to_the_answer.append(page.evaluate(NEXT_ANSWER) / 1000)
        for _ in range(30):
            row, start = f"\n{page.inner_text('#whose')},10,".encode(), time.perf_counter()
            page.keyboard.press("0")
            while row not in (out / "grades.csv").read_bytes():
                time.sleep(0.01)
            to_the_file.append(time.perf_counter() - start)
            page.keyboard.press("Enter")
        for label, seconds in (("next answer", to_the_answer), ("a mark in grades.csv", to_the_file)):
            click.echo(f"{label}: median {statistics.median(seconds):.3f} s, slowest {max(seconds):.3f} s")
        start = time.perf_counter()
        page.request.get(f"{link}download/reports.zip", timeout=0)
        click.echo(f"reports.zip was up to date {time.perf_counter() - start:.1f} s after the last mark")


if __name__ == "__main__":
    main()
