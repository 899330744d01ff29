"""Joins the rosters' people to the hand-ins, and to their teams."""

import html
import re
from collections import defaultdict
from collections.abc import Sequence

from grader.classroom.intake.download import TIMESTAMP, Entry
from grader.classroom.intake.roster import Person, Roster
from grader.classroom.intake.sheets import identity, label
from grader.dates import parse_date
from grader.errors import GraderError
from grader.submission.names import fold

NOT_IN_A_FILE_NAME = re.compile(r"""[&<>"`|':\\/]""")
"""What Moodle strips from a group's name, after it has escaped the name as HTML."""


def enrol(rosters: Sequence[Roster], entries: Sequence[Entry]) -> list[Person]:
    """Everyone who gets a row of grades: the rosters' people with their hand-ins, then hand-ins of nobody listed."""
    people = _merged(rosters)
    by_id: dict[str, list[Person]] = defaultdict(list)
    for person in people.values():
        for key in {identity(each) for each in (person.id, *person.other_ids)}:
            by_id[key].append(person)
    folders, strays = _team_folders(teams_of(list(people.values()))), []
    for entry in entries:
        # A Moodle group's number looks like a participant's, so the group's name is tried first.
        owners = _team_named(entry, folders) or _owners(entry, people, by_id)
        for person in owners:
            if person.upload:
                raise GraderError(f"{person.name} has two hand-ins, `{person.upload}` and `{entry.id}`. Remove one.")
            person.upload = entry.id
        if not owners:
            strays.append(Person(entry.id, entry.name, upload=entry.id, is_listed=False))
    return [*people.values(), *strays]


def take_their_dates(people: Sequence[Person], entries: Sequence[Entry]) -> None:
    """The date that came with a hand-in counts where no roster gives one."""
    dates = {entry.id: entry.submitted for entry in entries}
    for person in (each for each in people if dates.get(each.upload) and not each.submitted):
        try:
            person.submitted = parse_date(dates[person.upload])
        except ValueError as error:
            raise GraderError(f"The {TIMESTAMP} of {person.name}: {error}.") from error


def _merged(rosters: Sequence[Roster]) -> dict[str, Person]:
    people: dict[str, Person] = {}
    for person in (person for roster in rosters for person in roster.people):
        known = people.setdefault(identity(person.id), person)
        if known is not person:
            known.team, known.submitted = known.team or person.team, known.submitted or person.submitted
            known.late_by = person.late_by if known.late_by is None else known.late_by
            known.due, known.is_draft = known.due or person.due, known.is_draft or person.is_draft
            known.other_ids += person.other_ids
    return people


def teams_of(people: Sequence[Person]) -> list[list[Person]]:
    teams: dict[str, list[Person]] = defaultdict(list)
    for person in people:
        if person.team:
            teams[person.team if person.is_from_moodle else _as_typed(person.team)].append(person)
    return list(teams.values())


def _as_typed(name: str) -> str:
    """`Team 1` is `team_1` and `team1`, but `1.1` and `1 1` are not `11`."""
    spaced = re.sub(r"[\s_]+|(?<=\w)-(?=\w)", " ", fold(name)).strip()
    return re.sub(r"(?<!\d) | (?!\d)", "", spaced)


def _team_folders(teams: Sequence[list[Person]]) -> dict[str, list[list[Person]]]:
    """The teams that each name of a folder could stand for."""
    folders: dict[str, list[list[Person]]] = defaultdict(list)
    for members in teams:
        name = members[0].team
        escaped = (name, html.escape(name, quote=False), html.escape(name).replace("&#x27;", "&#039;"))
        for spelling in {_as_typed(name), *(_as_typed(NOT_IN_A_FILE_NAME.sub("", each)) for each in escaped)}:
            folders[spelling].append(members)
    return folders


def _team_named(entry: Entry, folders: dict[str, list[list[Person]]]) -> list[Person]:
    teams = folders.get(_as_typed(entry.name), [])
    if entry.layout == "canvas":  # which keeps only a name's letters and digits
        teams = teams or [team for name, found in folders.items() if label(name) == label(entry.name) for team in found]
    teams = list({id(team): team for team in teams}.values())
    if len(teams) > 1:
        teams = [team for team in teams if team[0].team == entry.name and entry.layout != "canvas"] or teams
    if len(teams) > 1 and entry.layout != "canvas":  # there, the uploader's id settles it
        names = " or ".join(f"`{team[0].team}`" for team in teams)
        raise GraderError(
            f"The hand-in `{entry.name}` could be that of {names}. Rename it, and its team in the roster."
        )
    return teams[0] if len(teams) == 1 else []


def _owners(entry: Entry, people: dict[str, Person], by_id: dict[str, list[Person]]) -> list[Person]:
    if person := people.get(identity(entry.id)):
        is_a_group = entry.layout == "moodle" and person.team and label(person.name) not in label(entry.name)
        is_theirs_anyway = label(entry.name).startswith(("participant", label(person.team)))
        return [person] if not is_a_group or is_theirs_anyway else []
    if entry.layout != "folders":
        return []
    # A repository is usually named `<assignment>-<login>`, and both halves may hold a dash.
    parts = entry.id.split("-")
    endings = (by_id.get(identity("-".join(parts[start:])), []) for start in range(len(parts)))
    return next((found for found in endings if len(found) == 1), [])
