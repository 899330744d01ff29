"""Runs a check's judge on each case, and turns the claims into a verdict."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from grader.checks.claims import Advice, Claim, Judge, Trial, UnusableError
from grader.checks.declare import Check
from grader.errors import AuthoringError
from grader.grading.exam import Exam
from grader.grading.key import Outcomes, Variants
from grader.results import Chart, CheckResult, Evidence, Status
from grader.sandbox.replies import Outcome
from grader.text import _, joined


@dataclass
class Hearing:
    """One case, judged."""

    sizes: Mapping[str, Any]
    outcome: Outcome
    claims: list[Claim] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return bool(self.claims) and all(claim.holds for claim in self.claims)


def hear(exam: Exam, check: Check, seen: Outcomes, expected: Outcomes) -> Iterator[Hearing]:
    tolerance, threshold = exam.rubric.tolerance_of(check), exam.rubric.threshold_of(check)
    for index, (sizes, ours, theirs) in enumerate(zip(check.cases, seen, expected, strict=True)):
        hearing = Hearing(sizes, ours)
        if not (ours.problem or theirs.problem):
            trial = Trial(sizes, ours.values, theirs.values, tolerance, threshold, exam.key.withheld(check, index))
            _collect(check, trial, hearing)
        yield hearing


def _collect(check: Check, trial: Trial, hearing: Hearing) -> None:
    try:
        with np.errstate(all="ignore"):
            for finding in check.judge(trial):
                if isinstance(finding, Claim):
                    hearing.claims.append(finding)
                elif isinstance(finding, Advice):
                    hearing.advice.append(finding.message)
                elif isinstance(finding, Chart):
                    hearing.charts.append(_drawable(finding))
                else:
                    raise AuthoringError(f"{check.place}: the judge gave {finding!r}, which is not a claim.")
    except UnusableError as error:
        hearing.claims.append(error.claim)
    if not hearing.claims:
        raise AuthoringError(f"{check.place}: the judge made no claim, so nothing could pass.")


def _drawable(chart: Chart) -> Chart:
    """Plain, finite numbers, and no more of them than can be seen."""
    series = []
    for each in chart.series:
        points = np.array([each.x, each.y], float).reshape(2, -1)
        logged = points[[chart.log_x, chart.log_y]]
        points = points[:, (np.abs(points) < 1e100).all(axis=0) & (logged > 1e-100).all(axis=0)]
        x, y = (tuple(float(f"{v:.5g}") for v in axis) for axis in points[:, :: points.shape[1] // 300 + 1])
        series.append(dataclasses.replace(each, x=x, y=y))
    return dataclasses.replace(chart, series=tuple(series))


def behaves_like(exam: Exam, check: Check, seen: Outcomes, variants: Variants, judge: Judge | None = None) -> bool:
    """Whether these variants explain every case. Raising the same exception counts, but not everywhere."""
    if all(outcome.problem for outcome in seen) or (expected := exam.key.expected(check, variants)) is None:
        return False
    check = dataclasses.replace(check, judge=judge) if judge else check
    # A variant that only ever differs by raising must do so in the same words: the type alone says too little.
    reference = exam.key.expected(check) or ()
    is_only_raising = any(each.problem for each in seen) and _all_pass(hear(exam, check, seen, reference))
    ours, theirs = ([_raised(each, is_only_raising) for each in outcomes] for outcomes in (seen, expected))
    return ours == theirs and _all_pass(hear(exam, check, seen, expected))


def _raised(outcome: Outcome, with_message: bool) -> tuple[str, str] | None:
    return (outcome.problem.type, outcome.problem.message * with_message) if outcome.problem else None


def _all_pass(hearings: Iterator[Hearing]) -> bool:
    return all(each.passed or each.outcome.problem for each in hearings)


def verdict(check: Check, status: Status, message: str = "", **details: Any) -> CheckResult:
    return CheckResult(check.id, check.title, check.kind, status, message, **details)


def from_claims(check: Check, hearings: Sequence[Hearing]) -> CheckResult:
    """The verdict shows the first case that a claim failed in, or else the first of all."""
    shown = next((each for each in hearings if each.claims and not each.passed), hearings[0])
    advice = joined(dict.fromkeys(remark for each in hearings for remark in each.advice))
    evidence = Evidence(shown.outcome.calls, charts=tuple(shown.charts), transcript=shown.outcome.transcript)
    failed = next((claim for claim in shown.claims if not claim.holds), None)
    if failed is None:
        return verdict(check, "passed", advice=advice, evidence=evidence)
    message, comparison = failed.pair.explain() if failed.pair else (failed.message, None)
    evidence = dataclasses.replace(evidence, comparison=comparison)
    return verdict(check, "failed", in_case(message, shown.sizes), advice=advice, evidence=evidence)


def in_case(message: str, sizes: Mapping[str, Any]) -> str:
    case = ", ".join(f"{name}={value!r}" for name, value in sizes.items())
    return _("With `{case}`: {message}", case=case, message=message) if case else message
