"""The code beside a student's report, and the commands that comment on its lines."""

from collections import defaultdict
from dataclasses import dataclass, replace
from fractions import Fraction

from grader.classroom.publishing.gradebook import Marked
from grader.classroom.store.changes import THE_CODE, Cell, Change, Kind, RowKey, Value
from grader.classroom.store.log import Action
from grader.classroom.store.register import Passage, digest
from grader.classroom.written.kept import read_sources
from grader.desk.commands import Command, InvalidCommandError
from grader.desk.listings import lines_of, most_telling_file
from grader.desk.marking import typed_comment
from grader.desk.views import desk, roll
from grader.reports.code import CodeLine, marked_in
from grader.results import Location
from grader.text import _


@dataclass(frozen=True)
class CodePane:
    paths: list[str]
    shown: int
    """Which of them is open."""
    lines: list[CodeLine]
    comments: dict[str, Value]
    """The reusable ones."""
    given: dict[Location, list[Change]]
    """By line of the open file."""
    elsewhere: list[Change]
    """Those given in other files, or on a line that has since changed."""


def code_pane(marked: Marked, chosen: int | None) -> CodePane | None:
    record, log = marked.handin.record, roll().book.decisions.log
    sources, result = read_sources(desk().out / record.state), record.read_checked(desk().out).result
    paths, telling = [each.path for each in sources], most_telling_file(result)
    if not paths:
        return None
    usual = paths.index(telling) if telling in paths else 0
    shown = chosen if chosen is not None and 0 <= chosen < len(paths) else usual
    lines = list(lines_of(sources[shown], marked_in(result.units)))
    places, given, elsewhere = {each.place for each in lines}, defaultdict(list), []
    for change in roll().book.decisions.on_lines(RowKey(marked.handin.id)):
        if change.value.line in places:
            given[change.value.line].append(change)
        else:
            elsewhere.append(change)
    return CodePane(paths, shown, lines, log.comments(THE_CODE), dict(given), elsewhere)


def comment_on_a_line(command: Command, action: Action) -> None:
    """With the reusable comment that is named, or else with a new one."""
    marked = roll().handins.get(command.whose)
    if marked is None or marked.handin.record.version != command.work:
        raise InvalidCommandError(_("This hand-in has changed. Look at the page once more."))
    place, key = _chosen_line(command, marked), command.comment or digest(command.id)
    if not command.comment:
        action.set(Cell(Kind.COMMENT, RowKey(key), THE_CODE), _typed(command))
    elif key not in action.log.comments(THE_CODE):
        raise InvalidCommandError(_("This comment was removed meanwhile."))
    cell = Cell(Kind.LINE, RowKey(marked.handin.id), digest(place, key))
    file = Passage(text=marked.handin.record.contents.files[place.file])
    action.set(cell, Value(comments=(key,), line=place, passage=file), command.work)


def remove_from_a_line(command: Command, action: Action) -> None:
    action.set(replace(command, kind=Kind.LINE).cell, Value())


def change_a_comment(command: Command, action: Action) -> None:
    """Every line that has it follows."""
    replace(command, kind=Kind.COMMENT, item=THE_CODE).save(action, Value() if command.clear else _typed(command))


def _typed(command: Command) -> Value:
    """Its deduction comes off the grade, and stays the same number whatever the assignment is later worth."""
    return replace(typed_comment(command, Fraction(roll().book.rubric.total)), out_of=None)


def _chosen_line(command: Command, marked: Marked) -> Location:
    """The page names it by the file's position and the line's, since a file's name may give the student away."""
    if not command.line:
        raise InvalidCommandError(_("Choose a line first."))
    file, line = map(int, command.line.split())
    sources = dict(enumerate(read_sources(desk().out / marked.handin.record.state)))
    return dict(enumerate(lines_of(sources[file])))[line].place
