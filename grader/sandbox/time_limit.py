"""How much time a request may take, and what counts against it."""

from dataclasses import dataclass

from grader.sandbox.replies import Progress
from grader.submission.program import Place

IMPORT_SECONDS = 40


@dataclass
class ImportTime:
    """What importing libraries may take, in all the children of one unit. Beyond it, imports count like any code."""

    seconds: float = IMPORT_SECONDS


class TimeLimit:
    """The time left for one request. With a `total`, each top-level statement gets `seconds` of its own.

    The child says what it is running. By lying it can gain at most the time for imports, and that total.
    """

    def __init__(self, seconds: float, imports: ImportTime, total: float | None = None) -> None:
        self._seconds, self._imports, self._is_by_statement = seconds, imports, total is not None
        self._left, self._left_in_all = seconds, total or seconds
        self._is_importing = False
        self.statement: Place | None = None

    def hear(self, progress: Progress) -> None:
        if self._is_by_statement and progress.statement != self.statement:
            self._left = self._seconds
        self.statement, self._is_importing = progress.statement, progress.is_importing

    def charge(self, seconds: float) -> None:
        if self._is_importing and self._imports.seconds > 0:
            self._imports.seconds -= seconds
        else:
            self._left -= seconds
            self._left_in_all -= seconds

    @property
    def is_spent(self) -> bool:
        return min(self._left, self._left_in_all) < 0
