"""Runs a check's judge on one case."""

from dataclasses import replace

import numpy as np

from grader.checks.claims import NOTHING, Advice, Claim, Doubt, Finding, Trial, UnusableError
from grader.checks.comparison import Pair
from grader.checks.declare import Check
from grader.checks.verdicts import JudgedCase
from grader.errors import AuthoringError
from grader.results import Chart
from grader.rubric import Rubric
from grader.running.inputs import InputSource
from grader.sandbox.replies import Outcome

MAX_POINTS = 300


def judge_case(
    check: Check, index: int, seen: Outcome, expected: Outcome, rubric: Rubric, inputs: InputSource
) -> JudgedCase:
    sizes, tolerance = check.cases[index], rubric.tolerance_of(check)
    if seen.problem or expected.problem:
        is_alike = seen.problem and expected.problem and seen.problem.type == expected.problem.type
        return JudgedCase(sizes, seen, raised_alike=bool(is_alike))
    withheld = inputs.data(check, index)[1]
    trial = Trial(sizes, seen.own_values, expected.own_values, tolerance, rubric.threshold_of(check), withheld)
    findings = _findings(check, trial)
    claims = tuple(each for each in findings if isinstance(each, Claim))
    doubt = next((each.message for each in findings if isinstance(each, Doubt)), "")
    if not (claims or doubt):
        raise AuthoringError(f"{check.place}: the judge made no claim, so nothing could pass.")
    advice = tuple(each.message for each in findings if isinstance(each, Advice))
    charts = tuple(_drawable(each) for each in findings if isinstance(each, Chart))
    given = [
        Pair(name, seen.values.get(name, NOTHING), expected.values[name], tolerance) for name in expected.neighbours
    ]
    return JudgedCase(sizes, seen, claims, advice, charts, doubt, bool(given) and all(pair.agrees for pair in given))


def _findings(check: Check, trial: Trial) -> list[Finding]:
    findings: list[Finding] = []
    try:
        with np.errstate(all="ignore"):
            for finding in check.judge(trial):
                if not isinstance(finding, Finding):
                    raise AuthoringError(f"{check.place}: the judge gave {finding!r}, which is not a claim.")
                findings.append(finding)
    except UnusableError as error:
        findings.append(error.claim)
    return findings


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
