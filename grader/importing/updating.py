"""Writes an import's files over those of an earlier one, and loses no edit that the instructor has made since."""

import difflib
import hashlib
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from grader.errors import COURSE_FOLDERS, GraderError
from grader.reports.output import write_whole

MERGED = (".py", ".yaml")


class Hunk(NamedTuple):
    """Lines that take the place of some of the earlier text's."""

    start: int
    stop: int
    lines: tuple[str, ...]


def require_room(course: Path, name: str) -> None:
    taken = [course / "assignments" / name, course / "reference" / name, course / "rubrics" / f"{name}.yaml"]
    if not _memory(course, name).exists() and (path := next(filter(Path.exists, taken), None)):
        raise GraderError(f"{path} already exists, and no import made it. Choose another --id.")


def update(course: Path, name: str, files: Mapping[str, bytes]) -> Iterator[str]:
    """Yields what the instructor must be told. Where their edit and ours meet, theirs stays."""
    memory = _memory(course, name)
    earlier: dict[str, str] = json.loads(memory.read_bytes()) if memory.exists() else {}
    remembered = {path: _as_remembered(path, content) for path, content in files.items()}
    for folder in COURSE_FOLDERS:
        (course / folder).mkdir(parents=True, exist_ok=True)
    for path in sorted(earlier.keys() | files.keys()):
        file = course / path
        theirs = _as_remembered(path, file.read_bytes()) if file.exists() else None
        if theirs in (None, earlier.get(path), remembered.get(path)):
            if path in files:
                write_whole(file, files[path])
            else:
                file.unlink(missing_ok=True)
        elif path not in files:
            yield f"{file} is no longer made, and is kept because you edited it."
        elif remembered[path] == earlier.get(path):
            continue
        elif path.endswith(MERGED) and (both := merged(earlier.get(path, ""), theirs or "", remembered[path])):
            write_whole(file, both.encode())
        else:
            write_whole(beside := course / "reference" / f"{name}.new" / path, files[path])
            remembered[path] = earlier.get(path, "")
            yield f"{file} is kept as you edited it, and lacks this import's changes. They are in {beside}."
    write_whole(memory, json.dumps(remembered, indent=1).encode())


def merged(earlier: str, theirs: str, ours: str) -> str | None:
    """The earlier text with the changes of both. None if they change the same lines in different ways."""
    lines = earlier.splitlines(keepends=True)
    hunks = sorted({*_hunks(lines, theirs), *_hunks(lines, ours)}, key=lambda each: (each.start, each.stop))
    result: list[str] = []
    done = 0
    for hunk in hunks:
        if hunk.start < done:
            return None
        result += [*lines[done : hunk.start], *hunk.lines]
        done = hunk.stop
    return "".join([*result, *lines[done:]])


def _hunks(earlier: list[str], text: str) -> Iterator[Hunk]:
    lines = text.splitlines(keepends=True)
    for change, start, stop, first, last in difflib.SequenceMatcher(None, earlier, lines, False).get_opcodes():
        if change != "equal":
            yield Hunk(start, stop, tuple(lines[first:last]))


def _memory(course: Path, name: str) -> Path:
    """What the last import wrote. It lies beside the reference, since it holds the solution too."""
    return course / "reference" / f"{name}.imported.json"


def _as_remembered(path: str, content: bytes) -> str:
    if path.endswith(MERGED):
        return content.decode(errors="replace").replace("\r\n", "\n")
    return hashlib.sha256(content).hexdigest()
