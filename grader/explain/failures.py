"""What an explainer is given."""

import contextlib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from grader.checks.causes import Explanation
from grader.checks.declare import Check, Unit
from grader.checks.mistakes import Variants
from grader.checks.types.base import Cases, Role
from grader.checks.verdicts import JudgedCase, Verdict
from grader.errors import AuthoringError
from grader.explain.assessment import Assessment
from grader.running.harness import Harness
from grader.sandbox.process import StoppedError
from grader.sandbox.replies import Outcomes
from grader.sandbox.session import LoadError


@dataclass(frozen=True)
class Failure:
    """One check that failed. `assessment` has the rest of its unit, and `harness` compares with the answer key."""

    check: Check
    verdict: Verdict
    assessment: Assessment
    harness: Harness

    @property
    def explanation(self) -> Explanation:
        return self.assessment.checks[self.check]

    @property
    def seen(self) -> Outcomes:
        return tuple(case.outcome for case in self.verdict.cases)

    @property
    def can_be_compared(self) -> bool:
        """Whether its cases ran, and should have given what the reference does."""
        return bool(self.verdict.cases) and self.check.role is Role.COMPARISON

    def passes_on(self, cases: Cases) -> bool:
        """Whether the check passes on other sizes, in a new child. False if either side cannot be run on them."""
        judged = self.judged_on(cases)
        return bool(judged) and all(case.passed for case in judged)

    def judged_on(self, cases: Cases, variants: Variants = ()) -> list[JudgedCase]:
        """Other cases of the check, run in a new child. It is empty if either side cannot be run on them."""
        with contextlib.suppress(LoadError, StoppedError, AuthoringError), self.harness.runner.fresh() as runner:
            return self.harness.cases(self.check, runner.run(self.check, cases=cases), variants, cases=cases)
        return []

    def passes_alone(self, case: int) -> bool:
        """Whether one of its cases passes as the first thing that a new child does."""
        with contextlib.suppress(LoadError, StoppedError), self.harness.runner.fresh() as runner:
            judged = self.harness.case(self.check, case, runner.run_case(self.check, case, "plain"))
            return judged is not None and judged.passed
        return False


@dataclass(frozen=True)
class Failures:
    """Iterates over the checks in `scope` that failed, and did not see their own mistake."""

    assessments: Mapping[Unit, Assessment]
    """In `Stage.RESULTS` only the unit that is being tried, and after that all of them."""
    scope: Collection[Check]

    def __iter__(self) -> Iterator[Failure]:
        for check in self.explanations:
            assessment = self.assessments[check.unit]  # with the causes that were yielded meanwhile
            verdict = assessment.checks[check].verdict
            if assessment.harness and check in self.scope and verdict.is_failure and not verdict.mistake:
                yield Failure(check, verdict, assessment, assessment.harness)

    @property
    def explanations(self) -> dict[Check, Explanation]:
        """Of every check that has run, passed or not."""
        return {check: each for unit in self.assessments.values() for check, each in unit.checks.items()}
