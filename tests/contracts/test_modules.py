"""The contract of an `nn.Module`, on a layer norm that it was not written for."""

import pytest

from grader.course.course import Course
from grader.grading.context import open_context
from tests.support import checks, diagnoses, edited, run

pytestmark = pytest.mark.slow

SOLUTION = """
import torch
from torch import nn


class LayerNorm(nn.Module):
    def __init__(self, D):
        super().__init__()
        # BEGIN SOLUTION
        self.gain = nn.Parameter(torch.ones(D))
        self.bias = nn.Parameter(torch.zeros(D))
        # END SOLUTION

    def forward(self, x):
        # BEGIN SOLUTION
        centred = x - x.mean(dim=-1, keepdim=True)
        var = (centred**2).mean(dim=-1, keepdim=True)
        return self.gain * centred / torch.sqrt(var + 1e-5) + self.bias
        # END SOLUTION
"""
CHECKS = """
from grader import contracts
from grader.checks import Assignment

assignment = Assignment("Layer norm")
contracts.module(
    assignment.unit("norm", "Layer norm", "norm.py:LayerNorm"),
    build=lambda Module, N, D: Module(D),
    inputs=lambda rng, N, D: {"x": 3 * rng.randn(N, D)},
    has_stated_start=True,
    unusual={"large-values": lambda rng, N, D: {"x": 1000 * rng.randn(N, D)}},
)
"""
VARIANCE = "(centred**2).mean(dim=-1, keepdim=True)"


@pytest.fixture(scope="module")
def context(tmp_path_factory):
    root = tmp_path_factory.mktemp("course")
    files = {"assignments/hw/checks.py": CHECKS, "reference/hw/norm.py": SOLUTION}
    for name, text in (files | {"rubrics/hw.yaml": "assignment: hw\nunits: {norm: 6}"}).items():
        (root / name).parent.mkdir(parents=True)
        (root / name).write_text(text)
    course = Course(root)
    with open_context(course.load("hw"), course.rubric(course.rubric_path("hw"))) as opened:
        yield opened


def graded(context, old, new, **options):
    return run(context, edited(old, new, "norm.py", {"norm.py": SOLUTION}), **options)


def marked(result):
    places = (
        place for check in checks(result).values() for place in (check.evidence.location, *check.evidence.other_lines)
    )
    return {place.code for place in places if place}


@pytest.mark.parametrize(
    ("old", "new", "check", "causes"),
    [
        (" + 1e-5", " + 1e-7", "unusual_inputs", {"small-values"}),
        ("centred = x - x.mean", "x = x.clip(-100, 100); centred = x - x.mean", "unusual_inputs", {"large-values"}),
        ("+ self.bias", "+ self.bias if len(x) > 1 else x", "unusual_inputs", set()),
        ("torch.zeros(D)", "torch.ones(D)", "initial", {"offset"}),
    ],
    ids=["small values", "the author's own inputs", "idle on one example", "first values"],
)
def test_a_small_mistake_fails_one_check(context, old, new, check, causes):
    result = graded(context, old, new)

    assert [(each.id, each.status) for each in result.units[0].faults] == [(check, "failed")]
    assert diagnoses(result) == causes


def test_one_plain_tensor_is_named_and_its_line_is_marked(context):
    result = graded(context, "nn.Parameter(torch.zeros(D))", "torch.zeros(D)", finds_lines=True)

    assert (diagnoses(result), marked(result)) == ({"not-registered"}, {"self.bias = torch.zeros(D)"})


def test_the_default_of_var_is_found_on_its_line(context):
    result = graded(context, VARIANCE, "x.var(dim=-1, keepdim=True)", finds_lines=True)

    assert marked(result) == {"var = x.var(dim=-1, keepdim=True)"}


def test_a_line_that_is_off_by_an_odd_factor_is_not_called_right(context):
    wrong = "(centred**2).mean(dim=-1, keepdim=True).mul(1.37).div(1.21).mul(0.77)"
    result = graded(context, VARIANCE, wrong, finds_lines=True)

    assert result.units[0].faults[0].evidence.finding.startswith("`centred` is right")
