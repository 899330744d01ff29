"""The pages on which one question is marked across the class."""

import secrets
from dataclasses import replace
from fractions import Fraction
from typing import Any

import flask
from werkzeug import Response

from grader.classroom.store.markbook import Value
from grader.classroom.store.register import Version
from grader.classroom.written.kept import kept_paths
from grader.classroom.written.store import read_answers
from grader.desk import views
from grader.desk.marking import Queue
from grader.desk.views import RefusalError, desk, found, marker, page, roll
from grader.text import _

pages = flask.Blueprint("questions", __name__, url_prefix="/question/<name>")


@pages.url_defaults
def keep_the_order(_endpoint: str, values: dict[str, Any]) -> None:
    if flask.request.blueprint == pages.name:
        values.setdefault("order", flask.request.args.get("order"))


@pages.get("/")
def everyone(name: str) -> str:
    return page("question.html", queue=_queue(name), no_version=Version())


@pages.get("/next")
def next_unmarked(name: str) -> Response:
    """An answer that another marker has open is left to them, unless no other is left."""
    queue, after = _queue(name), flask.request.args.get("after")
    waiting, taken = [key for key in queue.after(after) if key in queue.unmarked], desk().others(marker())
    free = [key for key in waiting if _place(name, key) not in taken] or waiting
    return flask.redirect(
        flask.url_for(".answer", name=name, key=free[0]) if free else flask.url_for(".everyone", name=name)
    )


@pages.get("/<key>")
def answer(name: str, key: str) -> str:
    queue, handin = _queue(name), found(roll().handins.get(key))
    desk().visit(marker(), _place(name, key))
    state, at = desk().state_of(handin), queue.tokens.index(key)
    return page(
        "answer.html",
        queue=queue,
        key=key,
        handin=handin,
        position=at + 1,
        previous=queue.tokens[at - 1] if at else None,
        following=next(iter(queue.tokens[at + 1 :]), None),
        answer=read_answers(state)[name],
        paths=kept_paths(state),
        place=_place(name, key),
        other_marker=desk().others(marker()).get(_place(name, key)),
        history=desk().book.changes_of(queue.cell(handin)),
    )


@pages.post("/<key>")
def save_a_mark(name: str, key: str) -> dict[str, object]:
    queue, handin = _queue(name), found(roll().handins.get(key))
    mark = _typed_mark(queue)
    seen = views.save(queue.cell(handin), mark, handin.version)
    score = queue.scheme.score(mark)
    return {
        "seen": seen,
        "start": "" if mark.points is None else str(mark.points),
        "points": "" if score is None else views.translate().number(float(score)),
        "marked": _queue(name).marked,
    }


@pages.post("/comment/")
def add_a_comment(name: str) -> dict[str, object]:
    """The answer on whose page it is written gets it."""
    queue, handin = _queue(name), found(roll().handins.get(flask.request.form.get("for", "")))
    comment, value = secrets.token_hex(6), _typed_comment(queue)
    mark = queue.mark(handin)
    views.save(queue.cell(handin), replace(mark, comments=(*mark.comments, comment)), handin.version)
    desk().book.write(marker(), queue.comment_cell(comment), value, Version(), 0)
    return {}


@pages.post("/comment/<comment>")
def change_a_comment(name: str, comment: str) -> dict[str, object]:
    queue = _queue(name)
    found(queue.scheme.comments.get(comment))
    value = Value() if "clear" in flask.request.form else _typed_comment(queue)
    views.save(queue.comment_cell(comment), value, Version())
    return {}


def _queue(name: str) -> Queue:
    found(roll().overview.questions.get(name))
    return Queue(name, roll(), desk().book, views.hides_names(), flask.request.args.get("order") == "figure")


def _place(name: str, key: str) -> str:
    return f"{name}/{key}"


def _typed_mark(queue: Queue) -> Value:
    """The page sends the whole mark. Typed points are kept as they would be without the deductions that stood then."""
    form = flask.request.form
    start = form.get("start", type=Fraction)
    if "points" in form:
        typed = views.typed_number("points", queue.item.points)
        deducted = queue.scheme.deducted(Value(comments=tuple(form.getlist("typed_with"))))
        start = None if typed is None else typed + deducted
    comments = tuple(key for key in queue.scheme.comments if key in form.getlist("comments"))
    return Value(start, views.typed_text("note"), comments)


def _typed_comment(queue: Queue) -> Value:
    """A deduction may be typed with its minus sign."""
    if not (text := views.typed_text("text")):
        raise RefusalError(_("Write the comment's text."))
    deduction = views.as_number(views.typed_text("deduction").lstrip("-− "), queue.item.points)
    return Value(deduction or Fraction(0), text)
