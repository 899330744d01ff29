"""The commands through a stand-in for Podman, which runs what the image would. `tools/trials/` has the real one."""

import json
import os
import re
import signal
import subprocess
import sys
import time

import psutil
import pytest

from tests.support import GOOD, LOSS, ROOT, WRONG_LOSS, appended, grader, read_json, write

ENGINE = """#!{python}
import json, os, pathlib, shutil, sys

here, (action, *arguments) = pathlib.Path(__file__).parent, sys.argv[1:]
with (here / "log").open("a") as log:
    print(json.dumps([os.getpid(), action, *arguments]), file=log)
if (here / "stopped").exists():
    sys.exit(125)
if action == "image":
    sys.exit(not (here / arguments[-1].partition(":")[2]).exists())
if action == "build":
    shutil.copytree(arguments[-1], here / arguments[-2].partition(":")[2])
if action == "run":
    if (here / "broken").exists():
        sys.exit("no runtime")
    os.chdir("/")
    environment = os.environ | {{"PYTHONPATH": str(here / arguments[-1].partition(":")[2] / "engine")}}
    os.execve(sys.executable, [sys.executable, "-P", "-m", "grader.places.inside"], environment)
"""


class Podman:
    def __init__(self, folder):
        self.folder = write(folder, {"podman": ENGINE.format(python=sys.executable)})
        (folder / "podman").chmod(0o755)
        self.environment = os.environ | {"GRADER_ENGINE": "podman", "PATH": f"{folder}{os.pathsep}{os.defpath}"}

    def grader(self, *arguments, **options):
        return grader(*arguments, env=self.environment, **options)

    def calls(self, action):
        log = self.folder / "log"
        return [
            each for each in map(json.loads, log.read_text().splitlines() if log.exists() else ()) if each[1] == action
        ]


@pytest.fixture
def podman(tmp_path):
    return Podman(tmp_path / "bin")


@pytest.fixture
def course(tmp_path):
    grader("new", "hw", "--course", tmp_path / "course")
    return tmp_path / "course"


@pytest.mark.slow
def test_a_class_gets_the_grades_that_it_gets_here_and_the_image_is_built_once(podman, tmp_path):
    write(tmp_path / "class/ada", GOOD)
    write(tmp_path / "class/bob", GOOD | {LOSS: WRONG_LOSS})

    grader("batch", tmp_path / "class", "--out", tmp_path / "here")
    podman.grader("batch", tmp_path / "class", "--out", tmp_path / "there")
    podman.grader("grade", tmp_path / "class/bob", "--out", tmp_path / "one")

    assert (tmp_path / "there/grades.csv").read_bytes() == (tmp_path / "here/grades.csv").read_bytes()
    assert (
        read_json(tmp_path / "one/result.json")["score"]
        == read_json(tmp_path / "here/students/bob/result.json")["score"]
    )
    assert len(podman.calls("build")) == 1
    for call in podman.calls("run"):
        assert "--network=none" in call
        assert [each for each in call[2:] if "volume" in each or "mount" in each] == [
            "--volume=nn-grader-keys:/root/.cache"
        ]


@pytest.mark.slow
def test_an_assignment_is_imported_verified_and_released_with_the_courses_libraries(podman, tmp_path):
    course = write(tmp_path / "course", {"requirements.txt": "pandas\n"})

    for command in (["import", ROOT / "docs/hw2.ipynb"], ["verify", "--seeds", 1], ["release", "hw2"]):
        done = podman.grader(*command, cwd=course)
        assert done.returncode == 0, done.stderr

    assert (course / "out/handouts/hw2/selfcheck.py").exists()
    assert [path.read_text() for path in podman.folder.glob("*/course.txt")] == ["pandas\n"]
    assert [path.read_text() for path in podman.folder.glob("*/torch.txt")] == [""]


def test_an_error_in_the_container_is_the_commands_own(podman, course):
    done = podman.grader("grade", "reference/hw", "--unit", "nope", cwd=course)
    assert (done.returncode, "There is no unit `nope`" in done.stderr) == (1, True)


@pytest.mark.parametrize("command", [["verify", "--seeds", 1], ["release", "hw"]])
def test_a_fault_of_the_course_is_placed_in_the_instructors_own_files(podman, course, command):
    reference = course / "reference/hw/loss.py"
    reference.write_text(reference.read_text().replace("    return ", "    return 2 * "))

    done = podman.grader(*command, cwd=course)

    assert re.search(r"(?m)^(Error: )?assignments/hw/checks.py:", done.stdout + done.stderr)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("absent", "Install Podman"),
        ("stopped", "podman machine start"),
        ("broken", "The container stopped. no runtime"),
    ],
)
def test_one_message_says_what_to_install_or_start(podman, course, tmp_path, fault, words):
    write(podman.folder, {fault: ""})
    if fault == "absent":
        podman.environment["PATH"] = str(tmp_path)
    write(tmp_path / "class", {f"{name}/loss.py": (course / "reference/hw/loss.py").read_bytes() for name in "ab"})

    done = podman.grader("batch", tmp_path / "class", cwd=course)

    assert done.returncode == 1
    assert words in done.stderr.splitlines()[-1]
    assert not (course / "out/class/grades.csv").exists()


@pytest.mark.slow
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_container_outlives_the_command(podman, tmp_path, ending):
    handin = write(tmp_path / "ada", appended("import time; time.sleep(30)"))
    command = [sys.executable, "-m", "grader", "grade", handin, "--out", tmp_path / "out"]
    with subprocess.Popen(command, env=podman.environment) as process:
        while not (podman.calls("run") and (container := psutil.Process(podman.calls("run")[0][0])).children()):
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(ending)

    _gone, alive = psutil.wait_procs([container], timeout=15)
    assert not [each for each in alive if each.status() != psutil.STATUS_ZOMBIE]
