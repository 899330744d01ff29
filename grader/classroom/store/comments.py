"""What a mark from the desk comes to, with the reusable comments that it has been given."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

from grader.classroom.store.markbook import Value
from grader.results import Adjustment
from grader.text import _


@dataclass(frozen=True)
class Scheme:
    """One question's points, and its comments as they now are."""

    points: Fraction
    comments: Mapping[str, Value]

    def given(self, mark: Value) -> list[Value]:
        return [comment for key, comment in self.comments.items() if key in mark.comments]

    def deducted(self, mark: Value) -> Fraction:
        return sum((comment.points or Fraction(0) for comment in self.given(mark)), Fraction(0))

    def score(self, mark: Value) -> Fraction | None:
        """A note alone is no mark."""
        if mark.points is None and not self.given(mark):
            return None
        start = self.points if mark.points is None else mark.points
        return min(max(start - self.deducted(mark), Fraction(0)), self.points)

    def remarks(self, mark: Value) -> tuple[Adjustment, ...]:
        """For the student. Beside deductions, points that were typed by hand are accounted for."""
        remarks = [Adjustment(comment.text, -float(comment.points or 0)) for comment in self.given(mark)]
        by_comments, score = max(self.points - self.deducted(mark), Fraction(0)), self.score(mark)
        if self.deducted(mark) and score is not None and score != by_comments:
            remarks.append(Adjustment(_("Adjusted by the instructor."), float(score - by_comments)))
        return (*remarks, Adjustment(mark.text, 0)) if mark.text else tuple(remarks)
