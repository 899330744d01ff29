"""Keeps the reports and the grade files in step with the marks, by running the batch again when they change."""

import subprocess
import sys
import threading
from pathlib import Path
from typing import Self

from grader.classroom.overview import OVERVIEW, read_overview
from grader.classroom.store.markbook import Markbook
from grader.classroom.store.register import REGISTER, read_register
from grader.errors import GraderError

PAUSE = 1.0
"""Seconds between two looks. Marks that are made meanwhile share one run."""

Stamp = tuple[int, int]
"""The desk's last change, and when the marks sheet was saved."""


class Refresher:
    def __init__(self, out: Path, book: Markbook, course: Path | None, trust: bool) -> None:
        self._out, self._book, self._course, self._trust = out, book, course, trust
        named = read_register(out).options.get("marks")
        self._named_sheet = Path(named) if named else None
        self._tried: Stamp | None = None
        self._running, self._is_stopped = threading.Lock(), threading.Event()
        self.error = ""
        """Why the last run wrote nothing."""

    def __enter__(self) -> Self:
        threading.Thread(target=self._watch, daemon=True).start()
        return self

    def __exit__(self, *_exception: object) -> None:
        self._is_stopped.set()
        self.catch_up()
        if self.error:
            raise GraderError(f"The marks are saved, but the files are not up to date. {self.error}")

    def prepare(self) -> None:
        """The desk cannot open before a batch has left it an overview."""
        if not (self._out / REGISTER).exists():
            advice = "Give the folder that `grader batch` wrote, which holds grades.csv."
            raise GraderError(f"{self._out} is not the output folder of a batch. {advice}")
        try:
            last_change = read_overview(self._out).last_change
        except (OSError, ValueError):
            self.catch_up()
            if self.error:
                raise GraderError(self.error) from None
        else:
            self._tried = last_change, min(self._sheet_saved_at(), self._written_at())

    @property
    def is_behind(self) -> bool:
        return self._tried != self._stamp()

    def catch_up(self, *, retries: bool = False) -> None:
        """When it returns, the files hold every mark made before it was called, or `error` says why not."""
        with self._running:
            self._book.catch_up()
            stamp = self._stamp()
            if stamp != self._tried or (retries and self.error):
                self.error, self._tried = self._run(), stamp

    def _watch(self) -> None:
        while not self._is_stopped.wait(PAUSE):
            try:
                self.catch_up()
            except (GraderError, OSError) as error:
                self.error = str(error)

    def _stamp(self) -> Stamp:
        return self._book.last_id, self._sheet_saved_at()

    def _sheet_saved_at(self) -> int:
        sheets = [*self._out.glob("[mM]arks.*"), *filter(None, [self._named_sheet])]
        return max((path.stat().st_mtime_ns for path in sheets if path.exists()), default=0)

    def _written_at(self) -> int:
        return (self._out / OVERVIEW).stat().st_mtime_ns if (self._out / OVERVIEW).exists() else 0

    def _run(self) -> str:
        command = [sys.executable, "-P", "-m", "grader.desk.rerun", str(self._out)]
        command += [f"--course={self._course}"] if self._course else []
        command += ["--trust"] if self._trust else []
        # In a session of its own, so that Ctrl-C lets it finish.
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", start_new_session=True)
        return (done.stderr.strip()[-2000:] or "The batch was stopped.") if done.returncode else ""
