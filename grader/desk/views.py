"""What every page of the desk needs: the class, its language, its marker, and how a fault is shown."""

import secrets
from functools import partial
from typing import Any, TypeVar
from urllib.parse import unquote

import flask
from werkzeug.exceptions import HTTPException

from grader.classroom.publishing.gradebook import GradebookRow, Marked
from grader.classroom.store.changes import THE_CODE, THE_SHEET, Cell, Kind, Marker, RowKey
from grader.classroom.store.register import digest
from grader.desk.publisher import Publisher
from grader.desk.state import ClassView, Desk, token
from grader.errors import GraderError
from grader.reports.page import environment
from grader.text import Translator, _, translator

T = TypeVar("T")
A_YEAR = 365 * 86400


def desk() -> Desk:
    return flask.current_app.extensions["desk"]


def publisher() -> Publisher:
    return flask.current_app.extensions["publisher"]


def roll() -> ClassView:
    """The same throughout a request, until the request changes something."""
    if "roll" not in flask.g:
        flask.g.roll = desk().roll
    return flask.g.roll


def translate() -> Translator:
    return translator(roll().book.graded.language)


def marker() -> Marker:
    """A browser is a marker. Its id only tells whose change to undo, and opens nothing."""
    cookies = flask.request.cookies
    flask.g.setdefault("marker", cookies.get("marker", "")[:32] or secrets.token_hex(8))
    return Marker(flask.g.marker, unquote(cookies.get("signed", ""))[:60])


def note_the_marker(response: flask.Response) -> flask.Response:
    if "marker" not in flask.request.cookies:
        response.set_cookie("marker", marker().id, max_age=A_YEAR, httponly=True, samesite="Strict")
    return response


def hides_names() -> bool:
    return flask.request.cookies.get("blind") == "yes"


def name_of(whose: Marked | GradebookRow) -> str:
    """With the id, since two students may have one name. While names are hidden, it is the number of the hand-in."""
    marked = whose if isinstance(whose, Marked) else whose.marked
    if hides_names():
        number = roll().numbers[token(marked.handin.id)] if marked else 0
        return translate()(_("Hand-in {number}", number=number) if number else _("A student with no hand-in"))
    if isinstance(whose, GradebookRow):
        return whose.person.label
    return whose.members[0].label if len(whose.members) == 1 else whose.name


def signature(who: Marker) -> str:
    return translate()(_("The marks sheet") if who == THE_SHEET else who.name or _("A marker"))


def title_of(item: str) -> str:
    """Of a question or a unit."""
    graded = roll().book.graded
    known = graded.rubric.manual.get(item) or graded.units.get(item)
    return known.title if known and known.title else item


def page(name: str, /, **values: Any) -> str:
    book = roll().book
    helpers = {
        "url_for": flask.url_for,
        "token": token,
        "name_of": name_of,
        "title_of": title_of,
        "signature": signature,
    }
    types = {"Cell": Cell, "Kind": Kind, "RowKey": RowKey, "THE_CODE": THE_CODE}
    template = environment(book.graded.language, "grader.desk").get_template(name)
    shared = {"book": book, "log": book.decisions.log, "revision": roll().revision, "folder": digest(desk().out)}
    return template.render(
        **helpers, **types, **shared, status=status, marker=marker(), hides_names=hides_names(), **values
    )


def status() -> dict[str, str]:
    """Whether the files hold every mark, and what else a marker must know on any page."""
    if error := publisher().error:
        text = _("Your marks are saved, but the reports and grade files are not up to date. {why}", why=error)
        state = "failed"
    elif publisher().is_behind:
        state, text = "behind", _("Updating the reports and grade files…")
    else:
        state, text = "current", _("The reports and grade files are up to date.")
    warnings = [
        _("{file} has changed since the batch, so the desk is out of date. Run the batch again.", file=path.name)
        for path in publisher().changed_sources
    ]
    if roll().book.lost:
        warnings.append(
            _("desk.sqlite has changed: it was replaced by a copy that lacks some marks. See the first page.")
        )
    return {"state": state, "text": translate()(text), "warning": " ".join(map(translate(), warnings))}


def found(thing: T | None) -> T:
    if thing is None:
        flask.abort(404)
    return thing


def handle_errors(app: flask.Flask) -> None:
    in_plain_text = partial(flask.Response, status=500, mimetype="text/plain")

    @app.errorhandler(GraderError)
    def failed(error: GraderError) -> flask.Response:
        return in_plain_text(str(error))

    @app.errorhandler(FileNotFoundError)
    def is_gone(_error: FileNotFoundError) -> flask.Response:
        return in_plain_text("A file of the batch is gone. Run `grader batch` again. Your marks are safe.")

    @app.errorhandler(HTTPException)
    def explained(error: HTTPException) -> tuple[str, int]:
        return page("error.html", text=error.description), error.code or 500
