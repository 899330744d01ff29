"""What an output folder remembers of its class. Unlike `.state/`, it cannot be worked out again."""

import contextlib
import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter, ValidationError

from grader.errors import GraderError
from grader.reports.output import write_whole
from grader.submission.files import Files

REGISTER = ".class.json"
OPTIONS = ("rubric", "marks", "rosters", "column", "language")


@dataclass(frozen=True)
class Version:
    """Digests of a hand-in. Both are empty for nothing at all."""

    code: str = ""
    data: str | None = ""
    """None where only a result is left to go by."""

    @classmethod
    def of(cls, files: Files) -> "Version":
        data = {name: hashlib.sha256(content).hexdigest() for name, content in files.data.items()}
        rest = hashlib.sha256(repr((data, files.uncopied, files.unopened)).encode()).hexdigest()[:24]
        return cls(files.digest if files.code else "", rest)

    def is_same_as(self, other: "Version") -> bool:
        return self.code == other.code and (None in (self.data, other.data) or self.data == other.data)


@dataclass
class Known:
    """A hand-in that some run has seen."""

    names: list[str]
    source: str = ""
    """Its file or folder in the download."""
    version: Version | None = None
    """As of the last finished run, which is what the instructor has read."""


@dataclass(frozen=True)
class Sighting:
    """A cell of the marks sheet, and the work that it was typed for."""

    value: str
    version: Version


@dataclass
class Register:
    format: Literal[1] = 1
    assignment: str | None = None
    download: str | None = None
    course: str | None = None
    """Its folder, unless it is the bundled one."""
    options: dict[str, Any] = field(default_factory=dict)
    handins: dict[str, Known] = field(default_factory=dict)
    people: dict[str, Version] = field(default_factory=dict)
    """The work that each person had in the last finished run."""
    cells: dict[str, dict[str, Sighting]] = field(default_factory=dict)
    """By row, then by column."""

    def save(self, out: Path) -> None:
        write_whole(out / REGISTER, _JSON.dump_json(self))


_JSON = TypeAdapter(Register)


def read_register(out: Path) -> Register:
    path = out / REGISTER
    if not path.exists():
        return _rebuilt(out)
    try:
        return _JSON.validate_json(path.read_bytes())
    except ValidationError as error:
        raise GraderError(
            f"{path} is damaged, or from a later version. Restore it, or choose another --out."
        ) from error


def _rebuilt(out: Path) -> Register:
    """From the results, in a folder of release 0.1.0, which had no register. Empty for a new folder."""
    register, run = Register(), out / ".state/run.json"
    for path in sorted(out.glob("students/*/result.json")):
        with contextlib.suppress(ValueError, KeyError, TypeError):  # it is somebody else's file
            result = json.loads(path.read_bytes())
            register.handins[result["student"]] = Known([result["name"]], version=Version(result["digest"], None))
            register.assignment = result["assignment"]
    if run.is_file():
        settings = json.loads(run.read_bytes())
        register.options = {name: settings[name] for name in OPTIONS if name in settings}
        register.people = {person: Version() for person, (_score, work) in settings["grades"].items() if not work}
    return register
