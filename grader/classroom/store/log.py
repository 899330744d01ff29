"""The log of changes in memory: what stands in each cell, and what each marker can undo."""

import secrets
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import NamedTuple

from grader.classroom.store.changes import Cell, Change, Kind, Marker, RowKey, Step, Value
from grader.classroom.store.register import Version


class Reversal(NamedTuple):
    """What taking back an action means for one of its cells."""

    cell: Cell
    before: Change | None
    """What stood before the action."""
    is_overtaken: bool
    """The cell has been changed since, and stays as it is."""
    is_in_use: bool
    """The action wrote this comment, which another answer now has, and so it stays too."""


class Log:
    def __init__(self, witnessed: Iterable[Change] = ()) -> None:
        """`witnessed` lists the changes that the file is known to have held."""
        self.history: list[Change] = []
        self.by_id: dict[str, Change] = {}
        self._by_cell: dict[Cell, list[Change]] = {}
        self._by_row: dict[RowKey, list[Change]] = {}
        self._by_action: dict[str, list[Change]] = {}
        self.counts: Counter[Kind] = Counter()
        self.comment_changes: list[Change] = []
        self.comment_edits = 0
        """How many of those changed a comment that was there already, which marks may have."""
        self._stacks: dict[tuple[str, Step], list[str]] = defaultdict(list)
        """For each marker, the actions that an undo or a redo would take back, the next one last."""
        self._missing = {change.cell: change for change in sorted(witnessed, key=lambda change: change.at)}

    def add(self, change: Change) -> None:
        if change.action not in self._by_action:
            self._stack_up(change)
        self.by_id[change.id] = change
        self.counts[change.cell.kind] += 1
        self._by_action.setdefault(change.action, []).append(change)
        if self._origin(change) != self.standing(change.cell):
            self._by_cell.setdefault(change.cell, []).append(change)
            self._by_row.setdefault(change.cell.row, []).append(change)
        if change.cell.kind is Kind.COMMENT:
            self.comment_changes.append(change)
            self.comment_edits += len(self.changes_of(change.cell)) > 1
        if change.cell in self._missing and change.at >= self._missing[change.cell].at:
            del self._missing[change.cell]
        self.history.append(change)

    def __getitem__(self, cell: Cell) -> Value:
        return self._by_cell[cell][-1].value if cell in self._by_cell else Value()

    @property
    def cells(self) -> list[Cell]:
        return list(self._by_cell)

    def changes_of(self, cell: Cell) -> list[Change]:
        return self._by_cell.get(cell, [])

    def changes_in(self, row: RowKey) -> list[Change]:
        return self._by_row.get(row, [])

    def standing(self, cell: Cell) -> Change | None:
        """The change whose value counts. After an undo, it is the earlier one again."""
        return self._origin(self._by_cell[cell][-1]) if cell in self._by_cell else None

    def stamp(self, cell: Cell) -> str:
        """What a page must have seen in order to replace another marker's value."""
        return change.id if (change := self.standing(cell)) else ""

    def filled(self, row: RowKey | None = None) -> list[Change]:
        """The standing changes that hold something, in one row or in all."""
        cells = self.cells if row is None else dict.fromkeys(each.cell for each in self.changes_in(row))
        return [change for change in map(self.standing, cells) if change and change.value]

    def comments(self, question: str, as_of: datetime | None = None) -> dict[str, Value]:
        """By id, in the order in which they were written."""
        changes = (each for each in self.comment_changes if as_of is None or each.at <= as_of)
        latest = {each.cell.row.id: each.value for each in changes if each.cell.item == question}
        return {key: comment for key, comment in latest.items() if comment}

    @property
    def lost(self) -> list[Change]:
        """What the file once held and now lacks, as when an older copy is put in its place."""
        return [change for change in list(self._missing.values()) if change.value != self[change.cell]]

    def revertible(self, marker: Marker, step: Step) -> list[str]:
        return self._stacks[marker.id, step]

    def reversals(self, action: str) -> Iterator[Reversal]:
        last_changes = {change.cell: change for change in self._by_action[action]}
        for cell, last in last_changes.items():
            history = self.changes_of(cell)
            first = next((at for at, each in enumerate(history) if each.action == action), None)
            before = self._origin(history[first - 1]) if first else None
            is_overtaken = first is None or self.standing(cell) != self._origin(last)
            is_a_new_comment = cell.kind is Kind.COMMENT and before is None
            other_marks = (self[each] for each in self.cells if each not in last_changes)
            is_in_use = is_a_new_comment and any(cell.row.id in mark.comments for mark in other_marks)
            yield Reversal(cell, before, is_overtaken, is_in_use)

    def _origin(self, change: Change) -> Change | None:
        return change if change.step == "do" else self.by_id.get(change.restores)

    def _stack_up(self, change: Change) -> None:
        to_undo, to_redo = (self.revertible(change.marker, step) for step in ("undo", "redo"))
        if change.step == "do":
            to_redo.clear()
        else:
            self.revertible(change.marker, change.step).remove(change.reverts)
        (to_redo if change.step == "undo" else to_undo).append(change.action)


@dataclass
class Action:
    """The changes that one key, form or save of the sheet makes. They are stored together, or not at all."""

    log: Log
    marker: Marker
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    continues: str = ""
    """An earlier action to be undone with it, as when a note is saved while it is being typed."""
    at: datetime = field(default_factory=lambda: datetime.now(UTC))
    changes: list[Change] = field(default_factory=list)

    @property
    def is_stored(self) -> bool:
        """A page that got no answer sends its action again."""
        return f"{self.id}/0" in self.log.by_id

    def set(self, cell: Cell, value: Value, version: Version = Version()) -> None:  # noqa: B008  # it is immutable
        last_action = [change.action for change in self.log.changes_of(cell)[-1:]]
        is_continuing = last_action == self.log.revertible(self.marker, "undo")[-1:] == [self.continues]
        action = self.continues if is_continuing else self.id
        self.changes.append(
            Change(f"{self.id}/{len(self.changes)}", action, self.at, self.marker, cell, value, version)
        )

    def restore(self, cell: Cell, earlier: Change | None) -> None:
        self.set(cell, earlier.value if earlier else Value(), earlier.version if earlier else Version())

    def revert(self, action: str, step: Step) -> None:
        """Takes back one of the marker's own actions. A cell that cannot go back keeps what it has."""
        for cell, before, is_overtaken, is_in_use in self.log.reversals(action):
            kept = self.log.standing(cell) if is_overtaken or is_in_use else before
            self.restore(cell, kept)
            self.changes[-1] = replace(self.changes[-1], step=step, reverts=action, restores=kept.id if kept else "")
