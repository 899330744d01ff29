"""Takes one attempt at a unit through all of its checks."""

import dataclasses
from collections.abc import Callable, Mapping
from functools import partial
from typing import TypeVar

from grader.checks.declare import Check, Unit
from grader.checks.diagnosis import GENERAL_CAUSES
from grader.errors import GraderError
from grader.grading import problems
from grader.grading.attempt import Attempt
from grader.grading.causes import Causes, numeric_cause
from grader.grading.judging import Hearing, from_claims, hear, in_case, verdict
from grader.grading.key import Outcomes
from grader.grading.loops import LOOP_CAUSES, LoopJudge
from grader.results import UNDECIDED, CheckResult, Flag
from grader.sandbox.process import StoppedError
from grader.sandbox.replies import Outcome, Problem
from grader.sandbox.session import LoadError, Session
from grader.text import _

T = TypeVar("T")


class Assessment:
    """`earlier` holds the verdicts of the units before this one, by `unit.check`."""

    def __init__(
        self,
        attempt: Attempt,
        earlier: Mapping[str, CheckResult],
        own_session: Callable[[Unit], Session | None],
        verbose: bool,
    ) -> None:
        self._attempt, self._exam, self._earlier = attempt, attempt.exam, earlier
        self._own_session, self._verbose = own_session, verbose
        self._seen: dict[Check, Outcomes] = {}
        self._unexplained: dict[Check, list[Hearing]] = {}
        self._causes = Causes(attempt, self._seen)
        self.faults: list[Flag] = []
        self.scaled: set[str] = set()

    def run(self) -> dict[Check, CheckResult]:
        """If a statement that the unit needs could not be run here, no fault of the unit is certain."""
        results = self._results()
        for problem in self._attempt.loading().needed_failures:
            for check, result in results.items():
                if result.status not in ("passed", *UNDECIDED):
                    results[check] = self._attempt.held(check, problem) or result
        return results

    def _results(self) -> dict[Check, CheckResult]:
        checks, results = self._attempt.unit.checks, {}
        for check in (check for check in checks if not check.is_about_loops):
            observed = self._guarded(
                check, partial(self._attempt.observe, check, "verbose" if self._verbose else "plain")
            )
            if isinstance(observed, CheckResult):
                results[check] = observed
            else:
                self._seen[check] = observed
        for check in self._seen:
            results[check] = self._guarded(check, partial(self._judge, check))
        if self._is_stub(results):
            return {check: not_written(check) for check in checks}
        for check in self._unexplained:  # only now, since it runs every variant
            results[check] = self._guarded(check, partial(self._explain, check, results[check]))
        for check in (check for check in checks if check.is_about_loops):
            results[check] = self._guarded(check, partial(self._judge_loops, check))
            if check.forfeit and results[check].diagnosis == "delegates":
                return {each: _forfeited(each, results[check]) for each in checks}
        return {check: results[check] for check in checks}

    def _guarded(self, check: Check, step: Callable[[], T]) -> T | CheckResult:
        try:
            return step()
        except (LoadError, StoppedError) as error:
            return self._attempt.failure(check, error)
        except Exception as error:  # whatever it is, it must not become the student's zero
            detail = str(error) if isinstance(error, GraderError) else self._exam.material.course.blame(error)
            if self._exam.rubric.hides(check):
                detail = f"{detail.partition(': ')[0]}: the hidden check {check.name} failed to run."
            self.faults.append(Flag("fault", detail))
            return verdict(check, "not_graded", _("The grader failed here. This says nothing about your work."))

    def _is_stub(self, results: Mapping[Check, CheckResult]) -> bool:
        """Wherever the reference does something, the student's code does nothing, or fails to run."""
        telling = [
            (results[check], ours)
            for check in self._attempt.unit.correctness
            if check in self._seen and check.method != "differences"  # the identity passes those
            for ours, theirs in zip(self._seen[check], self._attempt.expected(check), strict=True)
            if not theirs.idle or self._is_unwritten(ours)
        ]
        idle = [ours.idle or self._is_unwritten(ours) for _result, ours in telling]
        works = any(
            result.status == "passed" or not (is_idle or ours.problem)
            for (result, ours), is_idle in zip(telling, idle, strict=True)
        )
        return any(idle) and not works and not self.faults and self._attempt.unit.target is not None

    def _is_unwritten(self, outcome: Outcome) -> bool:
        """A stub of another unit, met on the way, does not make this one a stub."""
        problem, source = outcome.problem, self._attempt.source
        if not problem or problem.type != "NotImplementedError" or source is None:
            return False
        last_line = source.text.rpartition("\n")[2]
        return not problem.origin or self._attempt.owns(problem.origin, problem.line) or problem.type in last_line

    def _judge(self, check: Check) -> CheckResult:
        attempt, exam, seen = self._attempt, self._exam, self._seen[check]
        hearings = list(hear(exam, check, seen, attempt.expected(check)))
        if all(each.passed for each in hearings):
            return from_claims(check, hearings)
        if variant := self._causes.convention(check):
            expected = exam.key.expected(check, (variant,)) or ()
            is_exempt = check.method == "differences"
            result = (
                verdict(check, "passed") if is_exempt else from_claims(check, list(hear(exam, check, seen, expected)))
            )
            return dataclasses.replace(result, diagnosis=variant.id, hint=variant.hint)
        result = from_claims(check, hearings)
        if check.method == "reference" and (numeric := numeric_cause(hearings)) and numeric.id == "factor":
            self.scaled.add(check.name)
        if crashed := next((each for each in hearings if each.outcome.problem), None):
            assert crashed.outcome.problem is not None
            if self._is_unwritten(crashed.outcome):
                return not_written(check)
            result = attempt.raised(check, crashed.outcome.problem)
            result = dataclasses.replace(result, message=in_case(result.message, crashed.sizes))
            result = problems.with_calls(result, crashed.outcome.calls, crashed.outcome.transcript)
        if result.status != "pending":
            self._unexplained[check] = hearings
        return result

    def _explain(self, check: Check, result: CheckResult) -> CheckResult:
        borrowed = next((outcome.borrowed for outcome in self._seen[check] if outcome.borrowed), "")
        if cause := self._causes.name(check, self._unexplained[check]):
            status = "passed" if cause.id in self._exam.rubric.accept else result.status
            if cause.id not in GENERAL_CAUSES or not borrowed:
                return dataclasses.replace(result, status=status, diagnosis=cause.id, hint=cause.hint)
        if borrowed and result.status == "failed":  # what the toy lent may be why
            return self._attempt.held(check, Problem(type="", message="", obstacle="toy", subject=borrowed)) or result
        return result

    def _judge_loops(self, check: Check) -> CheckResult:
        units = {each.unit for each in check.prerequisites} - {check.unit}
        others = (self._earlier.get(each.name) for unit in units for each in unit.checks)
        use_clock = not any(each and each.diagnosis in LOOP_CAUSES for each in others)
        return LoopJudge(self._attempt, check, self._causes.recognised, use_clock, self._own_session).judge()


def _forfeited(check: Check, found: CheckResult) -> CheckResult:
    """Whatever the unit gets right is the work of the code that it calls."""
    return verdict(check, "failed", found.message, diagnosis=found.diagnosis, hint=found.hint)


def not_written(check: Check) -> CheckResult:
    message = _("This is not written yet: it raises `NotImplementedError`, or returns nothing, zeros or its input.")
    return verdict(check, "missing", message)
