"""One of the student's definitions under test: the means to run it, and to compare it with the answer key."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from grader.checks.claims import Claim
from grader.checks.declare import Check, Unit
from grader.checks.mistakes import Variant, Variants
from grader.checks.types.base import Cases
from grader.checks.verdicts import JudgedCase, Verdict
from grader.rubric import Rubric
from grader.running import problems
from grader.running.answer_key import AnswerKey
from grader.running.definition import Definition
from grader.running.judging import judge_case
from grader.running.runner import Runner
from grader.sandbox.replies import Outcome, Outcomes, Problem
from grader.sandbox.requests import Mode


@dataclass(frozen=True)
class Harness:
    runner: Runner
    key: AnswerKey
    rubric: Rubric
    course: Path
    """An author's exception is traced to its last line in this folder."""
    followed: Sequence[Variants] = ()
    """For checks on the method: the variants that the unit's results have been seen to follow."""
    slow_units: Collection[Unit] = ()
    """Of the units that this one builds on, those that are too slow or only call other code."""
    right_units: Mapping[Unit, Runner] = field(default_factory=dict)
    """Of the same, those that pass every check."""
    follows_its_forward_pass: bool = False
    """For checks on the method: the unit is a right backward pass, whose results cannot be the reference's."""
    names_mistakes: bool = True

    @property
    def definition(self) -> Definition:
        return self.runner.definition

    @property
    def variants(self) -> list[Variant]:
        """The unit's, or only its conventions if mistakes need no name."""
        known = [each for each in self.key.variants if each.unit == self.definition.unit.id]
        return [each for each in known if self.names_mistakes or each.id in self.rubric.accept]

    @property
    def conventions(self) -> list[Variant]:
        return [each for each in self.variants if each.id in self.rubric.accept]

    def run(self, check: Check, mode: Mode = "plain", cases: Cases = ()) -> Outcomes:
        """Run the probe on the student's code, for each of the check's cases or else for these."""
        return self.runner.run(check, mode, cases)

    def cases(
        self, check: Check, seen: Outcomes, variants: Variants = (), draw: int = 0, cases: Cases = ()
    ) -> list[JudgedCase]:
        """Judge each case against the reference with these variants. Empty if they cannot be made together."""
        expected = self.key.expected(check, variants, draw, cases)
        judged = replace(check, cases=cases) if cases else check
        left_out = [] if cases else self.key.left_out(check, draw)
        found = []
        for index, pair in enumerate(zip(seen, expected, strict=True) if expected else ()):
            if index in left_out:
                found.append(JudgedCase(check.cases[index], Outcome(), (Claim(True),)))
            else:
                found.append(judge_case(judged, index, *pair, self.rubric, self.key.inputs))
        return found

    def case(self, check: Check, index: int, seen: Outcome, variants: Variants = ()) -> JudgedCase | None:
        """Like `cases`, for one."""
        expected = self.key.expected(check, variants)
        return judge_case(check, index, seen, expected[index], self.rubric, self.key.inputs) if expected else None

    def fit(
        self, check: Check, seen: Outcomes, allowed: Sequence[Variants], draw: int = 0, cases: Cases = ()
    ) -> list[Variants] | None:
        """Which of these versions of the reference it takes to give what was seen, or None if they cannot.

        `()` is the reference itself. The first that fits every case is enough. Failing that, each claim may hold
        under another, as when a loss is the reference's and its gradient a variant's. A case that raised fits a
        variant that raises the same type.
        """
        opinions: dict[Variants, list[JudgedCase]] = {}
        for variants in allowed:
            if judged := self.cases(check, seen, variants, draw, cases):
                if all(case.passed or case.raised_alike for case in judged):
                    return [variants]
                opinions[variants] = judged
        needed: list[Variants] = []
        for index in range(len(seen)):
            for_this_case = _fit_case({variants: judged[index] for variants, judged in opinions.items()})
            if not for_this_case:
                return None
            needed += for_this_case
        return list(dict.fromkeys(needed))

    def of_problem(self, problem: Problem) -> Verdict:
        """The verdict on code that raised."""
        if problems.is_unwritten(problem, self.definition):
            return problems.NOT_WRITTEN
        return problems.raised(problem, self.definition, self.rubric.sandbox_limits)


def _fit_case(opinions: Mapping[Variants, JudgedCase]) -> list[Variants]:
    """The versions of the reference that explain a case: one for all of it, or one for each claim, or else none."""
    for variants, case in opinions.items():
        if case.passed or case.raised_alike:
            return [variants]
    count = next((len(case.claims) for case in opinions.values()), 0)
    comparable = {each: case.claims for each, case in opinions.items() if len(case.claims) == count and not case.doubt}
    needed = []
    for position in range(count):
        holding = [variants for variants, claims in comparable.items() if claims[position].holds]
        if not holding:
            return []
        needed.append(holding[0])
    return needed
