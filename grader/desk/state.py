"""What the desk's pages share: the class, the marks, and who is looking at what."""

import threading
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from grader.classroom.grading.cache import STATE, digest
from grader.classroom.overview import OVERVIEW, HandIn, Overview, Student, read_overview
from grader.classroom.store.markbook import Markbook, Marker
from grader.desk.refresher import Refresher
from grader.submission.names import fold

SECONDS_PRESENT = 20
"""An open page says every few seconds that its marker is still there."""


def token(key: str) -> str:
    """Stands for an id in a link, where it gives no name away and needs no escaping."""
    return digest(key)[:12]


@dataclass(frozen=True)
class Roll:
    """The class as of one run, and the ways to look it up."""

    overview: Overview

    @cached_property
    def handins(self) -> dict[str, HandIn]:
        """By token, in the order of the names."""
        return {
            token(each.id): each for each in sorted(self.overview.handins.values(), key=lambda each: fold(each.name))
        }

    @cached_property
    def students(self) -> dict[str, Student]:
        return {token(each.id): each for each in self.overview.students.values()}

    def members(self, handin: HandIn) -> list[Student]:
        return [each for each in self.overview.students.values() if each.handin == handin.id]


class Desk:
    def __init__(self, out: Path, book: Markbook, refresher: Refresher) -> None:
        self.out, self.book, self.refresher = out, book, refresher
        self._lock = threading.Lock()
        self._roll: tuple[int, Roll] | None = None
        self._visits: dict[str, tuple[Marker, str, float]] = {}

    @property
    def roll(self) -> Roll:
        with self._lock:
            written_at = (self.out / OVERVIEW).stat().st_mtime_ns
            if self._roll is None or self._roll[0] != written_at:
                self._roll = written_at, Roll(read_overview(self.out))
            return self._roll[1]

    def state_of(self, handin: HandIn) -> Path:
        return self.out / STATE / "students" / handin.folder

    def visit(self, marker: Marker, place: str) -> None:
        self._visits[marker.id] = marker, place, time.monotonic()

    def others(self, marker: Marker) -> dict[str, Marker]:
        """Where the other markers are."""
        recently = time.monotonic() - SECONDS_PRESENT
        visits = list(self._visits.values())
        return {place: other for other, place, at in visits if other.id != marker.id and at > recently}
