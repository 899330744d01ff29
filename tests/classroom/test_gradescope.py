"""In a local copy of the container's folders."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from grader.classroom import gradescope
from tests.support import ROOT, grader, in_softmax, needs_a_plain_user, read_json, system_python, write

pytestmark = pytest.mark.slow

ABOUT = {
    "id": 1,
    "created_at": "2026-10-07T06:00:00.000000-07:00",
    "assignment": {"due_date": "2026-10-06T23:59:00+02:00"},
}


@pytest.fixture
def container():
    """Not under pytest's own folder, which is closed to other users and would hide a missing guard."""
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        root.chmod(0o755)
        rubric = (ROOT / "rubrics/tp1.yaml").read_text("utf-8") + "hidden: mlp\nlate: {per_day: 10%}\nmanual: {q1: 2}\n"
        write(root, {"rubric.yaml": rubric, "submission_metadata.json": json.dumps(ABOUT)})
        assert grader("gradescope", "tp1", "--rubric", root / "rubric.yaml", "--out", root / "a.zip").returncode == 0
        shutil.unpack_archive(root / "a.zip", root / "source")
        theft = f"open({str(root / 'source/course/reference/tp1/utils/loss.py')!r})"
        write(root / "submission", in_softmax(theft))
        yield root


def assert_graded(root):
    results = read_json(root / "results/results.json")
    assert "PermissionError" in "".join(test["output"] for test in results["tests"])
    assert 8 < results["score"] < 9  # the softmax has a line too many, and it is a day late
    assert results["score"] == pytest.approx(sum(test["score"] for test in results["tests"]) - 1, abs=0.1)
    assert {test["visibility"] for test in results["tests"] if "whole network" in test["name"]} == {"after_published"}


def test_the_zip_grades_a_submission(container):
    (container / "venv").symlink_to(sys.prefix)
    subprocess.run(["bash", "source/run_autograder"], cwd=container, check=True)
    assert_graded(container)


def test_the_zip_installs_what_it_needs(container):
    environment = os.environ | {"AUTOGRADER": str(container), "PATH": f"{sys.base_prefix}/bin:{os.environ['PATH']}"}
    subprocess.run(["bash", "source/setup.sh"], cwd=container, env=environment, check=True)
    subprocess.run(["bash", "source/run_autograder"], cwd=container, check=True)
    assert_graded(container)


@needs_a_plain_user
def test_a_plain_user_stands_in_for_landlock(container):
    code = """
import pathlib
from grader.classroom import gradescope
from grader.sandbox.confinement import selftest
selftest.GUARDS = ("rlimits", "capabilities", "seccomp")
assert gradescope.run(pathlib.Path.cwd())
"""
    system_python("-c", code, path=[container / "source"], cwd=container)
    assert_graded(container)


def held_results(root):
    assert not gradescope.run(root)
    results = read_json(root / "results/results.json")
    assert results["output"].startswith("This is not your final grade.")
    assert (results["tests"][0]["visibility"], results["extra_data"]) == ("hidden", {"held": True})
    return results


def test_a_held_result_has_the_points_so_far_and_what_is_undecided_has_not_failed(container):
    (container / "source/course/assignments/data/digits.npz").unlink()

    results = held_results(container)

    so_far = sum(test.get("score", 0) for test in results["tests"])
    assert results["score"] == pytest.approx(so_far - 1, abs=0.1)  # it is a day late
    undecided = [test for test in results["tests"] if "digits" in test["name"]]
    assert [test.keys() & {"score", "status"} for test in undecided] == [set()] * 3


def test_with_nothing_to_grade_the_results_are_still_valid(container):
    shutil.rmtree(container / "submission")
    write(container / "submission", {"report.pdf": ""})

    results = held_results(container)

    assert (results["score"], "no Python file" in results["output"]) == (0, True)


def test_a_students_own_due_date_counts():
    extended = {"assignment": {"due_date": "2026-10-12T23:59:00.000000-07:00"}}

    assert gradescope.days_late(ABOUT | {"users": [{"name": "A"}]}) > 0
    assert gradescope.days_late(ABOUT | {"users": [{"name": "A"}, extended]}) == 0


def test_on_an_old_system_the_set_up_installs_a_released_python(tmp_path):
    log = f'#!/bin/sh\necho "${{0##*/}} $*" >> {tmp_path}/log\n'
    programs = dict.fromkeys(("apt-get", "add-apt-repository", "python3.12", "../venv/bin/pip"), log)
    for path in programs | {"python3": ""}:
        write(tmp_path / "bin", {path: programs.get(path, "#!/bin/sh\nexit 1\n")})
        (tmp_path / "bin" / path).chmod(0o755)
    environment = {"AUTOGRADER": str(tmp_path), "PATH": f"{tmp_path}/bin:/bin"}

    subprocess.run(["bash", gradescope.SCRIPTS / "setup.sh"], env=environment, check=True)

    assert f"python3.12 -m venv {tmp_path}/venv" in (tmp_path / "log").read_text()
    assert "python3.11" not in (tmp_path / "log").read_text()
