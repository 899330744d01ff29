"""Correct work gets full marks, however it is written."""

import pytest

from grader.running.variants import apply_variants
from tests.support import (
    DENSE,
    GOOD,
    LOSS,
    SOFTMAX_LINE,
    appended,
    checks,
    edited,
    in_softmax,
    run,
    share,
    statuses,
    with_rubric,
    wrapped,
)


def test_the_reference_and_another_solution_get_full_marks(context):
    for files in (context.loaded.solution, GOOD):
        result = run(context, files)
        assert (share(result), statuses(result)) == (1, {"passed"})


@pytest.mark.parametrize(
    "answer",
    [
        "float(loss), dW.tolist()",
        "np.array(loss), np.asfortranarray(dW)",
        "np.matrix(loss), np.matrix(dW)",
        "np.array([loss]), dW",
        "[loss, dW]",
        "right(X.astype('f4'), W.astype('f4'), y, np.float32(reg))",
    ],
)
def test_any_numeric_type_will_do(context, answer):
    assert share(run(context, wrapped(answer), "softmax_vec")) == 1


def test_tensors_will_do(context):
    files = appended("import torch", files=wrapped("torch.tensor(loss, requires_grad=True), torch.tensor(dW)"))
    assert share(run(context, files, "softmax_vec")) == 1


@pytest.mark.parametrize(
    "habit",
    [
        "print(X, W)",
        "np.random.seed(None)",
        "W *= 2; W /= 2",
        "open('log.txt', 'a').write('called')",
        "import matplotlib.pyplot as plt; figure, axes = plt.subplots(); axes.plot(X); plt.show()",
        "from tqdm.notebook import tqdm; assert list(tqdm(range(2), desc='x')) == [0, 1]",
        "import sys; sys.stdout.close()",
    ],
)
def test_side_effects_cost_no_correctness(context, habit):
    (unit,) = run(context, in_softmax(habit), "softmax_vec").units
    assert [check.id for check in unit.faults if check.kind != "vectorization"] == []


def test_aliases_that_numpy_removed_work_with_advice(context):
    result = run(context, in_softmax("y = y.astype(np.int); assert reg < np.Inf"), "softmax_vec")

    assert share(result) == 1
    assert any("`np.Inf`, `np.int`" in note for note in result.notes)


def test_overflow_is_advice_only(context):
    result = run(context, edited("S - np.max(S, axis=1)[:, None]", "S"), "softmax_vec")
    assert (share(result), checks(result)["softmax_vec.stability"].status) == (1, "failed")


@pytest.mark.parametrize(
    "setup",
    [
        "ONE = 0\nONE += 1",
        "TABLE = {}\nTABLE['one'] = 1\nONE = TABLE['one']",
        "TABLE = []\nTABLE.append(1)\nONE, TWO = TABLE[0], 2",
        "def setup():\n    global ONE\n    ONE = 1\nsetup()",
        "try:\n    from no_such_library import ONE\nexcept ImportError:\n    ONE = 1",
        "import no_such_library, math\nONE = math.cos(0)",
        "from math import *\nONE = cos(0)",
        "from config import ONE",
        "from config import *",
        "import config\nONE = config.ONE",
        "from .sibling import ONE",
        "from . import sibling\nONE = sibling.ONE",
        "from ..config import ONE",
        "from utils import sibling as other\nONE = other.ONE",
        "import utils.sibling\nONE = utils.sibling.ONE",
        "import sys; sys.path.append('..')\nfrom sibling import ONE",
        "from package import ONE",
        "import dataclasses\n@dataclasses.dataclass\nclass Setting:\n    one: Unknown = 1\nONE = Setting().one",
        "ONE = 1\nif __name__ == '__main__':\n    ONE = 2",
    ],
)
def test_constants_and_helpers_still_work(context, setup):
    files = appended(setup, files=in_softmax("X = X * ONE")) | {
        "config.py": "ONE = 1\nmodel = input()",
        "utils/sibling.py": "ONE = 1",
        "package/__init__.py": "from .inner import *\nfrom .absent import *",
        "package/inner.py": "ONE = 1",
    }
    assert share(run(context, files, "softmax_vec")) == 1


def test_a_method_that_is_attached_afterwards_is_graded(context):
    files = appended("Dense.forward = Dense.go", DENSE, edited("def forward", "def go", DENSE))
    assert share(run(context, files, "dense_forward")) == 1


def test_a_supplied_file_is_used_as_the_student_left_it(context):
    activations = context.loaded.starter["utils/activations.py"] + "\nZERO = 0\n"
    files = appended("from utils.activations import ZERO", DENSE, edited("+ self.b}", "+ self.b + ZERO}", DENSE))

    assert share(run(context, files | {"utils/activations.py": activations}, "dense_forward")) == 1
    assert run(context, files, "dense_forward").score == 0


def test_the_lectures_hinge_is_accepted_unless_the_rubric_refuses_it(context):
    forms = [variant for variant in context.key.variants if variant.id == "lecture-hinge"]
    files = apply_variants(context.loaded.solution, context.loaded.assignment, forms)

    accepted = run(context, files)
    refused = checks(run(with_rubric(context, accept=[]), files, "hinge_vec"))["hinge_vec.data_loss"]

    assert (share(accepted), checks(accepted)["hinge_vec.data_loss"].diagnosis) == (1, "lecture-hinge")
    assert (refused.status, refused.diagnosis) == ("failed", "lecture-hinge")


def test_source_is_decoded_as_python_decodes_it(context):
    text = "# dérivée\n" + GOOD[LOSS]
    for content in (
        ("# ∂L/∂x\n" + text).encode(),
        text.encode("utf-8-sig"),
        ("# coding: cp1252\n" + text).encode("cp1252"),
        text.replace("\n", "\r\n").encode(),
    ):
        assert share(run(context, {LOSS: content}, "hinge_naive")) == 1


def test_a_stray_byte_is_harmless_in_a_comment_and_named_in_a_string(context):
    in_a_comment = (GOOD[LOSS] + "# dérivée").encode("cp1252")
    in_a_string = in_softmax("'dérivée'")[LOSS].encode("cp1252")

    result = run(context, {LOSS: in_a_string}, "softmax_vec", "hinge_vec")

    assert share(run(context, {LOSS: in_a_comment}, "softmax_vec")) == 1
    assert [unit.score for unit in result.units] == [0, 1.5]
    assert f"{LOSS}, line {SOFTMAX_LINE}" in checks(result)["softmax_vec.data_loss"].message
    assert "utf-8" in checks(result)["softmax_vec.data_loss"].message
