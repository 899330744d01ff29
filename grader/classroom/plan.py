"""Reads everything that a person typed, and may refuse it, before any student code runs or anything is written."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from grader.classroom.intake import belonging, marks
from grader.classroom.intake.class_list import ClassList
from grader.classroom.intake.download import Entry, read_download
from grader.classroom.intake.enrolment import enrol, take_their_dates
from grader.classroom.intake.roster import Person, read_roster
from grader.classroom.intake.uploads import Upload
from grader.classroom.options import BatchOptions
from grader.classroom.publishing.lateness import require_comparable_dates
from grader.classroom.store.changes import Cell, Value
from grader.classroom.store.log import Log
from grader.classroom.store.register import Register, digest
from grader.course.course import Course, LoadedAssignment
from grader.course.recognition import choose_rubric, find_rubric
from grader.errors import GraderError, RefusedError
from grader.reports.output import OutputFolder
from grader.rubric import Rubric
from grader.submission.files import Files

SAMPLES = 7
"""How many hand-ins vote on which assignment this is."""


@dataclass(frozen=True)
class Plan:
    options: BatchOptions
    register: Register
    loaded: LoadedAssignment
    rubric: Rubric
    entries: list[Entry]
    people: list[Person]
    uploads: list[Upload]
    class_list: ClassList
    sheet: Path | None
    sheet_saved_at: int
    typed: dict[Cell, Value]
    """What the sheet holds."""
    sources: dict[str, str]


def project_names(course: Course) -> set[str]:
    """The top-level names of a student's project."""
    return {path.partition("/")[0] for name in course.ids for path in course.load(name).starter}


def read_entries(course: Course, options: BatchOptions, register: Register) -> list[Entry]:
    rosters = [read_roster(path, with_dates=False) for path in options.rosters]
    not_students = {key for roster in rosters for key in roster.test_students}
    listed = {person.id for roster in rosters for person in roster.people}
    assignment = options.assignment or register.assignment
    entries = read_download(options.download, project_names(course), listed | not_students, assignment)
    belonging.keep_ids(entries, register)
    return [entry for entry in entries if not (entry.layout == "canvas" and entry.id in not_students)] or entries


def make_plan(course: Course, options: BatchOptions, entries: list[Entry], register: Register, log: Log) -> Plan:
    rubric_path = find_rubric(course, options.assignment, options.rubric, islice(_readable(entries), SAMPLES))
    loaded, rubric = choose_rubric(course, options.assignment, rubric_path)
    if register.assignment not in (None, loaded.id):
        raise GraderError(f"{options.out} holds the grades and marks of {register.assignment}. Choose another --out.")
    if not options.is_same_class:
        belonging.require_same_class(entries, options.download, register, options.out)
    rosters = [read_roster(path, with_dates=rubric.late is not None) for path in options.rosters]
    uploads = [Upload.plan(roster, loaded.id, options.column) for roster in rosters if roster.platform]
    people = enrol(rosters, entries)
    if rubric.late:
        take_their_dates(people, entries)
    require_comparable_dates(people, rubric)
    class_list = ClassList({entry.id: entry.name for entry in entries}, people, register)
    sheet = marks.find_marks(OutputFolder(options.out), options.marks)
    saved_at = sheet.stat().st_mtime_ns if sheet else 0
    typed = marks.read_marks(sheet, rubric, class_list, register, log) if sheet else {}
    sources = {str(path.resolve()): digest(path.read_bytes()) for path in (rubric_path, *options.rosters)}
    return Plan(
        options, register, loaded, rubric, entries, people, uploads, class_list, sheet, saved_at, typed, sources
    )


def _readable(entries: Sequence[Entry]) -> Iterator[Files]:
    for entry in entries:
        with contextlib.suppress(RefusedError):
            yield entry.read()
