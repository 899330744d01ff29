"""Lists what a folder or an archive holds, less what no student meant to hand in. Nothing is extracted."""

import contextlib
import io
import os
import stat
import tarfile
import unicodedata
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO, Literal

from grader.errors import RefusedError
from grader.text import _

MB = 1 << 20
MAX_ENTRIES = 500_000
MAX_FOLDER_DEPTH = 40
MAX_UNPACKED_BYTES = 5_000 * MB

DEBRIS = frozenset({"__macosx", "__pycache__", "site-packages", "dist-packages", "node_modules", "venv"})
ENVIRONMENT_MARKS = frozenset({"pyvenv.cfg", "conda-meta"})
# Only these are dropped from an environment's folder, since `python -m venv .` makes one of the project itself.
ENVIRONMENT_PARTS = ENVIRONMENT_MARKS | {
    *("bin", "sbin", "condabin", "scripts", "tools", "lib", "lib64", "libs", "libexec", "library", "dlls"),
    *("include", "share", "etc", "ssl", "man", "pkgs", "envs", "compiler_compat", "x86_64-conda-linux-gnu"),
}


@dataclass(frozen=True)
class Item:
    name: str
    kind: Literal["file", "folder", "inner link", "outer link"]
    size: int = 0
    open: Callable[[], IO[bytes]] = io.BytesIO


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


def too_large(name: str) -> RefusedError:
    return RefusedError(_("The hand-in is too large, at `{name}`.", name=clean(name)))


def too_many(limit: int) -> RefusedError:
    return RefusedError(_("The hand-in has more than {limit} files.", limit=limit))


def handed_in(entries: Iterable[Item]) -> list[Item]:
    """The entries that are neither debris nor part of a virtual or conda environment."""
    listed: list[Item] = []
    environments: set[str] = set()
    for count, entry in enumerate(entries, start=1):
        if count > MAX_ENTRIES:
            raise too_many(MAX_ENTRIES)
        environments.update(folder for folder, part in _steps(entry.name) if part in ENVIRONMENT_MARKS)
        if entry.name != "." and not is_debris(entry.name):
            listed.append(entry)
    kept = []
    for entry in listed:
        if any(folder in environments and part in ENVIRONMENT_PARTS for folder, part in _steps(entry.name)):
            continue
        if entry.name.count("/") > MAX_FOLDER_DEPTH:
            raise RefusedError(_("Folders are nested more than {limit} deep.", limit=MAX_FOLDER_DEPTH))
        kept.append(entry)
    return kept


def _steps(name: str) -> Iterator[tuple[str, str]]:
    """Each folder on the way to an entry, with the name that is taken from there."""
    folder = ""
    for part in name.split("/", MAX_FOLDER_DEPTH):
        yield folder, part.lower()
        folder += f"{part}/"


def file_entry(name: str, path: Path) -> Item:
    return Item(name, "file", path.stat().st_size, partial(io.FileIO, path))


def folder_entries(root: Path, prefix: str = "") -> Iterator[Item]:
    """A link is followed only to a file inside the folder."""
    root = root.resolve()
    folders = [root]
    while folders:
        paths = sorted(folders.pop().iterdir())
        is_environment = any(path.name in ENVIRONMENT_MARKS for path in paths)
        for path in paths:
            if is_debris(path.name) or (is_environment and path.name.lower() in ENVIRONMENT_PARTS):
                continue
            name = prefix + clean(path.relative_to(root).as_posix())
            if path.is_symlink() and not Path(os.path.realpath(path)).is_relative_to(root):
                yield Item(name, "outer link")
            elif path.is_file():
                yield file_entry(name, path)
            elif path.is_dir() and not path.is_symlink():
                folders.append(path)
                yield Item(name, "folder")


@contextlib.contextmanager
def archive_entries(stream: IO[bytes], name: str) -> Iterator[Iterator[Item]]:
    if name.lower().endswith(".zip"):
        with zipfile.ZipFile(stream) as zipped:
            yield (zip_entry(info.filename, zipped, info) for info in zipped.infolist())
    else:
        with tarfile.open(fileobj=stream, tarinfo=_BoundedHeader) as tarred:
            yield (_tar_entry(tarred, info) for info in tarred if not info.isdev())


def zip_entry(name: str, archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Item:
    if info.filename.endswith(("/", "\\")):
        return Item(member_name(name), "folder")
    if stat.S_ISLNK(info.external_attr >> 16):
        with archive.open(info) as link:
            return _link(member_name(name), link.read(4096).decode(errors="replace"))
    return Item(member_name(name), "file", info.file_size, partial(archive.open, info))


def _tar_entry(archive: tarfile.TarFile, info: tarfile.TarInfo) -> Item:
    name = member_name(info.name)
    if info.isfile():
        return Item(name, "file", info.size, partial(archive.extractfile, info))  # type: ignore[arg-type]
    return Item(name, "folder") if info.isdir() else _link(name, info.linkname)


def _link(name: str, target: str) -> Item:
    path = PureWindowsPath(os.path.normpath(PurePosixPath(name).parent / target))
    return Item(name, "outer link" if path.anchor or ".." in path.parts else "inner link")


class _BoundedHeader(tarfile.TarInfo):
    """Refuses an entry before tarfile acts on its size: it reads extended headers whole, and skips by inflating."""

    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:  # tarfile's hook for subclasses
        if self.offset + self.size > MAX_UNPACKED_BYTES or (self.size > MB and not self.isfile()):
            raise too_large(self.name)
        return super()._proc_member(archive)  # type: ignore[misc]
