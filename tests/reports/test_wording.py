"""What a student reads first is enough to act on, and the report does not contradict itself."""

import dataclasses
import re
from fractions import Fraction

from grader.grading.pipeline import ungraded
from grader.reports.charts import Axis
from grader.reports.fixes import first_fixes
from grader.reports.page import render_report
from grader.reports.terminal import print_summary
from grader.results import Flag
from grader.rubric import ManualItem
from grader.scoring.score import ByHand, score
from tests.support import DENSE, GOOD, LOSS, WRONG_LOSS, checks, edited, run, with_rubric


def text_of(result):
    body = render_report(result).partition("<body>")[2]
    return " ".join(re.sub(r"<[^>]+>", "", body).split())


def test_a_card_names_the_function_the_line_and_the_output(context):
    text = text_of(run(context, GOOD | {LOSS: WRONG_LOSS}, "softmax_vec", finds_lines=True))
    card, rest = text.split("Unit by unit")

    assert all(each in card for each in ("softmax_ce_forward_backward", "line 27dW = X.T.dot(", "dW goes wrong here"))
    assert "Expected: With reg = 0, the gradient is right." in rest
    assert rest.count("It is a sum over the batch") == 1


def test_one_syntax_error_is_one_card(context):
    fixes = first_fixes(run(context, edited("def penalised(loss, dW, W, reg):", "def penalised(loss, dW, W, reg)")))

    assert [len(fix.units) >= 4 for fix in fixes] == [True]


def test_all_that_is_not_written_is_one_card(context):
    assert len(first_fixes(run(context, context.loaded.starter))) == 1


def test_why_a_hand_in_cannot_be_read_comes_first(context):
    result = ungraded(context, "s", "pending", Flag("refused", "The zip is damaged."), "The zip is damaged.")

    assert text_of(result).partition("Unit by unit")[0].count("The zip is damaged.") == 1
    assert not re.search(r'class="unit card"[^>]* open', render_report(result))


def test_no_file_is_both_graded_and_absent(context):
    absent = [note for note in run(context, GOOD).notes if note.startswith("Not in the hand-in")]

    assert len(absent) == 1
    assert "Solver.py" not in absent[0]


def test_an_infinite_loss_is_not_called_finite(context):
    assert checks(run(context, GOOD, "softmax_vec"))["softmax_vec.stability"].status == "failed"


def test_an_exception_in_supplied_code_is_shown_at_the_students_call(context):
    files = edited("get_activation(activation)", "get_activation(activation * 2)", DENSE)
    (check, *_others) = checks(run(context, files, "dense_forward")).values()

    assert (check.evidence.location.file, "inside `get_activation`" in check.message) == (DENSE, True)


def test_the_chart_is_along_the_axis_of_the_loop(context):
    files = edited("np.sum(dH, axis=0)", "np.array([each.sum() for each in dH.T])", DENSE)
    (chart,) = checks(run(context, files, "dense_backward"))["dense_backward.loop_free"].evidence.charts

    assert chart.x_label.startswith("C ")


def test_a_narrow_logarithmic_axis_has_ticks():
    assert len(Axis.around([0.021, 0.034], True, 0, 100).ticks) >= 3


def test_a_flipped_sign_is_shown_at_the_students_own_scale(context_for):
    context = context_for("as-tp1-numpy")
    code = "class MSE:\n def forward(self, y, yhat): return ((y - yhat) ** 2).sum(1)\n"
    code += " def backward(self, y, yhat): return 2 * (y - yhat)\n"
    shown = checks(run(context, {"mse.py": code}, "mse"))["mse.gradient"].evidence.comparison

    assert float(shown.returned) == -float(shown.expected)


def test_a_persons_mark_neither_fails_nor_awaits_once_the_grade_is_set(context):
    context = with_rubric(context, manual={name: ManualItem(points=Fraction(1, 2)) for name in ("q1", "q2")})
    by_hand = ByHand({"q1": Fraction(2, 5)}, override=Fraction(9), reason="Oral exam.")
    text = text_of(score(run(context, GOOD), context.loaded.assignment, context.rubric, None, by_hand))

    assert "q1 ✎ Marked 0.4 / 0.5 q2 … Not marked" in text
    assert "Awaits" not in text


def test_verbose_output_gives_the_inputs_of_the_failed_check_alone(context, capsys):
    result = run(context, GOOD | {LOSS: WRONG_LOSS}, "softmax_vec", verbose=True)
    print_summary(dataclasses.replace(result, name="Zoé"), verbose=True)
    printed = capsys.readouterr().out

    assert printed.startswith("Zoé")
    assert "softmax_ce_forward_backward(array(" in printed
    assert printed.count("\n") < 150
