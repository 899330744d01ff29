"""All that is decided at the marking desk, as a log of changes in SQLite. Nothing in it is ever updated or deleted."""

import contextlib
import json
import sqlite3
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from fractions import Fraction
from pathlib import Path
from typing import Any

from grader.classroom.store.register import Version
from grader.errors import GraderError

MARKBOOK = "desk.sqlite"
FORMAT = 1
SECONDS_TO_WAIT = 30
SCHEMA = """
CREATE TABLE changes (
    id INTEGER PRIMARY KEY, at TEXT NOT NULL, marker TEXT NOT NULL, marker_name TEXT NOT NULL,
    kind TEXT NOT NULL, row TEXT NOT NULL, item TEXT NOT NULL,
    points TEXT, text TEXT NOT NULL, comments TEXT NOT NULL,
    code_version TEXT NOT NULL, data_version TEXT, undoes INTEGER REFERENCES changes
)
"""


class Kind(StrEnum):
    """What a cell is about. Its row is a hand-in's id, unless this says otherwise."""

    MARK = "mark"
    """For a manual item: the points before the comments' deductions, the comments, and a note."""
    COMMENT = "comment"
    """A reusable one, with its deduction. The row is its own id, and the item is the manual one."""
    UNIT = "unit"
    OVERRIDE = "override"
    MEMBER_OVERRIDE = "member override"
    """The row is a person's id."""
    MEMBER_CONFIRMATION = "member confirmation"
    REMARK = "remark"
    EXTENSION = "extension"
    DAYS_LATE = "days_late"
    USE = "use"
    NAME = "name"
    """The item is a name of the assignment's, and the text the student's name for it."""
    CONFIRMATION = "confirmation"
    SEEN = "seen"
    """A similar pair has been looked at. The item is the second hand-in's id."""
    OVERRULED = "overruled"
    """The text is a value of the marks sheet, over which the desk's was chosen. The item names its cell."""


@dataclass(frozen=True)
class Cell:
    kind: Kind
    row: str
    item: str = ""


@dataclass(frozen=True)
class Value:
    points: Fraction | None = None
    text: str = ""
    comments: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self != Value()


@dataclass(frozen=True)
class Marker:
    id: str
    name: str = ""


@dataclass(frozen=True)
class Change:
    id: int
    at: datetime
    marker: Marker
    cell: Cell
    value: Value
    version: Version
    """The work that the marker had before them."""
    undoes: int | None


class OvertakenError(Exception):
    """Somebody has changed the cell since the marker last saw it."""

    def __init__(self, by: Change) -> None:
        self.by = by


class Markbook:
    """Threads and processes may share the file. What is read is as of the last `catch_up`."""

    def __init__(self, out: Path) -> None:
        self._path, self._lock = out / MARKBOOK, threading.RLock()
        self.history: list[Change] = []
        self._by_cell: dict[Cell, list[Change]] = {}
        self._by_row: dict[str, list[Cell]] = {}
        self._comments: dict[str, Cell] = {}
        self.catch_up()

    @property
    def last_id(self) -> int:
        return self.history[-1].id if self.history else 0

    def last(self, cell: Cell) -> Change | None:
        return self._by_cell[cell][-1] if cell in self._by_cell else None

    def changes_of(self, cell: Cell) -> list[Change]:
        return self._by_cell.get(cell, [])

    def stamp(self, cell: Cell) -> int:
        """What a marker must have seen in order to change the cell."""
        return change.id if (change := self.last(cell)) else 0

    def __getitem__(self, cell: Cell) -> Value:
        return change.value if (change := self.last(cell)) else Value()

    def filled(self, row: str, *kinds: Kind) -> list[Change]:
        latest = (self._by_cell[cell][-1] for cell in self._by_row.get(row, ()) if cell.kind in kinds)
        return [change for change in latest if change.value]

    def comments(self, item: str, as_of: Change | None = None) -> dict[str, Value]:
        """By id, in the order in which they were written. A new comment follows the mark that first has it."""
        comments = {}
        for cell in [cell for cell in list(self._comments.values()) if cell.item == item]:
            first, *later = self._by_cell[cell]
            last = [first, *(change for change in later if as_of is None or change.id <= as_of.id)][-1]
            if last.value:
                comments[cell.row] = last.value
        return comments

    def write(self, marker: Marker, cell: Cell, value: Value, version: Version, seen: int) -> int:
        """It is on the disk when this returns, with the cell's new stamp."""
        with self._writing() as connection:
            last = self.last(cell)
            if last and last.id != seen:
                raise OvertakenError(last)
            if value != self[cell] or (last and value and last.version != version):
                return _insert(connection, marker, cell, value, version, None)
            return self.stamp(cell)

    def undo(self, marker: Marker, change: Change) -> None:
        """Puts back what the cell held before, with the work that that was for."""
        with self._writing() as connection:
            if not self.can_undo(change):
                raise OvertakenError(self._by_cell[change.cell][-1])
            earlier = self._standing(change.cell)[:-1]
            before = earlier[-1] if earlier else None
            value, version = (before.value, before.version) if before else (Value(), Version())
            _insert(connection, marker, change.cell, value, version, change.id)

    def can_undo(self, change: Change) -> bool:
        return self._standing(change.cell)[-1:] == [change]

    def last_by(self, marker: Marker) -> Change | None:
        """Their last change that is not undone."""
        theirs = (change for change in reversed(self.history) if change.marker.id == marker.id)
        return next((change for change in theirs if change in self._standing(change.cell)), None)

    def catch_up(self) -> None:
        if self._path.exists():
            with self._lock, self._connected() as connection:
                self._read(connection)

    def _standing(self, cell: Cell) -> list[Change]:
        undone = {change.undoes for change in self._by_cell[cell]}
        return [change for change in self._by_cell[cell] if change.undoes is None and change.id not in undone]

    @contextlib.contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        try:
            with contextlib.closing(sqlite3.connect(self._path, SECONDS_TO_WAIT, isolation_level=None)) as connection:
                yield connection
        except sqlite3.Error as error:
            raise GraderError(f"{self._path} holds the desk's marks, and cannot be used: {error}.") from error

    @contextlib.contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._connected() as connection:
            connection.execute("BEGIN IMMEDIATE")
            if not _format(connection):
                connection.execute(SCHEMA)
                connection.execute(f"PRAGMA user_version = {FORMAT}")
            self._read(connection)
            yield connection
            connection.execute("COMMIT")
            self._read(connection)

    def _read(self, connection: sqlite3.Connection) -> None:
        stored = _format(connection)
        if stored > FORMAT:
            raise GraderError(f"{self._path} is from a later version of the grader. Upgrade this one.")
        query = "SELECT * FROM changes WHERE id > ? ORDER BY id"
        for row in connection.execute(query, (self.last_id,)) if stored else ():
            change = _change(*row)
            is_new = change.cell not in self._by_cell
            self._by_cell[change.cell] = [*self._by_cell.get(change.cell, ()), change]
            if is_new:
                self._by_row.setdefault(change.cell.row, []).append(change.cell)
            if change.cell.kind is Kind.COMMENT:
                self._comments[change.cell.row] = change.cell
            self.history.append(change)


def _format(connection: sqlite3.Connection) -> int:
    """0 for a file that is still empty."""
    return connection.execute("PRAGMA user_version").fetchone()[0]


def _insert(
    connection: sqlite3.Connection, marker: Marker, cell: Cell, value: Value, version: Version, undoes: int | None
) -> int:
    who = datetime.now(UTC).isoformat(timespec="seconds"), marker.id, marker.name
    what = None if value.points is None else str(value.points), value.text, json.dumps(value.comments)
    row = (*who, cell.kind.value, cell.row, cell.item, *what, version.code, version.data, undoes)
    return (
        connection.execute("INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row).lastrowid or 0
    )


def _change(number: int, at: str, *columns: Any) -> Change:
    marker, marker_name, kind, row, item, points, text, comments, code, data, undoes = columns
    value = Value(None if points is None else Fraction(points), text, tuple(json.loads(comments)))
    cell = Cell(Kind(kind), row, item)
    return Change(
        number, datetime.fromisoformat(at), Marker(marker, marker_name), cell, value, Version(code, data), undoes
    )
