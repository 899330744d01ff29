"""Takes a hand-in's failed checks in turn, and searches each with the earlier repairs in place."""

import ast
import contextlib
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from grader.checks.causes import Cause, Explanation
from grader.checks.declare import Check
from grader.checks.space import Space
from grader.checks.types.base import Role
from grader.checks.types.differences import MatchesDifferences
from grader.checks.verdicts import Verdict
from grader.explain.explaining import Stage, explain
from grader.explain.failures import Failure, Failures
from grader.explain.lines.experiment import Experiment, only_alters, passes
from grader.explain.lines.search import EditSearch, Repair
from grader.explain.lines.tracing import ABOUT_SHAPES, Trace, trace
from grader.repair.functions import UNEDITED, Function, Patch
from grader.running.checking import run_checks
from grader.running.definition import Definition
from grader.running.harness import Harness
from grader.running.inputs import FRESH
from grader.sandbox.process import StoppedError
from grader.sandbox.session import LoadError
from grader.submission.program import Place
from grader.text import _

EDITS_FOR_A_CHECK = 1_200
CHEAPER_BY = 3


class Repairer:
    def __init__(self, failures: Failures) -> None:
        self._failures, self._known, self._patch = failures, failures.explanations, UNEDITED
        self.repairs: dict[Check, Repair] = {}
        self.traces: dict[Check, Trace] = {}
        """For the checks that were searched in vain."""
        self.judged_again: dict[Check, Verdict] = {}
        """Checks on the method, with the mended code."""
        self.behind_a_crash: list[Cause] = []
        """For checks that crashed, and fail otherwise once that is mended: their verdicts and causes then."""
        self.altered: dict[Repair, list[Check]] = {}
        """The checks whose results a repair changes, without making them right."""

    @property
    def unmended(self) -> list[Check]:
        return [check for check in self._known if check.can_be_repaired and not self._is_right(check)]

    def run(self) -> None:
        wrong = [each for each in self._failures if each.verdict.status in ("failed", "error")]
        for unit, assessment in self._failures.assessments.items():
            own = [each for each in wrong if each.check.unit is unit]
            repairable = [each for each in own if each.check.can_be_repaired and each.verdict.cases]
            if repairable and assessment.harness:
                # Edits that keep stopping their child end the search in this unit.
                with assessment.harness.runner.fresh() as runner, contextlib.suppress(StoppedError, LoadError):
                    harness = replace(assessment.harness, runner=runner, followed=assessment.followed)
                    self._repair_unit(harness, repairable)
                    self._judge_again(harness, [each.check for each in own if each.check.role is Role.METHOD])

    def outlasting(self) -> Iterator[Check]:
        """The checks that still fail with every repair in place. Those too costly to be searched are run here, once."""
        for failure in self._failures if self.repairs else ():
            check = failure.check
            if check.role is Role.METHOD or self._is_right(check):
                continue
            is_worth_a_run = not check.can_be_repaired and failure.verdict.status != "missing"
            if not (is_worth_a_run and self._may_be_mended(check) and self._passes_once_mended(failure)):
                yield check

    def _may_be_mended(self, check: Check) -> bool:
        relied_on = [each for each in check.prerequisites if each.can_be_repaired]
        return any(each in self.repairs for each in relied_on) and all(map(self._is_right, relied_on))

    def _passes_once_mended(self, failure: Failure) -> bool:
        with failure.harness.runner.fresh() as runner, contextlib.suppress(StoppedError, LoadError):
            return passes(replace(failure.harness, runner=runner), failure.check, self._patch)
        return False

    def only_stops(self, check: Check) -> bool:
        """Whether it raises an exception that says nothing of the formulas, as one about shapes would."""
        problem = self._known[check].verdict.problem
        return problem is not None and problem.type not in (*ABOUT_SHAPES, "ZeroDivisionError")

    def crashing_like(self, check: Check) -> list[Check]:
        """The check, and those that raise the same exception at the same place."""
        crash = _crash(self._known[check].verdict)
        alike = [each for each, known in self._known.items() if crash and _crash(known.verdict) == crash]
        return [each for each in alike if self._is_hidden(each) == self._is_hidden(check)] or [check]

    def _is_hidden(self, check: Check) -> bool:
        """What a hidden check shows must not decide what a visible one says, nor the reverse."""
        harness = self._failures.assessments[check.unit].harness
        return harness is not None and check in harness.runner.conditions.hidden

    def _is_right(self, check: Check) -> bool:
        """Whether it passes as it stands, or once it is mended."""
        known = self._known.get(check)
        return known is None or known.verdict.passed or known.repair is not None or check in self.repairs

    def _repair_unit(self, harness: Harness, failures: list[Failure]) -> None:
        """The checks of the main results come first. A crash or a mistake is searched for only once."""
        ordinary = harness.definition.unit.ordinary
        foremost = {each for check in ordinary for each in (check, *check.prerequisites)}
        crashes = (_crash(self._known[each].verdict) for each in self.traces)
        searched_in_vain: set[tuple[str, Place] | str] = set(filter(None, crashes))
        for failure in sorted(failures, key=lambda each: each.check not in foremost):
            check = failure.check
            if repair := self._earlier_repair(harness, check):
                self.repairs[check] = repair
                continue
            known = self._known[check] = self._past_the_crash(harness, failure)
            specific = known.mistake.id if known.mistake and known.is_specific else None
            signs = [each for each in (_crash(known.verdict), specific) if each]
            if not known.verdict.is_failure or not known.verdict.cases:
                continue
            if searched_in_vain.isdisjoint(signs) and (known.is_specific or self._relies_on_nothing_wrong(failure)):
                self._search(harness, failure)
            if not self._is_right(check) and (known.is_specific or check in ordinary):
                searched_in_vain.update(signs)

    def _past_the_crash(self, harness: Harness, failure: Failure) -> Explanation:
        """If the repairs so far get the check past its crash, it is judged and explained as it then runs."""
        check, known = failure.check, self._known[failure.check]
        if not any(each in self.repairs for each in self.crashing_like(check)):
            return known
        mended = replace(harness, runner=harness.runner.with_patch(self._patch))
        verdict = run_checks(mended, [check])[check]
        if verdict.status not in ("failed", "error") or _crash(verdict) == _crash(known.verdict):
            return known
        assessment = replace(
            failure.assessment, harness=mended, checks={it: self._known[it] for it in failure.assessment.checks}
        )
        explained = explain(Stage.RESULTS, {check.unit: assessment.with_verdicts({check: verdict})}, [check])
        again = explained[check.unit].checks[check]
        message = _("Once the crash is mended: {message}", message=again.verdict.message)
        self.behind_a_crash.append(Cause([check], instead={check: replace(again.verdict, message=message)}))
        self.behind_a_crash += [replace(each, explains=[check], instead={}) for each in again.causes]
        return again

    def _earlier_repair(self, harness: Harness, check: Check) -> Repair | None:
        """If the check passes with all the repairs so far, the earliest that makes it pass."""
        if not (self.repairs and passes(harness, check, self._patch)):
            return None
        return next(each for each in self.repairs.values() if passes(harness, check, each.patch))

    def _relies_on_nothing_wrong(self, failure: Failure) -> bool:
        check = failure.check
        if failure.verdict.status == "failed" and self._has_only_its_own_forward_pass(check):
            return True
        relied_on = [
            each for each in check.prerequisites if each.unit is check.unit or not failure.verdict.fails_by_itself
        ]
        return all(map(self._is_right, relied_on))

    def _has_only_its_own_forward_pass(self, check: Check) -> bool:
        """Beside a forward pass that no edit mends, the reference is no guide. Central differences still are."""
        elsewhere = [each for each in check.prerequisites if each.unit is not check.unit]
        return isinstance(check.type, MatchesDifferences) and not all(map(self._is_right, elsewhere))

    def _search(self, harness: Harness, failure: Failure) -> None:
        check, allowed = failure.check, min(max(harness.runner.budget.edits, 0), EDITS_FOR_A_CHECK)
        repair, traced = self._search_once(harness, check, allowed)
        if repair is None:
            self.traces[check] = traced
            return
        # An edit may mend a crash by deleting a line that this check has no use for, and that another needs.
        crash = _crash(self._known[check].verdict)
        alike = [each for each in self._others_failing(check) if crash and _crash(self._known[each].verdict) == crash]
        if other := next((each for each in alike if not passes(harness, each, repair.patch)), None):
            better, _traced = self._search_once(harness, other, allowed)
            if better and len(better.edits) == 1 and passes(harness, check, better.patch):
                repair = better
        others = [each for each in self.unmended if each.unit is check.unit and each is not check]
        self.altered[repair] = [each for each in others if only_alters(harness, each, self._patch, repair.patch)]
        self.repairs[check], self._patch = repair, repair.patch

    def _others_failing(self, check: Check) -> list[Check]:
        return [each for each in self.unmended if each.unit is check.unit and each is not check and each.is_direct]

    def _search_once(self, harness: Harness, check: Check, allowed: int) -> tuple[Repair | None, Trace]:
        own = [each for each in check.unit.checks if each in self._known and each.can_be_repaired]
        # A check that requires this one may pass only by luck.
        right = [each for each in own if each.is_direct and self._is_right(each) and check not in each.requires]

        def is_confirmed(patch: Patch, edited: Function) -> bool:
            breaks_none = all(passes(harness, each, patch) for each in right)
            holds = breaks_none and passes(harness, check, patch, FRESH)
            return holds and (harness.definition.contains(edited.key) or self._spares_others(check, patch, edited))

        def is_beyond_doubt(function: Function) -> bool:
            if self._has_only_its_own_forward_pass(check):
                return not harness.definition.contains(function.key)
            return self._is_proven(harness.definition, function)

        tracer = partial(trace, is_proven=is_beyond_doubt)
        start = Experiment.on_the_smallest_failure(harness, check, self._patch)
        return EditSearch(check, self._others_failing(check), tracer, is_confirmed).run(self._cheapest(start), allowed)

    def _cheapest(self, start: Experiment) -> Experiment:
        """A costly check is searched on a later one that relies on it, if that fails too and takes far less work."""
        later = [each for each in self._others_failing(start.check) if start.check in each.prerequisites]
        later = [each for each in later if self._is_hidden(each) == self._is_hidden(start.check)]
        spaces = [each for each in later if isinstance(each.cases, Space) and each.role is Role.COMPARISON]
        for check in spaces if start.cost > CHEAPER_BY else ():
            other = replace(start, check=check, case=0)
            if not other.closeness(other.outcome).passes and other.cost * CHEAPER_BY <= start.cost:
                return other
        return start

    def _spares_others(self, check: Check, patch: Patch, edited: Function) -> bool:
        """Whether an edit in a helper, or in another method, leaves right each other unit that may run it."""
        for unit, other in self._failures.assessments.items():
            right = [each for each in unit.ordinary if each.can_be_repaired and each in other.checks]
            if unit is not check.unit and other.harness and edited.path in other.harness.definition.program.scripts:
                with other.harness.runner.fresh() as runner:
                    harness = replace(other.harness, runner=runner)
                    if not all(passes(harness, each, patch) for each in right if self._is_right(each)):
                        return False
        return True

    def _is_proven(self, searched: Definition, function: Function) -> bool:
        """Whether it is another unit that passes all its checks, or a plain function that such a unit calls."""
        perfect = [
            each.harness.definition for each in self._failures.assessments.values() if each.harness and each.is_perfect
        ]
        is_used = any(each.contains(function.key) or function.name in _called_by(each) for each in perfect)
        return is_used and not searched.contains(function.key)

    def _judge_again(self, harness: Harness, on_method: list[Check]) -> None:
        """A slip does not cost the points for having no loop, so the mended code is counted and timed instead."""
        unit = harness.definition.unit
        repairs = [repair for check, repair in self.repairs.items() if check.unit is unit]
        if repairs and all(len(each.edits) == 1 for each in repairs) and all(map(self._is_right, unit.ordinary)):
            verdicts = run_checks(replace(harness, runner=harness.runner.with_patch(self._patch)), on_method)
            self.judged_again |= {check: each for check, each in verdicts.items() if each.passed or each.mistake}


def _crash(verdict: Verdict) -> tuple[str, Place] | None:
    return (verdict.problem.type, verdict.problem.place) if verdict.problem else None


def _called_by(definition: Definition) -> set[str]:
    node = definition.candidate.node if definition.candidate else None
    calls = [each.func for each in ast.walk(node) if isinstance(each, ast.Call)] if node else []
    return {each.id for each in calls if isinstance(each, ast.Name)}
