"""The package, installed in a fresh environment outside the checkout."""

import subprocess
import sys

import pytest

from tests.support import GOOD, ROOT, in_softmax, read_json, write

pytestmark = pytest.mark.slow


def call(*command, check=True, **options):
    return subprocess.run(command, capture_output=True, text=True, check=check, **options)


def environment(folder, *requirements):
    call(sys.executable, "-m", "venv", folder)
    call(folder / "bin/pip", "install", "--constraint", ROOT / "constraints.txt", *requirements)
    return folder


@pytest.fixture(params=["wheel", "git"])
def installed(request, tmp_path):
    if request.param == "git":
        return environment(tmp_path / "env", f"git+{ROOT.as_uri()}")
    call(sys.executable, "-m", "build", "--outdir", tmp_path, ROOT)
    return environment(tmp_path / "env", *tmp_path.glob("*.whl"))


def test_the_commands_work_with_the_bundled_course_which_stays_private(installed, tmp_path):
    (solution,) = installed.glob("lib/*/site-packages/grader/bundled/reference/tp1/utils/loss.py")
    write(tmp_path / "class/right", GOOD)
    write(tmp_path / "class/thief", in_softmax(f"open({str(solution)!r})"))

    def grader(*arguments, **options):
        return call(installed / "bin/grader", *arguments, cwd=tmp_path, **options)

    assert "10 / 10" in grader("grade", "class/right").stdout
    grader("batch", "class")
    thief = read_json(tmp_path / "out/class/students/thief/result.json")
    assert "PermissionError" in thief["units"][1]["checks"][0]["message"]
    assert "pip install torch" in grader("release", "as-tp1", check=False).stderr
    grader("new", "hw", "--course", "mine")

    grader("release", "tp1", "--out", "handout")
    student = environment(tmp_path / "student", "-r", tmp_path / "handout/requirements.txt")
    write(tmp_path / "handout", GOOD)
    assert "10 / 10" in call(student / "bin/python", "selfcheck.py", cwd=tmp_path / "handout").stdout
