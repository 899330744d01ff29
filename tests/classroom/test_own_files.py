"""No command replaces or deletes a file that it did not write, or that was edited since."""

import shutil
import zipfile

import pytest

from grader.errors import GraderError
from tests.support import grader, snapshot, write

pytestmark = pytest.mark.slow


@pytest.fixture
def evening(evening):
    evening.add_to_rubric("manual: {q1: 2}\n")
    evening.hand_in({"a/loss.py": evening.right, "b/loss.py": evening.slip})
    return evening


@pytest.mark.parametrize("name", ["grades.csv", "index.html", "answers.html", "reports.zip"])
def test_a_batch_refuses_before_it_writes_anything(evening, name):
    before = snapshot(write(evening.out, {name: "student,score\nmine,1\n"}))

    with pytest.raises(GraderError, match=f"{name} was not written by the grader"):
        evening.run()
    assert snapshot(evening.out) == before


def test_files_that_this_run_does_not_need_are_left_alone(evening):
    names = ("moodle-grades.csv", "canvas-grades.csv", "moodle-feedback.zip", "students/notes.txt")
    before = snapshot(write(evening.out, dict.fromkeys(names, "mine")))
    evening.run()
    assert before.items() <= snapshot(evening.out).items()


@pytest.mark.parametrize("name", ["grades.csv", "students/a/report.html", "students/a/result.json"])
def test_a_file_that_was_edited_is_kept(evening, name):
    evening.run()
    edited = (evening.out / name).read_bytes().replace(b"a", b"A")
    write(evening.out, {name: edited})
    evening.type_marks("student,q1\na,1\n")

    with pytest.raises(GraderError, match="was edited since"):
        evening.run()
    assert (evening.out / name).read_bytes() == edited
    (evening.out / name).unlink()
    evening.run()
    assert evening.grades["a"] == "11"


def test_a_file_that_is_no_longer_needed_goes_only_if_it_is_unedited(evening):
    rubric = evening.rubric.read_text()
    for edit, stays in ((b"", False), (b"<!-- mine -->", True)):
        evening.rubric.write_text(rubric)
        evening.run()
        write(evening.out, {"answers.html": (evening.out / "answers.html").read_bytes() + edit})
        evening.rubric.write_text(rubric.replace("manual: {q1: 2}", ""))
        evening.run()
        assert (evening.out / "answers.html").exists() == stays


def test_the_roster_is_never_the_output(evening):
    evening.run()
    with pytest.raises(GraderError, match="is read by this run"):
        evening.run(rosters=[evening.out / "grades.csv"])


def test_the_state_can_be_deleted_beside_two_sheets_and_the_options_stay(evening):
    evening.run(rosters=evening.roster("id\na\nb\nabsent\n"))
    evening.type_marks("student,q1\na,1\n")
    shutil.rmtree(evening.out / ".state")
    evening.run()
    assert evening.grades == {"a": "11", "b": "", "absent": ""}

    (evening.out / ".written").unlink()  # a blank sheet is also told by its cells
    shutil.rmtree(evening.out / "students")
    for name in ("reports.zip", "similarity.csv", "index.html", "answers.html", "grades.csv"):
        (evening.out / name).unlink()
    evening.run()
    assert evening.grades["a"] == "11"


def commands(evening):
    course = ("--course", evening.folder / "course")
    return {
        "report.html": ("grade", evening.folder / "class/a", "--out", evening.out, *course),
        "hw.zip": ("gradescope", "hw", "--out", evening.out / "hw.zip", *course),
        "handout.zip": ("release", "hw", "--out", evening.out / "handout", *course),
    }


def edit(path):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "a") as archive:
            archive.writestr("hw/mine.txt", "mine")
    else:
        path.write_text(path.read_text("utf-8").replace("<main>", "<main>See me."), "utf-8")


@pytest.mark.parametrize("name", ["report.html", "hw.zip", "handout.zip"])
def test_the_other_commands_replace_only_their_own(evening, name):
    command, path = commands(evening)[name], evening.out / name
    write(evening.out, {name: "mine"})
    assert (grader(*command).returncode, path.read_text()) == (1, "mine")

    path.unlink()
    assert [grader(*command).returncode for _twice in range(2)] == [0, 0]
    edit(path)
    edited = path.read_bytes()
    assert (grader(*command).returncode, path.read_bytes()) == (1, edited)
