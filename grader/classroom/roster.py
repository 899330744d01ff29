"""Who is in the class: a Moodle worksheet, a Canvas gradebook, or any table with an id."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from fractions import Fraction
from pathlib import Path
from typing import Literal

from grader.classroom.download import Entry
from grader.classroom.marks import Typed
from grader.classroom.sheets import Sheet, identity, label, read_sheet
from grader.course.moments import parse_moment
from grader.errors import GraderError
from grader.submission.names import fold

MOODLE_ID = ("identifier", "identifiant")
ID = (
    "id",
    *MOODLE_ID,
    "canvas user id",
    "student id",
    "user id",
    "matricule",
    "login",
    "username",
    "student",
    "étudiant",
)
OTHER_IDS = ("id number", "sis user id", "sis login id", "matricule", "login", "username", "github username")
NAME = ("full name", "nom complet", "name", "student", "étudiant")
TEAM = ("team", "équipe", "group name", "binôme")
NO_TEAM = {"", "0", "na", "nd", "so", "none", "no", "non", "solo", "alone", "seul", "seule", "aucun", "aucune"}
NO_TEAM |= {"individual", "individuel"}
SUBMITTED = ("last modified (submission)", "dernière modification (travail remis)", "submitted", "remis")
LATENESS = re.compile(r"^(.*) late$|^en retard de (.*)|^(.*) en retard$")
SECONDS = {"y": 365 * 86400, "an": 365 * 86400, "d": 86400, "j": 86400, "h": 3600, "m": 60, "s": 1}


@dataclass
class Person:
    id: str
    name: str
    team: str = ""
    other_ids: list[str] = field(default_factory=list)
    late_by: timedelta | None = None
    """As Moodle worked it out, extensions included."""
    submitted: datetime | None = None
    entry: Entry | None = None
    is_listed: bool = True
    """False for someone who is known only by a hand-in."""

    @property
    def label(self) -> str:
        return self.name if self.name == self.id else f"{self.name} ({self.id})"


@dataclass
class Roster:
    sheet: Sheet
    platform: Literal["moodle", "canvas"] | None
    rows: dict[str, int]
    """Each person's row, by `identity`."""
    people: list[Person]


def read_roster(path: Path, with_dates: bool) -> Roster:
    sheet = read_sheet(path, ID)
    key = sheet.column(*ID)
    assert key is not None
    body = [row for row in sheet.body() if not _is_canvas_preamble(sheet.rows[row])]
    is_moodle = any(fold(sheet.cell(row, key)).startswith("participant") for row in body) and key == sheet.column(
        *MOODLE_ID
    )
    is_canvas = sheet.column("section") is not None and label(sheet.headings[0]) in ("student", "lastname")
    roster = Roster(sheet, "moodle" if is_moodle else "canvas" if is_canvas else None, {}, [])
    for row in body:
        person = _person(sheet, row, key, is_moodle, with_dates)
        if (first := roster.rows.setdefault(identity(person.id), row)) != row:
            raise sheet.error(row, key, f"`{person.id}` is already on row {first + 1}.")
        roster.people.append(person)
    if any(person.late_by for person in roster.people):  # Moodle keeps a due date, and knows its exceptions
        for person in roster.people:
            person.late_by = person.late_by or timedelta()
    return roster


def _is_canvas_preamble(cells: list[str]) -> bool:
    return "pointspossible" in label(cells[0]) or {label(cell) for cell in cells} <= {"", "muted", "manualposting"}


def _person(sheet: Sheet, row: int, key: int, is_moodle: bool, with_dates: bool) -> Person:
    def cell(*names: str) -> str:
        return " ".join(sheet.cell(row, sheet.column(*names)).split())

    typed = re.sub(r"^\D+", "", sheet.cell(row, key)) if is_moodle else sheet.cell(row, key).removeprefix("'")
    if not typed or re.fullmatch(r"\d[.,]\d+E\+\d+", typed):
        raise sheet.error(row, key, "the id is missing, or a spreadsheet has rounded it.")
    name = cell(*NAME) or f"{cell('first name', 'prénom')} {cell('last name', 'nom')}".strip() or typed
    # Outside Moodle's worksheet, a "group" is as likely to be a lab section as a team.
    person = Person(
        typed, name, cell(*TEAM, *(("group", "groupe") if is_moodle else ())), [*filter(None, map(cell, OTHER_IDS))]
    )
    person.team = "" if label(person.team) in NO_TEAM else person.team
    if with_dates:
        person.late_by = _lateness(sheet, row)
        if label(moment := cell(*SUBMITTED)):
            try:
                person.submitted = parse_moment(moment)
            except ValueError as error:
                if person.late_by is None:
                    raise sheet.error(row, sheet.column(*SUBMITTED) or 0, f"{error}.") from error
    return person


def _lateness(sheet: Sheet, row: int) -> timedelta | None:
    column = sheet.column("status", "statut")
    status = " ".join(fold(sheet.cell(row, column)).split())
    for found in filter(None, map(LATENESS.match, status.split(" - "))):
        spans = re.findall(r"(\d+) ?(an|[ydjhms])", found[found.lastindex or 0])
        if not spans:
            raise sheet.error(row, column or 0, "this says that the work is late, but not by how much.")
        return timedelta(seconds=sum(int(count) * SECONDS[unit] for count, unit in spans))
    return timedelta() if re.search("extension|prolongation", status) else None


def enrol(rosters: Sequence[Roster], entries: Sequence[Entry]) -> list[Person]:
    """Everyone who gets a row of grades: the rosters' people with their hand-ins, then hand-ins of nobody listed."""
    people: dict[str, Person] = {}
    for person in (person for roster in rosters for person in roster.people):
        known = people.setdefault(identity(person.id), person)
        known.team, known.submitted = known.team or person.team, known.submitted or person.submitted
        known.late_by = person.late_by if known.late_by is None else known.late_by
        known.other_ids = [*known.other_ids, *person.other_ids]
    teams: dict[str, list[Person]] = defaultdict(list)
    by_id: dict[str, list[Person]] = defaultdict(list)
    for person in people.values():
        teams[label(person.team)] += [person] if person.team else []
        for key in {identity(each) for each in (person.id, *person.other_ids)}:
            by_id[key].append(person)
    strays = []
    for entry in entries:
        # A Moodle group's number looks like a participant's, so the group's name is tried first.
        owners = teams.get(label(entry.name)) or list(_owners(entry, people, by_id))
        for person in owners:
            if person.entry:
                raise GraderError(f"{person.name} has two hand-ins, `{person.entry.id}` and `{entry.id}`. Remove one.")
            person.entry = entry
        strays += [] if owners else [Person(entry.id, entry.name, entry=entry, is_listed=False)]
    for members in teams.values():
        shared = {each.entry.id: each.entry for each in members if each.entry}
        for person in members if len(shared) == 1 else ():
            (person.entry,) = shared.values()
    return [*people.values(), *strays]


def _owners(entry: Entry, people: dict[str, Person], by_id: dict[str, list[Person]]) -> Iterator[Person]:
    if person := people.get(identity(entry.id)):
        is_a_group = entry.layout == "moodle" and person.team and label(person.name) not in label(entry.name)
        yield from (
            [] if is_a_group and not label(entry.name).startswith(("participant", label(person.team))) else [person]
        )
    elif entry.layout == "folders":
        # A repository is usually named `<assignment>-<login>`, and both halves may hold a dash.
        parts = entry.id.split("-")
        endings = (by_id.get(identity("-".join(parts[start:])), []) for start in range(len(parts)))
        yield from next((found for found in endings if len(found) == 1), [])


def days_late(entry: Entry, members: Sequence[Person], deadline: datetime | None, typed: Typed) -> Fraction | None:
    """After any extension. None if it is marked late, and nothing says by how much."""
    handed_in = min(filter(None, (each.submitted for each in members)), default=None)
    spans = [each.late_by for each in members if each.late_by is not None]
    late, extension = typed.days_late, typed.extension
    if isinstance(extension, datetime):
        if handed_in and late is None:
            return _days(handed_in - extension)
        extension = _days(extension - (deadline or extension))
    spans = spans or ([handed_in - deadline] if handed_in and deadline else [])
    if late is None and spans:
        late = _days(min(spans))
    if late is None:
        return None if entry.is_late else Fraction(0)
    return max(late - extension, Fraction(0))


def _days(span: timedelta) -> Fraction:
    return Fraction(max(int(span.total_seconds()), 0), 86400)
