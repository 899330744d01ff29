"""Reads a hand-in into memory: all of its code, and as much of its data as a child is given."""

import collections
import hashlib
import lzma
import re
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from grader.errors import RefusedError
from grader.submission import listing
from grader.submission.listing import MB, Item, clean
from grader.submission.source import Source
from grader.text import _

MAX_FILES = 2_000
MAX_ARCHIVE_DEPTH = 3
MAX_FILE_BYTES = 100 * MB
MAX_TOTAL_BYTES = 200 * MB
MAX_DATA_BYTES = 50 * MB
MAX_WEIGHTS_BYTES = 400 * MB
MAX_DATA_FILES = 500
MAX_FOLDERS = 500

CODE = (".py", ".ipynb")
WEIGHTS = (".pt", ".pth")
ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
FOREIGN_ARCHIVES = (".rar", ".7z")
RENAMED_CODE = re.compile(r"\.(py|ipynb)[ ._-][^/]*$", re.IGNORECASE)
"""What a browser or a mail program makes of code: `loss.py.txt`, `work.ipynb.json`."""
# zipfile raises RuntimeError for a password and NotImplementedError, a subclass, for an unknown method.
UNREADABLE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError)

Member = tuple[zipfile.ZipFile, zipfile.ZipInfo]


@dataclass(frozen=True)
class Files:
    """A hand-in, by relative path. An archive that holds code is a folder of the archive's name."""

    code: Mapping[str, Source]
    data: Mapping[str, bytes] = field(default_factory=dict)
    folders: tuple[str, ...] = ()
    uncopied: tuple[str, ...] = ()
    """Data beyond the limits."""
    unopened: tuple[str, ...] = ()
    """Archives that cannot be opened. The work may be in them."""
    weights: Mapping[str, bytes] = field(default_factory=dict)
    """Checkpoints among the data beyond the limits. Only a check that asks for them gets them."""

    @classmethod
    def of(cls, contents: Mapping[str, bytes | str]) -> "Files":
        code, data = {}, {}
        for path, content in contents.items():
            encoded = content.encode() if isinstance(content, str) else content
            if is_code(path):
                code[path] = Source(path, encoded)
            else:
                data[path] = encoded
        return cls(code, data)

    @property
    def contents(self) -> dict[str, bytes]:
        return {**{path: source.content for path, source in self.code.items()}, **self.data}

    def ending_in(self, endings: tuple[str, ...]) -> dict[str, bytes | None]:
        """None stands for a file that is too large."""
        files = {**dict.fromkeys(self.uncopied), **self.data, **self.weights}
        return {path: content for path, content in files.items() if path.lower().endswith(endings)}

    @property
    def digest(self) -> str:
        """Of the code alone, with its paths."""
        digest = hashlib.sha256()
        for path, source in sorted(self.code.items()):
            digest.update(f"{path}\0{len(source.content)}\0".encode() + source.content)
        return digest.hexdigest()


class NoCodeError(RefusedError):
    def __init__(self, label: str, files: Files) -> None:
        super().__init__(_("`{name}` holds no Python file or notebook.", name=label))
        self.files = files


def is_code(name: str) -> bool:
    return name.lower().endswith(CODE)


def read_files(path: Path, without: str | None = None) -> Files:
    """`without` names a file at the top of a folder, to pass over."""
    return read_parts(clean(path.name), [("", path)], without)


def read_parts(label: str, parts: Iterable[tuple[str, Path | Member]], without: str | None = None) -> Files:
    """A hand-in that is spread over files, folders or a zip's entries, each with its name in the hand-in.

    A part with no name is the whole hand-in.
    """
    reader, parts = _Reader(), list(parts)
    try:
        match parts:
            case [("", Path() as path)] if path.name.lower().endswith(ARCHIVES) and not path.is_dir():
                with path.open("rb") as stream, listing.archive_entries(stream, path.name) as entries:
                    reader.take(listing.handed_in(entries), "", 1)
            case _:
                entries = (entry for name, part in parts for entry in _entries(name, part) if entry.name != without)
                is_zipped = any(isinstance(part, tuple) for _name, part in parts)
                reader.take(listing.handed_in(entries), "", int(is_zipped))
    except (*UNREADABLE, ValueError) as error:
        raise RefusedError(_("The hand-in cannot be read: {error}", error=clean(str(error)))) from error
    files = reader.files()
    if not (files.code or files.unopened or any(map(RENAMED_CODE.search, files.data))):
        raise NoCodeError(label, files)
    return files


def _entries(name: str, part: Path | Member) -> Iterator[Item]:
    if isinstance(part, tuple):
        yield listing.zip_entry(name, *part)
    elif name and part.is_symlink():
        raise _outside(name)
    elif part.is_dir():
        yield from listing.folder_entries(part, f"{name}/" if name else "")
    elif part.is_file():
        yield listing.file_entry(name or clean(part.name), part)


def _outside(name: str) -> RefusedError:
    return RefusedError(_("The link `{name}` points outside the hand-in.", name=name))


def _is_archive(name: str) -> bool:
    return name.lower().endswith(ARCHIVES)


def _may_hold_work(name: str) -> bool:
    return name.lower().endswith(CODE + ARCHIVES + FOREIGN_ARCHIVES)


class _Reader:
    def __init__(self) -> None:
        self._code: dict[str, bytes] = {}
        self._data: dict[str, bytes] = {}
        self._weights: dict[str, bytes] = {}
        self._folders: list[str] = []
        self._uncopied: list[str] = []
        self._unopened: list[str] = []
        self._code_bytes = self._unpacked_bytes = 0

    def files(self) -> Files:
        return Files(
            {path: Source(path, content) for path, content in sorted(self._code.items())},
            dict(sorted(self._data.items())),
            tuple(sorted(self._folders, key=lambda folder: (folder.count("/"), folder))[:MAX_FOLDERS]),
            tuple(sorted(self._uncopied)),
            tuple(sorted(self._unopened)),
            dict(sorted(self._weights.items())),
        )

    def take(self, entries: list[Item], prefix: str, depth: int) -> None:
        """`depth` counts the archives that the entries lie in."""
        data = []
        for entry in entries:
            name = prefix + entry.name
            if entry.kind == "folder":
                self._folders.append(name)
            elif entry.kind == "outer link" and _may_hold_work(name):
                raise _outside(name)
            elif entry.kind != "file":
                self._uncopied.append(name)
            elif is_code(name):
                self._take_code(entry, name)
            elif name.lower().endswith(FOREIGN_ARCHIVES):
                self._unopened.append(name)
            elif not (_is_archive(name) and self._open_archive(entry, name, depth + 1)):
                data.append(entry)
        self._take_data(data, prefix)

    def _take_code(self, entry: Item, name: str) -> None:
        self._code_bytes += entry.size
        if entry.size > MAX_FILE_BYTES or self._code_bytes > MAX_TOTAL_BYTES:
            raise listing.too_large(name)
        self._code[name] = _content(entry)
        if len(self._code) > MAX_FILES:
            raise listing.too_many(MAX_FILES)

    def _take_data(self, entries: list[Item], prefix: str) -> None:
        """Files in small folders come first, then small files, so that a data set does not push out a setting."""
        crowds = collections.Counter(entry.name.rpartition("/")[0] for entry in entries)
        room, count = MAX_DATA_BYTES - sum(map(len, self._data.values())), MAX_DATA_FILES - len(self._data)
        chosen: set[str] = set()
        for entry in sorted(entries, key=lambda each: (crowds[each.name.rpartition("/")[0]] > 50, each.size)):
            if entry.size <= room and len(chosen) < count:
                chosen.add(entry.name)
                room -= entry.size
        for entry in entries:  # in the order in which they lie, since a tar cannot go back cheaply
            if entry.name in chosen:
                chosen.remove(entry.name)
                self._data[prefix + entry.name] = _content(entry)
            else:
                self._leave(entry, prefix + entry.name)

    def _leave(self, entry: Item, name: str) -> None:
        self._uncopied.append(name)
        room = MAX_WEIGHTS_BYTES - sum(map(len, self._weights.values()))
        if name.lower().endswith(WEIGHTS) and entry.size <= room:
            self._weights[name] = _content(entry)

    def _open_archive(self, entry: Item, name: str, depth: int) -> bool:
        """False if it holds no work, and so is data."""
        if depth > MAX_ARCHIVE_DEPTH:
            raise RefusedError(_("Archives are nested more than {limit} deep.", limit=MAX_ARCHIVE_DEPTH))
        try:
            with self._seekable(entry, name, depth) as stream, listing.archive_entries(stream, name) as listed:
                entries = listing.handed_in(listed)
                if not any(_may_hold_work(each.name) or RENAMED_CODE.search(each.name) for each in entries):
                    return False
                self.take(entries, f"{name}/", depth)
        except UNREADABLE:
            self._unopened.append(name)
        return True

    def _seekable(self, entry: Item, name: str, depth: int) -> IO[bytes]:
        if depth == 1:
            return entry.open()
        self._unpacked_bytes += entry.size
        if self._unpacked_bytes > listing.MAX_UNPACKED_BYTES:
            raise listing.too_large(name)
        copy = tempfile.SpooledTemporaryFile(16 * MB)  # noqa: SIM115
        with entry.open() as stream:
            shutil.copyfileobj(stream, copy)
        copy.seek(0)
        return copy


def _content(entry: Item) -> bytes:
    with entry.open() as stream:
        return stream.read(entry.size)
