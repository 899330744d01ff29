"""The one spreadsheet that the instructor types in. Once it has been touched, it is only ever read."""

import io
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from grader.classroom.intake.class_list import ClassList
from grader.classroom.intake.extensions import MOST_DAYS, parse_extension
from grader.classroom.intake.sheets import DECIMAL, OWN_COLUMN, Sheet, label, read_sheet
from grader.classroom.store.changes import Cell, Kind, RowKey, Value, as_text
from grader.classroom.store.log import Log
from grader.classroom.store.register import Register
from grader.course.validation import MARKS_COLUMNS
from grader.course.yamlfile import suggestion
from grader.errors import GraderError
from grader.reports.output import OutputFolder
from grader.reports.words import printable
from grader.rubric import Rubric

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
KINDS = {
    "override": Kind.OVERRIDE,
    "reason": Kind.REASON,
    "comment": Kind.REMARK,
    "extension": Kind.EXTENSION,
    "days_late": Kind.DAYS_LATE,
    "use": Kind.USE,
    CONFIRM: Kind.CONFIRMATION,
}
"""By heading. Any other column holds a question's marks."""
FOR_ONE_PERSON = {"override", "reason", "comment", CONFIRM}


def cell_under(heading: str, row: RowKey) -> Cell:
    return Cell(KINDS.get(heading, Kind.MARK), row, "" if heading in KINDS else heading, in_sheet=True)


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


def write_sheet(
    out: OutputFolder, names: Mapping[RowKey, str], class_list: ClassList, rubric: Rubric, log: Log
) -> None:
    """Call it only when `find_marks` finds none. It starts with what was typed in any earlier sheet.

    One that is already right is left alone, since it may be open.
    """
    headings = [*MARKS_COLUMNS[:2], *rubric.manual, *KINDS]
    typed_in = {cell.row: "" for cell in log.cells if log[cell].typed and cell.row not in names}
    rows = [headings]
    for whose, name in {**names, **typed_in}.items():
        typed = [log[cell_under(heading, whose)].typed for heading in headings[2:]]
        rows.append([printable(text) for text in (class_list.spelling(whose), name, *typed)])
    if out.owns(BLANK) and _filled(read_sheet(out.path / BLANK, STUDENT).rows) == _filled(rows):
        return
    import openpyxl
    from openpyxl.utils import get_column_letter

    book = openpyxl.Workbook()
    page = book.worksheets[0]
    page.append(headings)
    for row, texts in enumerate(rows[1:], start=2):
        for column, text in (each for each in enumerate(texts, start=1) if each[1]):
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


def read_marks(path: Path, rubric: Rubric, class_list: ClassList, register: Register, log: Log) -> dict[Cell, Value]:
    """Every cell that holds something.

    A new mark may have been typed before its question's points changed, or after. One that the log has stays valid.
    """
    sheet = read_sheet(path, STUDENT)
    columns = {name: sheet.column(name, FRENCH.get(name, name)) for name in (*MARKS_COLUMNS, *rubric.manual, CONFIRM)}
    limits = {name: max(item.points, register.points.get(name, item.points)) for name, item in rubric.manual.items()}
    limits |= {"override": rubric.total, "days_late": Fraction(MOST_DAYS)}
    key, cells, rows = columns["student"] or 0, {}, dict[RowKey, int]()
    for row in sheet.body():
        _require_known_columns(sheet, row, columns, rubric)
        values = {name: _value(sheet, row, name, columns[name], rubric) for name in (*rubric.manual, *KINDS)}
        if not (typed := {name: value for name, value in values.items() if value}):
            continue
        whose = _whose(sheet, row, columns, typed, class_list)
        if (first := rows.setdefault(whose, row)) != row:
            raise sheet.error(row, key, f"`{sheet.cell(row, key)}` is already on row {first + 1}.")
        for name, value in typed.items():
            is_new = value.typed != log[cell_under(name, whose)].typed
            if is_new and name in limits and (value.points or 0) > limits[name]:
                problem = f"{sheet.cell(row, columns[name])} is more than {float(limits[name]):g}."
                raise sheet.error(row, columns[name] or 0, problem)
            cells[cell_under(name, whose)] = value
    return cells


def _whose(
    sheet: Sheet, row: int, columns: Mapping[str, int | None], typed: Mapping[str, Value], class_list: ClassList
) -> RowKey:
    key = columns["student"] or 0
    if "override" in typed and "reason" not in typed:
        raise sheet.error(row, columns["override"] or 0, "an override needs a reason, in the column `reason`.")
    try:
        whose = class_list.find(sheet.cell(row, key), sheet.cell(row, columns["name"]), "override" in typed)
    except ValueError as error:
        raise sheet.error(row, key, str(error)) from error
    if whose.is_member and not FOR_ONE_PERSON.issuperset(typed):
        problem = (
            "this student has no hand-in of their own, so only an override and a comment apply. "
            "A team's marks go under the id in the column `handin` of grades.csv."
        )
        raise sheet.error(row, key, problem)
    return whose


def _value(sheet: Sheet, row: int, heading: str, column: int | None, rubric: Rubric) -> Value:
    """Two spellings of one value, such as `1,50` and `1.5`, count as the same thing typed."""
    text = sheet.cell(row, column)
    match KINDS.get(heading, Kind.MARK):
        case Kind.MARK | Kind.OVERRIDE | Kind.DAYS_LATE:
            value = Value(sheet.number(row, column))
        case Kind.EXTENSION:
            try:
                value = parse_extension(text, rubric.late.deadline if rubric.late else None)
            except ValueError as error:
                raise sheet.error(row, column or 0, str(error)) from error
        case Kind.USE:
            paths = list(filter(None, map(str.strip, text.split("|"))))
            return Value(text="\n".join(paths), typed=" | ".join(paths))
        case Kind.CONFIRMATION if label(text) in NOT_CONFIRMED:
            value = Value()
        case _:
            value = Value(text=text)
    return replace(value, typed=value.text if value.points is None else as_text(value.points))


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
