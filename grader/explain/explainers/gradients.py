"""Gradients that differ from the reference's only because something else does."""

import contextlib
from collections.abc import Iterator, Mapping

import numpy as np

from grader.checks.causes import Explanation
from grader.checks.declare import Check
from grader.checks.mistakes import CONSISTENT
from grader.checks.types.base import Role
from grader.checks.types.differences import MatchesDifferences, is_exact
from grader.checks.verdicts import Verdict
from grader.explain import Cause, Failure, Failures, Mistake, Precision, Size, Stage, explainer, joint_explainer
from grader.explain.explainers.patterns import is_scaled
from grader.sandbox.process import StoppedError
from grader.sandbox.replies import Outcome
from grader.sandbox.session import LoadError
from grader.text import _

MOVED_FACTOR = Mistake(
    "moved-factor",
    _(
        "A factor has moved between `{first}` and `{second}`. Together they are exact, but neither follows "
        "the statement. This is charged once."
    ),
)


@explainer(Stage.RESULTS, 25, [CONSISTENT])
def exact_for_its_forward_pass(failure: Failure) -> Cause | None:
    """A backward pass may differ from the reference's wherever it is the exact gradient of a wrong forward pass."""
    check, harness = failure.check, failure.harness
    if not (check.self_test and failure.verdict.cases):
        return None
    for index, (case, expected) in enumerate(zip(failure.verdict.cases, harness.key.answer(check), strict=True)):
        if case.passed:
            continue
        is_named = any(claim.cause and not claim.holds for claim in case.claims)
        if case.had_right_input or not expected.neighbours or is_named:
            return None
        with contextlib.suppress(LoadError, StoppedError):
            tested = harness.runner.run_case(check.self_test, index)
            if tested.values and all(_is_exact(name, tested, expected) for name in tested.values):
                continue
        return None
    return Cause([check], CONSISTENT, Size.CONVENTION)


def _is_exact(name: str, tested: Outcome, expected: Outcome) -> bool:
    """A gradient of zeros is exact for an output that ignores its input, and shows nothing."""
    table = tested.values[name]
    return is_exact(table) and bool(np.any(table) or not np.any(expected.values.get(name, 0)))


@joint_explainer(Stage.UNITS, 10, [CONSISTENT])
def right_for_its_own_value(failures: Failures) -> Iterator[Cause]:
    """The gradient is exact for the student's own wrong value. If that is in another unit, only that unit pays."""
    known = failures.explanations
    for check, each in known.items():
        if not (isinstance(check.type, MatchesDifferences) and each.verdict.passed):
            continue
        failed = _failed_prerequisites(check, known)
        values = [other for other in failed if other.kind == "value" and known[other].verdict.status == "failed"]
        values = [value for value in values if not _follows_another(value, known)]
        elsewhere = [value for value in values if value.unit is not check.unit]
        gradients = [known[other] for other in failed if other.kind == "gradient" and other.unit is check.unit]
        if values:
            untested = [each for each in gradients if not (elsewhere and each.check.self_test)]
            explained = [each.check for each in untested if _may_follow_its_value(each, bool(elsewhere))]
            yield Cause(explained, CONSISTENT, charged_to=elsewhere)


def _may_follow_its_value(gradient: Explanation, is_a_backward_pass: bool) -> bool:
    """Whether a wrong value can explain it. A backward pass may raise, if the output has the wrong shape."""
    verdict, mistake = gradient.verdict, gradient.mistake
    is_wrong = verdict.status == "failed" or (verdict.status == "error" and is_a_backward_pass)
    has_no_better_cause = mistake is None or mistake.precision is Precision.CODE
    return is_wrong and has_no_better_cause and not verdict.fails_by_itself


@joint_explainer(Stage.UNITS, 20)
def right_beside_a_wrong_forward_pass(failures: Failures) -> Iterator[Cause]:
    """The gradients are the reference's, so their disagreement with the forward pass is that one's doing."""
    known = failures.explanations
    for check in (each.check for each in failures if isinstance(each.check.type, MatchesDifferences)):
        failed = _failed_prerequisites(check, known)
        is_compared = any(each.kind == "gradient" and each.unit is check.unit for each in check.prerequisites)
        if failed and is_compared and all(each.unit is not check.unit for each in failed):
            message = _("Your gradients are right. They disagree with your forward pass because that is wrong.")
            yield Cause([check], instead={check: Verdict("passed", advice=message)})


@joint_explainer(Stage.UNITS, 30, [MOVED_FACTOR])
def moved_factor(failures: Failures) -> Iterator[Cause]:
    """Units are each off by a factor, yet a check of their gradient together is exact. Only the first pays."""
    known = failures.explanations
    scaled = [each.check for each in failures if is_scaled(each) and not _follows_another(each.check, known)]
    for check, each in known.items():
        moved = [other for other in check.prerequisites if other in scaled]
        units = list(dict.fromkeys(other.unit for other in moved))
        if can_show_a_moved_factor(check) and each.verdict.passed and len(units) > 1 and check.unit not in units:
            mistake = MOVED_FACTOR.filled_in(first=units[0].id, second=units[-1].id)
            yield Cause(moved, mistake, charged_to=[it for it in moved if it.unit is units[0]])


def can_show_a_moved_factor(check: Check) -> bool:
    return check.kind == "gradient" and check.role is Role.COMPARISON


def _follows_another(check: Check, known: Mapping[Check, Explanation]) -> bool:
    """Whether it relies on a failed check of its own unit, and so says nothing new."""
    return any(each.unit is check.unit for each in _failed_prerequisites(check, known))


def _failed_prerequisites(check: Check, known: Mapping[Check, Explanation]) -> list[Check]:
    return [each for each in check.prerequisites if each in known and known[each].verdict.is_failure]
