"""The commands that mark an answer, write a reusable comment, or follow a change of a question's points."""

from dataclasses import replace
from fractions import Fraction

from grader.classroom.store.changes import Cell, Kind, RowKey, Value
from grader.classroom.store.log import Action
from grader.classroom.store.register import Version
from grader.classroom.store.scheme import Scheme
from grader.desk.commands import Command, InvalidCommandError, as_number
from grader.desk.views import roll
from grader.text import _


def give_points(command: Command, action: Action) -> None:
    scheme, mark = _mark(command, action)
    mark = scheme.with_score(mark, as_number(command.points, scheme.points))
    command.save(action, replace(mark, is_doubtful=command.is_doubtful))


def give_full_marks(command: Command, action: Action) -> None:
    """The comments that deduct something are taken back."""
    scheme, mark = _mark(command, action)
    free = tuple(key for key, comment in scheme.given(mark).items() if not comment.points)
    command.save(action, scheme.with_score(replace(mark, comments=free), scheme.points))


def give_a_comment(command: Command, action: Action) -> None:
    """Add a comment to an answer, or remove it. If only the sheet has a mark, the deduction comes off that."""
    _require_the_whole_mark(command, action)
    scheme, mark = _mark(command, action)
    in_the_sheet = action.log[command.cell.twins[1]]
    if in_the_sheet and scheme.score(mark) is None and not command.clear:
        mark = replace(
            mark, points=in_the_sheet.points, out_of=in_the_sheet.out_of, is_doubtful=in_the_sheet.is_doubtful
        )
        mark = mark if scheme.waits(in_the_sheet) else scheme.with_score(mark, scheme.score(in_the_sheet))
    is_just_written = any(change.cell.kind is Kind.COMMENT for change in action.changes)
    if not (command.clear or is_just_written or command.comment in scheme.comments):
        raise InvalidCommandError(_("This comment was removed meanwhile."))
    others, waived = (tuple(key for key in keys if key != command.comment) for keys in (mark.comments, mark.waived))
    command.save(action, replace(mark, comments=others if command.clear else (*others, command.comment), waived=waived))


def write_a_note(command: Command, action: Action) -> None:
    """A note is no mark, so a mark that waits goes on waiting."""
    _require_the_whole_mark(command, action)
    action.continues, standing = command.action, action.log.standing(command.cell)
    mark = replace(action.log[command.cell], text=command.typed_text)
    command.save(action, mark, standing.version if standing else None)


def keep_the_mark(command: Command, action: Action) -> None:
    """It is now for the work that the page shows."""
    for cell in command.cell.twins:
        if action.log[cell]:
            action.set(cell, replace(action.log[cell], passage=command.passage), command.work)


def add_a_comment(command: Command, action: Action) -> None:
    """The answer beside which it is written gets it."""
    action.set(
        Cell(Kind.COMMENT, RowKey(command.comment), command.item), typed_comment(command, scheme_of(command).points)
    )
    give_a_comment(command, action)


def change_a_comment(command: Command, action: Action) -> None:
    """A deduction that waits to be rescaled goes on waiting, unless it is the deduction that was changed."""
    old, new = action.log[command.cell], Value() if command.clear else typed_comment(command, scheme_of(command).points)
    still_waits = new.points == old.points and scheme_of(command).is_outdated(old)
    command.save(action, replace(new, out_of=old.out_of) if still_waits else new)


def follow_the_points(command: Command, action: Action) -> None:
    """Rescales or keeps each mark of a question or a unit, and each deduction, that was given out of other points."""
    old, rescales = scheme_of(command), command.do == "rescale"
    if old.points != roll().book.decisions.scheme(command.item).points:  # type: ignore[union-attr]
        raise InvalidCommandError(_("The points have changed again. Look at the page once more."))
    comments = dict(old.comments)
    for key, comment in old.comments.items():
        if old.is_outdated(comment) and comment.points and comment.out_of:
            deduction = comment.points * old.points / comment.out_of if rescales else min(comment.points, old.points)
            comments[key] = replace(comment, points=deduction, out_of=old.points)
            action.set(Cell(Kind.COMMENT, RowKey(key), command.item), comments[key], Version())
    new = Scheme(old.points, comments)
    for change in action.log.filled():
        is_a_mark = change.cell.kind in (Kind.MARK, Kind.UNIT, Kind.GROUP) and change.cell.item == command.item
        if is_a_mark and change.value.out_of != old.points:
            score = old.converted(change.value, rescales)
            only_looks_full = not rescales and score == old.points and old.waits(change.value)
            mark = replace(new.carried_over(change.value, score), is_doubtful=only_looks_full)
            action.set(change.cell, mark, change.version)


def scheme_of(command: Command) -> Scheme:
    """With the points that the page showed."""
    scheme = roll().book.decisions.scheme(command.item)
    if scheme is None:
        raise InvalidCommandError(_("The rubric no longer has this."))
    return replace(scheme, points=scheme.points if command.out_of is None else command.out_of)


def _require_the_whole_mark(command: Command, action: Action) -> None:
    if any(change.cell == command.cell for change in action.log.lost):
        raise InvalidCommandError(
            _("desk.sqlite has changed: it was replaced by a copy that lacks some marks. See the first page.")
        )


def _mark(command: Command, action: Action) -> tuple[Scheme, Value]:
    scheme, mark = scheme_of(command), replace(action.log[command.cell], passage=command.passage)
    return scheme, mark if scheme.waits(mark) else scheme.carried_over(mark, scheme.score(mark))


def typed_comment(command: Command, most: Fraction) -> Value:
    """A deduction may be typed with its minus sign. With a plus sign, it could be meant as a bonus."""
    if not command.typed_text:
        raise InvalidCommandError(_("Write the comment's text."))
    if command.points.strip().startswith("+"):
        raise InvalidCommandError(_("A comment cannot add points. Type its deduction, like 0.5 or −0.5."))
    return Value(as_number(command.points.strip().lstrip("-−–"), most) or Fraction(0), command.typed_text, out_of=most)
