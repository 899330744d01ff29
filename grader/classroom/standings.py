"""The class's grades, person by person."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from grader.classroom.marks import Typed, member
from grader.classroom.records import Record
from grader.classroom.roster import Person
from grader.grading.scoring import rounded


@dataclass(frozen=True)
class Standing:
    person: Person
    record: Record | None
    folder: str
    score: float | None
    comment: str

    @property
    def status(self) -> str:
        if self.score is not None:
            return "graded"
        if self.record is None:
            return "no hand-in"
        return "not graded" if "not_graded" in self.record.faults.values() else "pending"


def standings(
    people: Sequence[Person], records: Mapping[str, Record], folders: Mapping[str, str], typed: Mapping[str, Typed]
) -> list[Standing]:
    """Everyone in a team gets its grade, unless they have an override of their own."""
    found = []
    for person in people:
        key = person.entry.id if person.entry else ""
        record, own = records.get(key), typed.get(member(person.id), Typed())
        score = rounded(own.override) if own.override is not None else record.score if record else None
        found.append(
            Standing(person, record, folders.get(key, ""), score, own.comment or typed.get(key, Typed()).comment)
        )
    return found


def written(score: float | Fraction | None) -> str:
    """With a dot, which every platform reads in every language. No score is a blank, never 0."""
    return "" if score is None else f"{float(score):.2f}".rstrip("0").rstrip(".")
