"""The pages of similar pairs."""

import flask

from grader.classroom.similarity.pairs import WORTH_A_LOOK, Similarity, read_similarity
from grader.classroom.similarity.side_by_side import side_by_side
from grader.classroom.store.markbook import Value
from grader.classroom.store.register import Version
from grader.desk.state import token
from grader.desk.views import desk, found, marker, page

pages = flask.Blueprint("similar", __name__, url_prefix="/similar")


@pages.get("/")
def pairs() -> str:
    return page("pairs.html", pairs=read_similarity(desk().out).pairs, worth_a_look=WORTH_A_LOOK)


@pages.post("/<first>/<second>")
def note_as_seen(first: str, second: str) -> dict[str, object]:
    similarity = read_similarity(desk().out)
    cell = similarity.pairs[_position(similarity, first, second)].cell
    desk().book.write(
        marker(), cell, Value() if desk().book[cell] else Value(text="yes"), Version(), desk().book.stamp(cell)
    )
    return {}


@pages.get("/<first>/<second>")
def pair(first: str, second: str) -> str:
    similarity = read_similarity(desk().out)
    at = _position(similarity, first, second)
    shown = similarity.pairs[at]
    return page(
        "pair.html",
        pair=shown,
        comparison=side_by_side(desk().out / shown.first.state, desk().out / shown.second.state, similarity.ignored),
        previous=similarity.pairs[at - 1] if at else None,
        following=next(iter(similarity.pairs[at + 1 :]), None),
    )


def _position(similarity: Similarity, first: str, second: str) -> int:
    by_tokens = {(token(each.first.id), token(each.second.id)): at for at, each in enumerate(similarity.pairs)}
    return found(by_tokens.get((first, second)))
