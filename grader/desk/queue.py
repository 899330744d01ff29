"""One question across the class: the order of the answers, their marks, and who goes on with which."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import islice
from typing import Any

from grader.classroom.publishing.gradebook import Marked
from grader.classroom.store.changes import Cell, Change, Kind, RowKey
from grader.classroom.store.register import digest
from grader.classroom.store.scheme import Scheme
from grader.desk import views
from grader.desk.state import token
from grader.desk.views import desk, found, marker, roll
from grader.text import _

MOST_KEPT = 8
"""How many answers are kept for a marker. A fast one must not run out of them between two requests."""


@dataclass(frozen=True)
class Queue:
    name: str
    is_by_figure: bool = False

    @cached_property
    def scheme(self) -> Scheme:
        found(roll().book.rubric.manual.get(self.name))
        return found(roll().book.decisions.scheme(self.name))

    @cached_property
    def answers(self) -> dict[str, Marked]:
        """By token. While names are hidden, their order would give them away."""
        order = sorted(roll().counting, key=None if views.hides_names() else lambda key: roll().counting[key].sort_key)
        if self.is_by_figure:
            order.sort(key=self._figure, reverse=True)
        return {key: roll().counting[key] for key in order}

    @property
    def marked(self) -> int:
        return sum(map(self.is_marked, self.answers.values()))

    def cell(self, marked: Marked) -> Cell:
        return Cell(Kind.MARK, RowKey(marked.handin.id), self.name)

    def is_marked(self, marked: Marked) -> bool:
        """A disputed or unscaled mark counts as a mark. One that was given to another version does not."""
        decided = marked.decided
        is_disputed = bool(decided.conflicts) and self.cell(marked) in decided.conflicts
        has_a_mark = self.name in decided.marks or is_disputed or self._among(decided.unscaled) is not None
        return has_a_mark and not self._among(decided.stale)

    def uses(self, comment: str) -> int:
        log = roll().book.decisions.log
        return sum(comment in log[self.cell(marked)].comments for marked in self.answers.values())

    def free_after(self, key: str | None) -> Iterator[str]:
        """The unmarked answers that no other marker has open, or has kept, going round."""
        order = list(self.answers)
        taken = {each for visit in desk().others(marker(), self.name) for each in visit.answers}
        at = order.index(key) if key in self.answers else -1
        others = (each for each in (*order[at + 1 :], *order[: max(at, 0)]) if each not in taken)
        return (each for each in others if not self.is_marked(self.answers[each]))

    def visit(self, key: str | None) -> None:
        """Keeps the next few answers for this marker, and leaves most of them to any other who may come."""
        free = list(islice(self.free_after(key), 4 * MOST_KEPT))
        share = (len(free) + 1) // 2 if desk().others(marker(), self.name) else len(free) // 4
        desk().visit(marker(), self.name, [key, *free[: min(share, MOST_KEPT)]] if key else [])

    def news(self, key: str | None, listing: str = "", since: int = 0) -> dict[str, Any]:
        """What a page needs that has this `listing` of the answers, with the log up to `since`."""
        self.visit(key)
        book, number = roll().book, views.translate().number
        present = digest(roll().loading, list(self.answers))
        changed = {token(each.cell.row.id) for each in book.decisions.log.history[since : book.revision]}
        if any(each.cell.kind is Kind.COMMENT for each in book.decisions.log.history[since : book.revision]):
            marks = {key: book.decisions.log[self.cell(each)] for key, each in self.answers.items()}
            changed |= {key for key, mark in marks.items() if changed.intersection(map(token, mark.comments))}
        keys = self.answers if listing != present else changed & self.answers.keys()
        return {
            "listing": present,
            "since": book.revision,
            "outOf": str(self.scheme.points),
            "full": number(float(self.scheme.points)),
            "answers": {key: self.view(self.answers[key]) for key in keys},
            "order": list(self.answers) if listing != present else None,
            "comments": [
                {"id": key, "text": each.text, "deduction": number(float(self.scheme.deduction(each)))}
                for key, each in self.scheme.comments.items()
            ],
            "others": [
                {"name": views.signature(each.marker), "answers": each.answers}
                for each in desk().others(marker(), self.name)
            ],
        }

    def view(self, marked: Marked) -> dict[str, Any]:
        log, (at_the_desk, in_the_sheet) = roll().book.decisions.log, self.cell(marked).twins
        scores = (self.scheme.score(log[cell]) for cell in (at_the_desk, in_the_sheet))
        return {
            "name": views.name_of(marked),
            "points": _in_figures(next((each for each in scores if each is not None), None)),
            "hasPoints": log[at_the_desk].points is not None or bool(log[in_the_sheet]),
            "comments": list(self.scheme.given(log[at_the_desk])),
            "note": log[at_the_desk].text,
            "isMarked": self.is_marked(marked),
            "stale": self._why_stale(marked),
            "notices": list(map(views.translate(), self._notices(marked))),
            "seen": log.stamp(at_the_desk),
            "version": "|".join(marked.handin.record.version),
            "passage": marked.handin.record.contents.answers[self.name],
        }

    def _why_stale(self, marked: Marked) -> str:
        change = self._among(marked.decided.stale)
        return views.translate()(what_changed(change, marked)) if change else ""

    def _notices(self, marked: Marked) -> Iterator[str]:
        in_the_sheet = roll().book.decisions.log[self.cell(marked).twins[1]]
        if in_the_sheet:
            yield _(
                "The marks sheet has {mark}. If you give another mark here, "
                "the grade waits until you choose between the two.",
                mark=_in_figures(self.scheme.score(in_the_sheet)),
            )
        if self._among(marked.decided.unscaled):
            yield _(
                "This mark waits, because the question's points have changed. Rescale or keep it on the first page."
            )

    def _among(self, changes: list[Change]) -> Change | None:
        return next((each for each in changes if each.cell.item == self.name), None) if changes else None

    def _figure(self, key: str) -> tuple[bool, float]:
        figure = roll().counting[key].handin.record.figures.get(self.name)
        return figure is not None, figure.value if figure else 0


def what_changed(change: Change, marked: Marked) -> str:
    files = roll().book.decisions.changed_files(change, marked.handin.record)
    if views.hides_names() or not files:
        return _("What this mark was given for has changed.")
    return _("Since this mark was given, these files have changed: {files}.", files=", ".join(files[:10]))


def _in_figures(points: Fraction | None) -> str:
    return "" if points is None else views.translate().number(float(points))
