"""What the log comes to for one hand-in or one person. Where the sheet and the desk disagree, neither counts."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from fractions import Fraction
from typing import Any

from grader.classroom.store.changes import THE_CODE, THE_SHEET, Cell, Change, Kind, RowKey, Value, as_text
from grader.classroom.store.graded import Choices, Record
from grader.classroom.store.log import Log
from grader.classroom.store.register import Passage, Register, Version
from grader.classroom.store.scheme import Scheme
from grader.errors import RefusedError
from grader.results import Adjustment, LineComment
from grader.rubric import Rubric
from grader.scoring.score import SetPoints
from grader.submission.names import find_typed

FOR_ONE_VERSION = (Kind.MARK, Kind.UNIT, Kind.OVERRIDE)


@dataclass
class Decided:
    marks: dict[str, Fraction] = field(default_factory=dict)
    remarks: dict[str, tuple[Adjustment, ...]] = field(default_factory=dict)
    units: dict[str, SetPoints] = field(default_factory=dict)
    override: Fraction | None = None
    reason: str = ""
    comment: str = ""
    line_comments: tuple[LineComment, ...] = ()
    line_deductions: tuple[tuple[str, Fraction], ...] = ()
    extension: Fraction | datetime = Fraction(0)
    """A number of days, or the new deadline."""
    days_late: Fraction | None = None
    choices: Choices = field(default_factory=Choices)
    confirmed_at: datetime | None = None
    """When a person last confirmed the work as it now is."""
    conflicts: list[Cell] = field(default_factory=list)
    stale: list[Change] = field(default_factory=list)
    """Points that were given to other work than this."""
    unscaled: list[Change] = field(default_factory=list)
    """Points that were given out of another maximum."""


class Decisions:
    def __init__(self, log: Log, rubric: Rubric, register: Register) -> None:
        self.log, self.rubric, self.register = log, rubric, register
        self._schemes: dict[tuple[str, int], Scheme] = {}
        self._rows: dict[RowKey, tuple[object, Decided]] = {}

    def scheme(self, item: str) -> Scheme | None:
        """Of a question or a unit, unless the rubric no longer has it."""
        key, rules = (item, len(self.log.comment_changes)), self.rubric.manual.get(item) or self.rubric.units.get(item)
        if rules and key not in self._schemes:
            self._schemes[key] = Scheme(rules.points, self.log.comments(item))
        return self._schemes.get(key)

    def of(self, row: RowKey, record: Record | None) -> Decided:
        """`record` is that of the work which the row now stands for. The result is kept until something changes."""
        changes = self.log.changes_in(row)
        state = (len(changes), self.log.comment_edits, record and record.state) if changes else None
        if row not in self._rows or self._rows[row][0] != state:
            self._rows[row] = state, self._decide(row, record)
        return self._rows[row][1]

    def meaning(self, cell: Cell) -> Any:
        """The points, the date or the files that a cell gives. None if it gives nothing."""
        value = self.log[cell]
        if cell.kind in (Kind.MARK, Kind.UNIT, Kind.GROUP):
            return scheme.score(value) if (scheme := self.scheme(cell.item)) else None
        if cell.kind is Kind.USE:
            return tuple(sorted(value.text.splitlines())) or None
        return datetime.fromisoformat(value.text) if cell.kind is Kind.EXTENSION and value.text else value.points

    def in_words(self, cell: Cell) -> str:
        meaning = self.meaning(cell)
        return "" if meaning is None else " | ".join(meaning) if cell.kind is Kind.USE else as_text(meaning)

    def agreed(self, cell: Cell) -> Any:
        meanings = [each for each in map(self.meaning, cell.twins) if each is not None]
        return meanings[0] if meanings and not self._is_in_conflict(cell) else None

    def choices(self, row: RowKey, version: Version, paths: Collection[str]) -> Choices:
        """A file that was chosen in an earlier version is forgotten if this one lacks it."""
        filled = self.log.filled(row)
        is_for_this_version = any(each.cell.kind is Kind.USE and each.version == version for each in filled)
        use = [each for each in self.agreed(Cell(Kind.USE, row)) or () if is_for_this_version or _is_among(each, paths)]
        names = sorted((each.cell.item, each.value.text) for each in filled if each.cell.kind is Kind.NAME)
        return Choices(tuple(use), tuple(names))

    def on_lines(self, row: RowKey) -> list[Change]:
        """The comments on its code, but for those that have been deleted."""
        given = [each for each in self.log.filled(row) if each.cell.kind is Kind.LINE]
        return [each for each in given if self._comment_of(each)]

    def changed_files(self, change: Change, record: Record) -> list[str]:
        """Since the version that it was made for. None is listed if that version's files are not known."""
        before, now = self.register.contents_of(change.version).files, record.contents.files
        return sorted({path for path, _digest in before.items() ^ now.items()}) if before else []

    def _decide(self, row: RowKey, record: Record | None) -> Decided:
        decided, filled, now = Decided(), self.log.filled(row), record.version if record else Version()
        if not filled:
            return decided
        for cell in dict.fromkeys(change.cell.at_desk for change in filled):
            if self._is_in_conflict(cell):
                decided.conflicts.append(cell)
            if cell.kind in FOR_ONE_VERSION:
                self._take_points(decided, cell, record)
        self._take_line_comments(decided, row, record)
        remarks = (self.log[cell].text for cell in reversed(Cell(Kind.REMARK, row).twins))
        decided.comment = "\n".join(dict.fromkeys(filter(None, remarks)))
        decided.extension = self.agreed(Cell(Kind.EXTENSION, row)) or Fraction(0)
        decided.days_late = self.agreed(Cell(Kind.DAYS_LATE, row))
        decided.choices = self.choices(row, now, record.contents.files if record else ())
        confirmations = (each for each in filled if each.cell.kind is Kind.CONFIRMATION and each.version == now)
        decided.confirmed_at = max((each.at for each in confirmations), default=None)
        return decided

    def _take_points(self, decided: Decided, cell: Cell, record: Record | None) -> None:
        """Where the sheet and the desk agree, it is enough that one of the two is up to date."""
        points, value, scheme = self.agreed(cell), self.log[cell], self.scheme(cell.item)
        given = [each for each in map(self.log.standing, cell.twins) if each and self.meaning(each.cell) is not None]
        if given and not any(self._is_for(each, record) for each in given):
            decided.stale.append(given[0])
        if given and all(self._is_unscaled(each, scheme) for each in given):
            decided.unscaled.append(given[0])
            return
        if cell.kind is Kind.MARK and scheme:
            decided.remarks[cell.item] = scheme.remarks(value)
        if points is None:
            return
        if cell.kind is Kind.MARK:
            decided.marks[cell.item] = points
        elif cell.kind is Kind.UNIT:
            decided.units[cell.item] = SetPoints(points, value.text)
        else:
            decided.override = points
            decided.reason = value.text or self.log[Cell(Kind.REASON, cell.row, in_sheet=True)].text

    def _take_line_comments(self, decided: Decided, row: RowKey, record: Record | None) -> None:
        """A comment waits once its file changes, until a person confirms the work."""
        deductions = {}
        for change in self.on_lines(row):
            comment, line = self._comment_of(change), change.value.line
            assert line is not None
            is_the_same_file = record and change.value.passage == Passage(text=record.contents.files.get(line.file, ""))
            if not (is_the_same_file or self._is_for(change, record)):
                decided.stale.append(change)
            decided.line_comments += (LineComment(line, comment.text),)
            if comment.points:
                deductions[change.value.comments] = comment.text, comment.points
        decided.line_deductions = tuple(deductions.values())

    def _comment_of(self, on_a_line: Change) -> Value:
        return self.log[Cell(Kind.COMMENT, RowKey(on_a_line.value.comments[0]), THE_CODE)]

    def _is_unscaled(self, change: Change, scheme: Scheme | None) -> bool:
        """A grade that a person set is final, unless the assignment is no longer worth as much."""
        return scheme.waits(change.value) if scheme else (change.value.points or 0) > self.rubric.total

    def _is_in_conflict(self, cell: Cell) -> bool:
        at_the_desk, in_the_sheet = cell.twins
        are_both_filled = self.log[in_the_sheet] and self.in_words(at_the_desk)
        return bool(are_both_filled) and self.in_words(at_the_desk) != self.in_words(in_the_sheet)

    def _is_for(self, change: Change, record: Record | None) -> bool:
        """Points are for the work that was shown then, and for any that a person confirmed.

        A question's mark is also for any version that has the same answer as one of those.
        """
        now, answer = record.version if record else Version(), record and record.contents.answers.get(change.cell.item)
        if answer and _is_another_passage(change.value.passage, answer):
            return False
        if change.version == now:
            return True
        confirmations = self._confirmations(change.cell.row)
        if any(each.version == now for each in confirmations):
            return True
        seen = [change.version, *(each.version for each in confirmations if each.at >= change.at)]
        passages = (self.register.contents_of(each).answers.get(change.cell.item, Passage()) for each in seen)
        return bool(answer and answer.text and answer.text in (each.text for each in passages))

    def _confirmations(self, row: RowKey) -> list[Change]:
        """The desk's, and all that the sheet ever had. Cleared ones count, since each version reuses its one cell."""
        at_the_desk, in_the_sheet = Cell(Kind.CONFIRMATION, row).twins
        typed = [each for each in self.log.changes_of(in_the_sheet) if each.marker == THE_SHEET]
        return [each for each in (self.log.standing(at_the_desk), *typed) if each and each.value]


def _is_another_passage(marked: Passage | None, shown: Passage) -> bool:
    """The rubric now looks elsewhere, and finds another text than the one that was marked."""
    return bool(marked and marked.text and marked.place != shown.place and marked.text != shown.text)


def _is_among(typed: str, paths: Collection[str]) -> bool:
    try:
        return bool(find_typed(typed, paths))
    except RefusedError:
        return False
