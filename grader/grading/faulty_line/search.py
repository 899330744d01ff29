"""Looks for a small edit that mends one check. Its budget is in edits, so a busy machine changes nothing."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import numpy as np

from grader.checks.declare import Check
from grader.grading.faulty_line.tracing import Trace, count_right_variables, trace
from grader.grading.faulty_line.trials import Closeness, Patch, Trials
from grader.repair.edits import Proposal, Site, proposals, rivals
from grader.repair.functions import Function
from grader.repair.kinds import Sureness
from grader.sandbox.process import StoppedError
from grader.sandbox.replies import Outcome
from grader.sandbox.requests import Swap

BATCH = 24
STEPS_PER_EDIT, ENTRIES_PER_EDIT = 600, 10_000
"""A case that takes more steps, or observes more entries, counts as several edits."""
LEADS = 2
"""How many edits that bring a case nearer are tried as the first of two."""
MOST_CONFIRMATIONS = 12
EDITS_FOR_A_SOURCE = 250
MOST_STOPS = 3
"""Of edits that stop their child. Each may have used all its time."""

_Runnable = tuple[Proposal, Sequence[Swap]]


@dataclass(frozen=True)
class Mend:
    """One edit, or two, after which a check passes."""

    edits: tuple[Proposal, ...]
    patch: Patch


class _Merit(NamedTuple):
    """How much an edit explains. More is better, and earlier fields count first."""

    mended: int
    right_variables: int
    sureness: Sureness


@dataclass
class Search:
    trials: Trials
    check: Check
    case: int
    """The smallest that fails, on which most edits are turned down."""
    passing: Sequence[Check]
    failing: Sequence[Check]
    """The unit's other checks that are still wrong."""
    is_confirmed: Callable[[Patch, Function], bool]
    spent: int = 0
    _cost: int = 1
    _confirmations: int = 0
    _stops: int = 0
    _closeness: dict[int, Closeness] = field(default_factory=dict)
    """By the digest of an outcome."""
    _leads: list[tuple[Closeness, Proposal]] = field(default_factory=list)

    def run(self, patch: Patch, budget: int) -> tuple[Mend | None, Trace]:
        """Two thirds of the budget go to single edits."""
        found, traced = self._single(patch, 2 * budget // 3)
        if found:
            found = self._at_its_source(patch, found, traced)
            return Mend((found,), _applied(patch, found)), traced
        for _closeness, lead in sorted(self._leads, key=lambda each: each[0], reverse=True)[:LEADS]:
            nearer = _applied(patch, lead)
            if second := self._single(nearer, budget // 3 // LEADS)[0]:
                return Mend((lead, second), _applied(nearer, second)), traced
        return None, traced

    def _single(self, patch: Patch, budget: int) -> tuple[Proposal | None, Trace]:
        trials, check, case = self.trials, self.check, self.case
        survey = trials.survey(check, case, patch)
        traced = trace(trials, check, case, patch, survey, self.passing)
        (start,) = trials.run(check, case, [tuple(patch.swaps.values())])
        entries = sum(map(np.size, start.values.values()))
        self._cost = 1 + survey.steps // STEPS_PER_EDIT + entries // ENTRIES_PER_EDIT
        baseline = trials.closeness(check, case, start)
        for proposal in self._passing(proposals(traced.likely, traced.others), patch, budget, baseline):
            if self._holds(patch, proposal):
                return proposal, traced
        return None, traced

    def _at_its_source(self, patch: Patch, found: Proposal, traced: Trace) -> Proposal:
        """An edit may only make up for a mistake on an earlier line. One there is believed if it explains more."""
        function, edit = found
        sites = self._before(found, [*traced.likely, *traced.others])
        if not sites:
            return found
        best, merit = found, self._merit(patch, found)
        if edit.sureness is Sureness.CORRECTS and merit.mended == len(self.failing):
            return found
        tried = {(function.key, edit.site.lineno)}
        for rival in self._passing(rivals(sites, edit), patch, EDITS_FOR_A_SOURCE):
            if (place := (rival[0].key, rival[1].site.lineno)) not in tried and self._holds(patch, rival):
                tried.add(place)
                if (its_merit := self._merit(patch, rival)) > merit:
                    best, merit = rival, its_merit
        return best

    def _before(self, found: Proposal, sites: list[Site]) -> list[Site]:
        """Earlier in the same function, or in the unit itself if the edit is in a helper."""
        function, edit = found
        contains = self.trials.attempt.contains
        earlier = [site for site in sites if site.function.key == function.key and site.line < edit.site.lineno]
        callers = [] if contains(function.key) else [site for site in sites if contains(site.function.key)]
        return [*callers, *earlier]

    def _merit(self, patch: Patch, proposal: Proposal) -> _Merit:
        mended = _applied(patch, proposal)
        survey = self.trials.survey(self.check, self.case, mended)
        return _Merit(
            sum(self.trials.passes(each, mended) for each in self.failing),
            count_right_variables(survey, self.trials.known_values(self.check, self.case)),
            proposal[1].sureness,
        )

    def _passing(
        self, proposed: Iterable[Proposal], patch: Patch, budget: int, baseline: Closeness | None = None
    ) -> Iterator[Proposal]:
        """Those after which the one case passes. Those that only bring it nearer than `baseline` are noted."""
        for proposal, outcome in self._tried(islice(proposed, budget // self._cost), patch, self._cost):
            if (digest := _digest(outcome)) not in self._closeness:
                self._closeness[digest] = self.trials.closeness(self.check, self.case, outcome)
                if baseline and self._closeness[digest] > baseline:
                    self._leads.append((self._closeness[digest], proposal))
            if self._closeness[digest].passes:
                yield proposal

    def _tried(self, proposed: Iterable[Proposal], patch: Patch, cost: int) -> Iterator[tuple[Proposal, Outcome]]:
        waiting = iter(proposed)
        while batch := list(islice(waiting, max(BATCH // cost, 4))):
            self.spent += cost * len(batch)
            compiled = [(each, each[0].edited(each[1].changes).compiled(each[0].has_a_while)) for each in batch]
            runnable = [(each, patch.swaps_with(swap, each[0])) for each, swap in compiled if swap]
            yield from self._run_together(runnable, cost)

    def _run_together(self, runnable: Sequence[_Runnable], cost: int) -> Iterable[tuple[Proposal, Outcome]]:
        try:
            outcomes = self.trials.run(self.check, self.case, [swaps for _each, swaps in runnable], cost)
        except StoppedError:
            return self._run_one_by_one(runnable, cost)
        return zip((each for each, _swaps in runnable), outcomes, strict=True)

    def _run_one_by_one(self, runnable: Sequence[_Runnable], cost: int) -> Iterator[tuple[Proposal, Outcome]]:
        """An edit that stops its child is passed over."""
        for proposal, swaps in runnable:
            try:
                (outcome,) = self.trials.run(self.check, self.case, [swaps], cost)
            except StoppedError:
                self._stops += 1
                if self._stops > MOST_STOPS:
                    raise
            else:
                yield proposal, outcome

    def _holds(self, patch: Patch, proposal: Proposal) -> bool:
        """One small case lets coincidences through, but not many of them survive the check's other cases."""
        mended = _applied(patch, proposal)
        if self._confirmations >= MOST_CONFIRMATIONS or not self.trials.passes(self.check, mended):
            return False
        self._confirmations += 1
        return self.is_confirmed(mended, proposal[0])


def _applied(patch: Patch, proposal: Proposal) -> Patch:
    function, edit = proposal
    return patch.with_function(function.edited(edit.changes))


def _digest(outcome: Outcome) -> int:
    """Most edits give what another gave, and need not be judged again."""
    values = outcome.values.items()
    return hash(tuple((name, each if isinstance(each, str) else (each.shape, each.tobytes())) for name, each in values))
