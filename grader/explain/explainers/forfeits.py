"""A unit whose work is done by a library or by supplied code earns nothing, whatever its results."""

from collections.abc import Iterator

from grader.checks.mistakes import FORBIDDEN_CALL, Borrowing
from grader.checks.verdicts import Verdict
from grader.explain import Cause, Failures, Stage, joint_explainer


def _forfeits(failures: Failures) -> Iterator[Cause]:
    """If a check finds a forbidden call, or delegation that forfeits, all the unit's checks fail with its message."""
    for assessment in failures.assessments.values():
        for verdict in (each.verdict for each in assessment.checks.values()):
            if isinstance(verdict.mistake, Borrowing) and verdict.mistake.forfeits:
                for_all = Verdict("failed", verdict.message, verdict.mistake, evidence=verdict.evidence)
                yield Cause(assessment.checks, verdict.mistake, instead=dict.fromkeys(assessment.checks, for_all))
                break


as_handed_in = joint_explainer(Stage.RESULTS, 0, [FORBIDDEN_CALL])(_forfeits)
once_repaired = joint_explainer(Stage.UNITS, 0)(_forfeits)
