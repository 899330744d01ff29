"""What a diagnoser is given."""

from dataclasses import dataclass

from grader.checks.declare import Check
from grader.checks.variants import Variant
from grader.checks.verdicts import Verdict
from grader.grading.assessed import Assessed, Attempt
from grader.grading.context import Context
from grader.grading.observe import Observer
from grader.sandbox.replies import Outcomes


@dataclass(frozen=True)
class Inquiry:
    """One check that did not pass, among its unit's others. Further runs go through `observer`."""

    context: Context
    assessed: Assessed
    check: Check
    observer: Observer

    @property
    def verdict(self) -> Verdict:
        return self.assessed.verdicts[self.check]

    @property
    def attempt(self) -> Attempt:
        assert self.assessed.attempt is not None
        return self.assessed.attempt

    @property
    def can_be_compared(self) -> bool:
        """It ran to the end, and should have observed what the reference does."""
        return bool(self.verdict.cases) and self.check.type.compares_with_reference

    @property
    def ordinary_checks(self) -> list[Check]:
        return [check for check in self.check.unit.ordinary if check in self.assessed.verdicts]

    @property
    def conventions(self) -> list[Variant]:
        return self.context.conventions_of(self.check.unit)

    @property
    def slips(self) -> list[Variant]:
        return [variant for variant in self._variants if variant.id not in self.context.rubric.accept]

    def seen(self, check: Check | None = None) -> Outcomes:
        return tuple(case.outcome for case in self.assessed.verdicts[check or self.check].cases)

    @property
    def _variants(self) -> list[Variant]:
        return [variant for variant in self.context.key.variants if variant.unit == self.check.unit.id]
