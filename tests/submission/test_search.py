"""Hand-ins as students make them."""

import unicodedata

import pytest

from grader.course.recognition import recognise
from grader.errors import GraderError
from grader.grading.pipeline import grade
from grader.submission.files import Files, read_files
from tests.support import GOOD, LOSS, WRONG_LOSS, checks, markdown, notebook, run, share, statuses, write


def under(folder, files=GOOD):
    return {f"{folder}/{path}": text for path, text in files.items()}


@pytest.mark.parametrize(
    "path",
    [
        "tp1/tp1/prog/utils/loss.py",
        "Utils/LOSS.PY",
        "utils/loss (1).py",
        "loss-1.py",
        "AB softmax.py",
        "old/perte é.py",
    ],
)
def test_the_one_plausible_file_is_used_and_named(context, path):
    result = run(context, {path: GOOD[LOSS]}, "softmax_vec")

    assert share(result) == 1
    assert f"`{path}`" in result.notes[0]


def test_a_flat_hand_in_still_imports_its_own_files(context):
    flat = {path.rpartition("/")[2].replace(".py", "-1.py"): text for path, text in context.loaded.solution.items()}
    result = run(context, flat)

    assert share(result) == 1
    assert not any("starter" in note for note in result.notes)


def test_imports_match_accents_in_either_form(context):
    files = {LOSS: "from dérivées import *\nfrom dérivées import softmax_ce_forward_backward"}
    assert share(run(context, files | {unicodedata.normalize("NFD", "Dérivées.py"): GOOD[LOSS]}, "softmax_vec")) == 1


@pytest.mark.parametrize(
    "stale", ["TP1_old/utils/loss.py", "backup/loss.py", "utils/loss_old.py", "utils/loss copy.py"]
)
def test_stale_copies_are_passed_over_and_named(context, stale):
    result = run(context, under("tp1") | {f"tp1/{stale}": WRONG_LOSS}, "softmax_vec")

    assert share(result) == 1
    assert any(f"not `tp1/{stale}`" in note for note in result.notes)


def test_an_old_copy_does_not_raise_the_grade(context):
    assert share(run(context, under("old") | under("tp1", {LOSS: WRONG_LOSS}), "softmax_vec")) < 1


def test_the_untouched_starter_is_passed_over(context):
    assert share(run(context, under("a", context.loaded.starter) | under("b"))) == 1


def test_work_in_what_looks_like_a_copy_of_an_untouched_starter_is_not_a_zero(context):
    stub = {LOSS: "def softmax_ce_forward_backward(X, W, y, reg):\n    return 0, W * 0"}
    copy = {"Copie de tp1.ipynb": notebook(GOOD[LOSS])}

    assert share(run(context, context.loaded.starter | copy, "softmax_vec")) == 1
    assert statuses(run(context, stub | copy, "softmax_vec")) == {"pending"}


@pytest.mark.parametrize("name", ["code.rar", "code.zip"])
def test_work_that_may_be_in_an_unopened_archive_is_not_a_zero(context, tmp_path, name):
    result = grade(context, read_files(write(tmp_path, {name: "damaged"})), "student", only=["softmax_vec"])
    assert (result.score, result.flags[0].reason, name in result.flags[0].detail) == (None, "refused", True)


def test_later_cells_do_not_break_a_definition(context):
    answer = GOOD[LOSS].replace("0.5 * reg", "half * reg")
    cells = [
        "half = 0.5",
        "%%writefile loss.py\n" + answer,
        "from loss import hinge_naive_forward_backward",
        "half = max = 0",
    ]
    assert share(run(context, {"tp.ipynb": notebook(*cells)}, "hinge_naive")) == 1


def test_an_answer_in_a_notebook_beats_a_stub_that_returns_zeros(context):
    stub = "def softmax_ce_forward_backward(X, W, y, reg):\n    return 0, W * 0"
    assert share(run(context, {LOSS: stub, "work.ipynb": notebook(GOOD[LOSS])}, "softmax_vec")) == 1


@pytest.mark.parametrize(
    ("wrong", "right"),
    [("a/utils/loss.py", "b/utils/loss.py"), ("b/loss.py", "a/loss.py"), (LOSS, "utils/loss (1).py")],
)
def test_a_choice_that_changes_the_grade_awaits_the_instructor(context, wrong, right):
    files = {wrong: WRONG_LOSS, right: GOOD[LOSS]}
    result = run(context, files, "softmax_vec", "hinge_vec")

    assert (result.score, statuses(result, "softmax_vec"), share(result.units[1])) == (None, {"pending"}, 1)
    assert [(flag.reason, wrong in flag.detail, right in flag.detail) for flag in result.flags] == [
        ("ambiguous", True, True)
    ]
    assert share(run(context, files, "softmax_vec", use=[right])) == 1
    assert share(run(context, files, "softmax_vec", use=[wrong.upper()])) < 1


def test_naming_a_file_that_is_not_there_is_refused(context):
    with pytest.raises(GraderError, match="does not name one file"):
        run(context, GOOD, use=["absent.py"])


def test_the_last_definition_in_a_notebook_wins_whatever_the_metadata(context):
    twin = {"cell_type": "code", "id": "same", "source": WRONG_LOSS.splitlines(keepends=True)}
    cells = [twin, twin, markdown(WRONG_LOSS), GOOD[LOSS], "softmax_ce_forward_backward = 3", "this is ( no Python"]

    assert share(run(context, {"AB softmax.ipynb": notebook(*cells)}, "softmax_vec")) == 1
    assert share(run(context, {"AB softmax.ipynb": notebook(*cells, twin)}, "softmax_vec")) < 1


def test_magics_are_neutralised_and_python_is_left_alone(context):
    cells = [
        "%matplotlib inline\nif True:\n    !pip install x\n    ONE = (7\n% 3)",
        "%%bash\nexit 1",
        "%%capture out\nTEXT = '''\n%kept\n'''",
        "\n%%time\n" + GOOD[LOSS].replace("0.5 * reg", "0.5 * reg * ONE * TEXT.count('%kept')"),
    ]
    assert share(run(context, {"tp.ipynb": notebook(*cells)}, "softmax_vec")) == 1


@pytest.mark.parametrize("fault", ["raise KeyError(1)", "return )"])
def test_errors_in_a_notebook_give_cell_and_line(context, fault):
    answer = f"\n\n%%time\n!ls\ndef softmax_ce_forward_backward(X, W, y, reg):\n    {fault}"
    result = run(context, {"tp.ipynb": notebook(markdown("# TP"), answer)}, "softmax_vec")
    assert "tp.ipynb, cell 2, line 6" in checks(result)["softmax_vec.data_loss"].message


def test_the_assignment_is_recognised_from_the_files(course):
    assert recognise(course, Files.of(under("work"))).stem == "tp1"
    for name in course.ids:
        assert recognise(course, Files.of(course.load(name).starter)).stem == name
    with pytest.raises(GraderError, match="--assignment"):
        recognise(course, Files.of({"hello.py": "print(1)"}))


@pytest.mark.parametrize(("name", "encoding"), [("tp.py", "utf-8"), ("tp.ipynb", "utf-16"), ("tp.ipynb", "utf-16-le")])
def test_a_notebook_is_read_under_another_ending_or_encoding(context, name, encoding):
    assert (
        share(run(context, {name: notebook(GOOD[LOSS]).replace("{", "{\n ", 1).encode(encoding)}, "softmax_vec")) == 1
    )


def test_what_timeit_defines_is_gone_when_its_cell_ends(context):
    timed = "%%timeit\ndef softmax_ce_forward_backward(X, W, y, reg):\n    return 1, W"

    assert share(run(context, {"tp.ipynb": notebook(GOOD[LOSS], timed)}, "softmax_vec")) == 1
    assert statuses(run(context, {"tp.ipynb": notebook("%%timeit\n" + GOOD[LOSS])}, "softmax_vec")) == {"missing"}
