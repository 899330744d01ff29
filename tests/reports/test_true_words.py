"""What a page says agrees with itself, and with what it draws."""

import pytest

from grader.reports import words
from grader.reports.page import render_report
from tests.support import GOOD, LOSS, SOFTMAX_DEF, appended, checks, edited, in_softmax, run


def test_the_words_on_a_loop_give_the_ratio_that_its_chart_shows(context):
    looping = in_softmax("for row in X:\n    np.sort(np.tile(row, 40))")
    check = checks(run(context, looping, "softmax_vec"))["softmax_vec.loop_free"]
    own, reference = (series.y[-1] for series in check.evidence.charts[0].series[:2])

    assert f"it takes {own / reference:.0f} times as long" in check.message


def test_a_loss_that_is_not_written_gets_no_learning_curve(context):
    stub = appended(f"{SOFTMAX_DEF}    return 0.0, np.zeros_like(W)")
    result = run(context, stub, "softmax_vec", "linear_classifier")

    assert checks(run(context, GOOD, "linear_classifier"))["linear_classifier.softmax_digits"].evidence.charts
    assert checks(result)["linear_classifier.softmax_digits"].evidence.charts == ()
    assert f'href="#softmax_vec.{result.units[0].checks[0].id}"' in render_report(result)


def test_a_library_that_several_units_lack_is_told_once(context):
    files = {path: f"import lacking_here\n{text}" for path, text in GOOD.items()}
    for name in ("def softmax_ce_forward_backward", "def hinge_forward_backward"):
        head = next(line for line in GOOD[LOSS].splitlines() if line.startswith(name))
        files = edited(head, f"{head}\n    import lacking_here", files=files)
    result = run(context, files, "softmax_vec", "hinge_vec")

    assert len({check.message for check in checks(result).values() if check.status == "pending"}) > 1
    assert len(words.reasons_to_wait(result)) == 1


@pytest.mark.parametrize("broken", ["X = (", "  X = 1"], ids=["a bracket", "an indent"])
def test_a_syntax_error_is_a_named_mistake(context, broken):
    files = edited(SOFTMAX_DEF, f"{SOFTMAX_DEF}    N = 1\n    {broken}\n")
    assert (
        checks(run(context, files, "softmax_vec", finds_lines=True))["softmax_vec.data_loss"].diagnosis
        == "syntax-error"
    )
