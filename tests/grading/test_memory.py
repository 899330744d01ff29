"""While a student works, a save runs only the units that it changed, and gives what a whole run would."""

import pytest

from grader.grading.memory import Memory
from tests.support import DENSE, GOOD, LOSS, WRONG_LOSS, appended, checks, edited, run, share

pytestmark = pytest.mark.slow

WRONG = GOOD | {LOSS: WRONG_LOSS}
OF_THE_SOFTMAX = {"softmax_vec", "linear_classifier"}


def told(result):
    verdicts = {name: (each.status, each.score, each.evidence.location) for name, each in checks(result).items()}
    return verdicts, [unit.source for unit in result.units]


@pytest.mark.parametrize(
    ("before", "after", "changed"),
    [
        (GOOD, WRONG, OF_THE_SOFTMAX),
        (WRONG, edited("import numpy", "# A comment.\nimport numpy", files=WRONG), {"softmax_vec"}),
        (
            WRONG,
            edited("np.sum(dH, axis=0)", "dH.sum(0)", DENSE, WRONG),
            {"dense_forward", "dense_backward", "solver", "mlp"},
        ),
        (GOOD, edited("0.5 * reg", "reg"), {"softmax_naive", "hinge_naive", "hinge_vec", *OF_THE_SOFTMAX}),
    ],
    ids=["a unit", "the lines of a wrong unit", "another file", "a helper"],
)
def test_only_what_changed_is_run(context, before, after, changed):
    memory = Memory()
    run(context, before, memory=memory, finds_lines=True)
    memory.ran = []
    again = run(context, after, memory=memory, finds_lines=True)

    assert {unit.id for unit in memory.ran} == changed
    assert told(again) == told(run(context, after, finds_lines=True))


def test_a_statement_that_acts_on_a_unit_counts_as_a_change(context):
    memory = Memory()
    run(context, GOOD, "softmax_vec", memory=memory)

    assert share(run(context, appended("np.exp = np.abs"), "softmax_vec", memory=memory)) < 1
