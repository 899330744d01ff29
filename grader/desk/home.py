"""The desk's first page, the marker's settings, and the history of changes."""

from urllib.parse import quote

import flask

from grader.classroom.store.markbook import Change, Kind
from grader.desk import views
from grader.desk.handins import OF_A_MEMBER
from grader.desk.marking import Queue
from grader.desk.state import token
from grader.desk.views import RefusalError, desk, found, marker, page, roll
from grader.text import _

pages = flask.Blueprint("home", __name__)
CHANGES_ON_A_PAGE = 100
KINDS = {
    Kind.MARK: _("Mark"),
    Kind.COMMENT: _("Reusable comment"),
    Kind.UNIT: _("Points of a unit"),
    Kind.OVERRIDE: _("Grade"),
    Kind.MEMBER_OVERRIDE: _("Grade"),
    Kind.CONFIRMATION: _("Confirmation"),
    Kind.MEMBER_CONFIRMATION: _("Confirmation"),
    Kind.REMARK: _("Comment on the whole"),
    Kind.EXTENSION: _("Extension"),
    Kind.DAYS_LATE: _("Days late"),
    Kind.USE: _("File to grade"),
    Kind.NAME: _("Accepted name"),
    Kind.SEEN: _("Similar pair looked at"),
    Kind.OVERRULED: _("Value of the sheet that does not count"),
}
ONLY_TICKS = (Kind.CONFIRMATION, Kind.MEMBER_CONFIRMATION, Kind.SEEN)


@pages.get("/")
def first() -> str:
    return page("home.html", queues=[Queue(name, roll(), desk().book) for name in roll().overview.questions])


@pages.get("/students")
def students() -> str:
    return page("students.html")


@pages.get("/status")
def status() -> dict[str, str]:
    """With `place`, the marker is still at that answer. With `wait`, it answers once the files are up to date."""
    if "wait" in flask.request.args:
        desk().refresher.catch_up(retries=True)
    if place := flask.request.args.get("place"):
        desk().visit(marker(), place)
    return views.files_status()


@pages.post("/settings")
def settings() -> flask.Response:
    response, form = flask.jsonify({}), flask.request.form
    for name in ("marker_name", "hides_names"):
        if name in form:
            views.remember(response, name, quote(views.typed_text(name)[:60]))
    return response


@pages.get("/history")
def history() -> str:
    book = desk().book
    before = flask.request.args.get("before", book.last_id + 1, type=int)
    changes = [change for change in book.history if change.id < before][-CHANGES_ON_A_PAGE:][::-1]
    queues = {name: Queue(name, roll(), book) for name in roll().overview.questions}
    return page(
        "history.html",
        changes=changes,
        kinds=KINDS,
        only_ticks=ONLY_TICKS,
        queues=queues,
        link_to=_link_to,
        whose=_whose,
        Kind=Kind,
    )


@pages.post("/undo")
def undo() -> dict[str, str]:
    """The change that is named, or else the marker's own last one."""
    book, number = desk().book, flask.request.form.get("change", type=int)
    change = (
        found(next((each for each in book.history if each.id == number), None)) if number else book.last_by(marker())
    )
    if change is None:
        raise RefusalError(_("You have nothing to undo."))
    if not book.can_undo(change):
        raise RefusalError(_("This was changed again since. Undo the later change first, in the history."))
    book.undo(marker(), change)
    return {} if number else {"go": _link_to(change)}


def _link_to(change: Change) -> str:
    cell, overview = change.cell, roll().overview
    if cell.kind is Kind.MARK and cell.item in overview.questions and cell.row in overview.handins:
        return flask.url_for("questions.answer", name=cell.item, key=token(cell.row))
    if cell.kind is Kind.COMMENT and cell.item in overview.questions:
        return flask.url_for("questions.everyone", name=cell.item)
    whose = (
        each
        for each in overview.students.values()
        if (each.id if cell.kind in OF_A_MEMBER else each.handin) == cell.row
    )
    person = next(whose, None)
    return flask.url_for("handins.student", key=token(person.id)) if person else flask.url_for("home.history")


def _whose(change: Change) -> str:
    cell, overview = change.cell, roll().overview
    if cell.kind is Kind.COMMENT:
        return ""
    if views.hides_names():
        number = 1 + sum(key < token(cell.row) for key in roll().handins)
        return views.translate()(_("Answer {number}", number=number))
    known = overview.students.get(cell.row) if cell.kind in OF_A_MEMBER else overview.handins.get(cell.row)
    return known.name if known else cell.row
