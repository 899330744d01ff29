"""Tries a draft on the solution, through the very contract that it will be."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from grader import contracts
from grader.checks.declare import Assignment, Check, Unit
from grader.checks.space import Scenario, Space
from grader.checks.types.differences import is_exact
from grader.importing.drafting.drafts import Draft
from grader.importing.recording import Laboratory, target_of, tried
from grader.importing.spy import twice
from grader.running.runner import Runner
from grader.sandbox.replies import Outcome

SECONDS, LARGEST, MOST_WEIGHTS = 5, 1e7, 300_000
Results = list[Mapping[str, Any]]


class HangError(Exception):
    """The solution does not end on inputs that are drawn at random, as a search for a minimum may not."""


class Trials(contextlib.ExitStack):
    """For one answer, or one forward pass with its backward passes."""

    def __init__(self, laboratory: Laboratory) -> None:
        super().__init__()
        self._laboratory = laboratory
        self._runners: dict[str, Runner] = {}
        self._units: dict[str, list[Unit]] = {}
        self.problem = ""
        """Why the last trial failed."""

    def results(self, draft: Draft, changes: Mapping[str, Any] = {}, only: slice = slice(None)) -> Results | None:
        """In the usual case with these changes. None unless they are finite and steady, with exact gradients."""
        units = self._declared(draft)[only]
        found = [self._judged(draft, unit["unusual_inputs"], {**draft.sizes, **changes}) for unit in units]
        return [each.values for each in found if each] if found and all(found) else None

    def accepts(self, draft: Draft) -> bool:
        """Whether its contract takes what it says."""
        return bool(self._declared(draft))

    def failing_scenarios(self, draft: Draft) -> Iterator[tuple[int, Scenario]]:
        """The first of each check's that the solution does not handle, with the position of its unit."""
        for position, unit in enumerate(self._declared(draft)):
            for check in unit.checks:
                scenarios = check.cases.scenarios if isinstance(check.cases, Space) else [()] * len(check.cases)
                for scenario, case in zip(scenarios, check.cases, strict=True):
                    if not self._judged(draft, check, case, is_repeated=False):
                        yield position, scenario
                        return

    def _judged(self, draft: Draft, check: Check, case: Mapping[str, Any], is_repeated: bool = True) -> Outcome | None:
        runner, is_random = self._runner(check.unit), draft.contract in ("sampler", "layer_class")
        repeated = replace(check, probe=partial(twice, check.probe)) if is_repeated and not is_random else check
        outcome = tried(runner, repeated, [case])
        if outcome.problem and outcome.problem.type == "Stopped":
            raise HangError
        self.problem = _fault_in(outcome)
        if not self.problem and check.self_test:
            tested = tried(runner, check.self_test, [case])
            is_sound = not tested.problem and all(map(is_exact, tested.values.values()))
            self.problem = "" if is_sound else "its gradients are not those of its forward pass"
        return None if self.problem else outcome

    def _declared(self, draft: Draft) -> list[Unit]:
        source = draft.source()
        if source not in self._units:
            assignment = Assignment("")
            units = {
                it.variable: assignment.unit(it.id, "", target_of(it), torch=draft.is_torch) for it in draft.answers
            }
            self._units[source] = list(units.values())
            try:
                exec(
                    compile(source, "<draft>", "exec"),
                    {"contracts": contracts, "np": np, "__name__": "__main__", **units},
                )
            except (ValueError, TypeError) as error:
                self._units[source], self.problem = [], str(error)
        return self._units[source]

    def _runner(self, unit: Unit) -> Runner:
        if unit.id not in self._runners:
            self._runners[unit.id] = self.enter_context(self._laboratory.runner(unit, SECONDS))
        return self._runners[unit.id]


def differ(one: Results, other: Results) -> bool:
    pairs = ((value, theirs.get(name)) for ours, theirs in zip(one, other, strict=True) for name, value in ours.items())
    return not all(np.array_equal(*pair) for pair in pairs)  # type: ignore[arg-type]


def _fault_in(outcome: Outcome) -> str:
    if outcome.problem:
        return f"it raises `{outcome.problem.type}: {outcome.problem.message[:100]}`"
    arrays: Sequence[np.ndarray] = [each for each in outcome.values.values() if not isinstance(each, str)]
    if np.any(outcome.values.get("size", 0) > MOST_WEIGHTS):
        return "it has too many weights to be tried again and again"
    if any(isinstance(each, str) and "array[" in each for each in outcome.values.values()):
        return "its results are not real numbers"
    if not outcome.is_finite or not all(each.size for each in arrays):
        return "its results are empty, or not finite"
    if any(np.abs(each.astype(float)).max() > LARGEST for each in arrays):
        return "its results are so large that rounding would decide"
    return "" if outcome.values.get("is steady", True) else "its results are random"
