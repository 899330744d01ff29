"""The pages on which one question is marked across the class."""

from typing import Any

import flask
from werkzeug import Response

from grader.classroom.written.kept import kept_paths
from grader.classroom.written.store import read_answers
from grader.desk.queue import Queue
from grader.desk.views import desk, found, page, roll

pages = flask.Blueprint("questions", __name__, url_prefix="/question/<name>")


@pages.url_defaults
def keep_the_order(_endpoint: str, values: dict[str, Any]) -> None:
    if flask.request.blueprint == pages.name:
        values.setdefault("order", flask.request.args.get("order"))


@pages.get("/")
def everyone(name: str) -> str:
    return page("question.html", queue=_queue(name))


@pages.get("/next")
def next_unmarked(name: str) -> Response:
    """An answer that another marker has open, or has kept, is left to them unless no other is left."""
    queue = _queue(name)
    with desk().store.lock:
        unmarked = (key for key, marked in reversed(queue.answers.items()) if not queue.is_marked(marked))
        key = next(queue.free_after(None), None) or next(unmarked, None)
        queue.visit(key)
    return flask.redirect(
        flask.url_for(".answer", name=name, key=key) if key else flask.url_for(".everyone", name=name)
    )


@pages.get("/<key>")
def answer(name: str, key: str) -> str:
    queue = _queue(name)
    found(queue.answers.get(key))
    return page("marking.html", queue=queue, key=key, news=queue.news(key), pane=pane(name, key))


@pages.get("/<key>/pane")
def pane(name: str, key: str) -> str:
    """The answer alone. The page asks for the next few before the marker gets to them."""
    item, marked = found(roll().book.rubric.manual.get(name)), found(roll().handins.get(key))
    state = desk().out / marked.handin.record.state
    shown = {"answer": read_answers(state)[name], "paths": kept_paths(state)}
    return page("answer.html", question=name, item=item, key=key, marked=marked, **shown)


def _queue(name: str) -> Queue:
    found(roll().book.rubric.manual.get(name))
    return Queue(name, flask.request.args.get("order") == "figure")
