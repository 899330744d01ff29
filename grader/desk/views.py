"""What every page of the desk needs: its language, its marker, and how a request is refused."""

import secrets
from fractions import Fraction
from functools import cache
from typing import Any, TypeVar
from urllib.parse import unquote

import flask
from werkzeug.exceptions import HTTPException

from grader.classroom.grading.cache import digest
from grader.classroom.intake.sheets import DECIMAL
from grader.classroom.store.comments import Scheme
from grader.classroom.store.markbook import Cell, Change, Kind, Marker, OvertakenError, Value
from grader.classroom.store.register import Version
from grader.desk.state import Desk, Roll, token
from grader.errors import GraderError
from grader.reports.page import environment
from grader.text import Translator, _, joined

T = TypeVar("T")
LONGEST_TEXT = 10_000
A_YEAR = 365 * 86400

_translator = cache(Translator)


class RefusalError(Exception):
    """What the marker typed cannot be taken. It stays in their form."""


def desk() -> Desk:
    return flask.current_app.extensions["desk"]


def roll() -> Roll:
    """The same throughout a request."""
    if "roll" not in flask.g:
        flask.g.roll = desk().roll
    return flask.g.roll


def translate() -> Translator:
    return _translator(roll().overview.language)


def marker() -> Marker:
    """A browser is a marker. Its id only tells whose change to undo, and opens nothing."""
    cookies = flask.request.cookies
    flask.g.setdefault("marker", cookies.get("marker", "")[:32] or secrets.token_hex(8))
    return Marker(flask.g.marker, unquote(cookies.get("marker_name", ""))[:60])


def note_the_marker(response: flask.Response) -> flask.Response:
    if "marker" not in flask.request.cookies:
        remember(response, "marker", marker().id)
    return response


def remember(response: flask.Response, name: str, value: str) -> None:
    response.set_cookie(name, value, max_age=A_YEAR, httponly=True, samesite="Strict")


def hides_names() -> bool:
    return flask.request.cookies.get("hides_names") == "yes"


def page(name: str, /, **values: Any) -> str:
    template = environment(roll().overview.language, "grader.desk").get_template(name)
    shared = {"url_for": flask.url_for, "token": token, "digest": digest, "book": desk().book, "status": files_status()}
    return template.render(overview=roll().overview, marker=marker(), hides_names=hides_names(), **shared, **values)


def files_status() -> dict[str, str]:
    refresher = desk().refresher
    if refresher.error:
        text = _("Your marks are saved, but the reports and grade files are not up to date. {why}", why=refresher.error)
        return {"state": "failed", "text": translate()(text)}
    if refresher.is_behind:
        return {"state": "behind", "text": translate()(_("Updating the reports and grade files…"))}
    return {"state": "current", "text": translate()(_("The reports and grade files are up to date."))}


def found(thing: T | None) -> T:
    if thing is None:
        flask.abort(404)
    return thing


def typed_text(name: str) -> str:
    text = flask.request.form.get(name, "").replace("\r\n", "\n").strip()
    if len(text) > LONGEST_TEXT:
        raise RefusalError(_("This text is longer than {limit} characters.", limit=LONGEST_TEXT))
    return text


def typed_number(name: str, most: Fraction) -> Fraction | None:
    return as_number(typed_text(name), most)


def as_number(text: str, most: Fraction) -> Fraction | None:
    if not text:
        return None
    if not DECIMAL.fullmatch(text) or (number := Fraction(text.replace(",", "."))) > most:
        raise RefusalError(_("Type a number from 0 to {most}, like 1.5 or 1,5.", most=translate().number(float(most))))
    return number


def save(cell: Cell, value: Value, version: Version) -> int:
    """The form says which change of the cell, and which version of the work, its marker has seen."""
    form = flask.request.form
    if form.get("version") != digest(version):
        raise RefusalError(_("The hand-in has changed since this page was opened. Load the page again."))
    return desk().book.write(marker(), cell, value, version, form.get("seen", 0, type=int))


def _as_it_now_is(change: Change) -> str:
    points, question = change.value.points, roll().overview.questions.get(change.cell.item)
    if change.cell.kind is Kind.MARK and question:
        points = Scheme(question.points, desk().book.comments(change.cell.item)).score(change.value)
    return _("Its points are now {points}.", points="–" if points is None else translate().number(float(points)))


def handle_errors(app: flask.Flask) -> None:
    @app.errorhandler(RefusalError)
    def refused(error: RefusalError) -> tuple[dict[str, str], int]:
        return {"error": translate()(error.args[0])}, 400

    @app.errorhandler(OvertakenError)
    def overtaken(error: OvertakenError) -> tuple[dict[str, object], int]:
        text = _("{marker} has changed this since you opened it.", marker=error.by.marker.name or _("Another marker"))
        return {"error": translate()(joined([text, _as_it_now_is(error.by)])), "theirs": error.by.id}, 409

    @app.errorhandler(GraderError)
    def failed(error: GraderError) -> tuple[dict[str, str], int]:
        return {"error": str(error)}, 500

    @app.errorhandler(FileNotFoundError)
    def is_gone(_error: FileNotFoundError) -> tuple[str, int]:
        return "A file of the batch is gone. Run `grader batch` again. Your marks are safe.", 500

    @app.errorhandler(HTTPException)
    def explained(error: HTTPException) -> tuple[str, int]:
        return page("error.html", text=error.description), error.code or 500
