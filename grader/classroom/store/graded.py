"""What grading leaves in `.state/` for publishing, which then needs neither the download nor the course."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter

from grader.classroom.intake.download import Layout
from grader.classroom.intake.roster import Person
from grader.classroom.intake.uploads import Upload
from grader.classroom.store.database import STATE
from grader.classroom.store.register import Contents, Version
from grader.classroom.written.answers import Answers
from grader.classroom.written.figures import Figure
from grader.classroom.written.kept import Work
from grader.reports.output import write_whole
from grader.results import Flag, Kind, Signature, Status, UnitResult
from grader.rubric import Rubric
from grader.scoring.score import Checked, Subtotal, verdicts_of
from grader.text import Language

GRADED_CLASS, RECORD, CHECKED = f"{STATE}/class.json", "graded.json", "checked.json"


class Inputs(NamedTuple):
    """Digests of what a record depends on. A change to the last one needs no student code to run."""

    handin: str
    course: str
    grader: str
    rules: str
    points: str


class Choices(NamedTuple):
    """The files to grade, and the student's names to accept, that a person chose for one hand-in."""

    use: tuple[str, ...] = ()
    names: tuple[tuple[str, str], ...] = ()

    def answering(self, flag: Flag, choice: str) -> "Choices":
        if flag.name:
            return self._replace(names=tuple(sorted((dict(self.names) | {flag.name: choice}).items())))
        return self._replace(use=tuple(sorted({*self.use, choice})))


@dataclass(frozen=True)
class Record:
    """One grading of one hand-in. It is small, since all are held at once. The rest lies in its folder."""

    state: str
    """That folder, from the output folder. It is never changed, so it can be read while a batch runs."""
    inputs: Inputs
    choices: Choices
    version: Version
    contents: Contents
    confined: bool
    subtotals: dict[str, Subtotal]
    faults: dict[str, Status]
    """The checks that did not pass."""
    mistakes: dict[str, str]
    """The hint of each diagnosis that cost points."""
    flags: tuple[Flag, ...]
    figures: dict[str, Figure]
    signatures: dict[str, Signature] = field(default_factory=dict)
    follows: dict[str, dict[str, float]] = field(default_factory=dict)
    """For each unit that loses points only because others are wrong: what mending each of those would gain."""

    @classmethod
    def of(
        cls,
        state: str,
        inputs: Inputs,
        choices: Choices,
        version: Version,
        checked: Checked,
        work: Work,
        answers: Answers,
    ) -> "Record":
        failed = {name: each for name, each in verdicts_of(checked.result).items() if each.status != "passed"}
        contents = contents_of(work, answers)
        return cls(
            state,
            inputs,
            choices,
            version,
            contents,
            checked.result.confined,
            checked.subtotals,
            faults={name: each.status for name, each in failed.items()},
            mistakes={each.diagnosis: each.hint for each in failed.values() if each.diagnosis},
            flags=checked.result.flags,
            figures={name: answer.figure for name, answer in answers.items() if answer.figure},
            signatures={unit.id: unit.signature for unit in checked.result.units if unit.signature},
            follows={unit.id: causes for unit in checked.result.units if (causes := _units_to_blame(unit))},
        )

    def save(self, checked: Checked, out: Path) -> None:
        """The record is written last, so its presence means that its folder is complete."""
        write_whole(out / self.state / CHECKED, _CHECKED.dump_json(checked))
        write_whole(out / self.state / RECORD, _RECORD.dump_json(self))

    def read_checked(self, out: Path) -> Checked:
        return _CHECKED.validate_json((out / self.state / CHECKED).read_bytes())


@dataclass(frozen=True)
class HandIn:
    id: str
    name: str
    layout: Layout
    is_late: bool
    folder: str
    """Its name under `students/`."""
    record: Record

    @property
    def can_take_moodle_feedback(self) -> bool:
        return self.layout == "moodle" and self.id.isdigit()

    def alternatives(self, out: Path) -> dict[Choices, Record]:
        """Its gradings under other choices. A batch makes one for each that a person may want."""
        return {each.choices: each for each in records_in(out, self.folder) if each.inputs == self.record.inputs}


@dataclass(frozen=True)
class UnitOutline:
    title: str
    checks: dict[str, tuple[str, Kind]]
    """The title and the kind of each, by `unit.check`."""


@dataclass(frozen=True)
class GradedClass:
    title: str
    language: Language
    rubric: Rubric
    units: dict[str, UnitOutline]
    handins: dict[str, HandIn]
    people: list[Person]
    uploads: list[Upload]
    was_trusted: bool
    """The instructor let this class's code run on this machine without the sandbox."""
    sources: dict[str, str]
    """A digest of the rubric's file and of each roster's, by path."""

    @classmethod
    def read(cls, out: Path) -> "GradedClass":
        return _CLASS.validate_json((out / GRADED_CLASS).read_bytes())

    def save(self, out: Path) -> None:
        write_whole(out / GRADED_CLASS, _CLASS.dump_json(self))


_CHECKED, _RECORD, _CLASS = TypeAdapter(Checked), TypeAdapter(Record), TypeAdapter(GradedClass)


def contents_of(work: Work, answers: Answers) -> Contents:
    files = {path: hashlib.sha256(content).hexdigest()[:12] for path, content in work.items()}
    return Contents(files, {name: answer.passage for name, answer in answers.items()})


def _units_to_blame(unit: UnitResult) -> dict[str, float]:
    """None if it has a fault of its own."""
    if unit.signature or any(check.status != "blocked" and not check.waived for check in unit.faults):
        return {}
    gains: dict[str, float] = {}
    for each in unit.deductions:
        if (cause := each.cause.partition(".")[0]) != unit.id:
            gains[cause] = gains.get(cause, 0) + each.at_stake
    return gains


def records_in(out: Path, folder: str) -> Iterator[Record]:
    """The oldest comes first."""
    for path in sorted((out / STATE / "students" / folder).glob(f"*/{RECORD}")):
        try:
            yield _RECORD.validate_json(path.read_bytes())
        except ValueError:  # it is damaged, and is simply made again
            continue
