"""The files that leave the grader: grades.csv, the platforms' sheets, and the zips of reports."""

import re
import zipfile
from collections.abc import Mapping

from grader.classroom.intake.sheets import as_one_cell, identity, write_csv, written
from grader.classroom.publishing.gradebook import Gradebook
from grader.reports.output import OutputFolder
from grader.scoring.rounding import rounded

GRADES = "grades.csv"


def write_grade_files(book: Gradebook, out: OutputFolder) -> None:
    out.write(GRADES, _grades_csv(book))
    listed = {identity(row.person.id): row for row in book.rows if row.person.is_listed and book.graded.uploads}
    total = book.rubric.total
    shares = {key: row.exact / total for key, row in listed.items() if row.exact is not None}
    comments = {key: row.comment for key, row in listed.items()}
    for upload in book.graded.uploads:
        out.write(upload.name, upload.filled(shares, comments, total))


def _grades_csv(book: Gradebook) -> bytes:
    units, most = [*book.rubric.units, *book.rubric.manual], written(rounded(book.rubric.total))
    rows = [["student", "score", "max_score", "name", "status", "handin", *units]]
    for row in book.rows:
        handin, scores = (row.marked.handin.id, row.marked.total.scores) if row.marked else ("", {})
        texts = [as_one_cell(row.person.name), row.status, as_one_cell(handin)]
        rows.append(
            [as_one_cell(row.person.id), written(row.score), most, *texts, *map(written, map(scores.get, units))]
        )
    return write_csv(rows).encode("utf-8-sig")


def moodle_feedback(book: Gradebook) -> dict[str, str]:
    """A group's folder reaches all its members, so it has the team's report. The underscore suits older Moodles too."""
    reports = {}
    for row in book.rows:
        upload = book.graded.handins.get(row.person.upload)
        if upload and upload.can_take_moodle_feedback and row.marked:
            folder = row.folder if upload.id == row.person.id and not row.person.team else row.marked.handin.folder
            reports[f"{upload.name}_{upload.id}_assignsubmission_file_/report.html"] = folder
    return reports


def by_student(book: Gradebook) -> dict[str, str]:
    reports: dict[str, str] = {}
    for row in book.rows:
        name = re.sub(r'[\x00-\x1f/\\:*?"<>|]|^\.', "_", row.person.label)
        while f"{name}.html" in reports:
            name += "_"
        if row.marked:
            reports[f"{name}.html"] = row.folder
    return reports


def write_reports_zip(out: OutputFolder, name: str, reports: Mapping[str, str]) -> None:
    """`reports` gives, for each entry of the zip, the student's folder."""
    with out.writing(name) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        for entry, folder in reports.items():
            archive.write(out.path / "students" / folder / "report.html", entry)
