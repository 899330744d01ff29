"""Code that works at one size of an axis and at no other, where that number is written in it."""

import re

from grader.checks.verdicts import Verdict
from grader.grading.diagnosers.inquiry import Inquiry
from grader.text import _

COMMENTARY = re.compile(r'(?s)""".*?"""|#[^\n]*')


def hard_coded_size(inquiry: Inquiry) -> Verdict | None:
    cases, source = inquiry.verdict.cases, inquiry.attempt.source
    passing = [index for index, case in enumerate(cases) if case.passed]
    working = passing or [index for index, case in enumerate(cases) if case.claims]
    if not (inquiry.can_be_compared and source and working):
        return None
    code = COMMENTARY.sub("", source.text)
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
