"""Joins what was typed in the marks sheet to what was decided at the desk. Where they disagree, neither counts."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from fractions import Fraction
from typing import Any

from grader.classroom.intake.marks import MarksRow, RowKey
from grader.classroom.review import Review, review
from grader.classroom.store.comments import Scheme
from grader.classroom.store.markbook import Cell, Kind, Markbook, Value
from grader.classroom.store.register import Register, Version
from grader.course.rubric import Rubric
from grader.grading.score import SetPoints


@dataclass(frozen=True)
class Conflict:
    cell: Cell
    on_the_sheet: str
    at_the_desk: str

    @property
    def overruling(self) -> Cell:
        """Where the desk notes that its own value is to count."""
        return Cell(Kind.OVERRULED, self.cell.row, f"{self.cell.kind} {self.cell.item}")


def as_text(value: Fraction | datetime | tuple[str, ...]) -> str:
    if isinstance(value, Fraction):
        return f"{float(value):.10g}"
    return value.isoformat(" ", "minutes") if isinstance(value, datetime) else " | ".join(value)


class Decisions:
    def __init__(
        self, sheet: Mapping[RowKey, MarksRow], book: Markbook, rubric: Rubric, rows: Iterable[RowKey]
    ) -> None:
        self.sheet, self.book, self._rubric = sheet, book, rubric
        self._schemes = {name: Scheme(item.points, book.comments(name)) for name, item in rubric.manual.items()}
        self.conflicts: dict[RowKey, list[Conflict]] = {}
        self.rows = dict(sheet)
        """Only those that hold something."""
        for row in rows:
            typed = self._with_override(row, sheet.get(row, MarksRow()))
            joined = typed if row.is_member else self._with_the_rest(row, self._with_marks(row, typed))
            if joined != MarksRow() or self._confirmation(row):
                self.rows[row] = joined

    def review(self, row: RowKey, now: Version, register: Register) -> Review:
        """A confirmation in either place answers for both."""
        of_the_sheet = review(row, self.sheet[row], now, register) if row in self.sheet else Review()
        kinds = [Kind.MEMBER_OVERRIDE] if row.is_member else [Kind.MARK, Kind.UNIT, Kind.OVERRIDE]
        is_stale = any(not change.version.is_same_as(now) for change in self.book.filled(row.id, *kinds))
        confirmed = self._confirmation(row)
        is_confirmed = of_the_sheet.is_confirmed or (confirmed is not None and confirmed.is_same_as(now))
        return Review((is_stale or of_the_sheet.is_stale) and not is_confirmed, is_confirmed)

    def _confirmation(self, row: RowKey) -> Version | None:
        changes = self.book.filled(row.id, Kind.MEMBER_CONFIRMATION if row.is_member else Kind.CONFIRMATION)
        return changes[0].version if changes else None

    def _with_override(self, row: RowKey, typed: MarksRow) -> MarksRow:
        cell = Cell(Kind.MEMBER_OVERRIDE if row.is_member else Kind.OVERRIDE, row.id)
        override = self._agreed(row, cell, typed.override, self.book[cell].points)
        return replace(typed, override=override, reason=self.book[cell].text or typed.reason)

    def _with_marks(self, row: RowKey, typed: MarksRow) -> MarksRow:
        marks, remarks = {}, {}
        for name, scheme in self._schemes.items():
            cell = Cell(Kind.MARK, row.id, name)
            if (mark := self._agreed(row, cell, typed.marks.get(name), scheme.score(self.book[cell]))) is not None:
                marks[name] = mark
            if said := scheme.remarks(self.book[cell]):
                remarks[name] = said
        return replace(typed, marks=marks, remarks=remarks)

    def _with_the_rest(self, row: RowKey, typed: MarksRow) -> MarksRow:
        kinds = Kind.EXTENSION, Kind.DAYS_LATE, Kind.USE, Kind.REMARK
        extension, days_late, use, remark = (Cell(kind, row.id) for kind in kinds)
        units = {}
        for change in self.book.filled(row.id, Kind.UNIT):
            if (rules := self._rubric.units.get(change.cell.item)) and change.value.points is not None:
                units[change.cell.item] = SetPoints(min(change.value.points, rules.points), change.value.text)
        return replace(
            typed,
            extension=self._agreed(row, extension, typed.extension or None, _extension(self.book[extension]))
            or Fraction(0),
            days_late=self._agreed(row, days_late, typed.days_late, self.book[days_late].points),
            use=self._agreed(row, use, typed.use or None, tuple(self.book[use].text.splitlines()) or None) or (),
            comment="\n".join(dict.fromkeys(filter(None, (typed.comment, self.book[remark].text)))),
            units=units,
            names={change.cell.item: change.value.text for change in self.book.filled(row.id, Kind.NAME)},
        )

    def _agreed(self, row: RowKey, cell: Cell, on_the_sheet: Any, at_the_desk: Any) -> Any:
        if on_the_sheet is None or at_the_desk is None:
            return on_the_sheet if at_the_desk is None else at_the_desk
        conflict = Conflict(cell, as_text(on_the_sheet), as_text(at_the_desk))
        if conflict.on_the_sheet in (conflict.at_the_desk, self.book[conflict.overruling].text):
            return at_the_desk
        self.conflicts.setdefault(row, []).append(conflict)
        return None


def _extension(value: Value) -> Fraction | datetime | None:
    return datetime.fromisoformat(value.text) if value.text else value.points
