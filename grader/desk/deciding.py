"""The commands that settle a hand-in or a student, and those that take changes back."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

from grader.classroom.intake.enrolment import teams_of
from grader.classroom.intake.extensions import MOST_DAYS, parse_extension
from grader.classroom.store.changes import Cell, Kind, RowKey, Step, Value
from grader.classroom.store.log import Action
from grader.desk import views
from grader.desk.commands import Command, InvalidCommandError, as_number
from grader.desk.marking import scheme_of
from grader.desk.pages.history import link_to
from grader.desk.views import roll
from grader.text import _


def decide(command: Command, action: Action) -> None:
    command.save(action, Value() if command.clear else READERS[command.kind](command))
    if command.kind is Kind.CONFIRMATION and not (command.clear or command.is_member):
        _withdraw_the_rivals(command.cell.row.id, action)
        for change in action.log.filled(command.cell.row):  # they are also for the answers that the rubric now finds
            if change.value.passage and change in roll().handins[command.whose].decided.stale:
                action.set(change.cell, replace(change.value, passage=None), change.version)


def settle_a_conflict(command: Command, action: Action) -> None:
    """With `clear`, the sheet's value is taken, and a mark keeps its comments. Otherwise the sheet's is set aside."""
    at_the_desk, in_the_sheet = command.cell.twins
    theirs, ours = action.log.standing(in_the_sheet), action.log[at_the_desk]
    if theirs is None or f"{action.log.stamp(at_the_desk)} {theirs.id}" != command.seen:
        raise InvalidCommandError(_("One of the two has changed since. Look at the page once more."))
    if not command.clear:
        _set_aside(in_the_sheet, action)
    elif command.kind is Kind.MARK:
        scheme = replace(scheme_of(command), points=theirs.value.out_of or Fraction(0))
        mark = replace(
            scheme.with_score(ours, theirs.value.points),
            is_doubtful=theirs.value.is_doubtful,
            passage=theirs.value.passage,
        )
        action.set(at_the_desk, mark, theirs.version)
    else:
        action.set(at_the_desk, Value())


def recover(command: Command, action: Action) -> None:
    """Puts back what a replaced file lacks or, with `clear`, goes on with what the file has."""
    for lost in action.log.lost:
        action.restore(lost.cell, action.log.standing(lost.cell) if command.clear else lost)


def revert(command: Command, action: Action) -> dict[str, str]:
    """The marker's own action that is named, or else their last. The page goes to where that one was made."""
    step: Step = "undo" if command.do == "undo" else "redo"
    theirs = action.log.revertible(action.marker, step)
    target = command.action or (theirs[-1] if theirs else "")
    if command.action and target not in theirs:  # it was refused, or has been taken back already
        return {}
    if not target:
        return {"notice": _("You have nothing to undo.") if step == "undo" else _("You have nothing to redo.")}
    reversals = list(action.log.reversals(target))
    action.revert(target, step)
    outcome = {} if command.action else {"go": link_to(reversals[-1].cell)}
    for each in reversals:
        who = action.log.changes_of(each.cell)[-1].marker
        if each.is_overtaken and who.id != action.marker.id:
            outcome["notice"] = _("{marker} has changed this since, so it stays.", marker=views.signature(who))
    return outcome


def _set_aside(cell: Cell, action: Action) -> None:
    """The sheet is only read. Its value counts no more, until that cell of it changes."""
    action.set(cell, Value(typed=action.log[cell].typed))


def _withdraw_the_rivals(chosen: str, action: Action) -> None:
    for team in teams_of(roll().book.graded.people):
        uploads = {person.upload for person in team if person.upload}
        for rival in sorted(uploads - {chosen}) if chosen in uploads else ():
            for cell in filter(action.log.__getitem__, Cell(Kind.CONFIRMATION, RowKey(rival)).twins):
                _set_aside(cell, action)


def _points_and_reason(command: Command) -> Value:
    most = scheme_of(command).points if command.kind is Kind.UNIT else command.out_of or roll().book.rubric.total
    points = as_number(command.points, most)
    if points is None or not command.typed_text:
        raise InvalidCommandError(_("Give the points, and the reason. The student sees both."))
    return Value(points, command.typed_text, out_of=most)


def _extension(command: Command) -> Value:
    late = roll().book.rubric.late
    try:
        return parse_extension(command.typed_text, late.deadline if late else None)
    except ValueError as error:
        raise InvalidCommandError(error.args[0]) from error


def _choice(command: Command) -> Value:
    """A file is added to those that were chosen before, since each may settle another unit."""
    record = roll().book.graded.handins[command.cell.row.id].record
    if not any(flag.name == command.item and command.text in flag.choices for flag in record.flags):
        raise InvalidCommandError(_("Choose one of the files."))
    return Value(text=command.text if command.item else "\n".join([*record.choices.use, command.text]))


READERS: dict[Kind, Callable[[Command], Value]] = {
    Kind.UNIT: _points_and_reason,
    Kind.OVERRIDE: _points_and_reason,
    Kind.EXTENSION: _extension,
    Kind.USE: _choice,
    Kind.NAME: _choice,
    Kind.DAYS_LATE: lambda command: Value(as_number(command.points, Fraction(MOST_DAYS))),
    Kind.REMARK: lambda command: Value(text=command.typed_text),
    Kind.CONFIRMATION: lambda _command: Value(text="yes"),
}
