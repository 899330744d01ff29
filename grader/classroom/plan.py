"""Reads everything that a person typed, and may refuse it, before any student code runs."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from grader.classroom.grading.cache import Job, folder_names
from grader.classroom.intake import belonging, marks
from grader.classroom.intake.download import Entry, read_download
from grader.classroom.intake.enrolment import enrol, teams_of
from grader.classroom.intake.marks import MarksRow, RowKey
from grader.classroom.intake.roster import Person, read_roster
from grader.classroom.options import BatchOptions
from grader.classroom.publishing.decisions import Decisions
from grader.classroom.publishing.exports import Upload
from grader.classroom.publishing.holds import Hold, find_holds
from grader.classroom.publishing.lateness import days_late
from grader.classroom.store.markbook import Kind, Markbook
from grader.classroom.store.register import Register
from grader.course.course import Course, LoadedAssignment
from grader.course.recognition import choose_rubric
from grader.course.rubric import Rubric
from grader.errors import GraderError, RefusedError
from grader.grading.score import ByHand
from grader.reports.output import OutputFolder
from grader.submission.files import Files

SAMPLES = 7
"""How many hand-ins vote on which assignment this is."""


@dataclass(frozen=True)
class Plan:
    loaded: LoadedAssignment
    rubric: Rubric
    jobs: list[Job]
    people: list[Person]
    uploads: list[Upload]
    sheet: Path | None
    decisions: Decisions
    holds: dict[RowKey, Hold]
    project: set[str]
    """The top-level names of a student's project."""

    @property
    def blank_rows(self) -> dict[str, str]:
        """The id and name on each row of a new marks sheet: the hand-ins, then those who have none."""
        rows = {job.entry.id: job.entry.name for job in self.jobs}
        for person in self.people:
            if not person.entry:
                rows[str(RowKey(person.id, is_member=person.id in rows))] = person.name
        return rows

    @property
    def unused_rows(self) -> list[RowKey]:
        """Rows for a hand-in that has left the download, or that does not count for its team."""
        counting = {person.entry.id for person in self.people if person.entry}
        return [row for row in self.decisions.sheet if not row.is_member and row.id not in counting]

    def remarks(self) -> Iterator[str]:
        listed = [each for each in self.people if each.is_listed]
        if listed and self.jobs and not any(each.entry for each in listed):
            example = self.jobs[0].entry.id
            yield f"No hand-in matches the roster. Its `id`, `login` or `team` must name one, such as `{example}`."
        has_dates = any(each.submitted or each.late_by is not None for each in self.people)
        if self.rubric.late and not has_dates and self.jobs[0].entry.layout != "canvas":
            yield "Nothing says when work was handed in, so only `days_late` in the marks sheet makes it late."
        if not self.rubric.late and any(job.by_hand.days_late != 0 for job in self.jobs):
            yield "Some work is late, which costs nothing: the rubric has no `late` policy."
        marked = {change.cell.item for change in self.decisions.book.history if change.cell.kind is Kind.MARK}
        for name in sorted(marked - set(self.rubric.manual)):
            yield f"The desk keeps marks for `{name}`, which do not count: the rubric has no such manual item."
        for upload in self.uploads:
            yield f"{upload.name} has the grades under `{upload.roster.sheet.headings[upload.column]}`."
            for maximum in {each for each in upload.maxima.values() if each and each != self.rubric.total}:
                yield f"They are scaled to be out of {float(maximum):g}."


def make_plan(course: Course, options: BatchOptions, register: Register, out: OutputFolder) -> Plan:
    """The register learns which work each new mark was typed for. It is not saved here."""
    project = {path.partition("/")[0] for name in course.ids for path in course.load(name).starter}
    entries = _entries(project, options, register)
    loaded, rubric = choose_rubric(course, options.assignment, options.rubric, islice(_readable(entries), SAMPLES))
    if register.assignment not in (None, loaded.id):
        raise GraderError(f"{options.out} holds the grades and marks of {register.assignment}. Choose another --out.")
    if not options.is_same_class:
        belonging.require_same_class(entries, options.download, register, options.out)

    rosters = [read_roster(path, with_dates=rubric.late is not None) for path in options.rosters]
    uploads = [Upload.plan(roster, loaded.id, options.column) for roster in rosters if roster.platform]
    people = enrol(rosters, entries)
    sheet = marks.find_marks(out, options.marks)
    typed = marks.read_marks(sheet, rubric, _class_list(entries, people, register)) if sheet else {}
    rows = [*(RowKey(entry.id) for entry in entries), *(RowKey(person.id, is_member=True) for person in people)]
    decisions = Decisions(typed, Markbook(out.path), rubric, rows)
    holds = find_holds(entries, people, decisions, register)
    jobs = _jobs(entries, people, rubric, decisions.rows, holds)
    return Plan(loaded, rubric, jobs, people, uploads, sheet, decisions, holds, project)


def _entries(project: set[str], options: BatchOptions, register: Register) -> list[Entry]:
    rosters = [read_roster(path, with_dates=False) for path in options.rosters]
    not_students = {key for roster in rosters for key in roster.test_students}
    listed = {person.id for roster in rosters for person in roster.people}
    entries = read_download(options.download, project, listed | not_students)
    belonging.keep_ids(entries, register)
    return [entry for entry in entries if not (entry.layout == "canvas" and entry.id in not_students)] or entries


def _readable(entries: Sequence[Entry]) -> Iterator[Files]:
    for entry in entries:
        with contextlib.suppress(RefusedError):
            yield entry.read()


def _class_list(entries: Sequence[Entry], people: Sequence[Person], register: Register) -> marks.ClassList:
    names = {RowKey(key): [*known.names] for key, known in register.handins.items()}
    for entry in entries:
        names.setdefault(RowKey(entry.id), []).append(entry.name)
    in_company = {each.id for team in teams_of(people) if len(team) > 1 for each in team}
    sharing = set()
    for person in people:
        names[RowKey(person.id, is_member=True)] = [person.name]
        if person.own_entry:
            names[RowKey(person.own_entry.id)] += filter(None, (person.name, person.team))
        is_alone_behind_their_id = person.own_entry and person.own_entry.id == person.id and person.id not in in_company
        if not is_alone_behind_their_id:
            sharing.add(person.id)
    return marks.ClassList(names, sharing & {entry.id for entry in entries})


def _name_of(entry: Entry, members: Sequence[Person]) -> str:
    names = ", ".join(person.name for person in members if person.name)
    team = next((person.team for person in members if person.team), entry.name)
    return f"{team} ({names})" if len(members) > 1 and names else names or entry.name


def _jobs(
    entries: Sequence[Entry],
    people: Sequence[Person],
    rubric: Rubric,
    typed: Mapping[RowKey, MarksRow],
    holds: Mapping[RowKey, Hold],
) -> list[Job]:
    members: dict[str, list[Person]] = {entry.id: [] for entry in entries}
    for person in people:
        if person.entry:
            members[person.entry.id].append(person)
    folders, jobs = folder_names(entries), []
    for entry in entries:
        row, hold = typed.get(RowKey(entry.id), MarksRow()), holds.get(RowKey(entry.id))
        late = days_late(entry, members[entry.id], rubric.late.deadline if rubric.late else None, row)
        why_held = hold.value if hold else ""
        by_hand = ByHand(row.marks, late, row.override, row.reason, row.comment, why_held, row.units, row.remarks)
        jobs.append(Job(entry, _name_of(entry, members[entry.id]), folders[entry.id], by_hand, row.use, row.names))
    return jobs
