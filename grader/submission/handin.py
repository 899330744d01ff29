"""A hand-in that a person named by its path."""

import os
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from grader.errors import RefusedError
from grader.submission.files import ARCHIVES, CODE, Files, read_files
from grader.submission.listing import clean
from grader.text import _


@dataclass(frozen=True)
class NamedFiles:
    path: Path
    name: str
    files: Files


def open_handin(typed: Path) -> NamedFiles:
    """The accents in a path may be typed in one Unicode form, and stored in the other."""
    forms = (Path(unicodedata.normalize(form, str(typed.expanduser()))) for form in ("NFC", "NFD"))
    path = next((path for path in (typed, *forms) if path.exists()), None)
    if path is None:
        raise RefusedError(_("There is no file or folder `{name}`.", name=clean(str(typed))))
    name = clean(Path(os.path.abspath(path)).name)  # noqa: PTH100  # a link keeps its own name
    suffix = next((each for each in (*ARCHIVES, *CODE) if path.is_file() and name.lower().endswith(each)), "")
    return NamedFiles(path.resolve(), name[: len(name) - len(suffix)], read_files(path))
