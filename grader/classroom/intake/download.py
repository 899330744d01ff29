"""Splits a class's download into hand-ins, whatever its layout."""

import os
import re
import zipfile
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Literal

from grader.classroom.intake.sheets import label
from grader.classroom.store.register import Version
from grader.errors import GraderError, RefusedError
from grader.submission.files import ARCHIVES, CODE, Files, NoCodeError, read_parts
from grader.submission.listing import clean, is_debris
from grader.submission.names import fold

MAX_HANDINS = 20_000
MOODLE = re.compile(r"(?P<name>[^_]*)(?:_(?P<id>\d+))?_assignsubmission_(?P<plugin>[a-z]+)(?:_(?P<file>.*))?", re.S)
# What follows the name. It is a lookahead, since a name or a file may hold numbers too, and each place is tried.
CANVAS = re.compile(
    r"(?=(?:^(?P<anonymous>(?:LATE_)?anon_[^_]+)|_(?P<id>\d+))"
    r"_(?:(?P<attachment>\d+)_|(?=(?:text|link)\.html$))(?P<file>(?!\.(?:py|ipynb|zip)$).+))",
    re.S,
)
TIMESTAMP = "timestamp.txt"
"""Which nbgrader leaves in `submitted/STUDENT/ASSIGNMENT/`."""
PAPERWORK = (".csv", ".tsv", ".xlsx", ".ods", ".txt", ".md", ".json", ".yaml", ".html", ".ini", ".db")

Layout = Literal["moodle", "canvas", "folders"]
Part = Path | zipfile.ZipInfo
Listing = dict[str, list[tuple[str, Part]]]
"""Each top-level name, with what lies beneath it by relative path. A part with no path is the entry itself."""


@dataclass
class Entry:
    """One hand-in. Only its id identifies it."""

    id: str
    name: str
    layout: Layout
    download: Path
    is_late: bool = False
    parts: list[tuple[str, Part]] = field(default_factory=list)
    source: str = ""
    """Its file or folder in the download, where no platform gives it an id."""
    submitted: str = ""
    """The date that came with it."""

    @cached_property
    def version(self) -> Version:
        return self.examine()[2]

    def examine(self) -> tuple[Files, str | None, Version]:
        """Its files, why it is refused if it is, and its version."""
        try:
            files = self.read()
        except NoCodeError as error:
            return error.files, error.args[0], Version.of(error.files)
        except RefusedError as error:
            return Files({}), error.args[0], Version(data=str(error))
        return files, None, Version.of(files)

    def read(self) -> Files:
        opened = (
            (name, part if isinstance(part, Path) else (_opened(self.download, os.getpid()), part))
            for name, part in self.parts
        )
        return read_parts(self.name, opened)


@cache
def _opened(path: Path, _process: int) -> zipfile.ZipFile:
    """Once for each process, since forked workers would share a position in the file."""
    return zipfile.ZipFile(path)


def read_download(
    path: Path, project: Collection[str], known: Collection[str] = (), assignment: str | None = None
) -> list[Entry]:
    """`project` holds the top-level names of a student's project, which tell one from a class.

    `known` holds the roster's ids, which settle a file name that can be read in two ways. `assignment` is needed
    where each student has a folder for every assignment.
    """
    listing = _list(path)
    if collected := _collected_by_nbgrader(listing):
        entries = list(_nbgrader(path, collected, _folder_of(assignment, collected, project, path)))
    else:
        entries = _one_for_each_name(path, _unwrapped(listing, project), project, known)
    if not 0 < len(entries) <= MAX_HANDINS:
        raise GraderError(f"{path} holds {f'more than {MAX_HANDINS}' if entries else 'no'} hand-ins.")
    return sorted(entries, key=lambda entry: (fold(entry.name), entry.id))


def _one_for_each_name(path: Path, listing: Listing, project: Collection[str], known: Collection[str]) -> list[Entry]:
    if len(set(listing) & set(project)) > 1:
        raise GraderError(f"{path} looks like one hand-in, not a class. Use `grader grade` for it.")
    entries = list(_moodle(path, listing)) or _canvas(path, listing, known)
    claimed = {id(part) for entry in entries for _name, part in entry.parts}
    rest = {top: parts for top, parts in listing.items() if not any(id(part) in claimed for _name, part in parts)}
    return [*entries, *_folders(path, rest, taken={entry.id for entry in entries})]


def _list(path: Path) -> Listing:
    if path.is_dir():
        return {each.name: [("", each)] for each in sorted(path.iterdir()) if _may_be_work(each.name, each.is_dir())}
    if not zipfile.is_zipfile(path):
        raise GraderError(
            f"{path} is not a folder or a zip." if path.exists() else f"There is no file or folder {path}."
        )
    try:
        with zipfile.ZipFile(path) as archive:
            return _grouped([(info.filename.replace("\\", "/"), info) for info in archive.infolist()])
    except zipfile.BadZipFile as error:
        raise GraderError(f"{path} is damaged ({error}). Download it again.") from error


def _grouped(parts: list[tuple[str, Part]]) -> Listing:
    listing: Listing = defaultdict(list)
    for name, part in parts:
        top, slash, rest = name.removeprefix("./").partition("/")
        if top and _may_be_work(top, bool(slash)):
            listing[top] += [(rest, part)] if not name.endswith("/") else []
    return dict(sorted(listing.items()))


def _may_be_work(name: str, is_folder: bool) -> bool:
    if MOODLE.fullmatch(name) or CANVAS.search(name):
        return not name.startswith("._")
    return not is_debris(name) and (is_folder or not name.lower().endswith(PAPERWORK))


def _unwrapped(listing: Listing, project: Collection[str]) -> Listing:
    """Looks inside a lone folder, unless that folder is the only student's."""
    if len(listing) != 1 or any(map(MOODLE.fullmatch, listing)):
        return listing
    (parts,) = listing.values()
    inner = _unwrapped(_inside(parts), project)
    from_platform = any(MOODLE.fullmatch(top) or CANVAS.search(top) for top in inner)
    return inner if from_platform or (len(inner) > 1 and not set(inner) & set(project)) else listing


def _inside(parts: list[tuple[str, Part]]) -> Listing:
    match parts:
        case [("", Path() as folder)]:
            return _list(folder) if folder.is_dir() and not folder.is_symlink() else {}
        case _:
            return _grouped(parts)


def _child(parts: list[tuple[str, Part]], name: str) -> Part | None:
    match parts:
        case [("", Path() as folder)]:
            return folder / name if (folder / name).is_file() and not (folder / name).is_symlink() else None
        case _:
            return dict(parts).get(name)


def _collected_by_nbgrader(listing: Listing) -> dict[str, Listing]:
    """Each student's folders, if most students have one with a timestamp."""
    students = {name: _inside(parts) for name, parts in listing.items()}
    stamped = sum(any(_child(parts, TIMESTAMP) for parts in folders.values()) for folders in students.values())
    if 2 * stamped > len(students):
        return students
    return _collected_by_nbgrader(*students.values()) if len(students) == 1 else {}


def _folder_of(assignment: str | None, students: dict[str, Listing], project: Collection[str], path: Path) -> str:
    """The one of that name, or else the only one that holds a file of the project."""
    folders = [(name, parts) for each in students.values() for name, parts in each.items()]
    names = {name for name, parts in folders if _child(parts, TIMESTAMP)}
    named = {name for name in names if label(name) == label(assignment or "")}
    holding = {name for name, parts in folders if name in names and _inside(parts).keys() & set(project)}
    if len(found := named or holding or names) > 1:
        raise GraderError(
            f"{path} holds the assignments {', '.join(sorted(found))}. "
            "Name one with --assignment, whose id must be that of its folders."
        )
    return found.pop()


def _nbgrader(path: Path, students: dict[str, Listing], folder: str) -> Iterator[Entry]:
    """A student who has no such folder has handed nothing in."""
    for student, folders in students.items():
        if parts := folders.get(folder):
            name, stamp = clean(student), _child(parts, TIMESTAMP)
            submitted = _first_line(path, stamp) if stamp else ""
            yield Entry(name, name, "folders", path, parts=parts, source=name, submitted=submitted)


def _first_line(download: Path, part: Part) -> str:
    with part.open("rb") if isinstance(part, Path) else _opened(download, os.getpid()).open(part) as stream:
        return stream.readline(100).decode(errors="replace").strip()


def _moodle(path: Path, listing: Listing) -> Iterator[Entry]:
    entries: dict[str, Entry] = {}
    for top, parts in listing.items():
        if found := MOODLE.fullmatch(clean(top)):
            key = found["id"] or found["name"]  # the default group has no number
            entry = entries.setdefault(key, Entry(key, found["name"], "moodle", path))
            entry.parts += [("/".join(filter(None, (found["file"], name))), part) for name, part in parts]
    return iter(entries.values())


def _canvas(path: Path, listing: Listing, known: Collection[str]) -> list[Entry]:
    """A file of one's own could be named like Canvas's, so most must be."""

    def doubt(found: re.Match[str]) -> tuple[bool, bool]:
        return found["id"] not in known, len(found["attachment"] or "1000") < 4

    files = {clean(top): parts[0][1] for top, parts in listing.items() if len(parts) == 1 and _is_file(*parts[0])}
    readings = ((min(CANVAS.finditer(top), key=doubt, default=None), part) for top, part in files.items())
    matches = [(found, part) for found, part in readings if found]
    entries: dict[str, Entry] = {}
    for found, part in matches if len(matches) * 2 > len(listing) else []:
        before = found["anonymous"] or found.string[: found.start()]
        name = re.sub(r"^LATE_|_(LATE|late)$", "", before)
        entry = entries.setdefault(found["id"] or name, Entry(found["id"] or name, name, "canvas", path))
        entry.is_late |= name != before
        entry.parts.append((found["file"], part))
    return list(entries.values())


def _folders(path: Path, listing: Listing, taken: set[str]) -> Iterator[Entry]:
    """Two entries that come to the same name are never merged."""
    for top, parts in listing.items():
        name, is_file = clean(top), len(parts) == 1 and _is_file(*parts[0])
        suffix = next((each for each in (*ARCHIVES, *CODE) if is_file and name.lower().endswith(each)), "")
        key = stem = name[: len(name) - len(suffix)]
        copies = 1
        while key in taken:
            copies += 1
            key = f"{stem} ({copies})"
        taken.add(key)
        named = [(inner or ("" if isinstance(part, Path) else name), part) for inner, part in parts]
        yield Entry(key, stem, "folders", path, parts=named, source=name)


def _is_file(inner: str, part: Part) -> bool:
    return part.is_file() if isinstance(part, Path) else not inner
