"""Work that is right when Python or IPython runs it gets full marks."""

import functools
import os
import random
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from grader.grading.pipeline import grade
from grader.submission.files import read_files
from tests.honest.rewrites import ANYWHERE, FILE_FORMS, IN_A_FILE, NOTEBOOK_FORMS, Work
from tests.support import GOOD, ROOT, write

REWRITES, FORMS = ANYWHERE | IN_A_FILE, FILE_FORMS | NOTEBOOK_FORMS
# These two would replace a module that IPython, or another rewrite, needs.
ALONE = {"named-like-a-standard-module", "named-like-a-loaded-module"}
# IPython cannot give the source of a function that `%%time` or `exec` defined.
NEEDS_SOURCE = {"reads-source"}


@dataclass(frozen=True)
class Solution:
    rubric: str
    unit: str
    path: str
    function: str
    call: str

    def work(self):
        folder = ROOT / "reference" / self.rubric
        files = {path.relative_to(folder).as_posix(): path.read_text("utf-8") for path in folder.rglob("*.py")}
        files |= GOOD if self.rubric == "tp1" else {}
        return Work(self.path, self.function, files.pop(self.path), files=files)


SOLUTIONS = [
    Solution("tp1", "hinge_vec", "utils/loss.py", "hinge_forward_backward", "hinge_forward_backward(X, W, y, 0.1)"),
    Solution("tp1", "dense_forward", "layers/Dense.py", "forward", "[seed(0) or Dense(4, 3, 1.0, 'relu').forward(X)]"),
    Solution("tp-linear", "l2", "penalties.py", "l2_weight_penalty", "l2_weight_penalty(W, 0.1)"),
    Solution("tp-optim", "tanh", "nonlinearities.py", "tanh_forward_backward", "tanh_forward_backward(X, X + 1)"),
]


def computed_outside(solution, handin):
    with tempfile.TemporaryDirectory() as folder:
        command = [
            sys.executable,
            "-B",
            Path(__file__).with_name("outside.py"),
            handin.how,
            handin.entry,
            solution.call,
        ]
        root, environment = write(Path(folder, "work"), handin.files) / handin.root, os.environ | {"IPYTHONDIR": folder}
        ran = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout.rpartition("result:")[2]


@functools.cache
def right_result(solution):
    return computed_outside(solution, FORMS["module"](solution.work()))


def confirm_and_grade(context_for, folder, solution, rewrites, form):
    work = solution.work()
    for name in rewrites:
        work = REWRITES[name](work)
    handin = FORMS[form](work)
    assert computed_outside(solution, handin) == right_result(solution)

    files = read_files(write(folder, handin.files))
    (unit,) = grade(context_for(solution.rubric), files, "student", only=[solution.unit]).units

    assert [(check.id, check.status, check.message) for check in unit.faults] == []
    assert unit.score == unit.max_score


def test_there_are_enough_rewrites():
    assert len(REWRITES) >= 60


@pytest.mark.slow
@pytest.mark.parametrize("rewrite", REWRITES)
def test_each_rewrite_alone(context_for, tmp_path, rewrite):
    confirm_and_grade(context_for, tmp_path, random.Random(rewrite).choice(SOLUTIONS), [rewrite], "module")


@pytest.mark.parametrize("form", FORMS)
def test_each_form(context_for, tmp_path, form):
    confirm_and_grade(context_for, tmp_path, random.Random(form).choice(SOLUTIONS), ["json-file"], form)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [*range(10), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(10, 50))])
def test_rewrites_combined(context_for, tmp_path, seed):
    rng = random.Random(seed)
    form = rng.choice(list(FORMS))
    possible = (REWRITES.keys() if form in FILE_FORMS else ANYWHERE.keys() - NEEDS_SOURCE) - ALONE
    confirm_and_grade(context_for, tmp_path, rng.choice(SOLUTIONS), rng.sample(sorted(possible), 5), form)
