"""Where no edit helps, an exception still tells the kind of mistake."""

import re
from dataclasses import dataclass

from grader.checks.verdicts import Verdict
from grader.explain import Cause, Failure, Mistake, Precision, Stage, explainer
from grader.text import _


@dataclass(frozen=True, kw_only=True)
class Crash(Mistake):
    """A mistake that is detected by the type of an exception, and by words in its message."""

    precision: Precision = Precision.CODE
    types: tuple[str, ...]
    words: str = ""
    needs_a_line: bool = True
    """Its hint says "here", so the exception must have gone through a line of the student's."""

    def fits(self, verdict: Verdict) -> bool:
        if verdict.problem is None or (self.needs_a_line and verdict.evidence.location is None):
            return False
        return verdict.problem.type in self.types and re.search(self.words, verdict.problem.message) is not None


CRASHES = (
    Crash(
        "syntax-error",
        _("Python cannot read this. Look at the brackets, the colons and the indentation, here and just above."),
        types=("SyntaxError", "IndentationError", "TabError"),
    ),
    Crash(
        "misplaced-gradient",
        _("`backward` must return a gradient for each input of `forward`, in the same order and with the same shape."),
        types=("RuntimeError",),
        words="returned an invalid gradient",
        needs_a_line=False,
    ),
    Crash(
        "index-out-of-range",
        _("An index goes past the end. Look at the bounds of the loop, and at which axis it walks along."),
        types=("IndexError",),
    ),
    Crash(
        "unknown-name",
        _("A name, an attribute or a key does not exist here. Look at its spelling, and at where it is set."),
        types=("NameError", "UnboundLocalError", "AttributeError", "KeyError"),
    ),
    Crash(
        "mismatched-shapes",
        _("The shapes do not fit here. Print the shape of each operand, and compare with the statement."),
        types=("ValueError", "RuntimeError"),
        words="broadcast|not aligned|mismatch|must match|shape|dimension|channels",
    ),
)


@explainer(Stage.CODE, 20, CRASHES)
def kind_of_crash(failure: Failure) -> Cause | None:
    if not (failure.check.is_direct or failure.check.can_be_repaired):
        return None
    return next((Cause([failure.check], each) for each in CRASHES if each.fits(failure.verdict)), None)
