"""The one spreadsheet that the instructor types in. Once it has been touched, it is only ever read."""

import hashlib
import io
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from fractions import Fraction
from pathlib import Path

from grader.classroom.sheets import DECIMAL, OWN_COLUMN, Sheet, identity, label, read_sheet
from grader.course.moments import parse_moment
from grader.course.rubric import Rubric
from grader.course.validation import MARKS_COLUMNS
from grader.course.yamlfile import suggestion
from grader.errors import GraderError
from grader.reports.files import write_whole
from grader.reports.words import printable

FRENCH = {
    **{"student": "étudiant", "name": "nom", "override": "note forcée", "reason": "motif"},
    **{"comment": "commentaire", "extension": "prolongation", "days_late": "jours de retard", "use": "fichier"},
}


@dataclass(frozen=True)
class Typed:
    """One row."""

    marks: Mapping[str, Fraction] = field(default_factory=dict)
    override: Fraction | None = None
    reason: str = ""
    comment: str = ""
    extension: Fraction | datetime = Fraction(0)
    """A number of days, or the new deadline."""
    days_late: Fraction | None = None
    use: tuple[str, ...] = ()


def find_marks(folder: Path, named: Path | None = None) -> Path | None:
    """The instructor may have saved the sheet in another format, beside the blank one."""
    saved = [
        path for path in sorted(folder.glob("[mM]arks.*")) if path.suffix.lower() in (".xlsx", ".csv", ".ods", ".xls")
    ]
    touched = [path for path in saved if not _is_blank(path)]
    touched = list({path.resolve(): path for path in (*touched, *filter(None, [named]))}.values())
    if len(touched) > 1:
        raise GraderError(f"There are two marks sheets, {touched[0]} and {touched[1]}. Keep one.")
    return next(iter(touched), None)


def write_blank(folder: Path, names: Mapping[str, str], rubric: Rubric) -> None:
    """Call it only when `find_marks` finds none."""
    import openpyxl
    from openpyxl.utils import get_column_letter

    book = openpyxl.Workbook()
    page = book.worksheets[0]
    page.append([*MARKS_COLUMNS[:2], *rubric.manual, *MARKS_COLUMNS[2:]])
    for row, texts in enumerate(names.items(), start=2):
        for column, text in enumerate(texts, start=1):
            cell = page.cell(row, column, printable(text))
            cell.data_type, cell.number_format = "s", "@"  # never a formula, and zeros stay
    for column, heading in enumerate(page[1], start=1):
        page.column_dimensions[get_column_letter(column)].width = (
            28 if heading.value in ("name", "reason", "comment") else 14
        )
    page.freeze_panes = "C2"
    book.save(stream := io.BytesIO())
    write_whole(folder / ".state/blank-marks", _digest(stream.getvalue()))
    write_whole(folder / "marks.xlsx", stream.getvalue())


def _is_blank(path: Path) -> bool:
    written = path.parent / ".state/blank-marks"
    return written.exists() and written.read_bytes() == _digest(path.read_bytes())


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()


def read_marks(
    path: Path, rubric: Rubric, handins: Mapping[str, Collection[str]], people: Collection[str]
) -> dict[str, Typed]:
    """By a hand-in's id, or by `member(id)` for one person. `handins` gives the people behind each."""
    sheet = read_sheet(path, ("student", FRENCH["student"]))
    columns = {name: sheet.column(name, FRENCH.get(name, name)) for name in (*MARKS_COLUMNS, *rubric.manual)}
    key = columns["student"] or 0
    meanings: dict[str, list[str]] = defaultdict(list)
    spellings = {member(each): member(each) for each in people} | {f"team {each}": each for each in handins}
    spellings |= {each: member(each) for each in people} | {each: each for each in handins}
    for spelling, meaning in spellings.items():
        meanings[identity(printable(spelling))].append(meaning)
    found: dict[str, Typed] = {}
    rows: dict[str, int] = {}
    for row in sheet.body():
        _require_known_columns(sheet, row, columns)
        if (typed := _row(sheet, row, columns, rubric)) == Typed():
            continue
        text = sheet.cell(row, key)
        matches = [spellings[text]] if text in spellings else meanings[identity(text)]
        if len(matches) != 1:
            raise sheet.error(row, key, f"`{text}` is not the id of one student. grades.csv lists the ids.")
        (whose,) = matches
        is_also_a_person = whose in people and list(handins[whose]) != [whose] and identity(text) == identity(whose)
        if typed.override is not None and is_also_a_person:
            problem = f"this is the id of a hand-in and of a student. Write `team {whose}` or `{member(whose)}`."
            raise sheet.error(row, key, problem)
        if (first := rows.setdefault(whose, row)) != row:
            raise sheet.error(row, key, f"`{text}` is already on row {first + 1}.")
        if whose not in handins and typed != Typed({}, typed.override, typed.reason, typed.comment):
            problem = "this student has no hand-in of their own, so only an override and a comment apply."
            raise sheet.error(row, key, problem)
        found[whose] = typed
    return found


def member(person: str) -> str:
    return f"member {person}"


def _require_known_columns(sheet: Sheet, row: int, columns: Mapping[str, int | None]) -> None:
    """A mark under a misspelt heading would otherwise be lost. With no column absent, text is just a note."""
    for column in range(len(sheet.headings)):
        heading, text = sheet.cell(sheet.header, column), sheet.cell(row, column)
        is_a_note = heading.startswith(OWN_COLUMN) or not (None in columns.values() or DECIMAL.fullmatch(text))
        if text and column not in columns.values() and not is_a_note:
            fix = f"{suggestion(label(heading), columns)} Start a heading with {OWN_COLUMN} for a column of your own."
            raise sheet.error(row, column, f"this column is not known. {fix}")


def _row(sheet: Sheet, row: int, columns: Mapping[str, int | None], rubric: Rubric) -> Typed:
    def number(name: str, most: Fraction) -> Fraction | None:
        value = sheet.number(row, columns[name])
        if value is not None and value > most:
            raise sheet.error(
                row, columns[name] or 0, f"{sheet.cell(row, columns[name])} is more than {float(most):g}."
            )
        return value

    reason, comment, use = (sheet.cell(row, columns[name]) for name in ("reason", "comment", "use"))
    override = number("override", rubric.total)
    if override is not None and not reason:
        raise sheet.error(row, columns["override"] or 0, "an override needs a reason, in the column `reason`.")
    marks = {name: number(name, item.points) for name, item in rubric.manual.items()}
    return Typed(
        {name: mark for name, mark in marks.items() if mark is not None},
        override,
        reason,
        comment,
        _extension(sheet, row, columns["extension"], rubric),
        number("days_late", Fraction(366)),
        tuple(filter(None, map(str.strip, use.split("|")))),
    )


def _extension(sheet: Sheet, row: int, column: int | None, rubric: Rubric) -> Fraction | datetime:
    text, deadline = sheet.cell(row, column), rubric.late and rubric.late.deadline
    extension: Fraction | datetime
    if column is None or not text or DECIMAL.fullmatch(text):
        days = extension = sheet.number(row, column) or Fraction(0)
    elif not deadline:
        raise sheet.error(row, column, f"`{text}` is not a number of days. A date needs `late.deadline` in the rubric.")
    else:
        try:
            extension = parse_moment(text)
        except ValueError as error:
            raise sheet.error(row, column, f"{error}, or give a number of days.") from error
        days = Fraction((extension - deadline).days)
    if not 0 <= days <= 366:
        raise sheet.error(row, column or 0, f"`{text}` is before the deadline, or more than a year after it.")
    return extension
