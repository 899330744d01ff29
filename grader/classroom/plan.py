"""Reads everything that a person typed, and may refuse it, before any student code runs."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from grader.classroom import marks
from grader.classroom.download import Entry, read_download
from grader.classroom.exports import Upload
from grader.classroom.records import Job, folder_names
from grader.classroom.request import Request
from grader.classroom.roster import Person, days_late, enrol, read_roster
from grader.course.course import Course, Material
from grader.course.recognition import choose_rubric
from grader.course.rubric import Rubric
from grader.errors import GraderError, RefusedError
from grader.grading.scoring import ByHand
from grader.submission.files import Files

SAMPLES = 7
"""How many hand-ins vote on which assignment this is."""


@dataclass(frozen=True)
class Plan:
    material: Material
    rubric: Rubric
    jobs: list[Job]
    people: list[Person]
    uploads: list[Upload]
    sheet: Path | None
    typed: dict[str, marks.Typed]

    @property
    def blank_rows(self) -> dict[str, str]:
        """The id and name on each row of a new marks sheet: the hand-ins, then those who have none."""
        rows = {job.entry.id: job.entry.name for job in self.jobs}
        absent = (person for person in self.people if not person.entry)
        return rows | {marks.member(each.id) if each.id in rows else each.id: each.name for each in absent}

    def remarks(self) -> Iterator[str]:
        has_dates = any(each.submitted or each.late_by is not None for each in self.people)
        if self.rubric.late and not has_dates and self.jobs[0].entry.layout != "canvas":
            yield "Nothing says when work was handed in, so only `days_late` in the marks sheet makes it late."
        if not self.rubric.late and any(job.by_hand.days_late != 0 for job in self.jobs):
            yield "Some work is late, which costs nothing: the rubric has no `late` policy."
        for upload in self.uploads:
            yield f"{upload.name} has the grades under `{upload.roster.sheet.headings[upload.column]}`."
            for maximum in {each for each in upload.maxima.values() if each and each != self.rubric.total}:
                yield f"They are scaled to be out of {float(maximum):g}."


def make_plan(course: Course, request: Request, earlier_assignment: str | None) -> Plan:
    project = {path.partition("/")[0] for name in course.ids for path in course.material(name).starter}
    listed = {person.id for path in request.rosters for person in read_roster(path, with_dates=False).people}
    entries = read_download(request.download, project, listed)
    material, rubric = choose_rubric(course, request.assignment, request.rubric, islice(_readable(entries), SAMPLES))
    if earlier_assignment not in (None, material.id):
        raise GraderError(f"{request.out} holds the grades and marks of {earlier_assignment}. Choose another --out.")

    rosters = [read_roster(path, with_dates=rubric.late is not None) for path in request.rosters]
    uploads = [Upload.plan(roster, material.id, request.column) for roster in rosters if roster.platform]
    people = enrol(rosters, entries)
    members: dict[str, list[Person]] = {entry.id: [] for entry in entries}
    for person in people:
        if person.entry:
            members[person.entry.id].append(person)

    sheet = marks.find_marks(request.out, request.marks)
    behind = {key: [person.id for person in team] for key, team in members.items()}
    typed = marks.read_marks(sheet, rubric, behind, {person.id for person in people}) if sheet else {}
    folders, jobs = folder_names(entries), []
    for entry in entries:
        row = typed.get(entry.id, marks.Typed())
        late = days_late(entry, members[entry.id], rubric.late.deadline if rubric.late else None, row)
        jobs.append(
            Job(entry, folders[entry.id], ByHand(row.marks, late, row.override, row.reason, row.comment), row.use)
        )
    return Plan(material, rubric, jobs, people, uploads, sheet, typed)


def _readable(entries: Sequence[Entry]) -> Iterator[Files]:
    for entry in entries:
        with contextlib.suppress(RefusedError):
            yield entry.read()
