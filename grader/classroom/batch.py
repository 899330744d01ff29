"""Grades a class. Everything that a person typed is read, and may be refused, before any student code runs."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from grader.classroom import changes, dashboard, exports, marks
from grader.classroom.download import Entry, read_download
from grader.classroom.records import Job, Record, Recorder, folder_names
from grader.classroom.roster import Person, days_late, enrol, read_roster
from grader.classroom.standings import Standing, standings
from grader.course.course import Course
from grader.course.recognition import choose_rubric
from grader.course.rubric import Rubric
from grader.errors import GraderError, RefusedError
from grader.grading.exam import Exam, open_exam
from grader.grading.scoring import ByHand
from grader.grading.workers import in_workers
from grader.reports.files import write_whole
from grader.submission.source import Source
from grader.submission.tree import as_sources
from grader.text import Language

SAMPLES = 7
"""How many hand-ins vote on which assignment this is."""


@dataclass(frozen=True)
class Request:
    download: Path
    out: Path
    assignment: str | None = None
    rubric: Path | None = None
    rosters: Sequence[Path] = ()
    marks: Path | None = None
    column: str | None = None
    language: Language | None = None
    jobs: int = 1
    trust: bool = False


@dataclass
class Summary:
    everyone: list[Standing]
    ran: int
    handins: int
    moved: list[tuple[Standing, str]]
    concerns: list[dashboard.Concern]
    remarks: list[str]
    files: list[Path] = field(default_factory=list)


def run_batch(course: Course, request: Request, progress: Callable[[int, int], None]) -> Summary:
    out, earlier = request.out, changes.last_run(request.out)
    request = _with_remembered(request, earlier)
    project = {path.partition("/")[0] for name in course.ids for path in course.material(name).starter}
    listed = {person.id for path in request.rosters for person in read_roster(path, with_dates=False).people}
    entries = read_download(request.download, project, listed)
    material, rubric = choose_rubric(
        course, request.assignment, request.rubric, islice(_readable(entries), SAMPLES)
    )
    if earlier.get("assignment", material.id) != material.id:
        raise GraderError(
            f"{out} holds the grades and marks of {earlier['assignment']}. Choose another --out."
        )
    rosters = [read_roster(path, with_dates=rubric.late is not None) for path in request.rosters]
    uploads = [
        exports.Upload.plan(roster, material.id, request.column) for roster in rosters if roster.platform
    ]
    people = enrol(rosters, entries)
    members: dict[str, list[Person]] = {entry.id: [] for entry in entries}
    for person in people:
        if person.entry:
            members[person.entry.id].append(person)
    behind = {key: [person.id for person in team] for key, team in members.items()}
    sheet = marks.find_marks(out, request.marks)
    typed = marks.read_marks(sheet, rubric, behind, {person.id for person in people}) if sheet else {}
    folders = folder_names(entries)
    jobs = [
        _job(each, members[each.id], folders[each.id], typed.get(each.id, marks.Typed()), rubric)
        for each in entries
    ]

    private = [request.download, out, *request.rosters, *filter(None, (request.rubric, sheet))]
    with open_exam(material, rubric, language=request.language, trust=request.trust, private=private) as exam:
        records: dict[str, Record] = {}
        ran = 0
        for job, (record, did_run) in in_workers(exam, Recorder(exam, out), jobs, request.jobs):
            records[job.entry.id], ran = record, ran + did_run
            progress(len(records), len(jobs))

    everyone = standings(people, records, folders, typed)
    moved, concerns = list(changes.moved(earlier, everyone)), dashboard.concerns(everyone, bool(rosters))
    summary = Summary(
        everyone, ran, len(entries), moved, concerns, list(_remarks(rubric, jobs, people, uploads))
    )
    if not (request.marks or marks.find_marks(out)):  # looked for again, in case it was typed in meanwhile
        absent = {
            marks.member(each.id) if each.id in members else each.id: each.name
            for each in people
            if not each.entry
        }
        marks.write_blank(out, {entry.id: entry.name for entry in entries} | absent, rubric)
    summary.files = [
        *_write_class_files(exam, out, summary, uploads, entries, folders),
        sheet or out / "marks.xlsx",
    ]
    remembered = {"rosters": [str(path.resolve()) for path in request.rosters], "column": request.column}
    remembered |= {
        name: str(path.resolve()) for name in ("rubric", "marks") if (path := getattr(request, name))
    }
    changes.save_run(out, everyone, assignment=material.id, language=request.language, **remembered)
    return summary


def _with_remembered(request: Request, earlier: Mapping[str, Any]) -> Request:
    """Leaving an option out of a rerun must not drop the marks, the roster or the rubric."""
    paths = {
        name: getattr(request, name) or (name in earlier and Path(earlier[name])) or None
        for name in ("rubric", "marks")
    }
    return dataclasses.replace(
        request,
        rosters=request.rosters or [Path(path) for path in earlier.get("rosters", [])],
        column=request.column or earlier.get("column"),
        language=request.language or earlier.get("language"),
        rubric=paths["rubric"],
        marks=paths["marks"],
    )


def _remarks(
    rubric: Rubric, jobs: Sequence[Job], people: Sequence[Person], uploads: Sequence[exports.Upload]
) -> Iterator[str]:
    has_dates = any(each.submitted or each.late_by is not None for each in people)
    if rubric.late and not has_dates and jobs[0].entry.layout != "canvas":
        yield "Nothing says when work was handed in, so only `days_late` in the marks sheet makes it late."
    if not rubric.late and any(job.by_hand.days_late != 0 for job in jobs):
        yield "Some work is late, which costs nothing: the rubric has no `late` policy."
    for upload in uploads:
        heading = upload.roster.sheet.headings[upload.column]
        yield f"{upload.roster.platform}-grades.csv has the grades under `{heading}`."
        for maximum in {each for each in upload.maxima.values() if each and each != rubric.total}:
            yield f"They are scaled to be out of {float(maximum):g}."


def _readable(entries: Sequence[Entry]) -> Iterator[dict[str, Source]]:
    for entry in entries:
        with contextlib.suppress(RefusedError):
            yield as_sources(entry.read())


def _job(entry: Entry, members: Sequence[Person], folder: str, row: marks.Typed, rubric: Rubric) -> Job:
    late = days_late(entry, members, rubric.late.deadline if rubric.late else None, row)
    return Job(entry, folder, ByHand(row.marks, late, row.override, row.reason, row.comment), row.use)


def _write_class_files(
    exam: Exam,
    out: Path,
    summary: Summary,
    uploads: Sequence[exports.Upload],
    entries: Sequence[Entry],
    folders: Mapping[str, str],
) -> list[Path]:
    everyone = summary.everyone
    files = {"grades.csv": exports.grades_csv(everyone, exam.rubric)}
    files |= {
        f"{each.roster.platform}-grades.csv": each.filled(everyone, exam.rubric.total) for each in uploads
    }
    if exam.rubric.manual:
        files["answers.html"] = dashboard.render_answers(exam, everyone).encode()
    names = list(files)
    if any(entry.layout == "moodle" for entry in entries):
        reports = {key: out / "students" / folder / "report.html" for key, folder in folders.items()}
        exports.write_feedback(out / "moodle-feedback.zip", entries, reports)
        names.append("moodle-feedback.zip")
    files["index.html"] = dashboard.render_index(
        exam, everyone, summary.concerns, moved=summary.moved, files=names
    ).encode()
    for name in {"moodle-grades.csv", "canvas-grades.csv", "moodle-feedback.zip", "answers.html"} - set(
        names
    ):
        (out / name).unlink(missing_ok=True)  # an earlier run's, which would now be wrong
    for name, content in files.items():
        write_whole(out / name, content)
    return [out / name for name in ("index.html", *names)]
