"""The files that leave the grader: grades.csv, a platform's own sheet filled in, and Moodle's feedback zip."""

import copy
import html
import re
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from grader.classroom.intake.roster import Roster
from grader.classroom.intake.sheets import DECIMAL, as_one_cell, identity, inert, label, write_csv
from grader.classroom.publishing.gradebook import GradebookRow, written
from grader.course.rubric import Rubric
from grader.errors import GraderError
from grader.grading.rounding import rounded
from grader.reports.output import OutputFolder

MOODLE_COMMENT = ("feedback comments", "feedback par commentaires")


def grades_csv(everyone: Sequence[GradebookRow], rubric: Rubric) -> bytes:
    units = [*rubric.units, *rubric.manual]
    rows = [["student", "score", "max_score", "name", "status", "handin", *units]]
    for each in everyone:
        person, scores = each.person, each.record.units if each.record else {}
        texts = [person.name, each.status, person.entry.id if person.entry else ""]
        totals = [written(each.score), written(rounded(rubric.total))]
        rows.append(
            [as_one_cell(person.id), *totals, *map(as_one_cell, texts), *(written(scores.get(unit)) for unit in units)]
        )
    return write_csv(rows).encode("utf-8-sig")


@dataclass(frozen=True)
class Upload:
    """Where the grades go in a platform's sheet. It is worked out before grading, so that it fails early."""

    roster: Roster
    column: int
    maxima: Mapping[int, Fraction | None]
    """By row. Grades are scaled to the platform's maximum."""

    @property
    def name(self) -> str:
        return f"{self.roster.platform}-grades.csv"

    @classmethod
    def plan(cls, roster: Roster, assignment: str, heading: str | None) -> "Upload":
        sheet = roster.sheet
        if roster.platform == "canvas":
            column = _canvas_column(roster, assignment, heading)
            possible = (row for row in roster.preamble if sheet.cell(row, 0))
            maximum = next((sheet.number(row, column) for row in possible), None)
            return cls(roster, column, dict.fromkeys(roster.rows.values(), maximum))
        grade, most = sheet.column("grade", "note"), sheet.column("maximum grade", "note maximale")
        if grade is None or most is None:
            raise GraderError(
                f"{sheet.path} needs the columns Grade and Maximum grade. Does it use a scale, not points?"
            )
        maxima = {row: sheet.number(row, most) for row in roster.rows.values()}
        for row in (row for row, maximum in maxima.items() if not maximum):
            raise sheet.error(row, most, "the maximum grade is missing.")
        return cls(roster, grade, maxima)

    def filled(self, everyone: Sequence[GradebookRow], total: Fraction) -> bytes:
        """A cell is left as it was where there is nothing to put in it, and for an excused student."""
        sheet = copy.deepcopy(self.roster.sheet)
        comments = sheet.column(*MOODLE_COMMENT)
        for each in everyone:
            if each.person.is_listed and (row := self.roster.rows.get(identity(each.person.id))) is not None:
                cells = sheet.rows[row]
                cells += [""] * (len(sheet.headings) - len(cells))
                if each.exact is not None and label(cells[self.column]) != "ex":
                    cells[self.column] = written(rounded(each.exact * (self.maxima[row] or total) / total))
                if each.comment and comments is not None:
                    cells[comments] = inert(_as_html(each.comment), guard=" ")
        if self.roster.platform == "canvas":
            # Another assignment's column would undo the grades that were entered there since the export.
            kept = [*range((sheet.column("section") or 0) + 1), self.column]
            sheet.rows = [[cells[at] if at < len(cells) else "" for at in kept] for cells in sheet.rows[sheet.header :]]
        return sheet.as_csv()


def _as_html(text: str) -> str:
    """Moodle's feedback column is HTML."""
    return "<br>".join(html.escape(text, quote=False).splitlines())


def _is_empty(roster: Roster, column: int) -> bool:
    return not any(DECIMAL.fullmatch(roster.sheet.cell(row, column)) for row in roster.rows.values())


def _canvas_column(roster: Roster, assignment: str, heading: str | None) -> int:
    sheet = roster.sheet
    titles = {
        column: found[1]
        for column, text in enumerate(sheet.headings)
        if (found := re.fullmatch(r"(.*) \(\d+\)", text.strip()))
    }
    if heading:
        fitting = [
            column
            for column, text in enumerate(sheet.headings)
            if label(heading) in (label(text), label(titles.get(column, text)))
        ]
    else:
        words = r"[\W_]*".join(map(re.escape, label(assignment)))
        fitting = [column for column, title in titles.items() if re.search(rf"(?i)\b{words}(?!\w)", title)]
        # A title that only mentions the assignment may be another's: its grades must not be overwritten.
        fitting = [each for each in fitting if label(titles[each]) == label(assignment) or _is_empty(roster, each)]
        fitting = list(titles) if len(titles) == 1 else fitting
    if len(fitting) != 1:
        raise GraderError(
            f"{sheet.path}: say which column gets the grades, with --column. It has: {'; '.join(titles.values())}."
        )
    return fitting[0]


def moodle_feedback(everyone: Sequence[GradebookRow]) -> dict[str, str]:
    """The trailing underscore suits Moodle's older importer as well as the newer."""
    return {
        f"{entry.name}_{entry.id}_assignsubmission_file_/report.html": each.folder
        for each in everyone
        if (entry := each.person.own_entry) and entry.can_take_moodle_feedback
    }


def by_student(everyone: Sequence[GradebookRow]) -> dict[str, str]:
    reports: dict[str, str] = {}
    for each in everyone:
        name = re.sub(r'[\x00-\x1f/\\:*?"<>|]|^\.', "_", each.person.label)
        while f"{name}.html" in reports:
            name += "_"
        if each.record:
            reports[f"{name}.html"] = each.folder
    return reports


def write_reports_zip(out: OutputFolder, name: str, reports: Mapping[str, str]) -> None:
    """`reports` gives, for each entry of the zip, the student's folder."""
    with out.writing(name) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        for entry, folder in reports.items():
            archive.write(out.path / "students" / folder / "report.html", entry)
