"""What runs, in which order, and in whose folder."""

import pytest

from tests.support import (
    DENSE,
    GOOD,
    LOSS,
    appended,
    checks,
    edited,
    in_softmax,
    notebook,
    run,
    share,
    with_limits,
)

HIDDEN_NEED = "TABLE = {}\ndef fill(table):\n    table['one'] = 1\nfill(*[TABLE])"
"""No reading of the code shows that the last line matters."""
USES_IT = in_softmax("X = X * TABLE['one']")


def test_a_correct_unit_runs_nothing_that_it_does_not_need(context):
    (unit,) = run(context, appended("print('training')"), "softmax_vec").units
    assert (share(unit), unit.output) == (1, "")


def test_before_a_unit_loses_a_point_everything_is_run_and_what_is_slow_is_interrupted(context):
    endless = "while True: pass\n" * 3
    result = run(context, appended(f"{endless}input()\nexit()\n{HIDDEN_NEED}", files=USES_IT), "softmax_vec")

    assert share(result) == 1
    assert sum("It took too long." in note for note in result.notes) == 3


def test_top_level_code_that_cannot_be_run_in_full_leaves_a_crash_in_doubt(context):
    sleeps = "import time\n" + "time.sleep(9)\n" * 10
    result = run(with_limits(context, seconds=0.1), appended(sleeps + HIDDEN_NEED, files=USES_IT), "softmax_vec")
    assert (result.score, "takes too long" in result.flags[0].detail) == (None, True)


@pytest.mark.parametrize("threads", [1, 2])
def test_units_that_need_the_same_slow_statement_are_all_held(context, threads):
    files = GOOD | {LOSS: "import time\nONE = time.sleep(60) or 1\n" + GOOD[LOSS].replace("reg * ", "ONE * reg * ")}
    result = run(with_limits(context, seconds=0.5), files, "softmax_vec", "hinge_vec", threads=threads)

    assert [unit.score for unit in result.units] == [None, None]


def test_importing_a_library_is_not_the_students_time(context):
    files = in_softmax("import sklearn.linear_model, scipy.stats")
    result = run(with_limits(context, seconds=0.3), files, "softmax_vec")
    assert checks(result)["softmax_vec.data_loss"].status == "passed"


def test_each_unit_has_its_own_copy_of_the_files(context):
    files = appended("with open('one.txt', 'r+') as file:\n    ONE = int(file.read()); file.write('0')")
    files = edited("0.5 * reg", "0.5 * ONE * reg", files=files) | {"one.txt": "1"}
    assert [unit.score for unit in run(context, files, "softmax_vec", "hinge_vec").units] == [1.5, 1.5]


def test_the_hand_ins_own_data_takes_none_of_the_scratch_space(context):
    files = in_softmax("open('log', 'wb').write(bytes(500_000))") | {"data.bin": bytes(3 << 20)}
    result = run(with_limits(context, scratch_mb=1), files, "softmax_vec")
    assert checks(result)["softmax_vec.data_loss"].status == "passed"


def test_no_message_names_the_scratch_folder(context):
    result = run(context, in_softmax("raise ValueError(__file__)"), "softmax_vec")
    assert f"`ValueError: {LOSS}`" in checks(result)["softmax_vec.data_loss"].message


def test_a_module_named_like_one_that_a_probe_uses_does_not_reach_the_probe(context):
    assert share(run(context, GOOD | {"copy.py": "", "random.py": ""}, "cross_entropy")) == 1


@pytest.mark.parametrize(
    "attach",
    [
        "{function}\nDense.forward = forward",
        "{function}\nsetattr(Dense, 'forward', forward)",
        "def add_to(cls):\n    return lambda f: setattr(cls, f.__name__, f)\n@add_to(Dense)\n{function}",
    ],
)
def test_a_method_attached_from_a_cell_is_graded_and_shown(context, attach):
    function = "def forward(self, X, **options):\n    return self.activation['forward'](X @ self.W + self.b)"
    cells = ["from layers.Dense import Dense", attach.format(function=function)]

    (unit,) = run(context, {DENSE: context.loaded.starter[DENSE], "tp.ipynb": notebook(*cells)}, "dense_forward").units

    assert (share(unit), unit.source.start.file, unit.source.text) == (1, "tp.ipynb", function)


def test_a_file_that_a_cell_writes_can_be_imported(context):
    cells = [
        "%%writefile half.json\n0.5",
        "%%writefile halves.py\nHALF = float(open('half.json').read())",
        "import halves",
    ]
    answer = GOOD[LOSS].replace("0.5 * reg", "halves.HALF * reg")
    assert share(run(context, {"tp.ipynb": notebook(*cells, answer)}, "softmax_vec")) == 1


def test_a_cell_that_is_run_again_never_undoes_a_later_one(context):
    cells = ["HALF = later", "HALF = 0.5", "later = 3", GOOD[LOSS].replace("0.5 * reg", "HALF * reg")]
    assert share(run(context, {"tp.ipynb": notebook(*cells)}, "softmax_vec")) == 1


def test_a_definition_that_is_made_by_a_call_is_found(context):
    made = "import functools\nsoftmax_ce_forward_backward = functools.partial(mine)"
    cells = [GOOD[LOSS].replace("softmax_ce_forward_backward", "mine"), made]
    assert share(run(context, {"tp.ipynb": notebook(*cells)}, "softmax_vec")) == 1


def test_a_setting_that_makes_the_work_wrong_is_not_left_out(context):
    spoiled = "TABLE = {'one': 1}\ndef spoil(table):\n    table['one'] = 2\nspoil(TABLE)"
    assert share(run(context, appended(spoiled, files=USES_IT), "softmax_vec")) < 1


@pytest.mark.parametrize("magic", ["%run start.py", "%pylab inline", "%aimport start\nnp = start.np"])
def test_a_magic_that_colab_commented_out_works(context, magic):
    remark = "# Commented out IPython magic to ensure Python compatibility."
    export = f"{remark}\n# {magic}\n{GOOD[LOSS].replace('import numpy as np', '')}"
    assert share(run(context, {"tp.py": export, "start.py": "import numpy as np"}, "softmax_vec")) == 1


NEEDS_IT_ALL = "TABLE = {}\nfor each in [TABLE]:\n    each['half'] = 0.5"
CALL = "softmax_ce_forward_backward(np.ones((2, 3)), np.ones((3, 4)), np.array([0, 1]), 0)"


@pytest.mark.parametrize("setup", ["TABLE = {'half': 0.5}", NEEDS_IT_ALL], ids=["on a slice", "in full"])
@pytest.mark.parametrize(
    "later",
    [
        "softmax_ce_forward_backward = 0.3",
        f"softmax_ce_forward_backward = {CALL}",
        "TABLE = [1]",
        "import random as np",
        "del np",
        "len = range = 2",
        "def np(): pass",
    ],
)
def test_a_later_cell_that_reuses_a_name_costs_nothing(context, setup, later):
    cells = [setup, GOOD[LOSS].replace("0.5 * reg", "TABLE['half'] * reg"), later]
    assert share(run(context, {"tp.ipynb": notebook(*cells)}, "softmax_vec")) == 1


def test_a_later_cell_that_corrects_a_constant_counts(context):
    cells = ["HALF = 3", GOOD[LOSS].replace("0.5 * reg", "HALF * reg"), "HALF = 0.5"]
    assert share(run(context, {"tp.ipynb": notebook(*cells)}, "softmax_vec")) == 1


@pytest.mark.parametrize("later", ["Dense.forward = wrong", "Dense.forward = lambda self, X: X + 1"])
def test_a_later_answer_is_the_one_that_counts(context, later):
    files = {path: text for path, text in GOOD.items() if path != DENSE}
    cells = [GOOD[DENSE], "def wrong(self, X):\n    return X + 1", later]
    assert share(run(context, files | {"tp.ipynb": notebook(*cells)}, "dense_forward")) < 1


def test_in_a_module_a_name_that_is_reused_is_lost_as_in_python(context):
    assert share(run(context, appended(f"softmax_ce_forward_backward = {CALL}"), "softmax_vec")) == 0


@pytest.mark.parametrize(
    "later",
    [
        ["TABLE['half'] = 3"],
        ["TABLE = {'half': 3}", CALL],
        ["def worse(X, W, y, reg): return 1, W", "softmax_ce_forward_backward = worse", CALL],
        ["TABLE = {'half': 3}", CALL, "del TABLE"],
    ],
)
def test_a_later_change_that_may_be_the_students_last_word_is_held(context, later):
    cells = ["TABLE = {'half': 0.5}", GOOD[LOSS].replace("0.5 * reg", "TABLE['half'] * reg"), CALL, *later]
    result = run(context, {"tp.ipynb": notebook(*cells)}, "softmax_vec")

    assert (result.score, "later cells of `tp.ipynb`" in result.flags[0].detail) == (None, True)


def test_what_is_set_up_between_a_definition_and_its_first_call_is_kept(context):
    cells = [GOOD[LOSS].replace("0.5 * reg", "TABLE['half'] * reg"), NEEDS_IT_ALL, CALL, "del TABLE"]
    assert share(run(context, {"tp.ipynb": notebook(*cells)}, "softmax_vec")) == 1


def test_experiments_on_other_variables_change_nothing_that_the_unit_reads(context):
    call = "softmax_ce_forward_backward(X, W, y, 0)"
    data = "X, W, y = np.ones((2, 3)), np.ones((3, 4)), np.array([0, 1])"
    cells = [GOOD[LOSS], data, f"W = W - {call}[1]", f"softmax_ce_forward_backward = {call}"]
    assert share(run(context, {"tp.ipynb": notebook(*cells)}, "softmax_vec")) == 1


def test_a_loop_that_patches_a_class_is_not_left_out(context):
    files = appended("for each in (Dense,):\n    each.forward = lambda self, X: X + 1", DENSE)
    assert share(run(context, files, "dense_forward")) < 1
