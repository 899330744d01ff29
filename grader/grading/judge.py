"""The third stage: from what was observed to a verdict on each check."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from grader.checks.declare import Check
from grader.checks.types.base import Observation
from grader.checks.variants import Variants
from grader.checks.verdicts import JudgedCase, Verdict
from grader.errors import GraderError
from grader.grading import problems
from grader.grading.assessed import Assessed, Attempt
from grader.grading.cases import judge_cases
from grader.grading.context import Context
from grader.grading.doubts import doubt_about
from grader.grading.observe import Observed
from grader.results import Flag, Location
from grader.sandbox.process import StoppedError
from grader.sandbox.replies import Outcomes, Problem
from grader.sandbox.session import LoadError
from grader.submission.program import Place
from grader.text import _

NOT_WRITTEN = Verdict(
    "missing", _("This is not written yet: it raises `NotImplementedError`, or returns nothing, zeros or its input.")
)
IDLE_AT_TIMES = Verdict(
    "failed", _("For some inputs, it raises `NotImplementedError`, or returns nothing, zeros or its input.")
)


def judge(context: Context, assessed: Assessed, checks: Iterable[Check], observed: Observed) -> Assessed:
    """Adds the verdicts on these checks. A stub makes its whole unit missing, and a forbidden call fails it all."""
    assert assessed.attempt is not None
    if assessed.is_missing:
        return replace(assessed, verdicts={**assessed.verdicts, **dict.fromkeys(checks, NOT_WRITTEN)})
    panel = _Panel(context, assessed.attempt, assessed.followed)
    verdicts = {check: panel.verdict(check, observation) for check, observation in observed.items()}
    if forbidden := _forbidden_call(verdicts.values()) or _forbidden_call(assessed.verdicts.values()):
        verdicts = dict.fromkeys(checks, forbidden)
    elif panel.is_stub(observed, verdicts):
        verdicts = dict.fromkeys(verdicts, NOT_WRITTEN)
    elif (ordinary := assessed.unit.ordinary) and all(each in verdicts and verdicts[each].passed for each in ordinary):
        verdicts = {check: IDLE_AT_TIMES if each is NOT_WRITTEN else each for check, each in verdicts.items()}
    return replace(assessed, verdicts={**assessed.verdicts, **verdicts})


def _forbidden_call(verdicts: Iterable[Verdict]) -> Verdict | None:
    return next((replace(each, cases=()) for each in verdicts if each.diagnosis == "forbidden-call"), None)


def grader_fault(context: Context, error: Exception) -> Verdict:
    """Whatever it is, it must not become the student's zero."""
    detail = str(error) if isinstance(error, GraderError) else context.loaded.course.blame(error)
    message = _("The grader failed here. This says nothing about your work.")
    return Verdict("not_graded", message, flag=Flag("fault", detail))


@dataclass(frozen=True)
class _Panel:
    """The `Panel` of the check types."""

    context: Context
    attempt: Attempt
    followed: tuple[Variants, ...]

    def verdict(self, check: Check, observation: Observation | Exception) -> Verdict:
        if isinstance(observation, LoadError):
            return self._of_exception(observation.problem)
        if isinstance(observation, StoppedError):
            return problems.stopped(observation, self.attempt.tree, self.context.rubric.sandbox_limits)
        if isinstance(observation, Exception):
            return grader_fault(self.context, observation)
        try:
            return check.type.judge(check, observation, self)
        except Exception as error:
            return grader_fault(self.context, error)

    def cases(self, check: Check, seen: Outcomes, variants: Variants = (), turn: int = 0) -> list[JudgedCase]:
        expected = self.context.key.expected(check, variants, turn)
        return judge_cases(self.context, check, seen, expected) if expected else []

    def of_problem(self, problem: Problem) -> Verdict:
        return NOT_WRITTEN if self._is_unwritten(problem) else self._of_exception(problem)

    def is_accepted(self, variant_id: str) -> bool:
        return variant_id in self.context.rubric.accept

    def locate(self, place: Place) -> Location | None:
        return self.attempt.tree.locate(*place)

    def is_in_unit(self, place: Place) -> bool:
        return self.attempt.contains(place)

    def _of_exception(self, problem: Problem) -> Verdict:
        tree, limits = self.attempt.tree, self.context.rubric.sandbox_limits
        own_place = self.context.supplied.own_place(problem, tree)
        return doubt_about(problem, tree) or problems.raised(problem, own_place, tree, limits)

    def _is_unwritten(self, problem: Problem | None) -> bool:
        """A stub of another unit, met on the way, does not make this one a stub."""
        source = self.attempt.source
        if not problem or problem.type != "NotImplementedError" or source is None:
            return False
        is_raised_by_the_probe, last_line = not problem.origin, source.text.rpartition("\n")[2]
        return is_raised_by_the_probe or self.is_in_unit(problem.place) or problem.type in last_line

    def is_stub(self, observed: Observed, verdicts: Mapping[Check, Verdict]) -> bool:
        """Wherever the reference does something, the student's code does nothing, or fails to run."""
        if self.attempt.unit.target is None or any(each.status == "not_graded" for each in verdicts.values()):
            return False
        idles = works = False
        for check in self.attempt.unit.correctness:
            observation = observed.get(check)
            if not (isinstance(observation, Observation) and check.type.can_show_a_stub):
                continue
            for ours, theirs in zip(observation.outcomes, self.context.key.reference(check), strict=False):
                is_unwritten = self._is_unwritten(ours.problem)
                if theirs.idle and not is_unwritten:
                    continue
                is_idle = ours.idle or is_unwritten
                idles |= is_idle
                works |= verdicts[check].passed or not (is_idle or ours.problem)
        return idles and not works
