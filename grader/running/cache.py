"""Remembers what a run returned: in memory, and for the reference also from one command to the next."""

import contextlib
import hashlib
import io
import os
import shutil
import sys
import tempfile
from pathlib import Path

from grader.cache import cache_folder
from grader.checks.declare import Check
from grader.checks.mistakes import Variants
from grader.packaging import engine_files
from grader.sandbox.confinement.visibility import library_folders
from grader.sandbox.replies import Outcomes, Reply, encode_reply, read_reply
from grader.sandbox.wire import WireError

MOST_KEYS = 24
"""Beyond these, the ones that were used longest ago are deleted."""


def cache_key(check: Check, variants: Variants = (), draw: int = 0, *details: object) -> str:
    """The name of a run in a cache. `details` are whatever else sets it apart from a plain run of the check."""
    made = (f"{each.unit}/{each.id}/{each.form}" for each in variants)
    return " ".join([check.name, str(draw), *made, *map(repr, filter(None, details))])


class Cache:
    def __init__(self) -> None:
        self._answers: dict[str, Outcomes] = {}

    def get(self, entry: str) -> Outcomes | None:
        if entry not in self._answers and (frame := self._read(entry)):
            with contextlib.suppress(EOFError, WireError):
                self._answers[entry] = read_reply(io.BytesIO(frame)).outcomes
        return self._answers.get(entry)

    def put(self, entry: str, outcomes: Outcomes) -> None:
        self._answers[entry] = outcomes

    def _read(self, entry: str) -> bytes | None:
        """For a subclass: the frame that an earlier command stored."""
        return None


class FolderCache(Cache):
    """A file for each run. Whatever is wrong with one, the reference is simply run again."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder = folder

    def put(self, entry: str, outcomes: Outcomes) -> None:
        super().put(entry, outcomes)
        with contextlib.suppress(OSError), tempfile.NamedTemporaryFile(dir=self.folder, delete=False) as draft:
            frame = encode_reply(Reply(outcomes=outcomes))
            draft.write(self._seal(entry, frame) + b"\n" + frame)
            draft.close()
            Path(draft.name).replace(self.folder / _digest(entry))

    def _read(self, entry: str) -> bytes | None:
        try:
            seal, _, frame = (self.folder / _digest(entry)).read_bytes().partition(b"\n")
        except OSError:
            return None
        return frame if seal == self._seal(entry, frame) else None

    def _seal(self, entry: str, frame: bytes) -> bytes:
        """A file's first line. It fits only these very bytes, under this key, in this folder."""
        return _digest((self.folder.name, entry, hashlib.sha256(frame).digest())).encode()


def open_cache(*identity: object) -> FolderCache | None:
    """In the user's cache folder, under a digest of `identity`, the engine and the installed libraries."""
    if (keys := cache_folder("keys")) is None:
        return None
    engine = [hashlib.sha256(content).digest() for name, content in engine_files() if name.endswith(".py")]
    libraries = [sorted(each.name for each in Path(folder).glob("*.dist-info")) for folder in library_folders()]
    folder = keys / _digest((engine, identity, sys.version, libraries))
    with contextlib.suppress(OSError):
        folder.mkdir(exist_ok=True)
        os.utime(folder)
        for old in sorted(keys.iterdir(), key=lambda each: -each.stat().st_mtime)[MOST_KEYS:]:
            shutil.rmtree(old, ignore_errors=True)
    return FolderCache(folder)


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:32]
