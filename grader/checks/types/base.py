"""What a type of check does, and what it is given to do it with."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from grader.checks.variants import Variants
from grader.checks.verdicts import JudgedCase, Verdict, from_claims, in_case
from grader.results import Location
from grader.sandbox.replies import Outcomes, Problem
from grader.sandbox.requests import Mode
from grader.submission.program import Place

if TYPE_CHECKING:
    from grader.checks.declare import Check, Probe, Unit

Cases = Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class Observation:
    """What the student's code did. A type that observes more makes a subclass."""

    outcomes: Outcomes


@dataclass(frozen=True)
class Lap:
    """The reference and then the student, on the same inputs. Seconds are CPU time, as read from outside."""

    reference: Outcomes
    reference_seconds: float
    student: Outcomes
    student_seconds: float


class Bench(Protocol):
    """Runs code. It raises if a child is stopped, which the engine turns into the check's verdict."""

    @property
    def has_reference(self) -> bool:
        """False in a self-check, which has only the reference's recorded results."""

    def run(self, check: "Check", mode: Mode = "plain", cases: Cases = ()) -> Outcomes: ...

    def side_by_side(self, check: "Check") -> AbstractContextManager[Callable[[Cases, int], Lap]]:
        """Gives a function that runs one lap, from its cases and its turn."""

    def time_for_show(self, check: "Check", cases: Cases, whose: "Unit | None" = None) -> Outcomes | None:
        """The student's, or with `whose` the reference's version of a unit. None if there is none, or it fails."""

    def time_own_version(self, check: "Check", cases: Cases, unit: "Unit") -> Outcomes | None:
        """The student's version of an earlier unit, if it is right."""

    def slowdown_allowed(self, check: "Check") -> float: ...

    def is_known_to_be_slow(self, unit: "Unit") -> bool: ...


class Panel(Protocol):
    """Judges. It never runs the student's code."""

    @property
    def followed(self) -> tuple[Variants, ...]:
        """The variants that the unit's results have been seen to follow."""

    def cases(self, check: "Check", seen: Outcomes, variants: Variants = (), turn: int = 0) -> list[JudgedCase]:
        """The check's judge on each case. Empty if there is no answer under these variants."""

    def of_problem(self, problem: Problem) -> Verdict: ...

    def is_accepted(self, variant_id: str) -> bool: ...

    def locate(self, place: Place) -> Location | None: ...

    def is_in_unit(self, place: Place) -> bool: ...


class CheckType:
    """By default: run the probe on each case, and let the check's judge decide."""

    is_about_method: ClassVar[bool] = False
    """It asks how a result is got. It comes after the unit's other checks, relies on them, and skips a stub."""
    compares_with_reference: ClassVar[bool] = False
    """If it fails, variants and the general diagnoses are tried."""
    inherits_conventions: ClassVar[bool] = False
    """It passes if it observes what a convention does which the unit's other checks have shown."""
    is_a_second_opinion: ClassVar[bool] = False
    """It looks in another way at what the checks that it relies on have seen."""
    can_show_a_stub: ClassVar[bool] = True

    def prepared(self, probe: "Probe") -> "Probe":
        """What is sent to the sandbox."""
        return probe

    def observe(self, check: "Check", bench: Bench) -> Observation:
        return Observation(bench.run(check))

    def judge(self, check: "Check", observation: Any, panel: Panel) -> Verdict:
        cases = panel.cases(check, observation.outcomes)
        for case in cases:
            if case.outcome.problem:
                return _crashed(case, panel.of_problem(case.outcome.problem), cases)
        return from_claims(cases)

    def consequences(self, check: "Check", verdicts: Mapping["Check", Verdict]) -> Mapping["Check", Verdict]:
        """What its verdict changes in others."""
        return {}

    @property
    def needs_variants(self) -> bool:
        """Whether a handout must record what the variants make of it."""
        return self.compares_with_reference or self.inherits_conventions or self.is_about_method

    @property
    def companions(self) -> tuple["Unit", ...]:
        """Units that a self-check grades first, for it to be compared with."""
        return ()

    @property
    def labels(self) -> tuple[str, ...]:
        """An author's words that students read."""
        return ()


def _crashed(case: JudgedCase, verdict: Verdict, cases: list[JudgedCase]) -> Verdict:
    if verdict.status == "missing":
        return verdict
    evidence = replace(verdict.evidence, calls=case.outcome.calls, transcript=case.outcome.transcript)
    return replace(verdict, message=in_case(verdict.message, case.sizes), evidence=evidence, cases=tuple(cases))
