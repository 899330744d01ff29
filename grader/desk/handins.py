"""The page of one hand-in, or of a student who has none, on which whatever holds a grade is settled."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from fractions import Fraction

import flask

from grader.classroom.grading.cache import digest
from grader.classroom.intake.extensions import MOST_DAYS, parse_extension
from grader.classroom.overview import HandIn
from grader.classroom.publishing.concerns import in_words
from grader.classroom.publishing.decisions import Conflict
from grader.classroom.store.markbook import Cell, Kind, Value
from grader.classroom.store.register import Version
from grader.classroom.written.kept import kept_paths
from grader.desk import views
from grader.desk.marking import Queue
from grader.desk.views import RefusalError, desk, found, marker, page, roll
from grader.text import _

pages = flask.Blueprint("handins", __name__)
OF_A_MEMBER = (Kind.MEMBER_OVERRIDE, Kind.MEMBER_CONFIRMATION)


@pages.get("/student/<key>")
def student(key: str) -> str:
    person = found(roll().students.get(key))
    handin = roll().overview.handins.get(person.handin or "")
    return page(
        "student.html",
        name=handin.name if handin else person.name,
        handin=handin,
        members=roll().members(handin) if handin else [person],
        paths=kept_paths(desk().state_of(handin)) if handin else [],
        in_words=in_words,
        Cell=Cell,
        Kind=Kind,
    )


@pages.post("/decide/<kind>/<key>")
def decide(kind: str, key: str) -> dict[str, object]:
    """`key` stands for a student where the decision is theirs alone, and else for a hand-in."""
    which, item = found(next((each for each in READERS if each == kind), None)), flask.request.form.get("item", "")
    whose = found(roll().students.get(key) if which in OF_A_MEMBER else roll().handins.get(key))
    handin = whose if isinstance(whose, HandIn) else None
    value = Value() if "clear" in flask.request.form else READERS[which](handin, item)
    views.save(Cell(which, whose.id, item), value, whose.version)
    return {"waits": True}


@pages.post("/conflict/<key>")
def settle_a_conflict(key: str) -> dict[str, object]:
    """The sheet is only read. Its value is either taken, or noted as overruled."""
    form, book = flask.request.form, desk().book
    conflict = found(next((each for each in _conflicts(key) if digest(each) == form.get("conflict")), None))
    if "clear" in form:
        last = found(book.last(conflict.cell))
        book.write(marker(), conflict.cell, _as_on_the_sheet(conflict), last.version, form.get("seen", 0, type=int))
    else:
        cell = conflict.overruling
        book.write(marker(), cell, Value(text=conflict.on_the_sheet), Version(), book.stamp(cell))
    return {"waits": True}


def _as_on_the_sheet(conflict: Conflict) -> Value:
    """A mark keeps its comments. Anything else is cleared, which leaves the sheet's."""
    if conflict.cell.kind is not Kind.MARK:
        return Value()
    mark, queue = desk().book[conflict.cell], Queue(conflict.cell.item, roll(), desk().book)
    return replace(mark, points=Fraction(conflict.on_the_sheet) + queue.scheme.deducted(mark))


def _conflicts(key: str) -> list[Conflict]:
    person = found(roll().students.get(key))
    handin = roll().overview.handins.get(person.handin or "")
    return [*person.conflicts, *(handin.conflicts if handin else ())]


def _with_a_reason(most: Fraction) -> Value:
    points, reason = views.typed_number("points", most), views.typed_text("text")
    if points is None or not reason:
        raise RefusalError(_("Give the points, and the reason. The student sees both."))
    return Value(points, reason)


def _of_a_unit(_handin: HandIn | None, item: str) -> Value:
    return _with_a_reason(found(roll().overview.units.get(item)).points)


def _of_the_grade(_handin: HandIn | None, _item: str) -> Value:
    return _with_a_reason(roll().overview.total)


def _of_an_extension(_handin: HandIn | None, _item: str) -> Value:
    deadline = roll().overview.deadline
    try:
        extension = parse_extension(views.typed_text("text"), datetime.fromisoformat(deadline) if deadline else None)
    except ValueError as error:
        raise RefusalError(error.args[0]) from error
    return (
        Value(text=extension.isoformat(" ", "minutes")) if isinstance(extension, datetime) else Value(extension or None)
    )


def _of_a_file(handin: HandIn | None, _item: str) -> Value:
    """Each choice is added to the earlier ones, since each may settle another unit."""
    handin, path = found(handin), flask.request.form.get("text", "")
    if path not in kept_paths(desk().state_of(handin)):
        raise RefusalError(_("Choose one of the files."))
    chosen = desk().book[Cell(Kind.USE, handin.id)].text.splitlines()
    return Value(text="\n".join(dict.fromkeys([*chosen, path])))


def _of_a_name(handin: HandIn | None, item: str) -> Value:
    flag = found(next((each for each in found(handin).flags if each.name == item and each.choices), None))
    return Value(text=flag.choices[0])


READERS: dict[Kind, Callable[[HandIn | None, str], Value]] = {
    Kind.UNIT: _of_a_unit,
    Kind.OVERRIDE: _of_the_grade,
    Kind.MEMBER_OVERRIDE: _of_the_grade,
    Kind.EXTENSION: _of_an_extension,
    Kind.USE: _of_a_file,
    Kind.NAME: _of_a_name,
    Kind.DAYS_LATE: lambda _handin, _item: Value(views.typed_number("points", Fraction(MOST_DAYS))),
    Kind.REMARK: lambda _handin, _item: Value(text=views.typed_text("text")),
    Kind.CONFIRMATION: lambda _handin, _item: Value(text="yes"),
    Kind.MEMBER_CONFIRMATION: lambda _handin, _item: Value(text="yes"),
}
