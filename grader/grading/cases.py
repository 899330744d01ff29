"""Runs a check's judge on each of its cases."""

from dataclasses import replace

import numpy as np

from grader.checks.claims import NEIGHBOURS, NOTHING, Advice, Array, Claim, Doubt, Finding, Trial, UnusableError
from grader.checks.comparison import Pair
from grader.checks.declare import Check
from grader.checks.verdicts import JudgedCase
from grader.errors import AuthoringError
from grader.grading.context import Context
from grader.results import Chart
from grader.sandbox.replies import Outcome, Outcomes

MAX_POINTS = 300


def judge_cases(context: Context, check: Check, seen: Outcomes, expected: Outcomes) -> list[JudgedCase]:
    tolerance, threshold = context.rubric.tolerance_of(check), context.rubric.threshold_of(check)
    cases = []
    for index, (sizes, ours, theirs) in enumerate(zip(check.cases, seen, expected, strict=True)):
        case = JudgedCase(sizes, ours)
        if not (ours.problem or theirs.problem):
            withheld = context.key.withheld(check, index)
            trial = Trial(sizes, _own(ours), _own(theirs), tolerance, threshold, withheld)
            case = replace(
                _with_findings(case, check, trial), had_right_input=_had_right_input(ours, theirs, tolerance)
            )
        cases.append(case)
    return cases


def _own(outcome: Outcome) -> dict[str, Array | str]:
    return {name: value for name, value in outcome.values.items() if not name.endswith(NEIGHBOURS)}


def _had_right_input(ours: Outcome, theirs: Outcome, tolerance: float) -> bool:
    names = [name for name in theirs.values if name.endswith(NEIGHBOURS)]
    pairs = [Pair(name, ours.values.get(name, NOTHING), theirs.values[name], tolerance) for name in names]
    return bool(pairs) and all(pair.agrees for pair in pairs)


def _with_findings(case: JudgedCase, check: Check, trial: Trial) -> JudgedCase:
    findings: list[object] = []
    try:
        with np.errstate(all="ignore"):
            for finding in check.judge(trial):
                findings.append(finding)
    except UnusableError as error:
        findings.append(error.claim)
    for other in findings:
        if not isinstance(other, Finding):
            raise AuthoringError(f"{check.place}: the judge gave {other!r}, which is not a claim.")
    claims = tuple(each for each in findings if isinstance(each, Claim))
    doubt = next((each.message for each in findings if isinstance(each, Doubt)), "")
    if not (claims or doubt):
        raise AuthoringError(f"{check.place}: the judge made no claim, so nothing could pass.")
    advice = tuple(each.message for each in findings if isinstance(each, Advice))
    charts = tuple(_drawable(each) for each in findings if isinstance(each, Chart))
    return replace(case, claims=claims, advice=advice, charts=charts, doubt=doubt)


def _drawable(chart: Chart) -> Chart:
    """Plain, finite numbers, and no more of them than can be seen."""
    series = []
    for each in chart.series:
        points = np.array([each.x, each.y], float).reshape(2, -1)
        is_finite = (np.abs(points) < 1e100).all(axis=0)
        has_a_logarithm = (points[[chart.log_x, chart.log_y]] > 1e-100).all(axis=0)
        points = points[:, is_finite & has_a_logarithm]
        x, y = points[:, :: points.shape[1] // MAX_POINTS + 1]
        series.append(replace(each, x=tuple(map(_short, x)), y=tuple(map(_short, y))))
    return replace(chart, series=tuple(series))


def _short(value: float) -> float:
    return float(f"{value:.5g}")
