"""A typed mark stays with the person and the work that it was typed for."""

import shutil

import pytest

from grader.classroom.console import remarks
from grader.errors import GraderError
from tests.support import needs, snapshot, write, zipped

CHANGED, RIVALS = "Changed after it was marked", "A team handed in different work"
TEAM = "id,team\nann,T\nbo,T\ncy,T\n"


def class_of(evening, folder, **notes):
    """Each hand-in is right, and differs from any other by a comment."""
    return write(
        evening.folder / folder, {f"{who}/loss.py": f"{evening.right}# {note}\n" for who, note in notes.items()}
    )


@pytest.fixture
def marked(evening):
    evening.run(class_of(evening, "A/submissions", team1="a1", team2="a2", team3="a3"))
    evening.type_marks("student,override,reason\nteam2,0,plagiarism\n")
    return evening


@pytest.mark.parametrize(
    ("folder", "notes"),
    [
        ("B/submissions", {"team1": "b1", "team2": "b2", "team3": "b3"}),
        ("B/submissions", {"team1": "a1", "team2": "b2"}),
        ("A/submissions (1)", {"team1": "b1", "team2": "b2"}),
        ("A/submissions", {"x": "b1", "y": "b2"}),
    ],
)
def test_another_class_is_refused(marked, folder, notes):
    shutil.rmtree(marked.folder / "A")
    before = snapshot(marked.out)

    with pytest.raises(GraderError, match="does not seem to be this one"):
        marked.run(class_of(marked, folder, **notes))
    assert snapshot(marked.out) == before


@pytest.mark.parametrize("folder", ["A/submissions", "A/submissions (1)", "elsewhere/final"])
def test_a_later_download_is_welcome(marked, folder):
    marked.run(class_of(marked, folder, team1="again", team2="a2", team3="a3", team4="late"))
    assert marked.grades == {"team1": "10", "team2": "0", "team3": "10", "team4": "10"}


def test_the_instructor_can_insist_and_the_marks_still_do_not_pass_unseen(marked):
    summary = marked.run(class_of(marked, "B", team1="b1", team2="b2"), is_same_class=True)
    assert (marked.grades, needs(summary)) == ({"team1": "10", "team2": ""}, {CHANGED: 1})


def test_a_platforms_ids_tell_the_class_wherever_the_download_lies(evening):
    def download(folder, *people):
        return write(evening.folder / folder, {f"{who}_assignsubmission_file/loss.py": f"# {folder}" for who in people})

    evening.run(download("one", "Participant_1", "Participant_2"), assignment="hw")
    evening.run(download("two", "Ann_1", "Bo_2", "Cy_3"), assignment="hw")
    with pytest.raises(GraderError, match="does not seem to be this one"):
        evening.run(download("three", "Di_7", "Ed_8"), assignment="hw")


def test_a_hand_in_that_leaves_the_download_keeps_its_row(marked):
    download = marked.folder / "A/submissions"
    shutil.move(download / "team2", marked.folder)
    assert needs(marked.run(download)) == {"Rows of the marks sheet that are not used": 1}

    shutil.move(marked.folder / "team2", download)
    marked.run(download)
    assert marked.grades["team2"] == "0"


def test_a_second_file_of_one_name_takes_neither_the_id_nor_the_mark(evening):
    evening.hand_in({"martin.zip": zipped({"loss.py": evening.right}), "other.py": evening.right})
    evening.run()
    evening.type_marks("student,override,reason\nmartin,3,why\n")
    evening.hand_in({"martin.py": evening.slip})
    evening.run()
    assert evening.grades == {"martin": "3", "martin (2)": "7.5", "other": "10"}


@pytest.mark.parametrize("change", [{"a/loss.py": "# new"}, {"a/answers.pdf": "new"}])
def test_work_that_changes_after_it_was_marked_waits_for_another_look(evening, change):
    evening.add_to_rubric("manual: {q1: 2, q2: 2}\n")
    evening.hand_in({"a/loss.py": evening.right, "b/loss.py": evening.right})
    evening.run()
    evening.type_marks("student,q1,q2\na,1,1\nb,2,2\n")
    evening.hand_in({path: evening.right + text for path, text in change.items()})

    for sheet, grade in (("1,1,", ""), ("1,2,", ""), ("1,2,yes", "13"), ("1,2,", "13")):
        evening.type_marks(f"student,q1,q2,confirm hand-in\na,{sheet}\nb,2,2,\n")
        summary = evening.run()
        assert (evening.grades, CHANGED in needs(summary)) == ({"a": grade, "b": "14"}, not grade)


def test_a_confirmation_is_for_one_version_only(evening):
    download = class_of(evening, "class", a="1", b="2")
    evening.run()
    evening.type_marks("student,override,reason,confirm hand-in\na,3,why,yes\n")
    evening.run()
    class_of(evening, "class", a="changed")
    evening.run(download)
    assert evening.grades["a"] == ""
    assert "why" not in (evening.out / "students/a/result.json").read_text("utf-8")

    evening.type_marks("student,override,reason,confirm hand-in\na,3,why,2 Jan\n")
    evening.run()
    assert evening.grades["a"] == "3"


def test_a_zero_for_nothing_handed_in_does_not_pass_to_late_work(evening):
    class_of(evening, "class", a="1", b="2")
    evening.run(rosters=evening.roster("id\na\nb\nc\n"))
    evening.type_marks("student,override,reason\nc,0,nothing handed in\n")
    evening.run()
    class_of(evening, "class", c="3")
    assert (needs(evening.run()), evening.grades["c"]) == ({CHANGED: 1}, "")


def test_a_team_with_two_hand_ins_waits_until_one_is_chosen(evening):
    evening.hand_in({"ann/loss.py": evening.right, "bo/loss.py": evening.slip})
    summary = evening.run(rosters=evening.roster(TEAM))
    assert (set(evening.statuses.values()), needs(summary)) == ({"pending"}, {RIVALS: 3})

    for sheet, grade in (("ann,yes\nbo,yes", ""), ("ann,\nbo,yes", "7.5")):
        evening.type_marks(f"student,confirm hand-in\n{sheet}\n")
        evening.run()
        assert evening.grades == dict.fromkeys(("ann", "bo", "cy"), grade)


def test_the_same_work_from_two_members_is_one_hand_in(evening):
    evening.add_to_rubric("manual: {q1: 2}\n")
    evening.hand_in({"ann/loss.py": evening.right, "bo/loss.py": evening.right})
    evening.run(rosters=evening.roster(TEAM))
    evening.type_marks("student,q1\nbo,1\n")
    evening.run()
    assert evening.grades == dict.fromkeys(("ann", "bo", "cy"), "11")


@pytest.mark.parametrize(("student", "is_told"), [("1001", True), ("ann", False)])
def test_a_roster_that_matches_nobody_says_what_it_is_joined_on(evening, student, is_told):
    roster = write(evening.folder, {"roster.csv": f"id,name\n{student},ann\n"}) / "roster.csv"
    summary = evening.run(class_of(evening, "A", ann="a"), rosters=(roster,))

    assert any("must name one, such as `ann`" in each for each in remarks(summary)) == is_told


def test_a_column_under_a_questions_title_is_told_its_name(evening):
    rubric = write(
        evening.folder, {"r.yaml": "assignment: hw\nunits: {squared: 1}\nmanual: {z: {points: 1, title: Why}}"}
    )
    evening.run(class_of(evening, "A", ann="a"), rubric=rubric / "r.yaml")
    evening.type_marks("student,Why\nann,1\n")

    with pytest.raises(GraderError, match="Did you mean `z`"):
        evening.run(evening.folder / "A")
