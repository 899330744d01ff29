"""The answer key: what the reference and its variants return to each probe."""

import contextlib
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from grader.checks.declare import Check
from grader.checks.mistakes import Variant, Variants
from grader.checks.space import Space
from grader.checks.types.base import Cases, Role
from grader.errors import AuthoringError
from grader.running.cache import Cache, cache_key
from grader.running.inputs import InputSource
from grader.running.reference import Reference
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
    _left_out: dict[tuple[str, int], list[int]] = field(default_factory=dict)

    def answer(self, check: Check, cases: Cases = ()) -> Outcomes:
        """What the reference itself returns."""
        outcomes = self.expected(check, cases=cases)
        assert outcomes is not None
        return outcomes

    def expected(self, check: Check, variants: Variants = (), draw: int = 0, cases: Cases = ()) -> Outcomes | None:
        """None if the variants cannot be made together, or a self-check has no record of them."""
        entry = cache_key(check, variants, draw, cases)
        if self.reference and self.cache.get(entry) is None and variants not in self._contradictory:
            if variants:
                self._run_variant(self.reference, check, variants, draw, cases)
            else:
                self.reference.runner(check.unit).run_cached(check, cases=cases, draw=draw)
        if (outcomes := self.cache.get(entry)) is None and not variants:
            raise AuthoringError(f"{check.place}: a self-check has the answers to a check's own cases, and no others.")
        return outcomes

    def left_out(self, check: Check, draw: int = 0) -> list[int]:
        """The scenarios of a space where the reference raises or is not finite. No student is charged for those."""
        if isinstance(check.cases, Space) and (check.name, draw) not in self._left_out:
            outcomes = enumerate(self.expected(check, draw=draw) or ())
            self._left_out[check.name, draw] = [at for at, it in outcomes if at and (it.problem or not it.is_finite)]
        return self._left_out.get((check.name, draw), [])

    def intermediates(self, check: Check, case: int) -> Outcomes | None:
        """The digests of the values that the reference computes on its way, in one case, and whether that is all."""
        entry = cache_key(check, (), 0, INTERMEDIATES, str(case))
        if self.reference and self.cache.get(entry) is None:
            with contextlib.suppress(AuthoringError):  # it may be too slow when instrumented
                recording = self.reference.runner(check.unit).survey(check, case).recording
                digests = np.array(sorted({each.digest for each in recording.values}), float)
                self.cache.put(entry, (Outcome(values={"digests": digests, "all": np.array(recording.is_complete)}),))
        return self.cache.get(entry)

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
        checks, draws = [check], [draw]
        if check.role is Role.METHOD:
            draws = list(range(draw, draw + DRAWS_AHEAD))
        elif not (draw or cases):
            checks = [each for each in check.unit.checks if type(each.type) is type(check.type) and each.on is check.on]
        with runner:
            for each, number in itertools.product(checks, draws):
                runner.run_cached(each, cases=cases, draw=number)
