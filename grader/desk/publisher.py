"""Keeps the store in step with the marks sheet, and the reports and grade files in step with the store."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from filelock import FileLock

from grader.classroom.grading.regrading import regrade
from grader.classroom.intake import marks
from grader.classroom.intake.class_list import ClassList
from grader.classroom.intake.importing import import_cells
from grader.classroom.options import BatchOptions
from grader.classroom.publishing import exports, publish
from grader.classroom.store.register import Version, digest
from grader.desk.state import Desk
from grader.errors import GraderError
from grader.reports.output import OutputFolder

SECONDS_BETWEEN_GRADES, SECONDS_BETWEEN_PAGES, SECONDS_TO_RETRY = 0.1, 1.0, 5.0


@dataclass
class Duty:
    """Some work that is due whenever its stamp changes."""

    stamp: Callable[[], object]
    work: Callable[[], None]
    done: object = None
    error: str = ""
    """Why the last try failed."""
    tried_at: float = 0
    lock: threading.Lock = field(default_factory=threading.Lock)

    def catch_up(self, retry_after: float = 0) -> None:
        with self.lock:
            stamp = None
            try:
                stamp = self.stamp()
                if stamp != self.done or (self.error and time.monotonic() > self.tried_at + retry_after):
                    self.work()
                    self.done, self.error = stamp, ""
            except Exception as error:  # the desk must go on saving marks, and say what stops the rest
                self.done, self.error, self.tried_at = stamp, str(error) or repr(error), time.monotonic()


class Publisher:
    def __init__(self, desk: Desk, course: Path | None, trust: bool) -> None:
        self._desk, self._out, self._course, self._trust = desk, desk.out, course, trust
        self._is_stopped = threading.Event()
        self.changed_sources: list[Path] = []
        """The rubric and the rosters that have been edited since the batch."""
        revision = desk.roll.revision if publish.has_its_pages(desk.roll.book, desk.out) else None
        self._inputs = Duty(self._saved_at, self._read_inputs)
        self._grades = Duty(lambda: desk.roll.revision, self._write_grades)
        self._choices = Duty(self._new_choices, self._regrade, done=[])
        self._pages = Duty(lambda: desk.roll.revision, self._write_pages, done=revision)
        self._duties = [self._inputs, self._choices, self._grades, self._pages]

    def __enter__(self) -> Self:
        """The grade files have a thread of their own, so that a mark never waits for the reports."""
        self._inputs.catch_up()
        quick, slow = [self._inputs, self._grades], [self._choices, self._pages]
        for duties, pause in ((quick, SECONDS_BETWEEN_GRADES), (slow, SECONDS_BETWEEN_PAGES)):
            threading.Thread(target=self._watch, args=[duties, pause], daemon=True).start()
        return self

    def __exit__(self, *_exception: object) -> None:
        self._is_stopped.set()
        if error := self.catch_up(with_reports=True):
            raise GraderError(f"The marks are saved, but the files are not up to date. {error}")
        with FileLock(self._out / publish.LOCK), FileLock(self._out / publish.GRADES_LOCK):
            OutputFolder(self._out).tidy()

    @property
    def error(self) -> str:
        return " ".join(dict.fromkeys(duty.error for duty in self._duties if duty.error))

    @property
    def is_behind(self) -> bool:
        return any(duty.stamp() != duty.done for duty in self._duties)

    def catch_up(self, *, with_reports: bool) -> str:
        """When it returns, the files hold every mark made before it was called, or else it says why not.

        A choice that cannot be graded here is no such reason, since only its own grade waits.
        """
        duties = [duty for duty in self._duties if with_reports or duty is not self._pages]
        for duty in duties:
            duty.catch_up()
        return next((duty.error for duty in duties if duty.error and duty is not self._choices), "")

    def _watch(self, duties: list[Duty], pause: float) -> None:
        while not self._is_stopped.wait(pause):
            for duty in duties:
                duty.catch_up(SECONDS_TO_RETRY)

    def _saved_at(self) -> object:
        roll = self._desk.roll
        named = [*roll.book.graded.sources, *filter(None, [roll.book.decisions.register.options.get("marks")])]
        paths = [*self._out.glob("[mM]arks.*"), *map(Path, named)]
        return roll.loading, {path: path.stat().st_mtime_ns for path in paths if path.exists()}

    def _read_inputs(self) -> None:
        book = self._desk.roll.book
        graded, register, log = book.graded, book.decisions.register, book.decisions.log
        sources = {Path(name): was for name, was in graded.sources.items() if Path(name).exists()}
        self.changed_sources = [path for path, was in sources.items() if digest(path.read_bytes()) != was]
        named = BatchOptions.of(register, self._out).marks
        sheet = marks.find_marks(OutputFolder(self._out), named if named and named.exists() else None)
        if sheet is None:
            return
        # The sheet may then have been typed for points, or for students, that are not here yet.
        for source in self.changed_sources:
            if source.stat().st_mtime_ns < sheet.stat().st_mtime_ns:
                raise GraderError(f"{sheet.name} was saved after {source.name} changed. Run `grader batch` again.")
        class_list = ClassList({key: each.name for key, each in graded.handins.items()}, graded.people, register)
        cells = marks.read_marks(sheet, book.rubric, class_list, register, log)
        import_cells(self._desk.store, cells, book.rubric, register, lambda _row: Version())

    def _write_grades(self) -> None:
        with FileLock(self._out / publish.GRADES_LOCK):
            exports.write_grade_files(self._desk.roll.book, OutputFolder(self._out))

    def _new_choices(self) -> object:
        return [(each.handin.id, each.decided.choices) for each in self._desk.roll.book.awaiting_their_choices]

    def _regrade(self) -> None:
        with FileLock(self._out / publish.LOCK):
            regrade(self._desk.roll.book, self._out, self._course, self._trust)

    def _write_pages(self) -> None:
        with FileLock(self._out / publish.LOCK):
            publish.write_pages(self._desk.roll.book, OutputFolder(self._out))
