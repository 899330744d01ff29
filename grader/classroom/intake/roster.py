"""Who is in the class: a Moodle worksheet, a Canvas gradebook, or any table with an id."""

import contextlib
import re
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal

from grader.classroom.intake.sheets import Sheet, identity, label, read_sheet
from grader.dates import parse_date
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
DUE = ("due date", "date limite")
STATUS = ("status", "statut")
EXTENSION = re.compile(r"(?:extension|prolongation)[^:]*: ?(.*?\d:\d\d(?: ?[ap]m)?)")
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
    due: datetime | None = None
    """Their own due date, where the roster gives one."""
    is_draft: bool = False
    is_from_moodle: bool = False
    upload: str = ""
    """The id of what they, or their group, handed in."""
    is_listed: bool = True
    """False for someone who is known only by a hand-in."""

    @property
    def label(self) -> str:
        return self.name if self.name == self.id else f"{self.name} ({self.id})"


@dataclass
class Roster:
    sheet: Sheet
    platform: Literal["moodle", "canvas"] | None
    rows: dict[str, int] = field(default_factory=dict)
    """Each person's row, by `identity`."""
    people: list[Person] = field(default_factory=list)
    preamble: list[int] = field(default_factory=list)
    """Canvas's rows above the students: the posting policy, in any wording, and the points possible."""
    test_students: list[str] = field(default_factory=list)


def read_roster(path: Path, with_dates: bool) -> Roster:
    sheet = read_sheet(path, ID)
    key = sheet.column(*ID)
    assert key is not None
    roster, body = Roster(sheet, _platform(sheet, key)), list(sheet.body())
    while roster.platform == "canvas" and body and not sheet.cell(body[0], key):
        roster.preamble.append(body.pop(0))
    for row in body:
        person = _person(sheet, row, key, roster.platform == "moodle", with_dates)
        if roster.platform == "canvas" and _is_test_student(sheet, row):
            roster.test_students.append(person.id)
            continue
        if (first := roster.rows.setdefault(identity(person.id), row)) != row:
            raise sheet.error(row, key, f"`{person.id}` is already on row {first + 1}.")
        roster.people.append(person)
    if any(person.late_by for person in roster.people):  # Moodle keeps a due date, and knows its exceptions
        for person in roster.people:
            if person.submitted and person.late_by is None and not person.due:
                person.late_by = timedelta()
    return roster


def _platform(sheet: Sheet, key: int) -> Literal["moodle", "canvas"] | None:
    has_participants = any(fold(sheet.cell(row, key)).startswith("participant") for row in sheet.body())
    if has_participants and key == sheet.column(*MOODLE_ID):
        return "moodle"
    is_canvas = sheet.column("section") is not None and label(sheet.headings[0]) in ("student", "lastname")
    return "canvas" if is_canvas else None


def _is_test_student(sheet: Sheet, row: int) -> bool:
    """Canvas lists the account behind its "Student View"."""
    name = " ".join(sheet.cell(row, sheet.column(each)) for each in ("student", "last name", "first name"))
    is_so_named = sorted(re.findall(r"\w+", fold(name))) in (["student", "test"], ["etudiant", "test"])
    return is_so_named and not sheet.cell(row, sheet.column("sis user id"))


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
    # A platform's group is a group, whatever its name. Only in a column that was typed can a word mean "no team".
    is_moodles_group = is_moodle and sheet.column(*TEAM) is None
    is_canvas_group = sheet.column("canvas user id") is not None and person.team == cell("group name")
    if label(person.team) in NO_TEAM and not (is_moodles_group or is_canvas_group):
        person.team = ""
    status = " ".join(fold(cell(*STATUS)).split())
    person.is_from_moodle, person.is_draft = is_moodle, is_moodle and status.startswith(("draft", "brouillon"))
    if with_dates:
        person.late_by = _lateness(sheet, row, status)
        person.submitted = _moment(sheet, row, SUBMITTED, is_needed=person.late_by is None)
        person.due = _extended_to(status) or _moment(sheet, row, DUE, is_needed=person.late_by is None)
    return person


def _moment(sheet: Sheet, row: int, headings: tuple[str, ...], is_needed: bool) -> datetime | None:
    column = sheet.column(*headings)
    if column is None or not label(sheet.cell(row, column)):
        return None
    try:
        return parse_date(sheet.cell(row, column))
    except ValueError as error:
        if is_needed:
            raise sheet.error(row, column, f"{error}.") from error
        return None


def _extended_to(status: str) -> datetime | None:
    with contextlib.suppress(ValueError):  # the status alone then says how late it is
        if found := EXTENSION.search(status):
            return parse_date(found[1])
    return None


def _lateness(sheet: Sheet, row: int, status: str) -> timedelta | None:
    for found in filter(None, map(LATENESS.match, status.split(" - "))):
        spans = re.findall(r"(\d+) ?(an|[ydjhms])", found[found.lastindex or 0])
        if not spans:
            raise sheet.error(row, sheet.column(*STATUS) or 0, "this says that the work is late, but not by how much.")
        return timedelta(seconds=sum(int(count) * SECONDS[unit] for count, unit in spans))
    return timedelta() if re.search("extension|prolongation", status) else None
