"""The unit must have a loop of its own, and not only call a version that is written already."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from grader.checks.types.base import Bench, CheckType, Observation, Panel
from grader.checks.types.results import Run, verdict_on_results
from grader.checks.verdicts import Fault, Verdict
from grader.sandbox.replies import Outcomes, first_problem
from grader.submission.program import Place
from grader.text import _

if TYPE_CHECKING:
    from grader.checks.declare import Check

REPEATS_OF_A_LOOP = 3


@dataclass(frozen=True)
class Counted(Observation):
    counts: Outcomes


@dataclass(frozen=True)
class OwnLoops(CheckType):
    shortcuts: tuple[str, ...]
    forfeit: bool = False
    is_about_method = True

    def observe(self, check: "Check", bench: Bench) -> Counted:
        counts = bench.run(check, "count")
        return Counted(() if first_problem(counts) else bench.run(check), counts)

    def judge(self, check: "Check", observation: Counted, panel: Panel) -> Verdict:
        if problem := first_problem(observation.counts):
            return panel.of_problem(problem)
        entered = {name for outcome in observation.counts for name in outcome.entered}
        called = [name for name in self.shortcuts if name in entered]
        loops = _loops_in(observation.counts)
        hint = _("Write the naive version with explicit loops. It is what you check the fast one against.")
        if called and not any(map(panel.is_in_unit, loops)):
            message = _("This version has no loop of its own: it only calls `{name}`.", name=called[0])
            return Verdict("failed", message, "delegates", hint, fault=Fault.NOT_OWN_WORK)
        if not loops:
            return Verdict("failed", _("This version has no loop."), "no-loop", hint, fault=Fault.NO_LOOP)
        return verdict_on_results(check, [Run(check.cases, 0, observation.outcomes)], panel)

    def consequences(self, check: "Check", verdicts: Mapping["Check", Verdict]) -> Mapping["Check", Verdict]:
        """With `forfeit`, whatever the unit gets right is the work of the code that it calls."""
        if not (self.forfeit and verdicts[check].fault is Fault.NOT_OWN_WORK):
            return {}
        return {each: verdicts[check] for each in check.unit.checks if each in verdicts}


def _loops_in(counts: Outcomes) -> list[Place]:
    places = []
    for outcome in counts:
        for origin, lines in outcome.work.items():
            places += [(origin, line) for line, count in lines.items() if count > REPEATS_OF_A_LOOP]
    return places
