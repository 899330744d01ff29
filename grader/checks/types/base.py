"""A type of check says what to run, and what verdict follows. It does both through a `running.harness.Harness`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, ClassVar

from grader.checks.verdicts import JudgedCase, Verdict, from_claims, in_case
from grader.sandbox.replies import Outcomes, first_problem

if TYPE_CHECKING:
    from grader.checks.declare import Check, Probe, Unit
    from grader.running.harness import Harness

Cases = Sequence[Mapping[str, Any]]


class Role(Enum):
    """What a check's verdict is evidence of."""

    PROPERTY = auto()
    """The results have some property. Only the check's own judge can name a variant."""
    COMPARISON = auto()
    """The results are the reference's. If they are not, every explainer looks for the cause."""
    SECOND_OPINION = auto()
    """It looks in another way at what its prerequisites have seen, so it is never the only sign of a mistake."""
    METHOD = auto()
    """It asks how the results are got. It runs after the unit's other checks, relies on them, and skips a stub."""


@dataclass(frozen=True)
class Observation:
    """What the student's code did. Only a check whose type returns one of these can show that a unit is a stub."""

    outcomes: Outcomes


class CheckType:
    """By default: run the probe on each case, and let the check's judge decide."""

    role: ClassVar[Role] = Role.PROPERTY

    def prepared(self, probe: "Probe") -> "Probe":
        """What is sent to the sandbox."""
        return probe

    def observe(self, check: "Check", harness: "Harness") -> Any:
        """Run the student's code, and return what `judge` needs. If its child is stopped, that is the verdict."""
        return Observation(harness.run(check))

    def judge(self, check: "Check", observation: Any, harness: "Harness") -> Verdict:
        return self.verdict_on(harness.cases(check, observation.outcomes), harness)

    def verdict_on(self, cases: Sequence[JudgedCase], harness: "Harness") -> Verdict:
        """It shows the first case that raised, if one did."""
        crashed = next((case for case in cases if case.outcome.problem), None)
        if crashed is None or crashed.outcome.problem is None:
            return from_claims(cases)
        verdict = harness.of_problem(crashed.outcome.problem)
        if verdict.status == "missing":
            return verdict
        evidence = replace(verdict.evidence, calls=crashed.outcome.calls, transcript=crashed.outcome.transcript)
        return replace(verdict, message=in_case(verdict.message, crashed.sizes), evidence=evidence, cases=tuple(cases))

    @property
    def companions(self) -> tuple["Unit", ...]:
        """Units that a self-check grades first, for it to be compared with."""
        return ()

    @property
    def labels(self) -> tuple[str, ...]:
        """An author's words that students read."""
        return ()


class HasProperty(CheckType):
    """A property, a statistic or the result of training."""


class MatchesReference(CheckType):
    role = Role.COMPARISON


class SecondOpinion(CheckType):
    """It tries at once what other checks have tried apart. No mistake is looked for: several would fail alike."""

    role = Role.SECOND_OPINION


@dataclass(frozen=True)
class Run:
    """What the code returned, with the draw of inputs and any sizes other than the check's own."""

    outcomes: Outcomes
    draw: int = 0
    cases: Cases = ()


class MethodCheck(CheckType):
    """What it runs depends on what it has seen so far, so it does all its work in `judge`."""

    role = Role.METHOD

    def observe(self, check: "Check", harness: "Harness") -> None:
        return None

    def on_the_results(self, check: "Check", runs: Sequence[Run], harness: "Harness") -> Verdict:
        """Each result must be the reference's, or a variant's that the unit follows."""
        slips: list[str] = []
        for run in runs:
            if problem := first_problem(run.outcomes):
                return harness.of_problem(problem)
            needed = harness.fit(check, run.outcomes, [(), *harness.followed], run.draw, run.cases)
            if needed is None and harness.follows_its_forward_pass:
                continue
            if needed is None:
                return replace(from_claims(harness.cases(check, run.outcomes, (), run.draw, run.cases)), cases=())
            slips += [each.id for variants in needed for each in variants if each.id not in harness.rubric.accept]
        return Verdict("passed", slips=tuple(dict.fromkeys(slips)))
