"""The one spreadsheet that the instructor types in. Once it has been touched, it is only ever read."""

import io
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from fractions import Fraction
from pathlib import Path

from grader.classroom.intake.extensions import parse_extension
from grader.classroom.intake.sheets import DECIMAL, OWN_COLUMN, Sheet, identity, label, read_sheet
from grader.course.rubric import Rubric
from grader.course.validation import MARKS_COLUMNS
from grader.course.yamlfile import suggestion
from grader.errors import GraderError
from grader.grading.score import SetPoints
from grader.reports.output import OutputFolder
from grader.reports.words import printable
from grader.results import Adjustment
from grader.submission.names import fold

BLANK = "marks.xlsx"
SHEET_FORMATS = (".xlsx", ".csv", ".ods", ".xls")
CONFIRM = "confirm hand-in"
NOT_CONFIRMED = ("no", "non", "n", "0", "false", "faux")
FRENCH = {
    **{"student": "étudiant", "name": "nom", "override": "note forcée", "reason": "motif"},
    **{"comment": "commentaire", "extension": "prolongation", "days_late": "jours de retard", "use": "fichier"},
    CONFIRM: "rendu confirmé",
}
STUDENT = ("student", FRENCH["student"])


@dataclass(frozen=True)
class MarksRow:
    """One row."""

    marks: Mapping[str, Fraction] = field(default_factory=dict)
    override: Fraction | None = None
    reason: str = ""
    comment: str = ""
    confirmation: str = ""
    extension: Fraction | datetime = Fraction(0)
    """A number of days, or the new deadline."""
    days_late: Fraction | None = None
    use: tuple[str, ...] = ()
    units: Mapping[str, SetPoints] = field(default_factory=dict)
    """This and the rest come only from the desk."""
    remarks: Mapping[str, tuple[Adjustment, ...]] = field(default_factory=dict)
    names: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class RowKey:
    """Whom a row is about: a hand-in, or one person."""

    id: str
    is_member: bool = False

    def __str__(self) -> str:
        return f"member {self.id}" if self.is_member else self.id


@dataclass(frozen=True)
class ClassList:
    names: Mapping[RowKey, Sequence[str]]
    """Every row that there may be, with the names that it has gone by."""
    shared_ids: Collection[str] = ()
    """The ids of a hand-in and of a student too, who is not alone behind it."""


def find_marks(out: OutputFolder, named: Path | None = None) -> Path | None:
    """The instructor may have saved the sheet in another format, beside the blank one."""
    saved = (path for path in sorted(out.path.glob("[mM]arks.*")) if path.suffix.lower() in SHEET_FORMATS)
    theirs = [path for path in saved if not out.owns(path.name)]
    theirs = list({path.resolve(): path for path in (*theirs, *filter(None, [named]))}.values())
    if len(theirs) > 1:
        theirs = [path for path in theirs if _has_anything_typed(path)] or theirs[-1:]
    if len(theirs) > 1:
        raise GraderError(f"There are two marks sheets, {theirs[0]} and {theirs[1]}. Keep one.")
    return next(iter(theirs), None)


def _has_anything_typed(path: Path) -> bool:
    try:
        sheet = read_sheet(path, STUDENT)
        given = (sheet.column(*STUDENT), sheet.column("name", FRENCH["name"]))
        cells = (cell for row in sheet.body() for at, cell in enumerate(sheet.rows[row]) if at not in given)
        return any(cell.strip() for cell in cells)
    except GraderError:
        return True


def write_blank(out: OutputFolder, names: Mapping[str, str], rubric: Rubric) -> None:
    """Call it only when `find_marks` finds none. One that is already right is left alone, since it may be open."""
    headings = [*MARKS_COLUMNS[:2], *rubric.manual, *MARKS_COLUMNS[2:], CONFIRM]
    rows = [headings, *([printable(key), printable(name)] for key, name in names.items())]
    if out.owns(BLANK) and _filled(read_sheet(out.path / BLANK, STUDENT).rows) == _filled(rows):
        return
    import openpyxl
    from openpyxl.utils import get_column_letter

    book = openpyxl.Workbook()
    page = book.worksheets[0]
    page.append(headings)
    for row, texts in enumerate(rows[1:], start=2):
        for column, text in enumerate(texts, start=1):
            cell = page.cell(row, column, text)
            cell.data_type, cell.number_format = "s", "@"  # never a formula, and zeros stay
    for column, heading in enumerate(page[1], start=1):
        page.column_dimensions[get_column_letter(column)].width = (
            28 if heading.value in ("name", "reason", "comment") else 16
        )
    page.freeze_panes = "C2"
    book.save(stream := io.BytesIO())
    out.write(BLANK, stream.getvalue())


def _filled(rows: list[list[str]]) -> list[list[str]]:
    return [[cell.strip() for cell in row if cell.strip()] for row in rows]


def read_marks(path: Path, rubric: Rubric, class_list: ClassList) -> dict[RowKey, MarksRow]:
    sheet = read_sheet(path, STUDENT)
    columns = {name: sheet.column(name, FRENCH.get(name, name)) for name in (*MARKS_COLUMNS, *rubric.manual, CONFIRM)}
    key, finder = columns["student"] or 0, _RowFinder(class_list)
    found: dict[RowKey, MarksRow] = {}
    rows: dict[RowKey, int] = {}
    for row in sheet.body():
        _require_known_columns(sheet, row, columns, rubric)
        if (typed := _row(sheet, row, columns, rubric)) == MarksRow():
            continue
        try:
            whose = finder.find(sheet.cell(row, key), sheet.cell(row, columns["name"]), typed)
        except ValueError as error:
            raise sheet.error(row, key, str(error)) from error
        if (first := rows.setdefault(whose, row)) != row:
            raise sheet.error(row, key, f"`{sheet.cell(row, key)}` is already on row {first + 1}.")
        found[whose] = typed
    return found


class _RowFinder:
    def __init__(self, class_list: ClassList) -> None:
        self._class = class_list
        members = [row for row in class_list.names if row.is_member]
        handins = [row for row in class_list.names if not row.is_member]
        self._exact = {str(row): row for row in members} | {f"team {row.id}": row for row in handins}
        self._exact |= {row.id: row for row in (*members, *handins)}
        self._alike: dict[str, list[RowKey]] = defaultdict(list)
        for spelling, row in self._exact.items():
            self._alike[identity(printable(spelling))].append(row)
        self._all_names = {_letters(name) for names in class_list.names.values() for name in names}

    def find(self, text: str, name: str, typed: MarksRow) -> RowKey:
        """Raises ValueError, with the reason."""
        matches = [self._exact[text]] if text in self._exact else self._alike[identity(text)]
        if len(matches) != 1:
            raise ValueError(
                f"`{text}` is not the id of one student in this download or roster. grades.csv lists the last run's."
            )
        (row,) = matches
        if not self._is_named(row, name):
            raise ValueError(
                f"`{text}` is the id of {self._class.names[row][-1]}, but the name beside it is {name}. "
                "Was one column sorted without the others?"
            )
        if typed.override is not None and row.id in self._class.shared_ids and identity(text) == identity(row.id):
            raise ValueError(
                f"this is the id of a hand-in and of a student. Write `team {row.id}` or `member {row.id}`."
            )
        if row.is_member and typed != MarksRow({}, typed.override, typed.reason, typed.comment, typed.confirmation):
            raise ValueError(
                "this student has no hand-in of their own, so only an override and a comment apply. "
                "A team's marks go under the id in the column `handin` of grades.csv."
            )
        return row

    def _is_named(self, row: RowKey, name: str) -> bool:
        """A name may be shortened or turned round, and anything may describe a folder, but none may be another's."""
        known = self._class.names[row]
        if not label(name) or _letters(name) in map(_letters, known):
            return True
        if _letters(name) in self._all_names:
            return False
        real_names = [each for each in known if each != row.id and label(each) != "participant"]
        return not real_names or any(word in label(each) for word in _words(name) for each in real_names)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", fold(name))


def _letters(name: str) -> tuple[str, ...]:
    """The same for `Le Gall, Zoé` and `zoe le gall`. Numbers keep their order, since `1.2` is not `2.1`."""
    words = _words(name)
    return (*sorted(word for word in words if not word.isdigit()), *(str(int(w)) for w in words if w.isdecimal()))


def _require_known_columns(sheet: Sheet, row: int, columns: Mapping[str, int | None], rubric: Rubric) -> None:
    """A mark under a misspelt heading would otherwise be lost. With no column absent, text is just a note."""
    is_any_absent = any(column is None for name, column in columns.items() if name != CONFIRM)
    for column in range(len(sheet.headings)):
        heading, text = sheet.cell(sheet.header, column), sheet.cell(row, column)
        is_a_note = heading.startswith(OWN_COLUMN) or not (is_any_absent or DECIMAL.fullmatch(text))
        if text and column not in columns.values() and not is_a_note:
            titled = [name for name, item in rubric.manual.items() if label(item.title) == label(heading)]
            meant = suggestion(titled[0] if len(titled) == 1 else label(heading), columns)
            fix = f"{meant} Start a heading with {OWN_COLUMN} for a column of your own."
            raise sheet.error(row, column, f"this column is not known. {fix}")


def _row(sheet: Sheet, row: int, columns: Mapping[str, int | None], rubric: Rubric) -> MarksRow:
    def number(name: str, most: Fraction) -> Fraction | None:
        value = sheet.number(row, columns[name])
        if value is not None and value > most:
            raise sheet.error(
                row, columns[name] or 0, f"{sheet.cell(row, columns[name])} is more than {float(most):g}."
            )
        return value

    reason, comment, use, confirmation = (
        sheet.cell(row, columns[name]) for name in ("reason", "comment", "use", CONFIRM)
    )
    override = number("override", rubric.total)
    if override is not None and not reason:
        raise sheet.error(row, columns["override"] or 0, "an override needs a reason, in the column `reason`.")
    marks = {name: number(name, item.points) for name, item in rubric.manual.items()}
    return MarksRow(
        {name: mark for name, mark in marks.items() if mark is not None},
        override,
        reason,
        comment,
        "" if label(confirmation) in NOT_CONFIRMED else confirmation,
        _extension(sheet, row, columns["extension"], rubric),
        number("days_late", Fraction(366)),
        tuple(filter(None, map(str.strip, use.split("|")))),
    )


def _extension(sheet: Sheet, row: int, column: int | None, rubric: Rubric) -> Fraction | datetime:
    try:
        return parse_extension(sheet.cell(row, column), rubric.late.deadline if rubric.late else None)
    except ValueError as error:
        raise sheet.error(row, column or 0, str(error)) from error
