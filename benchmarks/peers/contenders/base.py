"""What the benchmark asks of a contender."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from benchmarks.peers.environments import Environment
from benchmarks.peers.task.submissions import Submission


@dataclass(frozen=True)
class Contender(ABC):
    name: ClassVar[str]
    requirements: ClassVar[tuple[str, ...]] = ()
    """What its environment needs besides numpy and torch. With none, it runs in the current one."""

    environment: Environment
    folder: Path
    library: str
    submissions: Sequence[Submission]

    @abstractmethod
    def prepare(self) -> None:
        """Writes the assignment and the class's work in `folder`."""

    @abstractmethod
    def grade(self) -> None:
        """Grades the class with one worker. Only this is timed."""

    @abstractmethod
    def scores(self) -> dict[str, float]:
        """Reads each student's score from what `grade` left."""
