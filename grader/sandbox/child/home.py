"""The child's copy of the hand-in, and which running code is the student's."""

import os
from pathlib import Path
from types import FrameType
from typing import Any

from grader.submission.program import Place
from grader.submission.source import as_origin


class Home:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._prefix = f"{folder}{os.sep}"
        self.namespaces: dict[int, dict[str, Any]] = {}
        """The globals of the student's modules and notebooks, by their identity."""

    def holds(self, filename: str) -> bool:
        return filename.startswith(self._prefix)

    def path_of(self, filename: str) -> str:
        return Path(os.path.normpath(filename).removeprefix(self._prefix)).as_posix()

    def filename(self, path: str, origin: str) -> str:
        """What code objects carry: the real file, and for a cell its number too."""
        return str(self.folder / path) + origin.removeprefix(as_origin(path))

    def place(self, frame: FrameType, line: int | None = None) -> Place:
        return as_origin(self.path_of(frame.f_code.co_filename)), line or frame.f_lineno or 0

    def is_students(self, frame: FrameType) -> bool:
        """Their files, and what they give to `exec`."""
        filename, caller = frame.f_code.co_filename, frame.f_back
        if self.holds(filename) or id(frame.f_globals) in self.namespaces:
            return True
        return filename == "<string>" and caller is not None and self.holds(caller.f_code.co_filename)

    def nearest(self, frame: FrameType | None) -> FrameType | None:
        """The innermost frame that lies in one of the student's files."""
        while frame and not self.holds(frame.f_code.co_filename):
            frame = frame.f_back
        return frame

    def without_folder(self, text: str) -> str:
        """The folder's name differs from one run to the next, and means nothing to the student."""
        return text.replace(self._prefix, "")
