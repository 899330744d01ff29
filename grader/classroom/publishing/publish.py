"""Writes the reports and the class's pages. The grade files, which are quick to make, are in `exports.py`."""

import json
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from grader.classroom.intake.uploads import Upload
from grader.classroom.publishing import dashboard, exports
from grader.classroom.publishing.concerns import Concern, concerns
from grader.classroom.publishing.grade_changes import note_grades
from grader.classroom.publishing.gradebook import Gradebook, GradebookRow, Marked
from grader.classroom.similarity.pairs import SIMILAR, read_similarity
from grader.classroom.store.database import STATE
from grader.classroom.store.graded import GRADED_CLASS
from grader.classroom.store.register import digest
from grader.grading.workers import forked
from grader.reports.files import REPORT_FILES, write_reports
from grader.reports.output import OutputFolder, write_whole
from grader.results import Result
from grader.rubric import Rubric
from grader.scoring.score import ByHand, with_points
from grader.text import translator

INDEX, ANSWERS, FEEDBACK, REPORTS = "index.html", "answers.html", "moodle-feedback.zip", "reports.zip"
ALWAYS_WRITTEN = (INDEX, exports.GRADES, SIMILAR, REPORTS)
OPTIONAL_FILES = ("moodle-grades.csv", "canvas-grades.csv", ANSWERS, FEEDBACK)
PUBLISHED = f"{STATE}/published.json"
"""For each report, a digest of what it was made from."""
REVISION = f"{STATE}/revision"
LOCK, GRADES_LOCK = f"{STATE}/lock", f"{STATE}/grades/lock"
"""The first is held to grade or to write reports. The second lets a mark reach the grade files meanwhile."""


@dataclass(frozen=True)
class Report:
    marked: Marked
    by_hand: ByHand

    @property
    def stamp(self) -> str:
        return digest(self.marked.handin.record.state, self.marked.name, self.by_hand)

    def result(self, book: Gradebook, out: Path) -> Result:
        result = with_points(self.marked.handin.record.read_checked(out), book.rubric, self.by_hand)
        return translator(book.graded.language)(replace(result, student=self.marked.handin.id, name=self.marked.name))


def class_files(rubric: Rubric, uploads: Sequence[Upload], has_feedback: bool) -> list[str]:
    """Those that the class page links to."""
    answers, feedback = [ANSWERS] if rubric.manual else [], [FEEDBACK] if has_feedback else []
    return [exports.GRADES, *(upload.name for upload in uploads), *answers, *feedback, REPORTS, SIMILAR]


def files_of(book: Gradebook) -> list[str]:
    return class_files(book.rubric, book.graded.uploads, bool(exports.moodle_feedback(book)))


def write_pages(
    book: Gradebook, out: OutputFolder, jobs: int = 1
) -> tuple[list[Concern], list[tuple[GradebookRow, str]]]:
    """Returns what needs the instructor, and the grades that moved."""
    _write_reports(book, out, jobs)
    names = files_of(book)
    for name in set(OPTIONAL_FILES) - set(names):
        out.discard(name)  # an earlier run's, which would now be wrong
    if ANSWERS in names:
        with out.writing(ANSWERS) as draft, draft.open("w", encoding="utf-8") as page:
            page.writelines(dashboard.render_answers(book, out.path))
    if FEEDBACK in names:
        exports.write_reports_zip(out, FEEDBACK, exports.moodle_feedback(book))
    exports.write_reports_zip(out, REPORTS, exports.by_student(book))
    needs, moved = concerns(book, read_similarity(out.path)), note_grades(out.path, book.rows)
    command = shlex.join(["grader", "mark", str(out.path.resolve())])
    out.write(INDEX, dashboard.render_index(book, concerns=needs, moved=moved, files=names, command=command).encode())
    write_whole(out.path / REVISION, _revision(book, out.path))
    return needs, moved


def has_its_pages(book: Gradebook, out: Path) -> bool:
    return (out / REVISION).exists() and (out / REVISION).read_bytes() == _revision(book, out)


def _revision(book: Gradebook, out: Path) -> bytes:
    last_change = book.decisions.log.history[book.revision - 1].id if book.revision else ""
    return digest(last_change, (out / GRADED_CLASS).stat().st_mtime_ns).encode()


def _write_reports(book: Gradebook, out: OutputFolder, jobs: int) -> None:
    """Only those that would come out differently. Their stamps are dropped first, in case the run is killed."""
    reports = {marked.handin.folder: Report(marked, marked.by_hand) for marked in book.handins.values()}
    for row in book.rows:
        if row.marked and row.folder not in reports:
            reports[row.folder] = Report(row.marked, row.by_hand)
    path, stamps = out.path / PUBLISHED, {folder: report.stamp for folder, report in reports.items()}
    published = json.loads(path.read_bytes()) if path.exists() else {}
    for folder in (each for each in published.keys() - reports.keys() if "/" in each):
        for name in REPORT_FILES:
            out.discard(f"students/{folder}/{name}")  # that member is no longer treated apart
    unchanged = {
        folder: stamp
        for folder, stamp in stamps.items()
        if published.get(folder) == stamp
        and all((out.path / "students" / folder / name).exists() for name in REPORT_FILES)
    }
    write_whole(path, json.dumps(unchanged).encode())
    outdated = [(folder, report) for folder, report in reports.items() if folder not in unchanged]
    list(forked(partial(_write_report, book, out), outdated, jobs))
    write_whole(path, json.dumps(stamps).encode())


def _write_report(book: Gradebook, out: OutputFolder, placed: tuple[str, Report]) -> None:
    folder, report = placed
    write_reports(report.result(book, out.path), out, f"students/{folder}/")
