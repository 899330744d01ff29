"""The fifth stage: finds the line at fault, by editing the student's code until a check passes, or else by tracing.

An edit proves its line if it mends the check, holds on fresh inputs, and breaks no other. It then stays in place while
the next fault is looked for. Work with no fault never gets here.
"""

import contextlib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from grader.checks.declare import Check, Unit
from grader.checks.verdicts import GENERAL_CAUSES, Fault, Verdict
from grader.grading.assessed import Assessed, Attempt
from grader.grading.context import Context
from grader.grading.faulty_line import findings
from grader.grading.faulty_line.search import Mend, Search
from grader.grading.faulty_line.trials import FRESH, Patch, Trials
from grader.grading.judge import judge
from grader.grading.observe import Observer, observe
from grader.repair.functions import Function
from grader.sandbox.process import StoppedError
from grader.sandbox.session import LoadError
from grader.submission.program import Place

EDITS_FOR_A_CHECK, EDITS_FOR_A_UNIT = 3_000, 6_000
EDITS_FOR_A_KNOWN_CAUSE = 1_200
"""A variant has said what is wrong, and tracing seldom leaves more than a line or two to try."""


def with_faulty_lines(
    context: Context,
    assessed: Mapping[Unit, Assessed],
    observer_for: Callable[[Attempt], Observer],
    already_searched: Collection[Unit],
) -> dict[Unit, Assessed]:
    repairs = _Repairs(context, dict(assessed), observer_for)
    right = [each.attempt for each in assessed.values() if each.attempt and each.is_perfect]
    for unit, each in ((unit, each) for unit, each in assessed.items() if unit not in already_searched):
        if each.attempt and any(_is_repairable(check, verdict) for check, verdict in each.verdicts.items()):
            # Edits that keep stopping their child end the search in this unit, and change no verdict.
            with observer_for(each.attempt) as observer, contextlib.suppress(StoppedError, LoadError):
                repairs.mend_unit(unit, Trials(context, each.attempt, observer, right))
        for check, verdict in repairs.assessed[unit].verdicts.items():
            if verdict.status == "error" and check.tries_its_own_part:
                repairs.note(check, findings.crashed(verdict))
    return repairs.assessed


def _is_repairable(check: Check, verdict: Verdict) -> bool:
    is_wrong = verdict.status in ("failed", "error") and verdict.fault is Fault.RESULT
    return check.can_be_repaired and is_wrong and bool(verdict.cases)


def _crash(verdict: Verdict) -> tuple[str, Place] | None:
    return (verdict.problem.type, verdict.problem.place) if verdict.problem else None


@dataclass
class _Repairs:
    context: Context
    assessed: dict[Unit, Assessed]
    observer_for: Callable[[Attempt], Observer]
    patch: Patch = field(default_factory=lambda: Patch({}))
    mends: list[Mend] = field(default_factory=list)

    def verdict(self, check: Check) -> Verdict | None:
        return self.assessed[check.unit].verdicts.get(check) if check.unit in self.assessed else None

    def note(self, check: Check, verdict: Verdict) -> None:
        assessed = self.assessed[check.unit]
        self.assessed[check.unit] = replace(assessed, verdicts={**assessed.verdicts, check: verdict})

    def is_right(self, check: Check) -> bool:
        """As it stands, or once it is mended."""
        verdict = self.verdict(check)
        return verdict is None or verdict.passed or verdict.mend is not None

    def mend_unit(self, unit: Unit, trials: Trials) -> None:
        budget = EDITS_FOR_A_UNIT
        stuck: set[object] = set()  # the crashes and the causes that no edit has mended
        verdicts = self.assessed[unit].verdicts
        foremost = {each for check in unit.ordinary for each in (check, *check.prerequisites)}
        for check in sorted(verdicts, key=lambda each: each not in foremost):
            verdict = verdicts[check]
            if not _is_repairable(check, verdict) or self._is_mended_already(check, verdict, trials):
                continue
            crash = _crash(verdict)
            has_a_cause = verdict.diagnosis not in (None, *GENERAL_CAUSES)
            is_told_already = bool(stuck & ({crash, has_a_cause and verdict.diagnosis} - {None, False}))
            if not is_told_already and (has_a_cause or self._relies_on_nothing_wrong(check, verdict)):
                allowed = min(max(budget, 0), EDITS_FOR_A_KNOWN_CAUSE if has_a_cause else EDITS_FOR_A_CHECK)
                budget -= self._search(check, verdict, trials, allowed)
            if not self.is_right(check) and (has_a_cause or check in unit.ordinary):
                stuck |= {crash, verdict.diagnosis}
        self._withhold_partial_fixes(unit)
        self._judge_the_method_again(unit, trials)

    def _withhold_partial_fixes(self, unit: Unit) -> None:
        """An edit may silence a line that is still wrong for another check. Its line is right, but its text is not."""
        verdicts = self.assessed[unit].verdicts
        tried = [check for check in verdicts if check.can_be_repaired]
        unmended = [verdicts[check].evidence for check in tried if not self.is_right(check)]
        suspects = {line.label for each in unmended for line in filter(None, (each.location, *each.other_lines))}
        for check, verdict in verdicts.items():
            if verdict.mend and verdict.evidence.location and verdict.evidence.location.label in suspects:
                self.note(check, findings.without_replacement(verdict))

    def _relies_on_nothing_wrong(self, check: Check, verdict: Verdict) -> bool:
        relied_on = [each for each in check.prerequisites if each.unit is check.unit or not verdict.fails_by_itself]
        return all(map(self.is_right, relied_on))

    def _is_mended_already(self, check: Check, verdict: Verdict, trials: Trials) -> bool:
        """By an edit for an earlier check: it is the same mistake."""
        if not (self.mends and trials.passes(check, self.patch)):
            return False
        mend = next(each for each in self.mends if each.patch is self.patch or trials.passes(check, each.patch))
        self.note(check, findings.mended(verdict, mend, trials.attempt.tree))
        return True

    def _search(self, check: Check, verdict: Verdict, trials: Trials, budget: int) -> int:
        """Returns how many edits it took."""
        search = self._search_for(check, trials)
        mend, trace = search.run(self.patch, budget)
        spent = search.spent
        if mend and (other := self._left_by(mend, verdict, search)):
            # The edit may only silence a line that this check has no use for, and that the other needs.
            again = self._search_for(other, trials)
            better = again.run(self.patch, budget)[0]
            spent += again.spent
            if better and len(better.edits) == 1 and trials.passes(check, better.patch):
                mend = better
        if mend:
            self.patch = mend.patch
            self.mends.append(mend)
        tree = trials.attempt.tree
        self.note(check, findings.mended(verdict, mend, tree) if mend else findings.traced(verdict, trace, tree))
        return spent

    def _left_by(self, mend: Mend, verdict: Verdict, search: Search) -> Check | None:
        """A check that meets the same exception, and that the mend does not make pass."""
        for other in search.failing:
            its_own = self.assessed[other.unit].verdicts[other]
            if verdict.problem and _crash(its_own) == _crash(verdict) and not search.trials.passes(other, mend.patch):
                return other
        return None

    def _search_for(self, check: Check, trials: Trials) -> Search:
        right = [each for each in self.assessed[check.unit].verdicts if each.can_be_repaired and self.is_right(each)]
        right = [each for each in right if each.tries_its_own_part]

        def is_confirmed(patch: Patch, edited: Function) -> bool:
            breaks_none = all(trials.passes(each, patch) for each in right)
            return (
                breaks_none
                and trials.passes(check, patch, FRESH)
                and self._spares_other_units(check.unit, patch, edited)
            )

        is_secret = check in self.context.hidden
        witnesses = [
            each for each in right if each.type.compares_with_reference and (each in self.context.hidden) == is_secret
        ]
        wrong = (each for each in check.unit.checks if each.can_be_repaired and not self.is_right(each))
        failing = [each for each in wrong if each is not check and each.tries_its_own_part]
        return Search(trials, check, _smallest_failing(trials, check, self.patch), witnesses, failing, is_confirmed)

    def _spares_other_units(self, unit: Unit, patch: Patch, edited: Function) -> bool:
        """An edit in a helper, or in another method, must leave right whatever else runs it."""
        own = self.assessed[unit].attempt
        if own is None or own.contains(edited.key):
            return True
        for other in self.assessed.values():
            right = [
                each
                for each in other.unit.ordinary
                if each.can_be_repaired and each in other.verdicts and self.is_right(each)
            ]
            if other.unit is not unit and other.attempt and right and edited.path in other.attempt.program.scripts:
                with self.observer_for(other.attempt) as observer:
                    if not all(Trials(self.context, other.attempt, observer).passes(each, patch) for each in right):
                        return False
        return True

    def _judge_the_method_again(self, unit: Unit, trials: Trials) -> None:
        """A slip does not cost the points for being loop-free, so the mended code is counted and timed instead."""
        assessed = self.assessed[unit]
        mended = [each for each in assessed.verdicts.values() if each.mend]
        if not (mended and all(each.is_a_small_slip for each in mended) and all(map(self.is_right, unit.ordinary))):
            return
        spoilt = [
            check
            for check, verdict in assessed.verdicts.items()
            if check.type.is_about_method and verdict.status in ("failed", "error") and verdict.fault is Fault.RESULT
        ]
        trials.observer.swaps = tuple(self.patch.swaps.values())
        again = judge(self.context, assessed, spoilt, observe(trials.observer, spoilt))
        for check in spoilt:
            if again.verdicts[check].passed or again.verdicts[check].fault is not Fault.RESULT:
                self.note(check, again.verdicts[check])


def _smallest_failing(trials: Trials, check: Check, patch: Patch) -> int:
    swaps, reference = tuple(patch.swaps.values()), trials.context.key.reference(check)
    by_size = sorted(range(len(check.cases)), key=lambda case: sum(map(np.size, reference[case].values.values())))
    failing = (
        case for case in by_size if not trials.closeness(check, case, trials.run(check, case, [swaps])[0]).passes
    )
    return next(failing, by_size[0])
