"""What a mark comes to, with its reusable comments, and when its question's points have changed.

Each mark and comment remembers what the question was worth. If that changes, zero stays zero and full marks stay
full. Any other mark waits until the instructor rescales it or keeps it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction

from grader.classroom.store.changes import Value
from grader.results import Adjustment
from grader.text import _

ZERO = Fraction(0)


@dataclass(frozen=True)
class Scheme:
    """The points of one question or unit, and its comments as they now are."""

    points: Fraction
    comments: Mapping[str, Value]

    def given(self, mark: Value) -> dict[str, Value]:
        return {key: comment for key, comment in self.comments.items() if key in mark.comments}

    def deduction(self, comment: Value, out_of: Fraction | None = None) -> Fraction:
        """From a mark that is `out_of` some points. A comment that took all the points goes on taking all of them.

        From a mark that still waits under its old points, it takes the same share as it does of its own.
        """
        most = out_of or self.points
        if not (comment.points and comment.out_of):
            return comment.points or ZERO
        takes_a_share = comment.points == comment.out_of or most != self.points
        return comment.points * most / comment.out_of if takes_a_share else comment.points

    def deductions(self, mark: Value) -> dict[str, Fraction]:
        given = self.given(mark).items()
        return {key: ZERO if key in mark.waived else self.deduction(each, mark.out_of) for key, each in given}

    def as_given(self, mark: Value) -> Fraction | None:
        """Out of what the question was worth then. A note alone is no mark."""
        if mark.points is None and not self.given(mark):
            return None
        most = self.points if mark.out_of is None else mark.out_of
        start = most if mark.points is None else mark.points
        return min(max(start - sum(self.deductions(mark).values()), ZERO), most)

    def score(self, mark: Value) -> Fraction | None:
        """For a mark that waits, it is still the one that was given."""
        given = self.as_given(mark)
        return self.points if given and given == mark.out_of and not mark.is_doubtful else given

    def waits(self, mark: Value) -> bool:
        given = self.as_given(mark)
        if given is None or mark.points == 0:
            return False
        if mark.out_of == self.points:
            return any(self.is_outdated(self.comments[key]) for key, cost in self.deductions(mark).items() if cost)
        return mark.is_doubtful or given not in (0, mark.out_of)

    def is_outdated(self, comment: Value) -> bool:
        return comment.out_of != self.points and comment.points not in (0, comment.out_of)

    def with_score(self, mark: Value, score: Fraction | None) -> Value:
        """Points that are typed stand on top of the comments, and follow when one is edited.

        Zero and full marks follow none. Nor do any points follow a comment that still waits to be rescaled.
        """
        outdated = tuple(key for key, comment in self.given(mark).items() if score and self.is_outdated(comment))
        waived = mark.comments if score == self.points else outdated
        mark = replace(mark, out_of=self.points, waived=waived, is_doubtful=False)
        return replace(mark, points=score + sum(self.deductions(mark).values()) if score else score)

    def converted(self, mark: Value, rescales: bool) -> Fraction | None:
        """The score out of the present points: the same share of them, or the same number."""
        score = self.score(mark)
        if score is None or not mark.out_of or not self.waits(mark):
            return score
        return score * self.points / mark.out_of if rescales else min(score, self.points)

    def carried_over(self, mark: Value, score: Fraction | None) -> Value:
        """A mark under the present points. If its comments alone give it this score, it goes on following them."""
        as_it_is = replace(mark, out_of=self.points, is_doubtful=False)
        return as_it_is if self.as_given(as_it_is) == score else self.with_score(mark, score)

    def remarks(self, mark: Value) -> tuple[Adjustment, ...]:
        """For the student. Beside deductions, points that were typed by hand are accounted for."""
        deductions, score = self.deductions(replace(mark, out_of=self.points)), self.score(mark)
        remarks = [Adjustment(self.comments[key].text, -float(cost)) for key, cost in deductions.items()]
        by_comments = max(self.points - sum(deductions.values()), ZERO)
        if any(deductions.values()) and score is not None and score != by_comments:
            remarks.append(Adjustment(_("Adjusted by the instructor."), float(score - by_comments)))
        return (*remarks, Adjustment(mark.text, 0)) if mark.text else tuple(remarks)
