"""The desk's first page, and its script."""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction

import flask

from grader.classroom.publishing.concerns import ALIKE, DOUBTED, UNMARKED, Concern, concerns
from grader.classroom.publishing.gradebook import GradebookRow
from grader.classroom.publishing.publish import files_of
from grader.classroom.similarity.pairs import read_similarity
from grader.classroom.store.scheme import Scheme
from grader.desk.pages import history
from grader.desk.queue import Queue
from grader.desk.state import token
from grader.desk.views import desk, page, roll

pages = flask.Blueprint("home", __name__)

Conversion = tuple[Fraction | None, ...]
"""A mark that waits: its score, what that was out of, and its score if it is rescaled and if it is kept."""


@pages.get("/")
def first() -> str:
    book = roll().book
    needs = {each.title: each for each in concerns(book, read_similarity(desk().out)) if each.title != UNMARKED}
    return page(
        "home.html",
        queues=[Queue(name) for name in book.rubric.manual],
        alike=needs.pop(ALIKE, None),
        doubted=needs.pop(DOUBTED, None),
        needs=needs.values(),
        unscaled=list(_unscaled()),
        files=files_of(book),
        in_blind_order=_in_blind_order,
        **history.IN_WORDS,
    )


@pages.get("/desk.js")
def script() -> flask.Response:
    return flask.Response(page("desk.js"), mimetype="text/javascript")


def _in_blind_order(need: Concern) -> list[GradebookRow]:
    rows = {token(row.person.id): row for people, _detail in need.items for row in people}
    return [rows[key] for key in sorted(rows)]


def _unscaled() -> Iterator[tuple[str, Scheme, Counter[Conversion]]]:
    """Each question or unit whose points have changed under its marks or its comments."""
    book = roll().book
    waiting = [change for marked in book.handins.values() for change in marked.decided.unscaled]
    for name in (*book.rubric.units, *book.rubric.manual):
        scheme = book.decisions.scheme(name)
        assert scheme is not None
        marks = [each.value for each in waiting if each.cell.item == name and each.value.out_of != scheme.points]
        if marks or any(map(scheme.is_outdated, scheme.comments.values())):
            rows = [
                (scheme.score(each), each.out_of, scheme.converted(each, True), scheme.converted(each, False))
                for each in marks
            ]
            yield name, scheme, Counter(sorted(rows, reverse=True))
