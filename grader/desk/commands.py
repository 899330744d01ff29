"""A command is one thing that a marker did. It says what it is about, and what the page showed of that."""

from dataclasses import dataclass
from fractions import Fraction

from grader.classroom.intake.sheets import DECIMAL
from grader.classroom.store.changes import Cell, Kind, RowKey, Value
from grader.classroom.store.log import Action
from grader.classroom.store.register import Passage, Version
from grader.desk import views
from grader.desk.views import roll
from grader.text import _, joined

LONGEST_TEXT = 10_000


class InvalidCommandError(Exception):
    """The command cannot be taken. The page keeps it, and shows this reason."""


class OvertakenError(InvalidCommandError):
    """Another marker has changed the cell. The second argument is the stamp with which to replace their value."""


@dataclass(frozen=True)
class Command:
    id: str
    """The page's own id, a dot, and the command's."""
    do: str
    whose: str = ""
    """The token of a hand-in or of a student, or a group's key."""
    item: str = ""
    kind: Kind = Kind.MARK
    is_member: bool = False
    seen: str = ""
    version: str = ""
    passage: Passage | None = None
    out_of: Fraction | None = None
    is_doubtful: bool = False
    points: str = ""
    text: str = ""
    comment: str = ""
    line: str = ""
    clear: bool = False
    action: str = ""
    """The one to take back, or for a note the one that it continues."""

    @property
    def cell(self) -> Cell:
        if self.kind is Kind.COMMENT:
            return Cell(self.kind, RowKey(self.comment), self.item)
        if self.kind is Kind.GROUP:
            return Cell(self.kind, RowKey(self.whose), self.item)
        if self.is_member and (student := roll().students.get(self.whose)):
            return Cell(self.kind, RowKey(student.person.id, is_member=True), self.item)
        if not self.is_member and (marked := roll().handins.get(self.whose)):
            return Cell(self.kind, RowKey(marked.handin.id), self.item)
        raise InvalidCommandError(_("This is no longer in the class."))

    @property
    def work(self) -> Version:
        """If the hand-in has changed since the page showed it, the mark is kept for this version, and so waits."""
        code, _bar, data = self.version.partition("|")
        return Version(code, data)

    @property
    def typed_text(self) -> str:
        if len(self.text) > LONGEST_TEXT:
            raise InvalidCommandError(_("This text is longer than {limit} characters.", limit=LONGEST_TEXT))
        return self.text.replace("\r\n", "\n").strip()

    def save(self, action: Action, value: Value, version: Version | None = None) -> None:
        """A value that came from another page is never replaced unseen."""
        cell, log = self.cell, action.log
        last = next(reversed(log.changes_of(cell)), None)
        is_from_elsewhere = last is not None and last.id.partition(".")[0] != self.id.partition(".")[0]
        if last and is_from_elsewhere and log.stamp(cell) != self.seen and value != log[cell]:
            who = _("{marker} has changed this since you opened it.", marker=views.signature(last.marker))
            now = _("It is now: {value}", value=roll().book.decisions.in_words(cell) or log[cell].text[:200] or "–")
            raise OvertakenError(joined([who, now]), log.stamp(cell))
        action.set(cell, value, version or self.work)


def as_number(text: str, most: Fraction) -> Fraction | None:
    if not (text := text.strip()):
        return None
    if not DECIMAL.fullmatch(text) or (number := Fraction(text.replace(",", "."))) > most:
        limit = views.translate().number(float(most))
        raise InvalidCommandError(_("Type a number from 0 to {most}, like 1.5 or 1,5.", most=limit))
    return number
