"""A platform's own sheet, and where the grades go in it."""

import html
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction

from grader.classroom.intake.roster import Roster
from grader.classroom.intake.sheets import DECIMAL, inert, label, written
from grader.errors import GraderError
from grader.scoring.rounding import rounded

MOODLE_COMMENT = ("feedback comments", "feedback par commentaires")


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

    def filled(self, shares: Mapping[str, Fraction], comments: Mapping[str, str], total: Fraction) -> bytes:
        """`shares` and `comments` go by student. A cell with nothing to put in it, or with `EX`, is left as it was."""
        sheet = self.roster.sheet
        rows = [[*cells, *[""] * (len(sheet.headings) - len(cells))] for cells in sheet.rows]
        feedback, graded = sheet.column(*MOODLE_COMMENT), []
        for key, row in self.roster.rows.items():
            if key in shares:
                graded.append(row)
            if key in shares and label(rows[row][self.column]) != "ex":
                rows[row][self.column] = written(rounded(shares[key] * (self.maxima[row] or total)))
            if comments.get(key) and feedback is not None:
                rows[row][feedback] = inert(_as_html(comments[key]), guard=" ")
        if self.roster.platform == "canvas":
            # Canvas takes a blank as a change. Any other cell could undo a grade that was entered since the export.
            columns = [*range((sheet.column("section") or 0) + 1), self.column]
            rows = [[rows[row][at] for at in columns] for row in (sheet.header, *self.roster.preamble, *graded)]
        return replace(sheet, rows=rows).as_csv()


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
