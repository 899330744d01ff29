"""What an explainer is given."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from grader.checks.causes import Explanation
from grader.checks.declare import Check, Unit
from grader.checks.types.base import Role
from grader.checks.verdicts import Verdict
from grader.explain.assessment import Assessment
from grader.running.harness import Harness
from grader.sandbox.replies import Outcomes


@dataclass(frozen=True)
class Failure:
    """One check that failed. `assessment` has the rest of its unit, and `harness` runs or compares again."""

    check: Check
    verdict: Verdict
    assessment: Assessment
    harness: Harness

    @property
    def seen(self) -> Outcomes:
        return tuple(case.outcome for case in self.verdict.cases)

    @property
    def can_be_compared(self) -> bool:
        """Whether its cases ran, and should have given what the reference does."""
        return bool(self.verdict.cases) and self.check.role is Role.COMPARISON


@dataclass(frozen=True)
class Failures:
    """Iterates over the checks in `scope` that failed, and did not see their own mistake."""

    assessments: Mapping[Unit, Assessment]
    """In `Stage.RESULTS` only the unit that is being tried, and after that all of them."""
    scope: Collection[Check]

    def __iter__(self) -> Iterator[Failure]:
        for assessment in self.assessments.values():
            for check, each in assessment.checks.items():
                if assessment.harness and check in self.scope and each.verdict.is_failure and not each.verdict.mistake:
                    yield Failure(check, each.verdict, assessment, assessment.harness)

    @property
    def unexplained(self) -> list[Failure]:
        """Those whose mistake no earlier explainer has named."""
        return [failure for failure in self if failure.assessment.checks[failure.check].mistake is None]

    @property
    def explanations(self) -> dict[Check, Explanation]:
        """Of every check that has run, passed or not."""
        return {check: each for unit in self.assessments.values() for check, each in unit.checks.items()}
