"""Grades a class, and writes the files that are about all of it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from grader.classroom import changes, dashboard, exports, marks
from grader.classroom.plan import Plan, make_plan
from grader.classroom.records import Record, Recorder
from grader.classroom.request import Request
from grader.classroom.standings import Standing, standings
from grader.course.course import Course
from grader.grading.exam import Exam, open_exam
from grader.grading.workers import in_workers
from grader.reports.files import write_whole

FEEDBACK = "moodle-feedback.zip"
OPTIONAL_FILES = {"moodle-grades.csv", "canvas-grades.csv", "answers.html", FEEDBACK}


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
    request = request.completed_by(earlier)
    plan = make_plan(course, request, earlier.get("assignment"))

    private = [request.download, out, *request.rosters, *filter(None, (request.rubric, plan.sheet))]
    records: dict[str, Record] = {}
    ran = 0
    with open_exam(plan.material, plan.rubric, language=request.language, trust=request.trust, private=private) as exam:
        for job, (record, did_run) in in_workers(exam, Recorder(exam, out), plan.jobs, request.jobs):
            records[job.entry.id], ran = record, ran + did_run
            progress(len(records), len(plan.jobs))

    everyone = standings(plan.people, records, {job.entry.id: job.folder for job in plan.jobs}, plan.typed)
    moved, concerns = list(changes.moved(earlier, everyone)), dashboard.concerns(everyone, bool(request.rosters))
    summary = Summary(everyone, ran, len(records), moved, concerns, list(plan.remarks()))
    if not (request.marks or marks.find_marks(out)):  # looked for again, in case it was typed in meanwhile
        marks.write_blank(out, plan.blank_rows, plan.rubric)
    summary.files = [*_write_class_files(exam, plan, summary, out), plan.sheet or out / "marks.xlsx"]
    changes.save_run(out, everyone, assignment=plan.material.id, **request.to_remember)
    return summary


def _write_class_files(exam: Exam, plan: Plan, summary: Summary, out: Path) -> list[Path]:
    everyone = summary.everyone
    files = {"grades.csv": exports.grades_csv(everyone, plan.rubric)}
    files |= {upload.name: upload.filled(everyone, plan.rubric.total) for upload in plan.uploads}
    if plan.rubric.manual:
        files["answers.html"] = dashboard.render_answers(exam, everyone).encode()
    names = list(files)
    if from_moodle := [job for job in plan.jobs if job.entry.layout == "moodle" and job.entry.id.isdigit()]:
        reports = [(job.entry, out / "students" / job.folder / "report.html") for job in from_moodle]
        exports.write_feedback(out / FEEDBACK, reports)
        names.append(FEEDBACK)
    index = dashboard.render_index(exam, everyone, summary.concerns, moved=summary.moved, files=names)
    for name, content in (files | {"index.html": index.encode()}).items():
        write_whole(out / name, content)
    for name in OPTIONAL_FILES - set(names):
        (out / name).unlink(missing_ok=True)  # an earlier run's, which would now be wrong
    return [out / name for name in ("index.html", *names)]
