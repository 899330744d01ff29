"""What happened when a check ran. A verdict is made once, and says nothing of why it failed or what that costs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from grader.checks.claims import Claim
from grader.checks.mistakes import Mistake
from grader.checks.space import case_in_words
from grader.results import UNDECIDED, Chart, Evidence, Flag, Status
from grader.sandbox.replies import Outcome, Problem
from grader.text import _, joined


@dataclass(frozen=True)
class JudgedCase:
    """One case of a check, with what its judge said. There are no claims if either side raised."""

    sizes: Mapping[str, Any]
    outcome: Outcome
    claims: tuple[Claim, ...] = ()
    advice: tuple[str, ...] = ()
    charts: tuple[Chart, ...] = ()
    doubt: str = ""
    had_right_input: bool = False
    """What the unit's neighbours returned in this very case was observed, and was right."""
    raised_alike: bool = False
    """The code raised the same type of exception as the variant that it was compared with."""

    @property
    def passed(self) -> bool:
        return bool(self.claims) and not self.doubt and all(claim.holds for claim in self.claims)

    @property
    def first_false_claim(self) -> Claim | None:
        return next((claim for claim in self.claims if not claim.holds), None)


@dataclass(frozen=True)
class Verdict:
    status: Status
    message: str = ""
    mistake: Mistake | None = None
    """One that the check saw directly, such as a loop. No explainer then looks further, and nothing blocks it."""
    advice: str = ""
    evidence: Evidence = Evidence()  # noqa: RUF009  # it is frozen
    cases: tuple[JudgedCase, ...] = ()
    problem: Problem | None = None
    flag: Flag | None = None
    slips: tuple[str, ...] = ()
    """For a check on the method that passed with wrong results: the ids of the variants that give those results."""

    @property
    def passed(self) -> bool:
        return self.status == "passed"

    @property
    def is_failure(self) -> bool:
        """Whether it did not pass, and that is the student's doing."""
        return not self.passed and self.status not in UNDECIDED

    @property
    def fails_by_itself(self) -> bool:
        """Whether it is wrong in a case where its neighbours were right, so that they cannot be the reason."""
        return any(case.had_right_input and not case.passed for case in self.cases)


def held(flag: Flag) -> Verdict:
    return Verdict("pending", flag.detail, flag=flag)


def from_claims(cases: Sequence[JudgedCase]) -> Verdict:
    """The verdict shows the first case that a claim failed in, or else the first of all."""
    shown = next((case for case in cases if case.first_false_claim is not None), cases[0])
    advice = joined(dict.fromkeys(remark for case in cases for remark in case.advice))
    evidence = Evidence(shown.outcome.calls, charts=shown.charts, transcript=shown.outcome.transcript)
    claim = shown.first_false_claim
    if claim is None and (doubt := next((case.doubt for case in cases if case.doubt), "")):
        return held(Flag("doubt", doubt))
    if claim is None:
        return Verdict("passed", advice=advice, evidence=evidence, cases=tuple(cases))
    message, comparison = claim.pair.explain() if claim.pair else (claim.message, None)
    evidence = replace(evidence, comparison=comparison)
    return Verdict("failed", in_case(message, shown.sizes), advice=advice, evidence=evidence, cases=tuple(cases))


def in_case(message: str, sizes: Mapping[str, Any]) -> str:
    if not sizes:
        return message
    return _("With {case}: {message}", case=case_in_words(sizes), message=message)
