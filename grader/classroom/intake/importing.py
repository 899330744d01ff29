"""Copies what changed in the marks sheet into the log, with the work and the points that it was typed for."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from grader.classroom.intake.sheets import identity
from grader.classroom.store.changes import THE_SHEET, Cell, Kind, RowKey, Value
from grader.classroom.store.database import Store
from grader.classroom.store.register import Register, Version
from grader.rubric import Rubric


def import_cells(
    store: Store, cells: Mapping[Cell, Value], rubric: Rubric, register: Register, now: Callable[[RowKey], Version]
) -> None:
    """A new value was typed for what the last run showed, or for the work as it is `now` if no run showed any.

    A value that is cleared and comes back, as after a cut and a paste, is for the same work as before. One that a
    replaced store has lost is put back as it was.
    """
    alike = {identity(key): known.version for key, known in register.handins.items() if known.version}
    with store.acting(THE_SHEET) as action:
        cleared = {cell: Value() for cell in action.log.cells if cell.in_sheet}
        lost = {change.cell: change for change in action.log.lost}
        for cell, value in {**cleared, **cells}.items():
            earlier = [each for each in action.log.changes_of(cell) if each.value.typed and each.marker == THE_SHEET]
            if cell in lost and lost[cell].value.typed == value.typed:
                action.restore(cell, lost[cell])
            elif value.typed == action.log[cell].typed:
                continue
            elif earlier and earlier[-1].value.typed == value.typed:
                action.set(cell, _come_back(cell, earlier[-1].value, rubric), earlier[-1].version)
            elif value:
                shown = _last_shown(cell.row, register, alike) or now(cell.row)
                value = replace(value, passage=register.contents_of(shown).answers.get(cell.item))
                action.set(cell, _with_its_maximum(cell, value, rubric, register), shown)
            else:
                action.set(cell, value)


def _come_back(cell: Cell, value: Value, rubric: Rubric) -> Value:
    """If the question's points have changed meanwhile, the same number may now mean another mark."""
    have_changed = cell.kind is Kind.MARK and value.out_of != rubric.manual[cell.item].points
    return replace(value, is_doubtful=have_changed and bool(value.points))


def _last_shown(row: RowKey, register: Register, alike: Mapping[str, Version]) -> Version | None:
    """For a new hand-in, what a row with its id meant before: a student who had none, or `007` for `7`."""
    own = register.handins.get(row.id)
    of_the_handin = None if row.is_member else (own and own.version) or alike.get(identity(row.id))
    return of_the_handin or register.people.get(row.id)


def _with_its_maximum(cell: Cell, value: Value, rubric: Rubric, register: Register) -> Value:
    """If the question's points have just changed, a mark that fits both is taken for the old, and waits."""
    if cell.kind is Kind.OVERRIDE:
        return replace(value, out_of=register.total or rubric.total)
    if cell.kind is not Kind.MARK or value.points is None:
        return value
    new = rubric.manual[cell.item].points
    old = register.points.get(cell.item, new)
    looks_like_full_marks = 0 < value.points == old
    return replace(value, out_of=old if value.points <= old else new, is_doubtful=looks_like_full_marks and old < new)
