"""What an output folder remembers of its class, and cannot work out again."""

import hashlib
from dataclasses import dataclass, field
from datetime import UTC, datetime
from fractions import Fraction
from typing import Any, NamedTuple

from grader.submission.files import Files

LONG_AGO = datetime.fromtimestamp(0, UTC)


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


class Version(NamedTuple):
    """Digests of a hand-in. Both are empty for nothing at all."""

    code: str = ""
    data: str = ""

    @classmethod
    def of(cls, files: Files) -> "Version":
        data = {name: hashlib.sha256(content).hexdigest() for name, content in files.data.items()}
        return cls(files.digest if files.code else "", digest(data, files.uncopied, files.unopened))


class Passage(NamedTuple):
    """Digests of an answer: of where the rubric looks for it, and of all that a marker reads of it."""

    place: str = ""
    text: str = ""
    """Empty if it is not certain which part of the hand-in is the answer."""


@dataclass(frozen=True)
class Contents:
    """Digests of the parts of one version, which tell what a later one changed."""

    files: dict[str, str] = field(default_factory=dict)
    answers: dict[str, Passage] = field(default_factory=dict)


@dataclass
class Known:
    """A hand-in that some run has seen."""

    names: list[str]
    source: str = ""
    """Its file or folder in the download."""
    version: Version | None = None
    """As of the last finished run, which is what the instructor has read."""
    since: datetime = LONG_AGO
    """When a run first showed that version."""


@dataclass
class Register:
    assignment: str | None = None
    download: str | None = None
    course: str | None = None
    """Its folder, unless it is the bundled one."""
    options: dict[str, Any] = field(default_factory=dict)
    handins: dict[str, Known] = field(default_factory=dict)
    people: dict[str, Version] = field(default_factory=dict)
    """The work that each person had in the last finished run."""
    points: dict[str, Fraction] = field(default_factory=dict)
    """What each question and unit was worth in that run."""
    contents: dict[str, Contents] = field(default_factory=dict)
    """Of every version that a run has shown, by its `digest`."""

    def contents_of(self, version: Version) -> Contents:
        return self.contents.get(digest(*version), Contents())

    @property
    def total(self) -> Fraction:
        return sum(self.points.values(), Fraction(0))
