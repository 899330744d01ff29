"""One question across the class: the order of the answers, and which of them have a mark."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from grader.classroom.overview import HandIn, Item
from grader.classroom.store.comments import Scheme
from grader.classroom.store.markbook import Cell, Change, Kind, Markbook, Value
from grader.desk.state import Roll


@dataclass(frozen=True)
class Queue:
    name: str
    roll: Roll
    book: Markbook
    hides_names: bool = False
    is_by_figure: bool = False

    @property
    def item(self) -> Item:
        return self.roll.overview.questions[self.name]

    @cached_property
    def scheme(self) -> Scheme:
        return Scheme(self.item.points, self.book.comments(self.name))

    @cached_property
    def tokens(self) -> list[str]:
        """The order of the names would give them away."""
        tokens = sorted(self.roll.handins) if self.hides_names else list(self.roll.handins)
        return sorted(tokens, key=self._figure, reverse=True) if self.is_by_figure else tokens

    @cached_property
    def unmarked(self) -> set[str]:
        return {key for key, handin in self.roll.handins.items() if not self._is_marked(handin)}

    @property
    def marked(self) -> int:
        return len(self.roll.handins) - len(self.unmarked)

    def cell(self, handin: HandIn) -> Cell:
        return Cell(Kind.MARK, handin.id, self.name)

    def comment_cell(self, comment: str) -> Cell:
        return Cell(Kind.COMMENT, comment, self.name)

    def mark(self, handin: HandIn) -> Value:
        return self.book[self.cell(handin)]

    def score(self, handin: HandIn) -> Fraction | None:
        return self.scheme.score(self.mark(handin))

    def start(self, handin: HandIn) -> Fraction | None:
        """The points before any deduction. With no mark from the desk, they are the sheet's."""
        typed = handin.on_the_sheet.get(self.name)
        return Fraction(typed) if typed and self.score(handin) is None else self.mark(handin).points

    def is_stale(self, handin: HandIn) -> bool:
        """The work has changed since it was marked here, and has not been confirmed."""
        last = self.book.last(self.cell(handin)) if handin.can_be_confirmed else None
        return last is not None and bool(last.value) and not last.version.is_same_as(handin.version)

    def scheme_at(self, change: Change) -> Scheme:
        return Scheme(self.item.points, self.book.comments(self.name, as_of=change))

    def after(self, key: str | None) -> list[str]:
        """The others, going round."""
        at = self.tokens.index(key) if key in self.roll.handins else -1
        return [*self.tokens[at + 1 :], *self.tokens[: max(at, 0)]]

    def uses(self, comment: str) -> int:
        return sum(comment in self.mark(handin).comments for handin in self.roll.handins.values())

    def _is_marked(self, handin: HandIn) -> bool:
        mark = self.mark(handin)
        has_a_mark = mark.points is not None or self.name in handin.on_the_sheet or bool(self.scheme.given(mark))
        return has_a_mark and not self.is_stale(handin)

    def _figure(self, key: str) -> tuple[bool, float]:
        figure = self.roll.handins[key].figures.get(self.name)
        return figure is not None, figure.value if figure else 0
