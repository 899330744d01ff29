"""The class's grades, person by person."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from grader.classroom.grading.cache import Record
from grader.classroom.intake.marks import MarksRow, RowKey
from grader.classroom.intake.roster import Person
from grader.classroom.publishing.holds import Hold
from grader.grading.rounding import rounded


@dataclass(frozen=True)
class GradebookRow:
    person: Person
    record: Record | None
    folder: str
    exact: Fraction | None
    """The grade before any rounding."""
    comment: str
    hold: Hold | None = None

    @property
    def score(self) -> float | None:
        return None if self.exact is None else rounded(self.exact)

    @property
    def status(self) -> str:
        if self.score is not None:
            return "graded"
        if self.record is None:
            return "pending" if self.hold else "no hand-in"
        return "not graded" if "not_graded" in self.record.faults.values() else "pending"


def gradebook(
    people: Sequence[Person],
    records: Mapping[str, Record],
    folders: Mapping[str, str],
    typed: Mapping[RowKey, MarksRow],
    holds: Mapping[RowKey, Hold],
) -> list[GradebookRow]:
    """Everyone in a team gets its grade, unless they have an override of their own."""
    found = []
    for person in people:
        key = person.entry.id if person.entry else ""
        own_row, record = RowKey(person.id, is_member=True), records.get(key)
        own, hold = typed.get(own_row, MarksRow()), holds.get(own_row) or holds.get(RowKey(key))
        exact = record.exact if record else None
        if holds.get(own_row) in (Hold.CHANGED, Hold.CONFLICT):
            exact = None
        elif own.override is not None:
            exact, hold = own.override, None
        comment = "" if hold else own.comment or typed.get(RowKey(key), MarksRow()).comment
        found.append(GradebookRow(person, record, folders.get(key, ""), exact, comment, hold))
    return found


def by_handin(everyone: Sequence[GradebookRow]) -> list[list[GradebookRow]]:
    """For each hand-in that counts, those whose it is."""
    teams: dict[str, list[GradebookRow]] = {}
    for each in everyone:
        if each.record:
            teams.setdefault(each.folder, []).append(each)
    return list(teams.values())


def written(score: float | Fraction | None) -> str:
    """With a dot, which every platform reads in every language. No score is a blank, never 0."""
    return "" if score is None else f"{float(score):.2f}".rstrip("0").rstrip(".")
