"""What the desk's pages share: the class with its marks, and who is looking at what."""

import secrets
import time
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from grader.classroom.publishing.gradebook import Gradebook, GradebookRow, Marked
from grader.classroom.publishing.holds import Hold
from grader.classroom.store.changes import Marker
from grader.classroom.store.database import Store
from grader.classroom.store.decisions import Decisions
from grader.classroom.store.graded import GRADED_CLASS, GradedClass
from grader.classroom.store.register import digest
from grader.errors import GraderError

SECONDS_PRESENT = 20
"""An open page says every second that its marker is still there."""


@cache
def token(key: str) -> str:
    """Stands for an id in a link, where it gives no name away and needs no escaping."""
    return digest(key)[:12]


@dataclass(frozen=True)
class ClassView:
    """The gradebook at one moment, and the ways to look it up."""

    book: Gradebook
    loading: str
    """It is another after a batch, or when the store's file has been replaced."""

    @property
    def revision(self) -> str:
        return f"{self.loading}-{self.book.revision}"

    @cached_property
    def handins(self) -> dict[str, Marked]:
        return {token(key): marked for key, marked in self.book.handins.items()}

    @cached_property
    def counting(self) -> dict[str, Marked]:
        """The hand-ins that count: all but a team's uploads that were not chosen."""
        return {key: marked for key, marked in self.handins.items() if marked.hold is not Hold.NOT_CHOSEN}

    @cached_property
    def students(self) -> dict[str, GradebookRow]:
        return {token(row.person.id): row for row in self.book.rows}

    @cached_property
    def numbers(self) -> dict[str, int]:
        """What stands for a hand-in's name while names are hidden. It follows no order that would give them away."""
        return {key: number for number, key in enumerate(sorted(self.handins), start=1)}


@dataclass(frozen=True)
class Visit:
    marker: Marker
    question: str
    answers: list[str]
    """The one that is open, and then those that are kept for the marker to go on with."""
    at: float


class Desk:
    def __init__(self, out: Path) -> None:
        self.out, self.store = out, Store(out)
        self._roll: ClassView | None = None
        self._written_at = 0
        self._visits: dict[str, Visit] = {}

    @property
    def roll(self) -> ClassView:
        """With every change that the store holds."""
        with self.store.lock:
            self.store.recreate_if_gone()
            log, written_at, roll = self.store.read_log(), (self.out / GRADED_CLASS).stat().st_mtime_ns, self._roll
            if roll is None or written_at != self._written_at or log is not roll.book.decisions.log:
                graded = self._read_class()
                decisions = Decisions(log, graded.rubric, self.store.read_register())
                roll = ClassView(Gradebook(graded, decisions), secrets.token_hex(4))
            elif len(log.history) != roll.book.revision:
                roll = ClassView(Gradebook(roll.book.graded, roll.book.decisions, roll.book), roll.loading)
            self._roll, self._written_at = roll, written_at
            return roll

    def visit(self, marker: Marker, question: str, answers: list[str]) -> None:
        self._visits[marker.id] = Visit(marker, question, answers, time.monotonic())

    def others(self, marker: Marker, question: str) -> list[Visit]:
        recently = time.monotonic() - SECONDS_PRESENT
        visits = (each for each in list(self._visits.values()) if each.marker.id != marker.id)
        return [each for each in visits if each.question == question and each.answers and each.at > recently]

    def _read_class(self) -> GradedClass:
        try:
            return GradedClass.read(self.out)
        except ValueError as error:
            raise GraderError(f"{self.out / GRADED_CLASS} cannot be read. Run `grader batch` again.") from error
