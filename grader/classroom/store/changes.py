"""What a person can decide, and the record of one change to it."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from fractions import Fraction
from typing import Literal, NamedTuple

from grader.classroom.store.register import Passage, Version
from grader.results import Location

Step = Literal["do", "undo", "redo"]
THE_CODE = "(code)"
"""Stands for the question, in a reusable comment that is for lines of code."""


class Kind(StrEnum):
    """What a cell is about."""

    MARK = "mark"
    """For the question that the item names."""
    COMMENT = "comment"
    """A reusable one, with its deduction. The row is its own id, and the item is the question."""
    UNIT = "unit"
    OVERRIDE = "override"
    REASON = "reason"
    """The sheet's, for its override. The desk keeps its own in the override's text."""
    REMARK = "remark"
    EXTENSION = "extension"
    """The points are a number of days, or else the text is the new deadline."""
    DAYS_LATE = "days_late"
    USE = "use"
    """The text has a file on each line."""
    NAME = "name"
    """The item is a name of the assignment's, and the text is the student's name for it."""
    CONFIRMATION = "confirmation"
    SEEN = "seen"
    """A similar pair has been looked at. The item is the second hand-in's id."""
    GROUP = "group"
    """The points of all who fail a unit in one way. The row is the group's key, and the item is the unit."""
    APART = "apart"
    """The hand-in is taken out of its group for the unit that the item names. The text is the group's key."""
    LINE = "line"
    """One reusable comment on one line of code. The item is a digest of the two."""


class RowKey(NamedTuple):
    """Whom a decision is about: a hand-in, or one person."""

    id: str
    is_member: bool = False

    def __str__(self) -> str:
        return f"member {self.id}" if self.is_member else self.id


class Cell(NamedTuple):
    """One thing to decide. The desk and the marks sheet each have their own cell for it."""

    kind: Kind
    row: RowKey
    item: str = ""
    in_sheet: bool = False

    @property
    def at_desk(self) -> "Cell":
        return self._replace(in_sheet=False)

    @property
    def twins(self) -> tuple["Cell", "Cell"]:
        return self.at_desk, self._replace(in_sheet=True)


@dataclass(frozen=True)
class Value:
    points: Fraction | None = None
    """For a mark, those before the deductions of its comments."""
    text: str = ""
    comments: tuple[str, ...] = ()
    waived: tuple[str, ...] = ()
    """The comments of a mark that deduct nothing from it, as when it was given full marks after them."""
    out_of: Fraction | None = None
    """What the question, the unit or the assignment was worth when the points were given."""
    is_doubtful: bool = False
    """It may read as full marks without having been given as such, so it never follows the points by itself.

    That is so if it was typed while the points changed, or was kept when they were lowered.
    """
    passage: Passage | None = None
    """The answer that a mark was given for, or the file that a comment was made in."""
    line: Location | None = None
    accepts: bool = False
    """A group's behaviour is accepted as right."""
    members: tuple[str, ...] = ()
    """A digest of each hand-in that was in the group."""
    typed: str = ""
    """What the sheet's cell reads. It stays when the desk rescales the value, or sets it aside."""

    def __bool__(self) -> bool:
        return self.points is not None or bool(self.text or self.comments)


class Marker(NamedTuple):
    id: str
    name: str = ""


THE_SHEET = Marker("sheet")


@dataclass(frozen=True)
class Change:
    id: str
    action: str
    """The changes of one action are undone together."""
    at: datetime
    marker: Marker
    cell: Cell
    value: Value
    version: Version
    """The work that the marker had before them."""
    step: Step = "do"
    reverts: str = ""
    """For an undo or a redo, the action that it takes back."""
    restores: str = ""
    """For an undo or a redo, the change whose value counts again, if there was one."""


def as_text(value: Fraction | datetime) -> str:
    return f"{float(value):.10g}" if isinstance(value, Fraction) else value.isoformat(" ", "seconds")
