"""Runs a unit's checks on edited code, in children of their own, and judges the outcome as ever."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from grader.checks.declare import Check
from grader.checks.variants import Variants
from grader.checks.verdicts import JudgedCase
from grader.grading.assessed import Attempt
from grader.grading.cases import judge_cases
from grader.grading.context import Context
from grader.grading.observe import Observer
from grader.repair.functions import Function, functions_in
from grader.repair.survey import Survey, read_values, survey
from grader.sandbox.notes import Value
from grader.sandbox.replies import Outcome, Outcomes
from grader.sandbox.requests import Swap

FRESH = 1
"""The turn whose inputs no search has seen."""


@dataclass(frozen=True)
class Patch:
    """The functions that have been edited, by their keys."""

    functions: Mapping[tuple[str, int], Function]

    @cached_property
    def swaps(self) -> dict[tuple[str, int], Swap]:
        return {key: swap for key, function in self.functions.items() if (swap := function.compiled())}

    def with_function(self, function: Function) -> "Patch":
        return Patch({**self.functions, function.key: function.on_its_own()})

    def swaps_with(self, swap: Swap, function: Function) -> tuple[Swap, ...]:
        return tuple((self.swaps | {function.key: swap}).values())


class Closeness(NamedTuple):
    """How near one case is to passing. More is better, and earlier fields count first."""

    passes: bool = False
    right: int = 0
    proportional: int = 0
    well_shaped: int = 0
    runs: bool = False


@dataclass(frozen=True)
class Trials:
    context: Context
    attempt: Attempt
    observer: Observer
    right_elsewhere: Sequence[Attempt] = ()
    """The units that pass all their checks."""

    def is_proven(self, function: Function) -> bool:
        """It is such a unit, or a plain function that one calls."""
        if self.attempt.contains(function.key):
            return False
        calls = (
            each.source and f" {function.name}(" in each.source.text.replace("=", " ") for each in self.right_elsewhere
        )
        return any(calls) or any(each.contains(function.key) for each in self.right_elsewhere)

    @cached_property
    def functions(self) -> list[Function]:
        """The student's own, and none that is still as the starter supplied it."""
        tree = self.attempt.tree
        found = (
            each for path in self.attempt.program.scripts if path in tree.own for each in functions_in(tree.own[path])
        )
        return [each for each in found if each not in self.context.supplied]

    def survey(self, check: Check, case: int, patch: Patch) -> Survey:
        functions = [patch.functions.get(each.key, each) for each in self.functions]
        return survey(lambda swaps: self.observer.try_out(check, [(case, swaps)], "survey")[0], functions, patch.swaps)

    def known_values(self, check: Check, case: int) -> list[Value]:
        """What the reference computes on its way."""
        surveys = (self.context.key.intermediates(check) or ())[case : case + 1]
        return [value for each in surveys for value in read_values(each)]

    def run(self, check: Check, case: int, each_with: Sequence[Sequence[Swap]], cost: int = 1) -> Outcomes:
        return self.observer.try_out(check, [(case, swaps) for swaps in each_with], cost=cost)

    def judged(self, check: Check, case: int, outcome: Outcome) -> list[JudgedCase]:
        """Against the reference, then against each convention that is accepted."""
        alone = replace(check, cases=check.cases[case : case + 1])
        return [
            judge_cases(self.context, alone, (outcome,), each[case : case + 1])[0] for each in self._answers(check, 0)
        ]

    def closeness(self, check: Check, case: int, outcome: Outcome) -> Closeness:
        return Closeness() if outcome.problem else max(map(_closeness, self.judged(check, case, outcome)))

    def passes(self, check: Check, patch: Patch, turn: int = 0) -> bool:
        swaps = tuple(patch.swaps.values())
        seen = self.observer.try_out(check, [(case, swaps) for case in range(len(check.cases))], turn=turn)
        opinions = (judge_cases(self.context, check, seen, each) for each in self._answers(check, turn))
        return any(all(case.passed for case in cases) for cases in opinions)

    def _answers(self, check: Check, turn: int) -> list[Outcomes]:
        key = self.context.key
        accepted: list[Variants] = [(each,) for each in self.context.conventions_of(check.unit)]
        choices = [(), *accepted] if check.type.compares_with_reference else [()]
        return list(filter(None, (key.expected(check, variants, turn) for variants in choices)))


def _closeness(case: JudgedCase) -> Closeness:
    wrong = [claim.pair.arrays for claim in case.claims if claim.pair and not claim.holds]
    well_shaped = [arrays for arrays in wrong if arrays and np.isfinite(arrays[0]).all()]
    right = sum(claim.holds for claim in case.claims)
    return Closeness(case.passed, right, sum(_are_proportional(*each) for each in well_shaped), len(well_shaped), True)


def _are_proportional(seen: np.ndarray, expected: np.ndarray) -> bool:
    with np.errstate(all="ignore"):
        cosine = abs(np.vdot(seen, expected)) / (np.linalg.norm(seen) * np.linalg.norm(expected))
    return seen.size > 2 and bool(cosine > 1 - 1e-6)
