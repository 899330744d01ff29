"""The list of students, and the page of one, on which whatever holds a grade is settled."""

from datetime import timedelta

import flask

from grader.classroom.intake.enrolment import teams_of
from grader.classroom.publishing.concerns import FLAGS, HOLDS, conflict_in_words, open_flags
from grader.classroom.publishing.gradebook import GradebookRow, Marked
from grader.classroom.publishing.holds import Hold
from grader.classroom.publishing.publish import Report
from grader.classroom.store.graded import Record
from grader.classroom.written.kept import kept_paths
from grader.desk import views
from grader.desk.pages import history
from grader.desk.pages.code import code_pane
from grader.desk.queue import what_changed
from grader.desk.views import desk, found, page, roll
from grader.scoring.rounding import rounded, total_of

pages = flask.Blueprint("students", __name__)


@pages.get("/students")
def everyone() -> str:
    rows = roll().students
    return page(
        "students.html", rows=[rows[key] for key in (sorted(rows) if views.hides_names() else rows)], holds=HOLDS
    )


@pages.get("/student/<key>")
def student(key: str) -> str:
    row, book = found(roll().students.get(key)), roll().book
    team = next((each for each in teams_of(book.graded.people) if row.person in each), [row.person])
    uploads = {person.upload: (person, book.handins[person.upload]) for person in team if person.upload}
    return page(
        "student.html",
        row=row,
        members=[row, *(each for each in book.rows if each.person in team and each is not row)],
        uploads=list(uploads.values()),
        earned=_earned,
        **(_about(row.marked, row) if row.marked else {}),
        **history.IN_WORDS,
        flags=FLAGS,
        holds=HOLDS,
        Hold=Hold,
        conflict_in_words=conflict_in_words,
        what_changed=what_changed,
    )


def _about(marked: Marked, row: GradebookRow) -> dict[str, object]:
    days = marked.by_hand.days_late
    return {
        "paths": kept_paths(desk().out / marked.handin.record.state),
        "code": code_pane(marked, flask.request.args.get("code", type=int)),
        "open_flags": open_flags(roll().book, marked),
        "alternatives": marked.handin.alternatives(desk().out),
        "delay": None if days is None else timedelta(days=float(days)),
        "report": Report(marked, row.by_hand).stamp,
    }


def _earned(record: Record) -> float:
    """By its checks alone."""
    return rounded(total_of(each.points for each in record.subtotals.values()).earned)
