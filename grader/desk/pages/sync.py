"""The one request by which a page saves what its marker did, and hears what has changed.

A page keeps each command until it is answered, and sends them in order. The answer comes once they are on the disk.
A command that arrives twice, as after a lost answer or a killed desk, is carried out once.
"""

from collections.abc import Callable
from typing import Any

import flask
from pydantic import TypeAdapter

from grader.classroom.store.log import Action
from grader.desk import deciding, marking, views
from grader.desk.commands import Command, InvalidCommandError, OvertakenError
from grader.desk.pages import code, groups, similar
from grader.desk.queue import Queue
from grader.desk.views import desk, marker, roll

pages = flask.Blueprint("sync", __name__)
HANDLERS: dict[str, Callable[[Command, Action], dict[str, str] | None]] = {
    "points": marking.give_points,
    "full": marking.give_full_marks,
    "comment": marking.give_a_comment,
    "note": marking.write_a_note,
    "confirm mark": marking.keep_the_mark,
    "new comment": marking.add_a_comment,
    "change comment": marking.change_a_comment,
    "rescale": marking.follow_the_points,
    "keep": marking.follow_the_points,
    "decide": deciding.decide,
    "settle": deciding.settle_a_conflict,
    "recover": deciding.recover,
    "undo": deciding.revert,
    "redo": deciding.revert,
    "mark group": groups.settle_a_group,
    "accept group": groups.settle_a_group,
    "take out": groups.take_out,
    "comment on line": code.comment_on_a_line,
    "uncomment line": code.remove_from_a_line,
    "change code comment": code.change_a_comment,
    "seen": similar.note_as_seen,
}
_COMMAND = TypeAdapter(Command)


@pages.post("/sync")
def sync() -> dict[str, Any]:
    request = flask.request.get_json()
    with desk().store.lock:
        outcomes = {each["id"]: _carry_out(each) for each in request.get("commands", ())}
        flask.g.pop("roll", None)
        place, news = request.get("place"), None
        if place and place["question"] in roll().book.rubric.manual:
            news = Queue(place["question"], place["isByFigure"]).news(place["key"], place["listing"], place["since"])
    return {
        "outcomes": views.translate()(outcomes),
        "news": news,
        "revision": roll().revision,
        "status": views.status(),
    }


def _carry_out(sent: dict[str, Any]) -> dict[str, str]:
    try:
        command = _COMMAND.validate_python(sent)
        with desk().store.acting(marker(), id=command.id) as action:
            return {} if action.is_stored else HANDLERS[command.do](command, action) or {}
    except OvertakenError as error:
        return {"error": error.args[0], "theirs": error.args[1]}
    except InvalidCommandError as error:
        return {"error": error.args[0]}
    except (KeyError, ValueError) as error:  # it must not hold up the commands behind it
        return {"error": f"The desk does not understand this: {error}"}
