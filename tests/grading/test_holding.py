"""When the cause may be the grader's, a unit waits for the instructor. An ordinary mistake does not."""

import sys

import pytest

from grader.grading.pipeline import grade
from grader.submission import files as reading
from tests.support import (
    GOOD,
    LOSS,
    SOFTMAX_LINE,
    WRONG_LOSS,
    appended,
    checks,
    in_softmax,
    notebook,
    run,
    share,
    statuses,
    with_limits,
    with_rubric,
    write,
)

WRONG = GOOD | {LOSS: WRONG_LOSS}
BEFORE_3_14 = pytest.mark.skipif(sys.version_info >= (3, 14), reason="this Python reads template strings")
NAME = "softmax_ce_forward_backward"


def reason_held(result):
    assert (result.score, statuses(result) - {"passed"}) == (None, {"pending"})
    (flag,) = (flag for flag in result.flags if flag.reason != "sandbox")
    return flag.detail


def is_graded_as_wrong(result):
    return result.score is not None and result.score < result.max_score


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("import absent_library", "imports `absent_library`"),
        ("from scipy.special import removed_long_ago", "version of `scipy.special`"),
        ("import cupy", "imports `cupy`"),
        ("raise ModuleNotFoundError(name='torch')", "imports `torch`"),
        ("from scipy.integrate import simps", "version of `scipy.integrate`"),
        ("import subprocess; subprocess.run(['true'])", "another process"),
        ("import multiprocessing; multiprocessing.Pool(2)", "another process"),
        ("import socket; socket.socket()", "the network"),
        ("open('.env')", "`.env`"),
        ("get_ipython().system('unzip a.zip'); open('a/b.txt')", "another process"),
        ("import torch; torch.cuda.current_device()", "a GPU"),
        pytest.param("print(t'{reg}')", "newer Python", marks=BEFORE_3_14),
    ],
)
def test_what_this_machine_lacks_is_held_with_the_line(context, code, words):
    reason = reason_held(run(context, in_softmax(code), "softmax_vec"))

    assert words in reason
    assert f"{LOSS}, line {SOFTMAX_LINE}" in reason


@pytest.mark.parametrize(
    "setup",
    [
        "from absent_library import ONE",
        "from absent_library import *",
        "import absent_library\nHALF = absent_library.half\nONE = 2 * HALF",
        "ONE = 2\nimport absent_library\nONE = absent_library.one",
        "import time\nONE = time.sleep(5) or 1",
    ],
)
def test_so_is_what_relies_on_a_statement_that_could_not_run(context, setup):
    result = run(with_limits(context, seconds=0.4), appended(setup, files=in_softmax("X = X * ONE")), "softmax_vec")
    assert LOSS in reason_held(result)


@pytest.mark.parametrize(
    "clutter",
    [
        "import absent_library\nmodel = absent_library.train()",
        "import socket\nsocket.socket()",
        "def describe(stats):\n    print(t'{stats}')",
        "while True: pass",
        "import matplotlib.pyplot as plt\nplt.plot([1])",
    ],
)
def test_an_ordinary_mistake_beside_any_of_that_is_graded(context, clutter):
    result = run(context, appended(clutter, files=WRONG), "softmax_vec")
    assert (result.score, checks(result)["softmax_vec.data_gradient"].diagnosis) == (
        run(context, WRONG, "softmax_vec").score,
        "missing-mean",
    )


@pytest.mark.parametrize(
    "mistake",
    [
        "X = undefined",
        "print(f'{X')",
        "from utils.absent import f",
        "open('never_handed_in.txt')",
        "from numpy import softmax",
        "from json import JsonDecoder",
        "import json.Decoder",
        "from random import shufle",
        "import nupmy",
        "import os\nos.system('true')\nX @ X",
    ],
)
def test_mistakes_that_look_like_doubts_are_graded(context, mistake):
    assert run(context, in_softmax(mistake), "softmax_vec").score == 0


def test_a_gpu_is_not_needed_to_grade_right_work_or_wrong(context):
    on_gpu = "import torch\nX = torch.tensor(X, device='cuda:0').cuda().to(torch.device('cuda')).cpu().numpy()"

    assert share(run(context, in_softmax(on_gpu), "softmax_vec")) == 1
    assert is_graded_as_wrong(run(context, in_softmax(on_gpu, files=WRONG), "softmax_vec"))


def test_an_absent_plotting_library_is_imitated_and_blamed_only_for_its_own_errors(context):
    absent = "import sys; sys.modules.pop('seaborn', 0); sys.path[:] = [p for p in sys.path if 'packages' not in p]\n"
    start = absent + "import seaborn\n"

    assert share(run(context, in_softmax(start + "seaborn.heatmap(W)"), "softmax_vec")) == 1
    assert "`seaborn`" in reason_held(run(context, in_softmax(start + "a, b, c = seaborn.palette(3)"), "softmax_vec"))
    assert run(context, in_softmax(start + "seaborn.heatmap(W)\nX[99]"), "softmax_vec").score == 0


def test_a_hidden_check_does_not_say_what_it_lacked(context):
    files = in_softmax("if reg > 0.5: __import__('LEAK' + 'ED')")
    result = run(
        with_rubric(context, hidden=["softmax_vec.penalty", "softmax_vec.penalty_gradient"]), files, "softmax_vec"
    )

    assert "softmax_vec.penalty" in reason_held(result)
    assert "LEAKED" not in repr(result)


def test_a_data_file_that_was_too_large_to_copy_is_named(context, tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "MAX_DATA_BYTES", 10)
    files = reading.read_files(write(tmp_path, in_softmax("open('data/big.bin')") | {"data/big.bin": bytes(99)}))
    assert "`data/big.bin`" in reason_held(grade(context, files, "student", only=["softmax_vec"]))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("tp.ipynb", notebook(GOOD[LOSS])[:-30]),
        ("work.py", GOOD[LOSS].encode("utf-16")),
        ("tp1.ipynb.json", notebook(GOOD[LOSS])),
        ("loss.py.txt", GOOD[LOSS]),
        ("answer", GOOD[LOSS]),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
@pytest.mark.parametrize("beside_the_starter", [False, True])
def test_a_missing_unit_may_be_in_a_file_that_was_not_read(context, name, content, beside_the_starter):
    files = (context.loaded.starter if beside_the_starter else {}) | {name: content}
    assert f"`{name}`" in reason_held(run(context, files, "softmax_vec"))


def test_a_file_that_only_quotes_a_stub_holds_nothing(context):
    starter = context.loaded.starter
    quotes = {"README.md": f"Write `def {NAME}(X, W, y, reg)`.", "loss.py.bak": starter[LOSS], "empty.ipynb": ""}
    assert statuses(run(context, starter | quotes, "softmax_vec")) == {"missing"}


@pytest.mark.parametrize("name", ["softmax_ce_foward_backward", f"my_{NAME}", "softmaxCEForwardBackward"])
def test_a_near_miss_of_the_name_is_held_with_what_relies_on_it(context, name):
    result = run(context, GOOD | {LOSS: GOOD[LOSS].replace(NAME, name)})

    assert statuses(result, "softmax_vec") == {"pending"}
    assert checks(result)["linear_classifier.softmax_digits"].status == "pending"
    assert [(name in flag.detail, LOSS in flag.detail) for flag in result.flags] == [(True, True)]


def test_neither_another_units_name_nor_a_useless_namesake_is_a_near_miss(context):
    others = GOOD[LOSS].replace(NAME, "unrelated")
    assert statuses(run(context, {LOSS: others}, "softmax_vec")) == {"missing"}
    assert statuses(run(context, {LOSS: f"def {NAME}_plot(*arguments):\n    return 1, 2"}, "softmax_vec")) == {
        "missing"
    }


def test_not_found_lists_the_names_that_the_rubric_accepts(context):
    result = run(with_rubric(context, names={NAME: ["first_name", "second_name"]}), {"a.py": "x = 1"}, "softmax_vec")
    assert checks(result)["softmax_vec.data_loss"].message.endswith(f": `first_name`, `second_name`, `{NAME}`.")


def test_a_preferred_file_that_cannot_run_does_not_beat_one_that_can(context):
    beside = {"tp.ipynb": notebook(GOOD[LOSS])}

    result = run(context, {LOSS: GOOD[LOSS].replace("import numpy as np", "")} | beside, "softmax_vec")

    assert "`tp.ipynb`" in reason_held(result)
    assert is_graded_as_wrong(run(context, {LOSS: WRONG_LOSS} | beside, "softmax_vec"))


@pytest.mark.parametrize("half_done", ["a.py", "longer_name.py"])
def test_a_half_stub_does_not_tie_with_finished_code(context_for, half_done):
    begun = "import numpy as np\nclass TanH:\n    def forward(self, x):\n        return np.tanh(x)\n"
    backward = "    def backward_delta(self, x, delta):\n        return {}\n"
    finished = {"done.py": begun + backward.format("delta / np.cosh(x) ** 2")}
    context = context_for("as-tp1-numpy")

    for rest in (backward.format(""), backward.format("delta"), ""):
        assert share(run(context, finished | {half_done: begun + rest}, "tanh")) == 1
    assert half_done in reason_held(run(context, finished | {half_done: begun + backward.format("delta * x")}, "tanh"))


@pytest.mark.parametrize(("first", "second"), [(GOOD[LOSS], WRONG_LOSS), (WRONG_LOSS, GOOD[LOSS])], ids=["a", "b"])
def test_cells_whose_two_orders_give_different_marks_are_held(context, first, second):
    cell = {"cell_type": "code", "metadata": {}, "outputs": []}
    cells = [cell | {"source": first, "execution_count": 7}, cell | {"source": second, "execution_count": 3}]

    assert "another order" in reason_held(run(context, {"tp.ipynb": notebook(*cells)}, "softmax_vec"))
    assert share(run(context, {"tp.ipynb": notebook(*cells)}, "hinge_vec")) == 1


def test_an_old_version_that_never_ran_is_a_doubt_and_a_new_one_is_not(context):
    def ran(source):
        return {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": 1, "source": source}

    for old in (WRONG_LOSS, ran(f"raise SystemExit\n{WRONG_LOSS}")):
        assert "another order" in reason_held(run(context, {"tp.ipynb": notebook(ran(GOOD[LOSS]), old)}, "softmax_vec"))
    assert share(run(context, {"tp.ipynb": notebook(ran(WRONG_LOSS), GOOD[LOSS])}, "softmax_vec")) == 1


@pytest.mark.parametrize(("other", "is_held"), [("open('gain.json', 'w')", True), ("open('gain.json')", False)])
def test_a_file_that_another_script_writes_may_have_been_there(context, other, is_held):
    result = run(context, in_softmax("open('gain.json')") | {"prepare.py": other}, "softmax_vec")
    assert (result.score is None) == is_held


def test_a_worse_answer_that_wins_only_by_its_name_is_held(context_for):
    text = "import numpy as np\nclass {}:\n    def forward(self, x):\n        return 1 / (1 + np.exp(-x))\n"
    backward = "    def backward_delta(self, x, delta):\n        return delta{}\n"
    tried = text.format("Sigmoid") + backward.format(" * x")
    final = text.format("Sigmoide") + backward.format(" / (2 * np.cosh(x / 2)) ** 2")

    assert "b/lib.py" in reason_held(
        run(context_for("as-tp1-numpy"), {"a/lib.py": tried, "b/lib.py": final}, "sigmoid")
    )


@pytest.mark.parametrize(
    ("code", "status"),
    [
        (
            "import threading; np.__dict__.setdefault('waited', None) or threading.Event().wait(1); np.waited = 1",
            "passed",
        ),
        ("import threading; threading.Event().wait(60)", "timeout"),
        ("import time; time.sleep(1)", "timeout"),
    ],
    ids=["a library's first call", "a library that never returns", "the student's own wait"],
)
def test_time_that_runs_out_inside_a_library_is_given_again(context, code, status):
    result = run(with_limits(context, seconds=0.3), in_softmax(code), "softmax_vec")
    assert checks(result)["softmax_vec.data_loss"].status == status
