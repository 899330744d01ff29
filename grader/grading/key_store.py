"""Keeps what the reference and its variants observed, from one run to the next."""

import contextlib
import hashlib
import io
import os
import shutil
import sys
import tempfile
from pathlib import Path

from grader.cache import cache_folder
from grader.course.course import LoadedAssignment
from grader.packaging import engine_files
from grader.sandbox.replies import Outcomes, Reply, encode_reply, read_reply
from grader.sandbox.visibility import library_folders
from grader.sandbox.wire import WireError

KEYS = "keys"
MOST_KEYS = 24
"""Beyond these, the ones that were used longest ago are deleted."""


class KeyStore:
    """A file for each question. Whatever is wrong with one, the reference is simply run again."""

    def __init__(self, folder: Path) -> None:
        self._folder, self.root = folder, folder.parent

    def get(self, question: object) -> Outcomes | None:
        try:
            seal, _, frame = (self._folder / _digest(question)).read_bytes().partition(b"\n")
            if seal != self._seal(question, frame):
                return None
            return read_reply(io.BytesIO(frame)).outcomes
        except (OSError, EOFError, WireError):
            return None

    def put(self, question: object, outcomes: Outcomes) -> None:
        with contextlib.suppress(OSError), tempfile.NamedTemporaryFile(dir=self._folder, delete=False) as draft:
            frame = encode_reply(Reply(outcomes=outcomes))
            draft.write(self._seal(question, frame) + b"\n" + frame)
            draft.close()
            Path(draft.name).replace(self._folder / _digest(question))

    def _seal(self, question: object, frame: bytes) -> bytes:
        """A file's first line. It fits only these very bytes, as the answer to this question, in this store."""
        return _digest((self._folder.name, question, hashlib.sha256(frame).digest())).encode()


def open_store(loaded: LoadedAssignment, seed: str | None) -> KeyStore | None:
    """Its name stands for all that an observation depends on: the engine, the course, the data and the libraries."""
    if (keys := cache_folder(KEYS)) is None:
        return None
    engine = [hashlib.sha256(content).digest() for name, content in engine_files() if name.endswith(".py")]
    libraries = [sorted(each.name for each in Path(folder).glob("*.dist-info")) for folder in library_folders()]
    folder = keys / _digest((engine, loaded.id, loaded.stamp, sorted(loaded.left_out), seed, sys.version, libraries))
    with contextlib.suppress(OSError):
        folder.mkdir(exist_ok=True)
        os.utime(folder)
        for old in sorted(keys.iterdir(), key=lambda each: -each.stat().st_mtime)[MOST_KEYS:]:
            shutil.rmtree(old, ignore_errors=True)
    return KeyStore(folder)


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:32]
