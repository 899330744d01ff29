"""Grades a class, and writes the files that are about all of it."""

import contextlib
import shlex
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from filelock import FileLock

from grader.classroom.grading.cache import STATE, CachedGrader, Job, Record
from grader.classroom.grading.cluster import connected
from grader.classroom.grading.running import run_handin
from grader.classroom.intake import marks
from grader.classroom.options import BatchOptions
from grader.classroom.overview import save_overview
from grader.classroom.plan import Plan, make_plan
from grader.classroom.publishing import dashboard, exports, grade_changes
from grader.classroom.publishing.concerns import Concern, concerns
from grader.classroom.publishing.gradebook import GradebookRow, gradebook
from grader.classroom.similarity import pairs
from grader.classroom.store.register import REGISTER, Known, Register, Version, read_register
from grader.course.course import BUNDLED, Course, find_course
from grader.errors import GraderError
from grader.grading.context import Context, open_context
from grader.grading.workers import in_workers
from grader.reports.output import OutputFolder

INDEX, GRADES, ANSWERS, SIMILAR = "index.html", "grades.csv", "answers.html", "similarity.csv"
LOCK = f"{STATE}/lock"
FEEDBACK, REPORTS = "moodle-feedback.zip", "reports.zip"
OPTIONAL_FILES = ("moodle-grades.csv", "canvas-grades.csv", ANSWERS, FEEDBACK)


@dataclass
class Summary:
    everyone: list[GradebookRow]
    ran: int
    handins: int
    moved: list[tuple[GradebookRow, str]]
    concerns: list[Concern]
    remarks: list[str]
    files: list[Path] = field(default_factory=list)

    @property
    def lacks_torch(self) -> bool:
        return any(flag.is_for_lack_of_torch for each in self.everyone if each.record for flag in each.record.flags)


def run_batch(course: Course, options: BatchOptions, progress: Callable[[int, int], None]) -> Summary:
    """It waits for any other run in the same folder, such as the desk's."""
    is_known = (options.out / REGISTER).exists()
    with FileLock(options.out / LOCK) if is_known else contextlib.nullcontext():
        return _run(course, options, progress)


def run_again(out: Path, course: Path | None, trust: bool) -> None:
    """As the folder's last run was. That is read only once any other has ended, since it may bring a new download."""
    with FileLock(out / LOCK):
        register = read_register(out)
        if register.download is None or not Path(register.download).exists():
            raise GraderError(
                f"The download is no longer at {register.download}. Run `grader batch` with the same --out."
            )
        options = BatchOptions(Path(register.download), out, register.options.get("assignment"), trust=trust)
        _run(find_course(course or Path(register.course or BUNDLED)), options, lambda _done, _total: None)


def _run(course: Course, options: BatchOptions, progress: Callable[[int, int], None]) -> Summary:
    out, register = OutputFolder(options.out), read_register(options.out)
    options = options.completed_by(register.options)
    _require_inputs_apart(options)
    plan = make_plan(course, options, register, out)
    out.claim([INDEX, *_class_files(plan)])
    _note_start(register, options, plan)
    register.course = None if course.root == BUNDLED else str(course.root)

    private = [
        options.download,
        out.path,
        *options.rosters,
        *options.earlier,
        *filter(None, (options.rubric, plan.sheet)),
    ]
    records: dict[str, Record] = {}
    ran = 0
    # With a cluster no code runs here, so this machine need not be able to confine any.
    trust = options.trust or bool(options.cluster)
    with open_context(plan.loaded, plan.rubric, language=options.language, trust=trust, private=private) as context:
        earlier = [
            each for path in options.earlier for each in pairs.of_an_earlier_year(context, path, plan.project, out.path)
        ]
        register.save(out.path)
        for job, (record, did_run) in _graded(context, plan, options, out):
            records[job.entry.id], ran = record, ran + did_run
            progress(len(records), len(plan.jobs))

    folders = {job.entry.id: job.folder for job in plan.jobs}
    everyone = gradebook(plan.people, records, folders, plan.decisions.rows, plan.holds)
    similarity = pairs.find_similar(context, [*pairs.of_this_year(everyone), *earlier], out.path)
    out.write(SIMILAR, pairs.similarity_csv(similarity))
    needs = concerns(everyone, plan, similarity, bool(options.rosters))
    moved = list(grade_changes.moved(out.path, everyone))
    summary = Summary(everyone, ran, len(records), moved, needs, list(plan.remarks()))
    if not (options.marks or marks.find_marks(out)):  # looked for again, in case it was typed in meanwhile
        marks.write_blank(out, plan.blank_rows, plan.rubric)
    summary.files = [*_write_class_files(context, plan, summary, out), plan.sheet or out.path / marks.BLANK]
    grade_changes.save_grades(out.path, everyone)
    _note_end(register, plan, records)
    register.save(out.path)
    save_overview(context, plan, everyone, needs, _class_files(plan), out.path)
    out.tidy()
    return summary


def _graded(
    context: Context, plan: Plan, options: BatchOptions, out: OutputFolder
) -> Iterator[tuple[Job, tuple[Record, bool]]]:
    if options.cluster is None:
        grader = CachedGrader(context, out, partial(run_handin, context), options.trust)
        yield from in_workers(context, grader, plan.jobs, options.jobs)
        return
    with connected(options.cluster, context, options.trust) as cluster:
        yield from cluster.map(CachedGrader(context, out, cluster.run, options.trust), plan.jobs)


def _require_inputs_apart(options: BatchOptions) -> None:
    outputs = {(options.out / name).resolve() for name in (INDEX, GRADES, SIMILAR, REPORTS, *OPTIONAL_FILES)}
    for path in (options.download, *options.rosters, options.marks, options.rubric):
        if path and path.resolve() in outputs:
            raise GraderError(f"{path} is read by this run, which would also write it. Copy it to another name.")


def _note_start(register: Register, options: BatchOptions, plan: Plan) -> None:
    register.assignment, register.download = plan.loaded.id, str(options.download)
    register.options = options.to_remember
    sources = {job.entry.source for job in plan.jobs}
    for known in register.handins.values():
        known.source = "" if known.source in sources else known.source
    for entry in (job.entry for job in plan.jobs):
        known = register.handins.setdefault(entry.id, Known([]))
        known.names, known.source = list(dict.fromkeys([*known.names, entry.name])), entry.source


def _note_end(register: Register, plan: Plan, records: Mapping[str, Record]) -> None:
    """The pages now show these versions, so the next marks are typed for them."""
    for key, record in records.items():
        register.handins[key].version = record.version
    for person in plan.people:
        register.people[person.id] = records[person.entry.id].version if person.entry else Version()


def _class_files(plan: Plan) -> list[str]:
    """Those that the class page links to."""
    is_from_moodle = any(job.entry.can_take_moodle_feedback for job in plan.jobs)
    answers = [ANSWERS] if plan.rubric.manual else []
    feedback = [FEEDBACK] if is_from_moodle else []
    return [GRADES, *(upload.name for upload in plan.uploads), *answers, *feedback, REPORTS, SIMILAR]


def _write_class_files(context: Context, plan: Plan, summary: Summary, out: OutputFolder) -> list[Path]:
    everyone, names = summary.everyone, _class_files(plan)
    for name in OPTIONAL_FILES:
        if name not in names:
            out.discard(name)  # an earlier run's, which would now be wrong
    out.write(GRADES, exports.grades_csv(everyone, plan.rubric))
    for upload in plan.uploads:
        out.write(upload.name, upload.filled(everyone, plan.rubric.total))
    if ANSWERS in names:
        with out.writing(ANSWERS) as draft, draft.open("w", encoding="utf-8") as page:
            page.writelines(dashboard.render_answers(context, everyone, out.path))
    if FEEDBACK in names:
        exports.write_reports_zip(out, FEEDBACK, exports.moodle_feedback(everyone))
    exports.write_reports_zip(out, REPORTS, exports.by_student(everyone))
    extras = {
        "moved": summary.moved,
        "files": names,
        "command": shlex.join(["grader", "mark", str(out.path.resolve())]),
    }
    out.write(INDEX, dashboard.render_index(context, everyone, summary.concerns, **extras).encode())
    return [out.path / name for name in (INDEX, *names)]
