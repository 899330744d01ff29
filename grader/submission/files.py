"""Reads the Python files and notebooks of a hand-in into memory. Nothing is extracted or written."""

import io
import lzma
import os
import stat
import tarfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO

from grader.errors import RefusedError
from grader.text import _

MB = 1 << 20
MAX_ENTRIES = 100_000
MAX_FILES = 2_000
MAX_FOLDER_DEPTH = 40
MAX_ARCHIVE_DEPTH = 3
MAX_FILE_BYTES = 100 * MB
MAX_TOTAL_BYTES = 200 * MB
MAX_TAR_BYTES = 2_000 * MB

CODE = (".py", ".ipynb")
ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
FOREIGN_ARCHIVES = (".rar", ".7z")
DEBRIS = frozenset({"__macosx", "__pycache__", "site-packages", "dist-packages", "node_modules", "venv"})
# zipfile raises RuntimeError for a password and NotImplementedError, a subclass, for an unknown method.
UNREADABLE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError)

Opener = Callable[[], IO[bytes]]
Member = tuple[zipfile.ZipFile, zipfile.ZipInfo]


def read_files(path: Path) -> dict[str, bytes]:
    """Return the code of a hand-in by relative path, with archives opened where they lie.

    An archive that cannot be opened is listed with no content, since the work may be in it.
    """
    return read_parts(clean(path.name), [("", path)])


def read_parts(label: str, parts: Iterable[tuple[str, Path | Member]]) -> dict[str, bytes]:
    """A hand-in that is spread over files, folders or a zip's entries, each with its name in the hand-in."""
    reader = _Reader()
    try:
        for name, part in parts:
            if isinstance(part, Path):
                reader.path(part, name)
            else:
                reader.members([(member_name(name), *_zip_entry(*part))], "", 1)
    except (*UNREADABLE, ValueError) as error:
        raise RefusedError(_("The hand-in cannot be read: {error}", error=clean(str(error)))) from error
    if not any(name.lower().endswith(CODE) for name in reader.files):
        raise RefusedError(_("`{name}` holds no Python file or notebook.", name=label))
    return dict(sorted(reader.files.items()))


def clean(name: str) -> str:
    """One spelling for accents, and no undecodable bytes."""
    return unicodedata.normalize("NFC", name.encode("utf-8", "replace").decode())


def is_debris(name: str) -> bool:
    return any(part.startswith(".") or part.lower() in DEBRIS for part in PurePosixPath(name).parts)


def member_name(name: str) -> str:
    """The relative path of an archive's entry, which must stay inside the archive."""
    path = PureWindowsPath(clean(name))  # reads both separators, and drive letters
    if path.anchor or ".." in path.parts:
        raise RefusedError(_("The archive's entry `{name}` points outside its folder.", name=clean(name)))
    return path.as_posix()


def _is_wanted(name: str) -> bool:
    return name.lower().endswith(CODE + ARCHIVES + FOREIGN_ARCHIVES) and not is_debris(name)


def _outside(name: str) -> RefusedError:
    return RefusedError(_("The link `{name}` points outside the hand-in.", name=name))


def _zip_entry(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> tuple[Opener, str | None]:
    is_link = stat.S_ISLNK(info.external_attr >> 16)
    return partial(archive.open, info), archive.open(info).read(4096).decode(errors="replace") if is_link else None


class _Reader:
    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self._entries = 0
        self._bytes = 0

    def path(self, path: Path, name: str) -> None:
        """With no name, it is the whole hand-in. With one, it is a part, and may not be a link."""
        if name and path.is_symlink():
            raise _outside(name)
        if path.is_dir():
            for inner, file in self._walk(path.resolve(), path.resolve()):
                self.take(f"{name}/{inner}".lstrip("/"), partial(io.FileIO, file), 0)
        elif not name and path.name.lower().endswith(ARCHIVES):
            with path.open("rb") as stream:
                self.archive(stream, path.name, "", 1)
        elif path.is_file():
            self.take(name or clean(path.name), partial(io.FileIO, path), 0)

    def _walk(self, root: Path, folder: Path) -> Iterator[tuple[str, Path]]:
        for path in folder.iterdir():
            name = clean(path.relative_to(root).as_posix())
            self._count(name)
            if is_debris(name):
                continue
            if path.is_symlink() and _is_wanted(name) and not path.resolve().is_relative_to(root):
                raise _outside(name)
            if path.is_dir() and not path.is_symlink() and not (path / "pyvenv.cfg").exists():
                yield from self._walk(root, path)
            elif path.is_file():
                yield name, path

    def archive(self, stream: IO[bytes], name: str, prefix: str, depth: int) -> None:
        if depth > MAX_ARCHIVE_DEPTH:
            raise RefusedError(_("Archives are nested more than {limit} deep.", limit=MAX_ARCHIVE_DEPTH))
        members = self._zip(stream) if name.lower().endswith(".zip") else self._tar(stream)
        self.members(members, prefix, depth)

    def members(self, members: Iterable[tuple[str, Opener, str | None]], prefix: str, depth: int) -> None:
        """Each has a name, and a target if it is a link."""
        for member, opener, link in members:
            self._count(member)
            if link is None:
                self.take(prefix + member, opener, depth)
            elif _is_wanted(member):
                target = PureWindowsPath(os.path.normpath(PurePosixPath(member).parent / link))
                if target.anchor or ".." in target.parts:
                    raise _outside(member)

    def _zip(self, stream: IO[bytes]) -> Iterator[tuple[str, Opener, str | None]]:
        with zipfile.ZipFile(stream) as archive:
            for info in (info for info in archive.infolist() if not info.is_dir()):
                yield member_name(info.filename), *_zip_entry(archive, info)

    def _tar(self, stream: IO[bytes]) -> Iterator[tuple[str, Opener, str | None]]:
        with tarfile.open(fileobj=stream, tarinfo=_BoundedHeader) as archive:
            for info in archive:
                if info.isfile() or info.issym() or info.islnk():
                    opener: Opener = partial(archive.extractfile, info)  # type: ignore[assignment]
                    yield member_name(info.name), opener, None if info.isfile() else info.linkname

    def take(self, name: str, opener: Opener, depth: int) -> None:
        if not _is_wanted(name):
            return
        if name.lower().endswith(FOREIGN_ARCHIVES):
            self.files[name] = b""
            return
        is_archive = name.lower().endswith(ARCHIVES)
        with opener() as stream:
            content = stream.read(MAX_FILE_BYTES + 1) if depth or not is_archive else b""
            self._bytes += len(content)
            if len(content) > MAX_FILE_BYTES or self._bytes > MAX_TOTAL_BYTES:
                raise RefusedError(_("The hand-in is too large, at `{name}`.", name=name))
            if is_archive:
                self._inner_archive(io.BytesIO(content) if depth else stream, name, depth + 1)
                return
        self.files[name] = content
        if len(self.files) > MAX_FILES:
            raise RefusedError(_("The hand-in has more than {limit} files.", limit=MAX_FILES))

    def _inner_archive(self, stream: IO[bytes], name: str, depth: int) -> None:
        try:
            self.archive(stream, name, f"{name}/", depth)
        except UNREADABLE:
            self.files[name] = b""

    def _count(self, name: str) -> None:
        self._entries += 1
        if self._entries > MAX_ENTRIES:
            raise RefusedError(_("The hand-in has more than {limit} files.", limit=MAX_ENTRIES))
        if name.count("/") > MAX_FOLDER_DEPTH:
            raise RefusedError(_("Folders are nested more than {limit} deep.", limit=MAX_FOLDER_DEPTH))


class _BoundedHeader(tarfile.TarInfo):
    """Refuses an entry before tarfile acts on its size: it reads extended headers whole, and skips by inflating."""

    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:  # tarfile's hook for subclasses
        if self.offset + self.size > MAX_TAR_BYTES or (self.size > MB and not self.isfile()):
            raise RefusedError(_("The hand-in is too large, at `{name}`.", name=clean(self.name)))
        return super()._proc_member(archive)  # type: ignore[misc]
