"""The pages of similar pairs."""

import flask

from grader.classroom.similarity.pairs import WORTH_A_LOOK, Similarity, read_similarity
from grader.classroom.similarity.side_by_side import side_by_side
from grader.classroom.store.changes import Value
from grader.classroom.store.log import Action
from grader.desk.commands import Command
from grader.desk.state import token
from grader.desk.views import desk, found, page

pages = flask.Blueprint("similar", __name__, url_prefix="/similar")


@pages.get("/")
def pairs() -> str:
    return page("pairs.html", pairs=read_similarity(desk().out).pairs, worth_a_look=WORTH_A_LOOK)


@pages.get("/<first>/<second>")
def pair(first: str, second: str) -> str:
    similarity = read_similarity(desk().out)
    at = found(_positions(similarity).get((first, second)))
    shown = similarity.pairs[at]
    return page(
        "pair.html",
        pair=shown,
        comparison=side_by_side(desk().out / shown.first.state, desk().out / shown.second.state, similarity.ignored),
        previous=similarity.pairs[at - 1] if at else None,
        following=next(iter(similarity.pairs[at + 1 :]), None),
    )


def note_as_seen(command: Command, action: Action) -> None:
    similarity = read_similarity(desk().out)
    cell = similarity.pairs[_positions(similarity)[command.whose, command.item]].cell
    action.set(cell, Value() if command.clear else Value(text="yes"))


def _positions(similarity: Similarity) -> dict[tuple[str, str], int]:
    return {(token(each.first.id), token(each.second.id)): at for at, each in enumerate(similarity.pairs)}
