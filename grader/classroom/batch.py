"""A batch: it reads what the instructor brought, grades the class, and then publishes it."""

import contextlib
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from grader.classroom import migration
from grader.classroom.grading.cache import CachedGrader, discard_old_records, folder_names
from grader.classroom.intake import marks
from grader.classroom.intake.download import Entry
from grader.classroom.intake.importing import import_cells
from grader.classroom.options import BatchOptions
from grader.classroom.plan import Plan, make_plan, project_names, read_entries
from grader.classroom.publishing import exports, publish
from grader.classroom.publishing.concerns import Concern
from grader.classroom.publishing.gradebook import Gradebook, GradebookRow
from grader.classroom.similarity import pairs
from grader.classroom.store.changes import RowKey
from grader.classroom.store.database import FORMAT, Store
from grader.classroom.store.decisions import Decisions
from grader.classroom.store.graded import GRADED_CLASS, GradedClass, HandIn, Record, UnitOutline
from grader.classroom.store.log import Log
from grader.classroom.store.register import LONG_AGO, Known, Version, digest
from grader.course.course import BUNDLED, Course
from grader.errors import GraderError
from grader.places.choosing import open_place
from grader.places.place import Place
from grader.reports.output import OutputFolder
from grader.text import Translator

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Summary:
    plan: Plan
    book: Gradebook
    ran: int
    """For how many hand-ins student code had to run."""
    concerns: list[Concern]
    moved: list[tuple[GradebookRow, str]]

    @property
    def lacks_torch(self) -> bool:
        flags = (flag for each in self.book.graded.handins.values() for flag in each.record.flags)
        return any(flag.is_for_lack_of_torch for flag in flags)


def run_batch(course: Course, options: BatchOptions, progress: Progress) -> Summary:
    """A call that is refused leaves no new folder behind."""
    store = Store(options.out)
    first_plan = None if options.out.exists() else _plan(course, options, store)
    with _only_run_in(options.out):
        plan = first_plan if first_plan and not store.format else _plan(course, options, store)
        _start(plan, store)
        records, ran = _grade(plan, store, progress)
        summary = _conclude(plan, store, records, ran)
        for handin in summary.book.graded.handins.values():
            discard_old_records(options.out, handin.folder, handin.record)
        return summary


def prepare_for_marking(out: Path, course: Path | None) -> None:
    """Makes sure that the folder holds a graded class. It runs no student code."""
    store = Store(out)
    store.recreate_if_gone()
    if _holds_a_graded_class(store):
        return
    if not (out / publish.LOCK).exists() and not (out / exports.GRADES).exists():
        advice = "Give the folder that `grader batch` wrote, which holds grades.csv."
        raise GraderError(f"{out} is not the output folder of a batch. {advice}")
    with _only_run_in(out):
        if stored := migration.stored_grading(store, course):
            plan, records = stored
            _start(plan, store)
            _conclude(plan, store, records, ran=0)
    if not _holds_a_graded_class(store):
        advice = "Run `grader batch` with this folder as --out, and then open the desk."
        raise GraderError(f"{out} holds no verdicts that can be used. {advice}")


def _holds_a_graded_class(store: Store) -> bool:
    return store.format == FORMAT and (store.out / GRADED_CLASS).exists()


@contextlib.contextmanager
def _only_run_in(out: Path) -> Iterator[None]:
    lock = FileLock(out / publish.LOCK)
    try:
        lock.acquire(timeout=2)
    except Timeout:
        print(f"Waiting for another run in {out} to end.", file=sys.stderr, flush=True)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _plan(course: Course, options: BatchOptions, store: Store) -> Plan:
    store.recreate_if_gone()
    is_current = store.format == FORMAT
    register = store.read_register() if is_current else migration.old_register(store)
    options = options.completed_by(register.options)
    outputs = {(options.out / name).resolve() for name in (*publish.ALWAYS_WRITTEN, *publish.OPTIONAL_FILES)}
    for path in (options.download, *options.rosters, options.marks, options.rubric):
        if path and path.resolve() in outputs:
            raise GraderError(f"{path} is read by this run, which would also write it. Copy it to another name.")
    entries = read_entries(course, options, register)
    plan = make_plan(course, options, entries, register, store.read_log() if is_current else Log())
    has_feedback = any(entry.layout == "moodle" and entry.id.isdigit() for entry in entries)
    OutputFolder(options.out).claim([publish.INDEX, *publish.class_files(plan.rubric, plan.uploads, has_feedback)])
    return plan


def _start(plan: Plan, store: Store) -> None:
    """Stores the hand-ins' ids, and what is new in the marks sheet."""
    register, options = plan.register, plan.options
    if store.format != FORMAT:
        migration.create_store(plan, store)
    register.assignment, register.download = plan.loaded.id, str(options.download)
    register.options = options.to_remember
    register.course = None if plan.loaded.course.root == BUNDLED else str(plan.loaded.course.root)
    sources = {entry.source for entry in plan.entries}
    for known in register.handins.values():
        known.source = "" if known.source in sources else known.source
    for entry in plan.entries:
        known = register.handins.setdefault(entry.id, Known([]))
        known.names, known.source = list(dict.fromkeys([*known.names, entry.name])), entry.source
    store.save_register(register)
    if plan.sheet:
        import_cells(store, plan.typed, plan.rubric, register, partial(_version_now, plan))


def _version_now(plan: Plan, row: RowKey) -> Version:
    """For a person, that of their own upload, or else of a teammate's."""
    key = row.id
    if row.is_member:
        person = next(each for each in plan.people if each.id == row.id)
        teammates = (each for each in plan.people if each.upload and person.team and each.team == person.team)
        key = person.upload or next(teammates, person).upload
    return next((entry.version for entry in plan.entries if entry.id == key), Version())


def _grade(plan: Plan, store: Store, progress: Progress) -> tuple[dict[str, Record], int]:
    options, records, ran = plan.options, dict[str, Record](), 0
    loaded, project, earlier = plan.loaded, project_names(plan.loaded.course), list[pairs.Compared]()
    settings: dict[str, Any] = {"private": options.private, "cluster": options.cluster, "jobs": options.jobs}
    with open_place(loaded, plan.rubric, language=options.language, trust=options.trust, **settings) as place:
        for download in options.earlier:
            earlier += pairs.of_an_earlier_year(place.context, download, project, store.out)
        for entry, (record, did_run) in _graded(place, plan, store):
            records[entry.id], ran = record, ran + did_run
            progress(len(records), len(plan.entries))
    pairs.find_similar(place.context, [*pairs.of_this_year(plan.people, records), *earlier], OutputFolder(store.out))
    return records, ran


def _graded(place: Place, plan: Plan, store: Store) -> Iterator[tuple[Entry, tuple[Record, bool]]]:
    folders, decisions = folder_names(plan.entries), Decisions(store.read_log(), plan.rubric, plan.register)
    grader = CachedGrader(place.context, OutputFolder(store.out), decisions, place.run, plan.options.trust)
    return place.map(lambda entry: grader.grade(entry, folders[entry.id]), plan.entries)


def _conclude(plan: Plan, store: Store, records: Mapping[str, Record], ran: int) -> Summary:
    """Stores the graded class, and publishes it."""
    graded, sheet = _as_a_class(plan, records), marks.find_marks(OutputFolder(store.out), plan.options.marks)
    if sheet and sheet.stat().st_mtime_ns != plan.sheet_saved_at:  # it was typed in meanwhile, for the last run's pages
        cells = marks.read_marks(sheet, plan.rubric, plan.class_list, plan.register, store.read_log())
        import_cells(store, cells, plan.rubric, plan.register, partial(_version_now, plan))
    with FileLock(store.out / publish.GRADES_LOCK):
        _note_as_shown(plan, graded)
        book = Gradebook(graded, Decisions(store.read_log(), plan.rubric, plan.register))
        plan.register.people |= {row.person.id: row.version for row in book.rows}
        store.save_register(plan.register)
        graded.save(store.out)
        exports.write_grade_files(book, out := OutputFolder(store.out))
    if sheet is None:
        names = {RowKey(key): marked.name for key, marked in book.handins.items()}
        names |= {RowKey(row.person.id, is_member=True): row.person.name for row in book.rows if row.may_be_apart}
        marks.write_sheet(out, names, plan.class_list, plan.rubric, book.decisions.log)
    needs, moved = publish.write_pages(book, out, plan.options.jobs)
    with FileLock(store.out / publish.GRADES_LOCK):
        out.tidy()
    return Summary(plan, book, ran, needs, moved)


def _note_as_shown(plan: Plan, graded: GradedClass) -> None:
    """The pages will show these versions and these points, so the next marks are typed for them."""
    register = plan.register
    now = datetime.now(UTC) if register.people else LONG_AGO
    for key, handin in graded.handins.items():
        known, record = register.handins[key], handin.record
        if known.version != record.version:
            known.version, known.since = record.version, now
        register.contents[digest(*record.version)] = record.contents
    register.points = {name: item.points for name, item in (plan.rubric.units | plan.rubric.manual).items()}


def _as_a_class(plan: Plan, records: Mapping[str, Record]) -> GradedClass:
    options, rubric, assignment = plan.options, plan.rubric, plan.loaded.assignment
    translate = Translator(options.language or rubric.language, plan.loaded.catalogues)
    folders = folder_names(plan.entries)
    units = {}
    for unit in (each for each in assignment.units.values() if each.id in rubric.units):
        checks = {each.name: (translate.gettext(each.title), each.kind) for each in unit.checks if rubric.runs(each)}
        units[unit.id] = UnitOutline(translate.gettext(unit.title), checks)
    handins = {
        entry.id: HandIn(entry.id, entry.name, entry.layout, entry.is_late, folders[entry.id], records[entry.id])
        for entry in plan.entries
    }
    title, was_trusted = translate.gettext(assignment.title), options.trust and not options.cluster
    return GradedClass(
        title, translate.language, rubric, units, handins, plan.people, plan.uploads, was_trusted, plan.sources
    )
