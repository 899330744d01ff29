"""Folders that the earlier releases really wrote, from this repository's history, open whole."""

import functools
import os
import shutil
import subprocess
import sys
import tarfile

import pytest

from grader.errors import GraderError
from tests.authoring.probes import WITH_PROBES
from tests.classroom.conftest import QUESTION, answered
from tests.classroom.test_own_files import commands
from tests.desk.visiting import Visit
from tests.support import ROOT, grader, needs, read_json, snapshot, write

pytestmark = pytest.mark.slow

WORKSHEET = "Identifier,Full name,Grade,Maximum grade\nParticipant 1,Ann,,20\nParticipant 2,Bo,,20\n"
AT_THE_OLD_DESK = """
import sys
from fractions import Fraction
from pathlib import Path
from grader.classroom.markbook import Cell, Kind, Markbook, Marker, Value
from grader.classroom.overview import read_overview
from grader.classroom.register import Version

book, overview = Markbook(Path(sys.argv[1])), read_overview(Path(sys.argv[1]))
for kind, row, item, points, text, comments in eval(sys.argv[2]):
    cell, whose = Cell(Kind(kind), row, item), overview.handins.get(row) or overview.students.get(row)
    value = Value(None if points is None else Fraction(points), text, comments)
    book.write(Marker("1", "Pat"), cell, value, whose.version if whose else Version(), book.stamp(cell))
"""


@pytest.fixture(scope="module")
def python_of(tmp_path_factory):
    """Runs Python with the package as it was at a commit."""

    @functools.cache
    def checkout(commit):
        folder = tmp_path_factory.mktemp("release")
        archive = ["git", "-C", ROOT, "archive", "--output", folder / "code.tar", commit, "grader"]
        if subprocess.run(archive, check=False).returncode:
            pytest.skip("this checkout has no history")
        with tarfile.open(folder / "code.tar") as code:
            code.extractall(folder, filter="data")
        return folder

    def run(commit, *arguments):
        subprocess.run(
            [sys.executable, "-P", *arguments], env=os.environ | {"PYTHONPATH": str(checkout(commit))}, check=True
        )

    return run


@pytest.fixture
def first_release(python_of):
    return functools.partial(python_of, "0afdbdc", "-m", "grader")


@pytest.fixture
def evening(evening):
    write(evening.folder / "course", WITH_PROBES)  # the first release has no contracts
    evening.add_to_rubric(QUESTION)
    return evening


@pytest.fixture
def graded_earlier(evening, first_release):
    download = evening.hand_in({f"{who}_assignsubmission_file/loss.py": evening.right for who in ("Ann_1", "Bo_2")})
    options = ("--out", evening.out, "--course", evening.folder / "course", "--roster", *evening.roster(WORKSHEET))
    first_release("batch", download, *options)
    evening.type_marks("student,q1\n1,2\n2,1\n")
    first_release("batch", download, *options)
    return evening


@pytest.mark.parametrize("with_its_state", [True, False])
def test_a_folder_of_the_first_release_opens_whole(graded_earlier, with_its_state):
    evening = graded_earlier
    if not with_its_state:
        shutil.rmtree(evening.out / ".state")
    upload = (evening.out / "moodle-grades.csv").read_bytes() + b"a row that nothing could tell was added"
    write(evening.out, {"moodle-grades.csv": upload})
    evening.hand_in({"Bo_2_assignsubmission_file/loss.py": evening.slip})

    summary = evening.run()

    assert (evening.grades, needs(summary)) == ({"1": "12", "2": ""}, {"Changed after it was marked": 1})
    assert (evening.out / "moodle-grades.csv").exists() == with_its_state  # its roster is remembered
    assert upload in snapshot(evening.out / ".earlier").values()


def test_a_folder_of_the_first_release_keeps_to_its_class_and_its_edited_grades(graded_earlier):
    evening = graded_earlier
    other = write(evening.folder / "other", {"Cy_8_assignsubmission_file/loss.py": evening.right})
    with pytest.raises(GraderError, match="--same-class"):
        evening.run(other)

    write(evening.out, {"grades.csv": (evening.out / "grades.csv").read_bytes().replace(b"2,11,", b"2,12,")})
    with pytest.raises(GraderError, match="was edited since"):
        evening.run()


def test_what_the_first_releases_other_commands_wrote_is_ours(evening, first_release):
    evening.hand_in({"a/loss.py": evening.right})
    for command in commands(evening).values():
        first_release(*command)
        assert grader(*command).returncode == 0


@pytest.fixture
def marked_earlier(evening, python_of):
    """At the second release's desk and in its sheet, with every kind of decision."""

    def batch():
        options = ("--out", evening.out, "--course", evening.folder / "course", "--roster", roster)
        python_of("6284af7", "-m", "grader", "batch", evening.folder / "class", *options)

    def decide(*changes):
        python_of("6284af7", "-c", AT_THE_OLD_DESK, evening.out, repr(changes))

    evening.add_to_rubric("late: {per_day: 10%}\n")
    keys = ("zero", "less", "sheet", "overruled", "disputed", "changed", "confirmed", "ann", "bo", "unit")
    for key in keys:
        evening.hand_in({f"{key}/loss.py": f"{evening.slip}# {key}\n", f"{key}/tp.ipynb": answered(key)})
    evening.hand_in({"two/p/loss.py": evening.right, "two/q/loss.py": evening.slip})
    (roster,) = evening.roster("id,team\nann,T\nbo,T\ncy,T\nabsent,\n")
    batch()
    evening.type_marks("student,q1,comment\nsheet,1.5,Good\noverruled,1,\ndisputed,1,\nchanged,2,\nconfirmed,2,\n")
    decide(
        ("comment", "c", "q1", "1/2", "Why?", ()),
        ("mark", "zero", "q1", "1/2", "", ("c",)),
        ("mark", "less", "q1", None, "A note.", ("c",)),
        *(("mark", key, "q1", 2, "", ()) for key in ("overruled", "disputed", "bo", "two", "unit")),
        ("overruled", "overruled", "mark q1", None, "1", ()),
        ("confirmation", "bo", "", None, "yes", ()),
        ("use", "two", "", None, "p/loss.py", ()),
        ("unit", "unit", "squared", 9, "Nearly.", ()),
        ("days_late", "less", "", 3, "", ()),
        ("extension", "less", "", 1, "", ()),
    )
    batch()
    evening.hand_in({f"{key}/tp.ipynb": answered("Another answer.") for key in ("changed", "confirmed")})
    batch()
    decide(("confirmation", "confirmed", "", None, "yes", ()), ("member override", "cy", "", 3, "Absent.", ()))
    batch()
    return evening


@pytest.mark.parametrize("way", ["the desk", "the desk, with other checks", "a batch", "a batch without the state"])
def test_a_folder_of_the_second_release_opens_whole(marked_earlier, way):
    evening, told = marked_earlier, ("less", "sheet", "unit")
    before = evening.grades, [read_json(evening.out / f"students/{key}/result.json") for key in told]
    assert [key for key, grade in evening.grades.items() if not grade] == ["absent", "changed", "disputed"]
    if "other checks" in way:
        with (evening.folder / "course/assignments/hw/checks.py").open("a") as checks:
            checks.write('\nassignment.units["squared"].checks.pop()\n')
    if "the desk" in way:
        shutil.rmtree(evening.folder / "class")
    else:
        if "without" in way:
            shutil.rmtree(evening.out / ".state")
        evening.run()

    me = Visit(evening.out)

    assert evening.grades == before[0]
    for key, result in zip(told, before[1], strict=True):
        now = read_json(evening.out / f"students/{key}/result.json")
        assert [now[name] for name in ("comment", "adjustments")] == [result["comment"], result["adjustments"]]
        assert [unit["remarks"] for unit in now["units"]] == [unit["remarks"] for unit in result["units"]]
    assert "Pat Mark · Question 1 · less 1.5 / 2 · Why? · A note." in me.text("/history")
    me.submit("/question/q1/", "Save for everyone", points="0")
    assert [me.view(key)["points"] for key in ("zero", "less")] == ["0", "2"]


def test_points_that_change_with_the_upgrade_make_the_old_marks_wait(marked_earlier):
    marked_earlier.change_rubric("points: 2", "points: 3")

    assert needs(marked_earlier.run())["The points changed after it was marked"] == 2
    assert [row["q1"] for row in marked_earlier.table() if row["student"] in ("bo", "sheet", "zero")] == ["3", "", "0"]


def test_code_that_changes_with_the_upgrade_keeps_the_old_marks_and_no_other_hand_in_is_said_to_change(marked_earlier):
    marked_earlier.hand_in({"less/loss.py": marked_earlier.right})
    marked_earlier.change_rubric("squared: 10", "squared: 20")

    reasons = {row.person.id: why for row, why in marked_earlier.run().moved}

    assert (marked_earlier.grades["less"], "hand-in" in reasons["zero"]) == ("17.1", False)


def test_a_store_from_before_the_upgrade_that_is_put_back_is_noticed(marked_earlier):
    evening, copy = marked_earlier, (marked_earlier.out / "desk.sqlite").read_bytes()
    Visit(evening.out).mark("less", "full")
    (evening.out / "desk.sqlite").write_bytes(copy)

    assert (needs(evening.run())["desk.sqlite was replaced, and lacks some marks"], evening.grades["less"]) == (1, "")
