"""Drafts, teams, tied files, names and lateness are settled on a student's page."""

import shutil
import zipfile

import openpyxl
import pytest

from grader.desk.state import token
from grader.places import place
from tests.desk.visiting import Visit
from tests.support import needs, read_json

TEAM = "id,name,team\nann,Ann,T\nbo,Bo,T\ncy,Cy,T\n"


def test_a_draft_counts_once_it_is_confirmed(evening):
    evening.hand_in({f"{who}_assignsubmission_file/loss.py": evening.right for who in ("Ada_11", "Bob_12")})
    rows = "Participant 11,Ada,Draft (not submitted),,10\nParticipant 12,Bob,Submitted for grading,,10\n"
    evening.run(rosters=evening.roster(f"Identifier,Full name,Status,Grade,Maximum Grade\n{rows}"))
    assert evening.grades["11"] == ""

    Visit(evening.out).submit("11", "Confirm this hand-in")
    assert evening.grades["11"] == "10"


def test_a_teammates_new_upload_reopens_the_choice(evening):
    evening.hand_in({"ann/loss.py": evening.slip, "bo/loss.py": "def squared_loss(p, y): return 1, y"})
    evening.run(rosters=evening.roster(TEAM))
    me = Visit(evening.out)
    assert "The team T has several hand-ins. Ann (ann) The code earns 7.5." in me.student("cy")
    me.submit("cy", "Let this one count", f"confirmation-{token('ann')}")
    assert set(evening.grades.values()) == {"7.5"}

    evening.hand_in({"bo/loss.py": evening.right})
    assert (needs(evening.run()), set(evening.grades.values())) == ({"A team handed in different work": 3}, {""})
    assert "confirmed before a teammate's new upload" in me.student("cy")

    for key, grade in (("bo", "10"), ("ann", "7.5")):
        me.submit("cy", "Let this one count", f"confirmation-{token(key)}")
        assert set(evening.grades.values()) == {grade}


def test_a_member_with_a_grade_of_their_own_is_shown_it_and_told_why(evening):
    evening.hand_in({"ann/loss.py": evening.right, "di/loss.py": evening.slip})
    evening.run(rosters=evening.roster(TEAM))
    me = Visit(evening.out)
    me.submit("bo", "Save", f"override-{token('member bo')}", points="4", text="Absent all term.")

    assert evening.grades == {"ann": "10", "bo": "4", "cy": "10", "di": "7.5"}
    assert [me.page(f"/student/{token(key)}").select_one("#grade").text for key in ("ann", "bo")] == [
        "10 / 10",
        "4 / 10",
    ]
    with zipfile.ZipFile(evening.out / "reports.zip") as reports:
        assert [b"Absent all term." in reports.read(name) for name in reports.namelist()] == [False, True, False, False]

    me.submit("bo", "Take back", f"override-{token('member bo')}")
    assert [path for path in evening.out.glob("students/**/report.html") if b"Absent" in path.read_bytes()] == []


def test_the_row_that_the_grader_wrote_for_a_teams_hand_in_takes_an_override(evening):
    evening.hand_in({"ann/loss.py": evening.right, "di/loss.py": evening.slip})
    evening.run(rosters=evening.roster(TEAM))
    sheet = openpyxl.load_workbook(evening.out / "marks.xlsx")
    assert sheet.active["B2"].value == "T (Ann, Bo, Cy)"
    sheet.active["C2"], sheet.active["D2"] = 3, "Why"
    assert [cell.value for cell in sheet.active["A"]][1:] == ["team ann", "di", "member ann", "bo", "cy"]
    sheet.active["C5"], sheet.active["D5"] = 1, "Why not"
    sheet.save(evening.out / "marks.xlsx")

    evening.run()

    assert evening.grades == {"ann": "3", "bo": "1", "cy": "3", "di": "7.5"}


@pytest.fixture
def tied(evening):
    evening.hand_in({"a/p/loss.py": evening.right, "a/q/loss.py": evening.slip, "b/loss.py": evening.slip})
    return evening


def test_each_tying_file_shows_what_it_earns_and_is_chosen_with_no_download(tied):
    assert needs(tied.run()) == {"Several files could be the answer": 1}
    shutil.rmtree(tied.folder / "class")
    me = Visit(tied.out)
    assert "p/loss.py The code earns 10. q/loss.py The code earns 7.5." in me.student("a")

    me.submit("a", "Grade this file", text="q/loss.py")
    assert tied.grades["a"] == "7.5"
    me.submit("a", "Take back", "use")
    assert tied.grades["a"] == ""
    me.submit("a", "Save", "unit", points="6", text="Two versions.")
    assert tied.grades["a"] == "6"


def test_a_name_is_accepted_for_one_hand_in(evening):
    evening.hand_in(
        {"a/loss.py": evening.right.replace("def squared_loss", "def sqaured_loss"), "b/loss.py": evening.slip}
    )
    evening.run()
    Visit(evening.out).submit("a", "Accept this name")

    assert (evening.grades["a"], evening.run().ran, evening.grades["a"]) == ("10", 0, "10")


def test_a_chosen_file_is_forgotten_when_a_resubmission_lacks_it(tied):
    tied.run()
    Visit(tied.out).submit("a", "Grade this file", text="q/loss.py")
    shutil.rmtree(tied.folder / "class/a/q")

    assert (needs(tied.run()), tied.grades["a"]) == ({}, "10")


@pytest.mark.parametrize(
    ("batch", "desk", "is_confined"), [(False, True, True), (True, False, True), (True, True, False)]
)
def test_only_the_hand_in_with_a_new_choice_runs_and_never_less_confined(tied, monkeypatch, batch, desk, is_confined):
    tied.run(trust=batch)
    ran, run = [], place.run_handin
    monkeypatch.setattr(
        place, "run_handin", lambda context, request: ran.append(request.student) or run(context, request)
    )
    me = Visit(tied.out, trust=desk)
    me.submit("b", "Save", "remark", text="Good")
    tied.type_marks("student,use\na,q\n")
    me.publish()

    assert (ran, tied.grades["a"]) == (["a"], "7.5")
    assert [read_json(tied.out / f"students/{key}/result.json")["confined"] for key in "ab"] == [is_confined, not batch]


def test_a_choice_that_cannot_be_graded_here_waits_and_says_so(tied):
    tied.run()
    shutil.rmtree(tied.folder / "class")
    tied.type_marks("student,use\nb,loss.py\n")

    assert "run `grader batch` again" in Visit(tied.out).sync()["status"]["text"]
    assert tied.grades["b"] == ""


def test_lateness_is_told_as_it_is_charged_and_each_penalty_is_listed(evening):
    evening.add_to_rubric("late: {per_day: 10%}\n")
    evening.hand_in({"a/loss.py": evening.right, "b/loss.py": evening.slip})
    evening.type_marks("student,days_late\na,2.125\n")
    evening.run()
    me = Visit(evening.out)

    assert "Late by 2 d 3 h 0 min. Each day that is begun counts." in me.student("a")
    assert "a : Days late: 3 (−3)" in me.text("/")
    me.submit("a", "Save", "extension", text="1")
    assert evening.grades["a"] == "8"


def test_moodles_default_group_is_said_to_get_no_feedback(evening):
    evening.hand_in({f"{who}_assignsubmission_file/loss.py": evening.right for who in ("Default group", "Red_3")})

    assert needs(evening.run()) == {"Not in Moodle's feedback zip": 1}
