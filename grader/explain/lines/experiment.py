"""One case of a check, run with edits, and how near each edit brings it to passing."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from grader.checks.claims import Array
from grader.checks.comparison import Pair
from grader.checks.declare import Check
from grader.checks.mistakes import Variants
from grader.checks.situations import Aspect, situations_in
from grader.checks.space import Space
from grader.checks.types.base import Role
from grader.checks.verdicts import JudgedCase
from grader.explain.lines.alignment import Alignment, KnownValues
from grader.repair.functions import Patch
from grader.repair.survey import Survey
from grader.running.harness import Harness
from grader.running.runner import Runner
from grader.sandbox.fingerprints import Digest
from grader.sandbox.replies import Outcome

STEPS_PER_EDIT, ENTRIES_PER_EDIT = 600, 10_000


class Closeness(NamedTuple):
    """How near one case is to passing. More is better, and earlier fields count first."""

    passes: bool = False
    right: int = 0
    proportional: int = 0
    well_shaped: int = 0
    runs: bool = False


@dataclass(frozen=True)
class Experiment:
    harness: Harness
    check: Check
    case: int
    patch: Patch
    """The edits that stand in all its runs."""

    @classmethod
    def on_the_smallest_failure(cls, harness: Harness, check: Check, patch: Patch) -> "Experiment":
        sizes = [sum(map(np.size, each.values.values())) for each in harness.key.answer(check)]
        order = sorted(range(len(sizes)), key=sizes.__getitem__)
        if isinstance(check.cases, Space):  # its simplest scenarios come first
            order = [case for case in range(len(sizes)) if case not in harness.key.left_out(check)]
        by_size = [cls(harness, check, case, patch) for case in order]
        return next((each for each in by_size if not each.closeness(each.outcome).passes), by_size[0])

    @property
    def runner(self) -> Runner:
        return self.harness.runner.with_patch(self.patch)

    @cached_property
    def outcome(self) -> Outcome:
        return self.runner.run_case(self.check, self.case)

    @cached_property
    def survey(self) -> Survey:
        return self.runner.survey(self.check, self.case)

    @cached_property
    def alignment(self) -> Alignment:
        known = KnownValues((), is_complete=False)
        for reference in self.harness.key.intermediates(self.check, self.case) or ():
            digests = (Digest(*each) for each in reference.values["digests"].tolist())
            known = KnownValues(digests, bool(reference.values["all"]))
        return Alignment(self.survey.recording, known)

    @cached_property
    def wrong_results(self) -> list[tuple[Array, Array]]:
        """Each array that the judge found wrong, beside the expected one."""
        judged = self.harness.case(self.check, self.case, self.outcome)
        pairs = [claim.pair for claim in judged.claims if claim.pair and not claim.holds] if judged else []
        return [
            (it.seen, it.expected) for it in pairs if not (isinstance(it.seen, str) or isinstance(it.expected, str))
        ]

    @cached_property
    def passing(self) -> "Experiment | None":
        """The check's first case, if the code is right there."""
        first = replace(self, case=0)
        return first if self.case and first.closeness(first.outcome).passes else None

    @property
    def has_a_history(self) -> bool:
        """Whether other calls come before or between, whose values are right for them and stale for this one."""
        return any(each.aspect is Aspect.HISTORY for each in situations_in(self.check.cases[self.case]))

    @property
    def cost(self) -> int:
        """How many edits one run counts as."""
        entries = sum(map(np.size, self.outcome.values.values()))
        return 1 + self.survey.steps // STEPS_PER_EDIT + entries // ENTRIES_PER_EDIT

    def with_patch(self, patch: Patch) -> "Experiment":
        return replace(self, patch=patch)

    def closeness(self, outcome: Outcome) -> Closeness:
        """To the reference, or to an accepted convention if that is nearer."""
        answers = _right_answers(self.harness, self.check) if not outcome.problem else []
        judged = (self.harness.case(self.check, self.case, outcome, variants) for variants in answers)
        return max(map(_closeness, filter(None, judged)), default=Closeness())


def passes(harness: Harness, check: Check, patch: Patch, draw: int = 0, *, is_strict: bool = False) -> bool:
    """Whether every case of a check passes with these edits. If it is strict, no other convention is accepted."""
    seen = harness.runner.with_patch(patch).run_cached(check, "bare", draw=draw)
    if any(each.problem and at not in harness.key.left_out(check, draw) for at, each in enumerate(seen)):
        return False
    answers = [()] if is_strict else _right_answers(harness, check)
    return any(harness.fit(check, seen, [variants], draw) for variants in answers)


def only_alters(harness: Harness, check: Check, before: Patch, after: Patch) -> bool:
    """Whether further edits change what a check observes, and still leave it failing."""
    if passes(harness, check, after):
        return False
    old, new = (harness.runner.with_patch(each).run_cached(check, "bare") for each in (before, after))
    tolerance = harness.rubric.tolerance_of(check)
    for was, now in zip(old, new, strict=True):
        pairs = (Pair(name, was.values.get(name, ""), value, tolerance) for name, value in now.values.items())
        if was.problem != now.problem or (now.is_finite and not all(pair.agrees for pair in pairs)):
            return True
    return False


def _right_answers(harness: Harness, check: Check) -> list[Variants]:
    return [(), *((each,) for each in harness.conventions if check.role is Role.COMPARISON)]


def _closeness(case: JudgedCase) -> Closeness:
    wrong = [claim.pair.arrays for claim in case.claims if claim.pair and not claim.holds]
    well_shaped = [arrays for arrays in wrong if arrays and np.isfinite(arrays[0]).all()]
    right = sum(claim.holds for claim in case.claims)
    return Closeness(case.passed, right, sum(_are_proportional(*each) for each in well_shaped), len(well_shaped), True)


def _are_proportional(seen: np.ndarray, expected: np.ndarray) -> bool:
    with np.errstate(all="ignore"):
        cosine = abs(np.vdot(seen, expected)) / (np.linalg.norm(seen) * np.linalg.norm(expected))
    return seen.size > 2 and bool(cosine > 1 - 1e-6)
