"""What the instructor asked of a batch, and what an output folder remembers of it."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from grader.classroom.store.register import Register
from grader.text import Language


@dataclass(frozen=True)
class BatchOptions:
    download: Path
    out: Path
    assignment: str | None = None
    rubric: Path | None = None
    rosters: Sequence[Path] = ()
    marks: Path | None = None
    earlier: Sequence[Path] = ()
    """The downloads of earlier years, to look for copies in."""
    column: str | None = None
    language: Language | None = None
    jobs: int = 1
    cluster: str | None = None
    """The address of a Dask scheduler."""
    trust: bool = False
    is_same_class: bool = False
    """The instructor says that the download is of the output folder's class."""

    @classmethod
    def of(cls, register: Register, out: Path) -> "BatchOptions":
        """Those of the folder's last run."""
        return cls(Path(register.download or ""), out, register.options.get("assignment")).completed_by(
            register.options
        )

    @property
    def private(self) -> list[Path]:
        """What student code must not read."""
        return [self.download, self.out, *self.rosters, *self.earlier, *filter(None, (self.rubric, self.marks))]

    @property
    def to_remember(self) -> dict[str, Any]:
        """Leaving an option out of a rerun must not drop the marks, the roster or the rubric."""
        files = {name: str(path.resolve()) for name in ("rubric", "marks") if (path := getattr(self, name))}
        lists = {name: [str(path.resolve()) for path in getattr(self, name)] for name in ("rosters", "earlier")}
        return {**files, **lists, "assignment": self.assignment, "column": self.column, "language": self.language}

    def completed_by(self, earlier: Mapping[str, Any]) -> "BatchOptions":
        files = {name: Path(earlier[name]) for name in ("rubric", "marks") if name in earlier}
        return dataclasses.replace(
            self,
            rubric=self.rubric or files.get("rubric"),
            marks=self.marks or files.get("marks"),
            rosters=self.rosters or [Path(path) for path in earlier.get("rosters", [])],
            earlier=self.earlier or [Path(path) for path in earlier.get("earlier", [])],
            column=self.column or earlier.get("column"),
            language=self.language or earlier.get("language"),
        )
