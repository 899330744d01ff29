"""What a batch leaves for the marking desk: the class as of its last run."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from grader.classroom.grading.cache import STATE, Job, Record
from grader.classroom.intake.marks import MarksRow, RowKey
from grader.classroom.plan import Plan
from grader.classroom.publishing.concerns import ALIKE, HOLDS, Concern
from grader.classroom.publishing.decisions import Conflict, as_text
from grader.classroom.publishing.gradebook import GradebookRow
from grader.classroom.publishing.holds import Hold
from grader.classroom.store.register import Version
from grader.classroom.written.figures import Figure
from grader.course.rubric import Exact
from grader.grading.context import Context
from grader.reports.output import write_whole
from grader.results import Flag
from grader.text import Language, joined

OVERVIEW = f"{STATE}/desk.json"


@dataclass(frozen=True)
class Item:
    """A unit or a question."""

    title: str
    points: Exact
    target: float | None = None
    has_a_figure: bool = False


@dataclass(frozen=True)
class Student:
    id: str
    name: str
    score: float | None
    handin: str | None
    version: Version
    is_stale: bool
    """Their work has changed since they were given a grade of their own."""
    conflicts: list[Conflict]


@dataclass(frozen=True)
class HandIn:
    id: str
    name: str
    folder: str
    version: Version
    units: dict[str, float | None]
    flags: tuple[Flag, ...]
    figures: dict[str, Figure]
    hold: str
    """Why the grade waits, and what to do."""
    can_be_confirmed: bool
    days_late: float | None
    on_the_sheet: dict[str, str]
    """Its marks there."""
    conflicts: list[Conflict]


@dataclass(frozen=True)
class Need:
    title: str
    advice: str
    items: list[tuple[list[str], str]]
    """The students' ids, and the detail."""


@dataclass(frozen=True)
class Overview:
    title: str
    language: Language
    total: Exact
    units: dict[str, Item]
    questions: dict[str, Item]
    has_a_late_policy: bool
    deadline: str
    students: dict[str, Student]
    handins: dict[str, HandIn]
    needs: list[Need]
    suspects: int
    """How many pairs are much alike."""
    files: list[str]
    last_change: int
    """The last of the desk's changes that these grades include."""


_JSON = TypeAdapter(Overview)


def read_overview(out: Path) -> Overview:
    return _JSON.validate_json((out / OVERVIEW).read_bytes())


def save_overview(
    context: Context,
    plan: Plan,
    everyone: Sequence[GradebookRow],
    concerns: Sequence[Concern],
    files: list[str],
    out: Path,
) -> None:
    rubric, translate, late = plan.rubric, context.translate, plan.rubric.late
    records = {row.person.entry.id: row.record for row in everyone if row.person.entry and row.record}
    overview = Overview(
        title=translate.gettext(context.loaded.assignment.title),
        language=translate.language,
        total=rubric.total,
        units={unit.id: Item(translate.gettext(unit.title), rubric.units[unit.id].points) for unit in context.units},
        questions={
            name: Item(item.title or name, item.points, item.target, bool(item.figure))
            for name, item in rubric.manual.items()
        },
        has_a_late_policy=late is not None,
        deadline=late.deadline.isoformat() if late and late.deadline else "",
        students={row.person.id: _student(row, plan) for row in everyone},
        handins={
            job.entry.id: _handin(context, plan, job, records[job.entry.id])
            for job in plan.jobs
            if job.entry.id in records
        },
        needs=[_need(context, concern) for concern in concerns if not concern.is_elsewhere_at_the_desk],
        suspects=sum(len(concern.items) for concern in concerns if concern.title == ALIKE),
        files=files,
        last_change=plan.decisions.book.last_id,
    )
    write_whole(out / OVERVIEW, _JSON.dump_json(overview))


def _student(row: GradebookRow, plan: Plan) -> Student:
    person, own_row = row.person, RowKey(row.person.id, is_member=True)
    return Student(
        person.id,
        person.label,
        row.score,
        person.entry.id if person.entry else None,
        row.record.version if row.record else Version(),
        is_stale=plan.holds.get(own_row) is Hold.CHANGED,
        conflicts=plan.decisions.conflicts.get(own_row, []),
    )


def _handin(context: Context, plan: Plan, job: Job, record: Record) -> HandIn:
    row, days_late = RowKey(job.entry.id), job.by_hand.days_late
    hold = plan.holds.get(row)
    return HandIn(
        job.entry.id,
        job.name,
        job.folder,
        record.version,
        record.units,
        record.flags,
        record.figures,
        hold=context.translate(joined(HOLDS[hold], ". ")) if hold in HOLDS else "",
        can_be_confirmed=hold in (Hold.CHANGED, Hold.RIVALS, Hold.DRAFT),
        days_late=None if days_late is None else float(days_late),
        on_the_sheet={name: as_text(mark) for name, mark in plan.decisions.sheet.get(row, MarksRow()).marks.items()},
        conflicts=plan.decisions.conflicts.get(row, []),
    )


def _need(context: Context, concern: Concern) -> Need:
    translate = context.translate
    items = [([row.person.id for row in people], translate(detail)) for people, detail in concern.items]
    return Need(translate(concern.title), translate(concern.advice), items)
