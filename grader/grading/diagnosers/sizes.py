"""Code that works in some cases and not in others, where the cases themselves show the cause."""

import re

from grader.checks.verdicts import INPUT_KIND, UNUSUAL_INPUTS, Verdict
from grader.grading.diagnosers.inquiry import Inquiry
from grader.text import _

COMMENTARY = re.compile(r'(?s)""".*?"""|#[^\n]*')
AXES = re.compile(
    r"shape\[[\d: ]+\]|(axis|axes|dim) *= *(\d|\([^)]*\))|(size|sum|mean|max|transpose|swapaxes|permute)\([\d, ()-]+\)"
)
"""Numbers that name an axis, and are no size."""


def one_kind_of_input(inquiry: Inquiry) -> Verdict | None:
    kinds = {case.sizes.get(INPUT_KIND) for case in inquiry.verdict.cases if not case.passed}
    is_otherwise_right = all(inquiry.assessed.verdicts[each].passed for each in inquiry.ordinary_checks)
    for kind, hint in UNUSUAL_INPUTS.items():
        if kinds == {kind} and is_otherwise_right:
            return inquiry.verdict.named(kind, hint)
    return None


def hard_coded_size(inquiry: Inquiry) -> Verdict | None:
    """It works at one size of an axis and at no other, and that number is written in it."""
    cases, source = inquiry.verdict.cases, inquiry.attempt.source
    passing = [index for index, case in enumerate(cases) if case.passed]
    working = passing or [index for index, case in enumerate(cases) if case.claims]
    if not (inquiry.can_be_compared and source and working):
        return None
    code = AXES.sub("", COMMENTARY.sub("", source.text))
    for axis, size in cases[working[0]].sizes.items():
        if type(size) is not int or size <= 2:
            continue
        at_that_size = [index for index, case in enumerate(cases) if case.sizes.get(axis) == size]
        fails_at_several_others = len(cases) - len(at_that_size) >= 2
        if at_that_size == working and fails_at_several_others and re.search(rf"(?<![\w.]){size}\b", code):
            hint = _(
                "The code only runs properly when {axis} is {size}, a number that is written in it. "
                "Read the sizes from the arrays' shapes.",
                axis=axis,
                size=size,
            )
            return inquiry.verdict.named("hard-coded-size", hint)
    return None
