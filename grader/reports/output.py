"""A folder that is written to. A file in it is replaced or deleted only if the grader wrote it, as it now is."""

import contextlib
import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from grader.errors import GraderError
from grader.text import _

JOURNAL = ".written"
"""Lists each file with its digest. A line is added before its file is replaced, so a killed run loses none."""


class OutputFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._digests = self._read_journal()

    def claim(self, names: Iterable[str]) -> None:
        """Refuse, before any work is done, if one of these files could not be written."""
        for name in names:
            if os.path.lexists(self.path / name) and not self.owns(name):
                message = _(
                    "{path} was not written by the grader, or was edited since, and would be lost. "
                    "Move it, or choose another --out.",
                    path=str(self.path / name),
                )
                raise GraderError(message)

    def owns(self, name: str) -> bool:
        path = self.path / name
        return path.is_file() and _digest(path) in self._digests.get(name, ())

    def has_listed(self, name: str) -> bool:
        return name in self._digests

    def write(self, name: str, content: bytes) -> None:
        with self.writing(name) as draft:
            draft.write_bytes(content)

    @contextlib.contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        with writing_whole(self.path / name) as draft:
            yield draft
            self.claim([name])
            self.note(name, draft)

    def discard(self, name: str) -> None:
        if self.owns(name):
            (self.path / name).unlink()

    def tidy(self) -> None:
        """Shorten the journal. Call it when no other process is writing here."""
        lines = (_line(name, each) for name, digests in self._read_journal().items() for each in digests[-2:])
        write_whole(self.path / JOURNAL, "".join(lines).encode())

    def note(self, name: str, content: Path) -> None:
        """From now on, the file is the grader's while it has this content."""
        self._digests[name].append(digest := _digest(content))
        with (self.path / JOURNAL).open("a", encoding="ascii") as journal:
            journal.write(_line(name, digest))

    def _read_journal(self) -> dict[str, list[str]]:
        digests: dict[str, list[str]] = defaultdict(list)
        journal = self.path / JOURNAL
        for line in journal.read_bytes().splitlines() if journal.is_file() else ():
            with contextlib.suppress(ValueError):  # a full disk may have cut it short
                name, digest = json.loads(line)
                digests[name].append(digest)
        return digests


def _line(name: str, digest: str) -> str:
    return json.dumps([name, digest]) + "\n"


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:24]


def write_whole(path: Path, content: bytes) -> None:
    """For the grader's private state. What a person may open goes through `OutputFolder`."""
    with writing_whole(path) as draft:
        draft.write_bytes(content)


@contextlib.contextmanager
def writing_whole(path: Path) -> Iterator[Path]:
    """An interrupted write leaves the old file, or none, and never half of the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
