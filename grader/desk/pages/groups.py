"""The groups of hand-ins that fail alike, and the commands that settle one."""

from dataclasses import dataclass

import flask

from grader.classroom.publishing.gradebook import Marked
from grader.classroom.publishing.groups import Group
from grader.classroom.store.changes import Cell, Kind, RowKey, Value
from grader.classroom.store.log import Action
from grader.classroom.written.kept import read_sources
from grader.desk.commands import Command, InvalidCommandError, as_number
from grader.desk.listings import lines_of_unit
from grader.desk.marking import scheme_of
from grader.desk.state import token
from grader.desk.views import desk, page, roll
from grader.reports.code import CodeLine
from grader.results import UnitResult
from grader.text import _

pages = flask.Blueprint("groups", __name__, url_prefix="/groups")
MEMBERS_ON_A_PAGE, GROUPS_ON_A_PAGE = 6, 200


@dataclass(frozen=True)
class Member:
    marked: Marked
    unit: UnitResult
    lines: list[CodeLine]
    is_taken_out: bool


@pages.get("/")
def every() -> str:
    ranked, start = roll().book.groups.ranked, max(flask.request.args.get("start", 0, type=int), 0)
    end = start + GROUPS_ON_A_PAGE
    unsettled = next((each for each in ranked if _is_unsettled(each)), None)
    return page("groups.html", groups=ranked[start:end], more=end if end < len(ranked) else None, unsettled=unsettled)


@pages.get("/<key>")
def group(key: str) -> str:
    groups, start = roll().book.groups, max(flask.request.args.get("start", 0, type=int), 0)
    if key not in groups.by_key:  # a batch has dissolved it
        return every()
    shown = groups.by_key[key]
    at = [each.key for each in groups.ranked].index(key)
    everyone = sorted((each.id for each in (*shown.members, *shown.taken_out)), key=token)
    others = (*groups.ranked[at + 1 :], *groups.ranked[:at])
    return page(
        "group.html",
        group=shown,
        members=[_member(each, shown) for each in everyone[start : start + MEMBERS_ON_A_PAGE]],
        starts=range(0, len(everyone), MEMBERS_ON_A_PAGE),
        start=start,
        previous=groups.ranked[at - 1] if at else None,
        following=next(iter(groups.ranked[at + 1 :]), None),
        unsettled=next((each for each in others if _is_unsettled(each)), None),
    )


def settle_a_group(command: Command, action: Action) -> None:
    """Sets its points, or accepts its behaviour as right."""
    if command.clear:
        command.save(action, Value())
        return
    settled, most, accepts = _named(command.whose), scheme_of(command).points, command.do == "accept group"
    points = most if accepts else as_number(command.points, most)
    if points is None or not (accepts or command.typed_text):
        raise InvalidCommandError(_("Give the points, and the reason. The student sees both."))
    command.save(action, Value(points, command.typed_text, out_of=most, accepts=accepts, members=settled.stamps))


def take_out(command: Command, action: Action) -> None:
    """With `clear`, the hand-in is put back. The text is the group's key."""
    marked = roll().handins.get(command.whose)
    if marked is None:
        raise InvalidCommandError(_("This is no longer in the class."))
    cell = Cell(Kind.APART, RowKey(marked.handin.id), command.item)
    action.set(cell, Value() if command.clear else Value(text=_named(command.text).key), command.work)


def _named(key: str) -> Group:
    if key not in roll().book.groups.by_key:
        raise InvalidCommandError(_("This is no longer in the class."))
    return roll().book.groups.by_key[key]


def _is_unsettled(group: Group) -> bool:
    return group.decision is None and bool(group.members)


def _member(key: str, group: Group) -> Member:
    marked = roll().book.handins[key]
    record = marked.handin.record
    unit = next(each for each in record.read_checked(desk().out).result.units if each.id == group.unit)
    lines = lines_of_unit(unit, read_sources(desk().out / record.state))
    return Member(marked, unit, lines, any(each.id == key for each in group.taken_out))
