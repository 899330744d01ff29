"""`settle` and `score` on made-up verdicts: nothing here starts a sandbox."""

from dataclasses import replace

import pytest

from grader.checks import Assignment
from grader.checks.causes import Cause, Explanation, MarkedLines, Size
from grader.checks.mistakes import Mistake, Precision, Slowness
from grader.checks.verdicts import Verdict
from grader.results import CheckResult, Location, Result, UnitResult
from grader.rubric import Rubric
from grader.scoring.score import score
from grader.scoring.settle import settle

PASSED, FAILED, MISSING = Verdict("passed"), Verdict("failed"), Verdict("missing")
TIMEOUT, PENDING = Verdict("timeout"), Verdict("pending")
SLOW = Verdict("failed", mistake=Slowness("loop", "A hint."))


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
NET.judged_by(lambda trial: (), kind="training", after=[LOSS], requires=[GRADIENT])(probe("learns"))


def named(mistake, precision=Precision.SPECIFIC, **fields):
    return Cause((), Mistake(mistake, "A hint.", precision), **fields)


def edit(line=1, size=Size.ONE_EDIT):
    return named("edit-sign", Precision.CODE, size=size, place=MarkedLines(Location("a.py", line)))


def settled(changes):
    """A change is a verdict, or the causes of a failure."""
    known = {}
    for name, check in ASSIGNMENT.checks.items():
        change = changes.get(name, PASSED)
        causes = (change,) if isinstance(change, Cause) else change
        known[check] = Explanation(check, change) if isinstance(change, Verdict) else Explanation(check, FAILED, causes)
    return {check.name: result for check, result in settle(known).items()}


ONE_EDIT = edit()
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
        {"loss.value": FAILED, "net.together": named("factor", Precision.GENERAL)},
        "net.together",
        "blocked",
        None,
    ),
    "training on a stub is no evidence": ({"loss.value": MISSING}, "net.learns", "blocked", None),
    "the reference's results are evidence": ({"loss.value": MISSING}, "net.together", "passed", None),
    "a lucky pass is blocked": ({"loss.gradient": FAILED}, "net.learns", "blocked", None),
    "a hold spreads to a failure": ({"loss.value": PENDING, "net.together": FAILED}, "net.together", "pending", None),
    "a stub stays a stub": ({"loss.value": FAILED, "net.together": MISSING}, "net.together", "missing", None),
    "a timeout alone stands": ({"net.learns": TIMEOUT}, "net.learns", "timeout", None),
    "a timeout from a loop is blocked": ({"loss.loops": SLOW, "net.learns": TIMEOUT}, "net.learns", "blocked", None),
    "a loop excuses no wrong result": ({"loss.loops": SLOW, "net.learns": FAILED}, "net.learns", "failed", None),
    "a loop stands beside a wrong value": ({"loss.value": FAILED, "loss.loops": SLOW}, "loss.loops", "failed", "loop"),
    "one edit that mends both is one mistake": (
        {"loss.value": ONE_EDIT, "net.together": (named("own"), ONE_EDIT)},
        "net.together",
        "blocked",
        None,
    ),
    "two edits are two mistakes": (
        {"loss.value": ONE_EDIT, "net.together": edit(2)},
        "net.together",
        "failed",
        "edit-sign",
    ),
    "a convention passes": ({"loss.value": named("a", size=Size.CONVENTION)}, "loss.value", "passed", "a"),
    "a doubt holds": ({"loss.value": Cause((), instead={VALUE: PENDING})}, "loss.value", "pending", None),
    "a variant says more than an edit": ({"loss.value": (named("a"), ONE_EDIT)}, "loss.value", "failed", "a"),
    "an edit says more than a symptom": (
        {"loss.value": (named("zeros", Precision.SYMPTOM), ONE_EDIT)},
        "loss.value",
        "failed",
        "edit-sign",
    ),
}


@pytest.mark.parametrize(("changes", "name", "status", "diagnosis"), RULES.values(), ids=RULES)
def test_settle(changes, name, status, diagnosis):
    verdict = settled(changes)[name]

    assert verdict.status == status
    assert verdict.diagnosis == diagnosis


def test_a_cause_that_is_charged_to_some_checks_is_waived_in_the_others():
    shared = named("moved-factor", charged_to=[GRADIENT])
    results = settled({"loss.gradient": shared, "layer.gradient": shared})

    assert [name for name, result in results.items() if result.waived] == ["layer.gradient"]


@pytest.mark.parametrize(("size", "is_a_slip"), [(Size.ONE_EDIT, True), (Size.TWO_EDITS, False)])
def test_a_check_takes_its_name_from_one_cause_and_its_line_and_size_from_another(size, is_a_slip):
    result = settled({"loss.value": (named("a"), edit(7, size))})["loss.value"]

    assert (result.diagnosis, result.evidence.location.line, result.is_a_small_slip) == ("a", 7, is_a_slip)


def test_a_blocked_check_shows_no_line():
    assert settled({"loss.value": ONE_EDIT, "net.together": ONE_EDIT})["net.together"].evidence.location is None


def result_of(status, **fields):
    return CheckResult("", "", "value", status, **fields)


def failed(diagnosis=None):
    return result_of("failed", diagnosis=diagnosis)


def scored(changes, **rules):
    units = []
    for unit in ASSIGNMENT.units.values():
        checks = [replace(changes.get(check.name, result_of("passed")), id=check.id) for check in unit.checks]
        units.append(UnitResult(unit.id, "", tuple(checks)))
    credit = {"half": "0.5", "quarter": "0.25", "all": "1"}
    rubric = {"assignment": "a", "units": {"loss": "4", "layer": "1", "net": "2"}, "credit": credit} | rules
    result = Result(assignment="a", title="", student="", units=tuple(units))
    return score(result, ASSIGNMENT, Rubric.model_validate(rubric))


BLOCKED = result_of("blocked", blocked_by=("loss.value", "loss.gradient"))
PASSED_BEHIND = replace(BLOCKED, status="passed")
SHARES = {
    "a pass earns all": (result_of("passed"), {}, 1),
    "a failure earns nothing": (failed(), {}, 0),
    "a named failure earns its credit": (failed("half"), {}, 0.5),
    "a waived failure earns all": (result_of("failed", waived=True), {}, 1),
    "blocked earns a slip's credit": (BLOCKED, {"loss.value": failed("half")}, 0.5),
    "the worst cause counts": (BLOCKED, {"loss.value": failed("half"), "loss.gradient": failed("quarter")}, 0.25),
    "nothing behind noise": (BLOCKED, {"loss.value": failed("half"), "loss.gradient": failed()}, 0),
    "nothing behind a mistake with no credit": (BLOCKED, {"loss.value": failed("other")}, 0),
    "nothing behind a crash": (BLOCKED, {"loss.value": result_of("error")}, 0),
    "nothing behind a stub": (BLOCKED, {"loss.value": result_of("missing")}, 0),
    "a pass with a slip's results earns all": (result_of("passed", slips=("half",)), {}, 1),
    "a pass with other wrong results earns nothing": (result_of("passed", slips=("other",)), {}, 0),
    "a pass beside a slip earns all": (PASSED_BEHIND, {"loss.value": failed("half")}, 1),
    "a pass beside noise may be luck": (PASSED_BEHIND, {"loss.value": failed()}, 0),
    "a hold has no score": (result_of("pending"), {}, None),
}


@pytest.mark.parametrize(("verdict", "others", "expected"), SHARES.values(), ids=SHARES)
def test_shares(verdict, others, expected):
    check = scored(others | {"net.learns": verdict}).units[2].checks[1]

    assert check.score == expected
    assert check.score_reason or verdict.status != "blocked"


@pytest.mark.parametrize(("slips", "expected"), [(("half",), 0.5), ((), 0)])
def test_a_check_of_the_units_own_code_earns_behind_a_slip_only_if_that_explains_it(slips, expected):
    changes = {"loss.value": failed("half"), "layer.gradient": replace(BLOCKED, slips=slips)}
    assert scored(changes).units[1].score == expected


CAPS = {
    "a slip keeps three quarters": ({"loss.gradient": failed("half")}, {}, [1, 0, 1, 1]),
    "another mistake keeps two fifths": ({"loss.value": failed()}, {}, [0, 0.54, 0.53, 0.53]),
    "a fault outside the ordinary case has no cap": ({"loss.numeric": failed()}, {}, [1, 1, 0, 1]),
    "full credit lifts the cap": ({"loss.value": failed("all")}, {}, [1, 1, 1, 1]),
    "the rubric changes it": ({"loss.value": failed("half")}, {"caps": {"slip": "80%"}}, [0.2, 1, 1, 1]),
}


@pytest.mark.parametrize(("changes", "rules", "expected"), CAPS.values(), ids=CAPS)
def test_caps(changes, rules, expected):
    assert [check.score for check in scored(changes, **rules).units[0].checks] == expected
