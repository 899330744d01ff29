"""Names the cause of a failed check: a variant if one fits, or else something general."""

import dataclasses
import re
from collections.abc import Mapping, Sequence

from grader.checks.claims import Trial
from grader.checks.declare import Check
from grader.checks.diagnosis import Diagnosis, diagnose
from grader.course.variants import Variant
from grader.errors import AuthoringError
from grader.grading.attempt import Attempt
from grader.grading.judging import Hearing, behaves_like, hear
from grader.grading.key import Outcomes, Variants
from grader.sandbox.process import StoppedError
from grader.sandbox.replies import Outcome
from grader.sandbox.session import LoadError
from grader.text import _


class Causes:
    def __init__(self, attempt: Attempt, seen: Mapping[Check, Outcomes]) -> None:
        self._attempt, self._exam, self._seen = attempt, attempt.exam, seen
        ours = [variant for variant in self._exam.key.variants if variant.unit == attempt.unit.id]
        self._conventions = [variant for variant in ours if variant.id in self._exam.rubric.accept]
        self._slips = [variant for variant in ours if variant.id not in self._exam.rubric.accept]
        self.recognised: dict[Variants, None] = {}
        """The variants that the student's code has been seen to follow."""

    def convention(self, check: Check) -> Variant | None:
        """A convention may not be an exact gradient: central differences must then say what they do of it."""
        if check.method == "differences":
            followed = [variants[0] for variants in self.recognised if variants[-1] in self._conventions]
            return next(
                (
                    variant
                    for variant in followed
                    if behaves_like(self._exam, check, self._seen[check], (variant,), Trial.same_as_reference)
                ),
                None,
            )
        for variant in self._conventions if check.method == "reference" else []:
            if behaves_like(self._exam, check, self._seen[check], (variant,)):
                self.recognised[(variant,)] = None
                return variant
        return None

    def name(self, check: Check, hearings: Sequence[Hearing]) -> Diagnosis | None:
        if stated := self._stated(check, hearings):
            return stated
        if check.method != "reference":
            return None
        return self._slip(check) or self._hard_coded(hearings) or numeric_cause(hearings) or self._state(check)

    def _stated(self, check: Check, hearings: Sequence[Hearing]) -> Diagnosis | None:
        """The cause that the judge gave, if it gave the same one for the first fault of every failed case."""
        failed = [next((c for c in each.claims if not c.holds), None) for each in hearings if not each.passed]
        causes = {claim and claim.cause for claim in failed}
        if len(causes) != 1 or not (cause := causes.pop()):
            return None
        for variant in self._exam.key.variants:
            if variant.id == cause:
                return Diagnosis(variant.id, variant.hint)
        raise AuthoringError(f"{check.place}: the judge names `{cause}`, which is not a variant.")

    def _slip(self, check: Check) -> Diagnosis | None:
        """Among those that fit, the one that agrees best with the unit's other checks, if only one does."""
        fitting: list[Variants] = []
        for base in ((), *((convention,) for convention in self._conventions)):
            fitting = fitting or [
                (*base, slip)
                for slip in self._slips
                if behaves_like(self._exam, check, self._seen[check], (*base, slip))
            ]
        if len({variants[-1].id for variants in fitting}) > 1:
            support = {each: self._support(each) for each in fitting}
            fitting = [each for each in fitting if support[each] == max(support.values())]
        if len({variants[-1].id for variants in fitting}) != 1:
            return None
        slip = fitting[0][-1]
        if self._exam.rubric.credit.get(slip.id):
            self.recognised[fitting[0]] = None
        return Diagnosis(slip.id, slip.hint)

    def _support(self, variants: Variants) -> tuple[int, int]:
        """Of the checks that a variant changes: how few it is wrong about, then how many it is right about."""
        changed = [
            check
            for check in self._seen
            if check.method == "reference"
            and not behaves_like(self._exam, check, self._attempt.expected(check), variants)
        ]
        right = sum(behaves_like(self._exam, check, self._seen[check], variants) for check in changed)
        return right - len(changed), right

    def _hard_coded(self, hearings: Sequence[Hearing]) -> Diagnosis | None:
        """It works at one size of an axis and at no other, and that number is written in the code."""
        code = re.sub(r'(?s)""".*?"""|#[^\n]*', "", self._attempt.source.text if self._attempt.source else "")
        working = [each for each in hearings if each.passed] or [each for each in hearings if each.claims]
        for axis, size in working[0].sizes.items() if working else ():
            at_size = [each for each in hearings if each.sizes.get(axis) == size]
            is_telling = type(size) is int and size > 2 and len(hearings) - len(at_size) >= 2
            if (
                is_telling
                and list(map(id, at_size)) == list(map(id, working))
                and re.search(rf"(?<![\w.]){size}\b", code)
            ):
                hint = _(
                    "The code only runs properly when {axis} is {size}, a number that is written in it. "
                    "Read the sizes from the arrays' shapes.",
                    axis=axis,
                    size=size,
                )
                return Diagnosis("hard-coded-size", hint)
        return None

    def _state(self, check: Check) -> Diagnosis | None:
        """Every case passes when it is the first thing that a new process does."""
        attempt, request = self._attempt, self._exam.key.request(check)
        if not attempt.may_keep_state:
            return None
        alone: list[Outcome] = []
        for index, case in enumerate(request.cases):
            with attempt.session(check).fresh() as session:
                try:
                    alone += session.observe(
                        dataclasses.replace(request, cases=(case,)), attempt.seconds(check)
                    ).outcomes
                except (LoadError, StoppedError):
                    return None
            so_far = (*alone, *self._seen[check][index + 1 :])
            if not list(hear(self._exam, check, so_far, attempt.expected(check)))[index].passed:
                return None
        hint = _(
            "The first call is right, and later ones are not: something is kept from one call to the next. "
            "Look for a global variable, a class attribute or a default argument that you change."
        )
        return Diagnosis("leftover-state", hint)


def numeric_cause(hearings: Sequence[Hearing]) -> Diagnosis | None:
    if any(not each.claims or any(not (c.holds or c.pair) for c in each.claims) for each in hearings):
        return None
    return diagnose([(each.sizes, claim.pair) for each in hearings for claim in each.claims if claim.pair])
