"""What is concluded about one check, before anything is hidden and before it has points."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any

from grader.checks.claims import Claim
from grader.checks.variants import Variants
from grader.repair.kinds import SENTENCES as EDIT_KINDS
from grader.results import UNDECIDED, Chart, Evidence, Flag, Status
from grader.sandbox.replies import Outcome, Problem
from grader.text import _, joined

INPUT_KIND = "inputs"
"""The entry of a case that names one of `UNUSUAL_INPUTS`."""
UNUSUAL_INPUTS = {
    "one-sample": _("It fails only when an axis has length 1. Look for a `squeeze`, or an index that drops an axis."),
    "equal-sizes": _(
        "It fails only when two axes have the same length. Follow the statement's layout, and do not guess it from "
        "the shapes."
    ),
    "large-values": _("It fails only on larger numbers. Look for a `clip`, a bound or a type that is too narrow."),
    "small-values": _("It fails only on small numbers. Look for a rounding, a threshold or a guard that is too large."),
    "exact-zeros": _("It fails only when some inputs are exactly 0. A zero is a value like any other."),
    "integer-values": _(
        "It fails only when the input holds integers. Look for a result that takes the input's type, through `dtype`, "
        "`astype`, `zeros_like` or an operation in place."
    ),
}
VAGUE_CAUSES = ("not-finite", "wrong-shape", "zeros", "offset", "some-rows", "some-columns")
"""They describe the result and not the mistake, so the kind of an edit that mends it takes their place."""
OF_A_CRASH = ("mismatched-shapes", "misplaced-gradient", "index-out-of-range", "unknown-name")
FOUND_BY_EDITING = (*EDIT_KINDS, *OF_A_CRASH, "step-missing")
GENERAL_CAUSES = (
    *FOUND_BY_EDITING,
    *UNUSUAL_INPUTS,
    *VAGUE_CAUSES,
    *("transposed", "factor"),
    *("hard-coded-size", "leftover-state", "consistent-gradient", "moved-factor", "scale-mismatch", "forbidden-call"),
)
"""Every diagnosis that needs no variant. A rubric may give each a credit."""


@dataclass(frozen=True)
class JudgedCase:
    sizes: Mapping[str, Any]
    outcome: Outcome
    claims: tuple[Claim, ...] = ()
    """None if the code raised."""
    advice: tuple[str, ...] = ()
    charts: tuple[Chart, ...] = ()
    doubt: str = ""
    had_right_input: bool = False
    """What the unit's neighbours returned in this very case was observed, and was right."""

    @property
    def passed(self) -> bool:
        return bool(self.claims) and not self.doubt and all(claim.holds for claim in self.claims)

    @property
    def first_fault(self) -> Claim | None:
        return next((claim for claim in self.claims if not claim.holds), None)


class Fault(Enum):
    """What is wrong. A fault in how a result is got stands, whatever else is wrong with the unit."""

    RESULT = auto()
    SLOW = auto()
    NOT_OWN_WORK = auto()
    NO_LOOP = auto()


@dataclass(frozen=True)
class Verdict:
    status: Status
    message: str = ""
    diagnosis: str | None = None
    hint: str = ""
    advice: str = ""
    evidence: Evidence = Evidence()  # noqa: RUF009  # it is frozen
    fault: Fault = Fault.RESULT
    cases: tuple[JudgedCase, ...] = ()
    """What it rests on, for the diagnosers."""
    problem: Problem | None = None
    follows: Variants = ()
    """The variants that the code was seen to follow here."""
    is_scaled: bool = False
    """Every observation is a multiple of the reference's."""
    slips: tuple[str, ...] = ()
    """For a check that passed or is blocked: the mistakes that explain the wrong results it met."""
    mend: object = None
    """The edits after which it passes. Checks that have the same have the same mistake."""
    is_a_small_slip: bool = False
    """One edit is enough."""
    blocked_by: tuple[str, ...] = ()
    waived: bool = False
    flag: Flag | None = None

    @property
    def passed(self) -> bool:
        return self.status == "passed"

    @property
    def is_fault(self) -> bool:
        """It did not pass, and that is the student's doing."""
        return not self.passed and self.status not in UNDECIDED

    @property
    def fails_by_itself(self) -> bool:
        """It is wrong in a case where its neighbours were right, so their faults cannot be the reason."""
        return any(case.had_right_input and not case.passed for case in self.cases)

    def named(self, diagnosis: str, hint: str) -> "Verdict":
        return replace(self, diagnosis=diagnosis, hint=hint)


def held(flag: Flag, evidence: Evidence = Evidence()) -> Verdict:  # noqa: B008
    return Verdict("pending", flag.detail, evidence=evidence, flag=flag)


def from_claims(cases: Sequence[JudgedCase]) -> Verdict:
    """The verdict shows the first case that a claim failed in, or else the first of all."""
    shown = next((case for case in cases if case.first_fault is not None), cases[0])
    advice = joined(dict.fromkeys(remark for case in cases for remark in case.advice))
    evidence = Evidence(shown.outcome.calls, charts=shown.charts, transcript=shown.outcome.transcript)
    fault = shown.first_fault
    if fault is None and (doubt := next((case.doubt for case in cases if case.doubt), "")):
        return held(Flag("doubt", doubt))
    if fault is None:
        return Verdict("passed", advice=advice, evidence=evidence, cases=tuple(cases))
    message, comparison = fault.pair.explain() if fault.pair else (fault.message, None)
    evidence = replace(evidence, comparison=comparison)
    return Verdict("failed", in_case(message, shown.sizes), advice=advice, evidence=evidence, cases=tuple(cases))


def in_case(message: str, sizes: Mapping[str, Any]) -> str:
    if not sizes:
        return message
    case = ", ".join(f"{name}={value!r}" for name, value in sizes.items())
    return _("With `{case}`: {message}", case=case, message=message)
