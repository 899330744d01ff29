"""The unit must have a loop of its own, and not only call a version that is written already."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from grader.checks.mistakes import Borrowing, Mistake
from grader.checks.types.base import MethodCheck, Run
from grader.checks.verdicts import Verdict
from grader.sandbox.replies import first_problem
from grader.text import _

if TYPE_CHECKING:
    from grader.checks.declare import Check
    from grader.running.harness import Harness

REPEATS_OF_A_LOOP = 3


@dataclass(frozen=True)
class OwnLoops(MethodCheck):
    shortcuts: tuple[str, ...]
    forfeit: bool = False

    def judge(self, check: "Check", _observation: None, harness: "Harness") -> Verdict:
        counts = harness.run(check, "count")
        if problem := first_problem(counts):
            return harness.of_problem(problem)
        entered = {name for outcome in counts for name in outcome.entered}
        called = [name for name in self.shortcuts if name in entered]
        loops = [place for each in counts for place, count in each.work if count > REPEATS_OF_A_LOOP]
        hint = _("Write the naive version with explicit loops. It is what you check the fast one against.")
        if called and not any(map(harness.definition.contains, loops)):
            message = _("This version has no loop of its own: it only calls `{name}`.", name=called[0])
            return Verdict("failed", message, Borrowing("delegates", hint, forfeits=self.forfeit))
        if not loops:
            return Verdict("failed", _("This version has no loop."), Mistake("no-loop", hint))
        return self.on_the_results(check, [Run(harness.run(check))], harness)
