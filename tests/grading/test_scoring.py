from fractions import Fraction

import pytest

from grader.checks import Assignment
from grader.results import CheckResult, Result, UnitResult
from grader.rubric import Rubric
from grader.scoring.score import rounded, score


def scored(points, outcomes, **rules):
    assignment = Assignment("Title")
    unit = assignment.unit("unit", "Title", "function")
    for index in range(len(outcomes)):

        def probe():
            """Title."""

        probe.__name__ = f"check{index}"
        unit.matches_reference()(probe)
    verdicts = [CheckResult(f"check{i}", "", "value", status, diagnosis="slip") for i, status in enumerate(outcomes)]
    result = Result(assignment="a", title="", student="", units=(UnitResult("unit", "", tuple(verdicts)),))
    return score(result, assignment, Rubric.model_validate({"assignment": "a", "units": {"unit": points}} | rules))


@pytest.mark.parametrize(("points", "count"), [("2", 3), ("2", 6), ("2", 7), ("1", 10), ("0.3", 3)])
def test_shares_add_up_exactly(points, count):
    result = scored(points, ["passed"] * count)
    assert result.score == result.max_score == float(points)


def test_the_total_is_rounded_once():
    result = scored("2", ["passed", "passed", "failed"])

    assert [check.score for check in result.units[0].checks] == [0.67, 0.66, 0]
    assert result.score == 1.33


def test_halves_round_up():
    assert [rounded(Fraction(text)) for text in ("0.125", "2.675", "0.004")] == [0.13, 2.68, 0]


@pytest.mark.parametrize(("credit", "expected"), [("0", 0), ("25%", 0.5), ("1/3", 0.67)])
def test_credit_is_a_share_and_zero_is_zero(credit, expected):
    assert scored("2", ["failed"], credit={"slip": credit}).score == expected


@pytest.mark.parametrize("status", ["pending", "not_graded"])
def test_an_undecided_check_leaves_no_score(status):
    result = scored("2", ["passed", status])
    assert (result.score, result.earned) == (None, 1)


@pytest.mark.parametrize(("cause", "expected"), [("slip", 0.25), ("grave", 0.13), (None, 0)])
def test_a_check_pays_for_its_own_slip_and_for_the_fault_of_one_that_it_requires(cause, expected):
    assignment = Assignment("Title")
    unit = assignment.unit("unit", "Title", "function")

    @unit.matches_reference(ordinary=False)
    def first():
        """Title."""

    @unit.matches_reference(ordinary=False, requires=[first])
    def second():
        """Title."""

    verdicts = (
        CheckResult("first", "", "value", "failed", diagnosis=cause),
        CheckResult("second", "", "value", "failed", diagnosis="slip"),
    )
    result = Result(assignment="a", title="", student="", units=(UnitResult("unit", "", verdicts),))
    rules = {"assignment": "a", "units": {"unit": "2"}, "credit": {"slip": "1/2", "grave": "1/4"}}

    assert score(result, assignment, Rubric.model_validate(rules)).units[0].checks[1].score == expected
