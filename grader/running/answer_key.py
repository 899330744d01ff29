"""The answer key: what the reference and its variants return to each probe."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from grader.checks.declare import Check
from grader.checks.mistakes import Variant, Variants
from grader.checks.types.base import Cases, Role
from grader.running.cache import Cache, question
from grader.running.inputs import InputSource
from grader.running.reference import Reference
from grader.sandbox.fingerprints import VALUES, ValueKind
from grader.sandbox.replies import Outcome, Outcomes

DRAWS_AHEAD = 4
INTERMEDIATES = "intermediates"


@dataclass
class AnswerKey:
    inputs: InputSource
    variants: Sequence[Variant]
    cache: Cache
    reference: Reference | None = None
    """None in a self-check, which has only what the cache holds."""
    _contradictory: set[Variants] = field(default_factory=set)

    def answer(self, check: Check, cases: Cases = ()) -> Outcomes:
        """What the reference itself returns."""
        outcomes = self.expected(check, cases=cases)
        assert outcomes is not None
        return outcomes

    def expected(self, check: Check, variants: Variants = (), draw: int = 0, cases: Cases = ()) -> Outcomes | None:
        """None if the variants cannot be made together, or a self-check has no record of this run."""
        asked = question(check, variants, draw, cases)
        if self.reference and self.cache.get(asked) is None and variants not in self._contradictory:
            if variants:
                self._run_variant(self.reference, check, variants, draw, cases)
            else:
                self.reference.runner(check.unit).recall(check, cases=cases, draw=draw)
        return self.cache.get(asked)

    def intermediates(self, check: Check) -> Outcomes | None:
        """For each case, the fingerprints of all the values that the reference computes on its way."""
        asked = question(check, (), 0, INTERMEDIATES)
        if self.reference and check.role is Role.COMPARISON and self.cache.get(asked) is None:
            outcomes = []
            for case in range(len(check.cases)):
                values = self.reference.runner(check.unit).survey(check, case).values
                numbers = {each._replace(number=0) for each in values if each.kind != ValueKind.OTHER}
                outcomes.append(Outcome(values={VALUES: np.array(sorted(numbers), float)}))
            self.cache.put(asked, tuple(outcomes))
        return self.cache.get(asked)

    def close(self) -> None:
        """End the reference's children. They start again when needed."""
        if self.reference:
            self.reference.close()

    def _run_variant(self, reference: Reference, check: Check, variants: Variants, draw: int, cases: Cases) -> None:
        """A variant needs a child of its own, so that child also answers what is likely to be asked next."""
        runner = reference.variant_runner(check.unit, variants)
        if runner is None:
            self._contradictory.add(variants)
            return
        draws = range(draw, draw + (DRAWS_AHEAD if check.role is Role.METHOD else 1))
        siblings = [each for each in check.unit.checks if type(each.type) is type(check.type) and each.on is check.on]
        with runner:
            for each in siblings if draws == range(1) else [check]:
                for number in draws:
                    runner.recall(each, cases=cases, draw=number)
