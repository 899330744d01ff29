"""`settle` and `score` on made-up verdicts: nothing here starts a sandbox."""

from dataclasses import replace

import pytest

from grader.checks import Assignment
from grader.checks.verdicts import Fault, Verdict
from grader.course.rubric import Rubric
from grader.grading.score import score
from grader.grading.settle import settle
from grader.results import CheckResult, Result, UnitResult

PASSED, FAILED, MISSING = Verdict("passed"), Verdict("failed"), Verdict("missing")
TIMEOUT, PENDING = Verdict("timeout"), Verdict("pending")
SLOW, SCALED = replace(FAILED, fault=Fault.SLOW), replace(FAILED, is_scaled=True)


def probe(name):
    def function():
        """Title."""

    function.__name__ = name
    return function


ASSIGNMENT = Assignment("Title")
LOSS, LAYER, NET = (ASSIGNMENT.unit(name, "Title", name) for name in ("loss", "layer", "net"))
VALUE = LOSS.matches_reference()(probe("value"))
GRADIENT = LOSS.matches_reference(kind="gradient")(probe("gradient"))
LOSS.matches_differences(after=[VALUE, GRADIENT])(probe("numeric"))
LOSS.loop_free({"N": "samples"})(probe("loops"))
LAYER.matches_reference(kind="gradient")(probe("gradient"))
NET.matches_reference(kind="gradient", after=[LOSS, LAYER])(probe("together"))
NET.matches_reference(kind="training", after=[LOSS], requires=[GRADIENT])(probe("learns"))


def named(cause):
    return FAILED.named(cause, "A hint.")


def settled(changes):
    verdicts = settle({check: changes.get(name, PASSED) for name, check in ASSIGNMENT.checks.items()})
    return {check.name: verdict for check, verdict in verdicts.items()}


RULES = {
    "a failure alone stands": ({"net.together": FAILED}, "net.together", "failed", None),
    "after a failure it is blocked": ({"loss.value": FAILED, "net.together": FAILED}, "net.together", "blocked", None),
    "a pass after a failure stands": ({"loss.value": FAILED}, "net.together", "passed", None),
    "a cause of its own stands": (
        {"loss.value": FAILED, "net.together": named("own")},
        "net.together",
        "failed",
        "own",
    ),
    "an inherited cause is blocked": (
        {"loss.value": named("a"), "net.together": named("a")},
        "net.together",
        "blocked",
        None,
    ),
    "a general cause is blocked": (
        {"loss.value": FAILED, "net.together": named("factor")},
        "net.together",
        "blocked",
        None,
    ),
    "a pass on a stub is no evidence": ({"loss.value": MISSING}, "net.together", "blocked", None),
    "a lucky pass is blocked": ({"loss.gradient": FAILED}, "net.learns", "blocked", None),
    "a hold spreads to a failure": ({"loss.value": PENDING, "net.together": FAILED}, "net.together", "pending", None),
    "a stub stays a stub": ({"loss.value": FAILED, "net.together": MISSING}, "net.together", "missing", None),
    "a timeout alone stands": ({"net.learns": TIMEOUT}, "net.learns", "timeout", None),
    "a timeout from a loop is blocked": ({"loss.loops": SLOW, "net.learns": TIMEOUT}, "net.learns", "blocked", None),
    "a loop excuses no wrong result": ({"loss.loops": SLOW, "net.learns": FAILED}, "net.learns", "failed", None),
    "a loop stands beside a wrong value": ({"loss.value": FAILED, "loss.loops": SLOW}, "loss.loops", "failed", None),
    "a gradient may fit its own value": (
        {"loss.value": FAILED, "loss.gradient": FAILED},
        "loss.gradient",
        "failed",
        "consistent-gradient",
    ),
    "a factor may have moved": (
        {"loss.gradient": SCALED, "layer.gradient": SCALED},
        "layer.gradient",
        "failed",
        "moved-factor",
    ),
    "one factor has not moved": ({"layer.gradient": SCALED}, "layer.gradient", "failed", None),
}


@pytest.mark.parametrize(("changes", "name", "status", "diagnosis"), RULES.values(), ids=RULES)
def test_settle(changes, name, status, diagnosis):
    verdict = settled(changes)[name]

    assert verdict.status == status
    assert verdict.diagnosis == diagnosis


def test_a_moved_factor_is_charged_to_the_first_unit_alone():
    verdicts = settled({"loss.gradient": SCALED, "layer.gradient": SCALED})
    assert [name for name, verdict in verdicts.items() if verdict.waived] == ["layer.gradient"]


def result_of(status, **fields):
    return CheckResult("", "", "value", status, **fields)


BLOCKED = result_of("blocked", blocked_by=("loss.value", "loss.gradient"))
SHARES = {
    "a pass earns all": ({}, 1),
    "a failure earns nothing": ({"net.together": result_of("failed")}, 0),
    "a named failure earns its credit": ({"net.together": result_of("failed", diagnosis="half")}, 0.5),
    "a waived failure earns all": ({"net.together": result_of("failed", waived=True)}, 1),
    "blocked earns its causes' share": (
        {"net.together": BLOCKED, "loss.value": result_of("failed", diagnosis="half")},
        0.75,
    ),
    "blocked by a stub earns nothing": ({"net.together": BLOCKED, "loss.value": result_of("missing")}, 0),
    "a slip with credit costs a pass nothing": (
        {"net.together": replace(BLOCKED, status="passed", slips=("half",)), "loss.value": result_of("failed")},
        1,
    ),
    "a slip with none makes it a share": (
        {"net.together": replace(BLOCKED, status="passed", slips=("other",)), "loss.value": result_of("failed")},
        0.5,
    ),
    "a hold has no score": ({"net.together": result_of("pending")}, None),
}


@pytest.mark.parametrize(("changes", "expected"), SHARES.values(), ids=SHARES)
def test_score(changes, expected):
    units = []
    for unit in ASSIGNMENT.units.values():
        checks = [replace(changes.get(check.name, result_of("passed")), id=check.id) for check in unit.checks]
        units.append(UnitResult(unit.id, "", tuple(checks)))
    rubric = {"assignment": "a", "units": {"loss": "4", "layer": "1", "net": "2"}, "credit": {"half": "0.5"}}
    result = Result(assignment="a", title="", student="", units=tuple(units))

    assert score(result, ASSIGNMENT, Rubric.model_validate(rubric)).units[2].checks[0].score == expected
