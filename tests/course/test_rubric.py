import re
from fractions import Fraction

import pytest

from grader.errors import AuthoringError
from tests.support import GOOD, ROOT, checks, run, share, with_rubric, wrapped

TEXT = (ROOT / "rubrics/tp1.yaml").read_text("utf-8")


@pytest.fixture
def load(course, tmp_path):
    def loaded(old="", new="", encoding="utf-8"):
        assert old in TEXT
        (tmp_path / "mine.yaml").write_bytes(TEXT.replace(old, new, 1).encode(encoding))
        return course.rubric(tmp_path / "mine.yaml")

    return loaded


@pytest.mark.parametrize(
    ("old", "new", "fix"),
    [
        ("tolerance:", "tolerence:", "Did you mean `tolerance`?"),
        ("  solver:", "  solvr:", "Did you mean `solver`?"),
        ("  solver: 0.75", "  solver: {pionts: 1}", "Did you mean `points`?"),
        ("  solver: 0.75", "  solver: {points: 1, checks: {histroy: 2}}", "Did you mean `history`?"),
        ("  solver: 0.75", "  solver: {points: 1, checks: {history: {wieght: 2}}}", "Did you mean `weight`?"),
        ("  solver: 0.75", "  solver: -1", "Use 0 or more"),
        ("  solver: 0.75", "  solver: .nan", "not a number"),
        ("  solver: 0.75", "  solver: 1e999999999", "not a number"),
        ("  mlp: 0.75", "  Solver: 0.75", "already on line"),
        ("  no-margin: 0.5", "  no-margin: 50", "from 0 to 1"),
        ("[lecture-hinge]", "[lecture_hinge]", "Did you mean `lecture-hinge`?"),
        ("  seconds: 2", "  second: 2", "Did you mean `seconds`?"),
        ("  seconds: 2", "\tseconds: 2", "Indent with spaces"),
        ("assignment: tp1", "assignment: tp11", "Did you mean `tp1`?"),
        ("slowdown: 35", "caps: 80%", "The keys are: slip, other"),
        ("format: 1", "format: 2", "'1'"),
        ("slowdown: 35", "hidden: [mlp.overfit]", "Did you mean `mlp.overfitting`?"),
    ],
)
def test_a_bad_rubric_is_refused_with_file_line_and_fix(load, old, new, fix):
    line = TEXT[: TEXT.index(old)].count("\n") + 1
    with pytest.raises(AuthoringError, match=rf"mine\.yaml:{line}: .*{re.escape(fix)}"):
        load(old, new)


def test_a_unit_is_never_dropped_in_silence(load):
    with pytest.raises(AuthoringError, match=r"`mlp` has no points.*without: \[mlp\]"):
        load("  mlp: 0.75\n", "")
    assert "mlp" not in load("  mlp: 0.75\n", "without: mlp\n").units


@pytest.mark.parametrize(
    "typed",
    ["solver: 0,75", "Solver: 3/4", 'solver: "0.75"', "solver: {Points: .75}", "solver: {points: 0,75, slowdown: 30}"],
)
def test_points_are_read_exactly_however_they_are_typed(load, typed):
    assert load("solver: 0.75", typed).units["solver"].points == Fraction(3, 4)


def test_a_share_may_have_a_decimal_comma_inside_braces(load):
    caps = load("slowdown: 35", "caps: {slip: 62,5 %, other: 0,25}").caps
    assert (caps.slip, caps.other) == (Fraction(5, 8), Fraction(1, 4))


def test_another_name_does_not_cost_those_who_kept_the_starters(context, load):
    names = load("slowdown: 35", "names: {softmax_ce_forward_backward: [mine]}").names
    assert share(run(with_rubric(context, names=names), GOOD, "softmax_vec")) == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_changes_nothing(load, encoding):
    assert load(encoding=encoding) == load()


def test_points_and_tolerances_come_from_the_rubric(context, load):
    files = wrapped("loss * 1.002, dW")
    lenient = load("softmax_vec: 1.5", "softmax_vec: {points: 4, tolerance: 1e-2}")

    assert checks(run(context, files, "softmax_vec"))["softmax_vec.data_loss"].status == "failed"
    assert run(with_rubric(context, units=lenient.units), files, "softmax_vec").score == 4


def test_a_threshold_comes_from_the_rubric(context, load):
    strict = load("mlp: 0.75", "mlp: {points: 1, checks: {learns_digits: {threshold: 99%}}}")
    assert checks(run(with_rubric(context, units=strict.units), GOOD, "mlp"))["mlp.learns_digits"].status == "failed"
