"""A unit whose work is done by a library or by supplied code earns nothing, whatever its results."""

from collections.abc import Iterator

from grader.checks.mistakes import FORBIDDEN_CALL, Borrowing
from grader.checks.verdicts import Verdict
from grader.explain import Cause, Failures, Stage, explainer


@explainer(Stage.RESULTS, 0, [FORBIDDEN_CALL])
def forfeit(failures: Failures) -> Iterator[Cause]:
    """The first verdict that forfeits counts for all of the unit's checks."""
    checks = failures.explanations
    for verdict in (each.first_verdict for each in checks.values()):
        if isinstance(verdict.mistake, Borrowing) and verdict.mistake.forfeits:
            for_all = Verdict("failed", verdict.message, verdict.mistake, evidence=verdict.evidence)
            yield Cause(checks, verdict.mistake, instead=dict.fromkeys(checks, for_all))
            return
