"""The forms that Moodle 5.0 and Canvas really write, with invented people."""

import zipfile

import pytest

from grader.classroom.intake.download import read_download
from grader.classroom.intake.roster import read_roster
from grader.errors import GraderError
from tests.support import needs, write

LATE = "late: {per_day: 10%, deadline: 2026-10-06 23:59}\n"
SUBMITTED = "Submitted for grading"
ON_TIME = "Tuesday, 6 October 2026, 10:59 PM"
GRADEBOOK = """Student,ID,SIS User ID,SIS Login ID,Section,Essay (902),hw (901),Current Score
,,,,,Publication manuelle (notes masquées),,
    Points Possible,,,,,10.00,20.00,(read only)
"Adler, Ann",101,S1,ann,NN,7.00,,70
"Student, Test",199,,abc,NN,,,
"""


def worksheet(evening, *rows, columns=("Status", "Last modified (submission)")):
    """The participants are numbered from 1."""
    lines = [["Identifier", "Full name", "Grade", "Maximum grade", "Feedback comments", *columns]]
    lines += [[f"Participant {n}", f"P{n}", "", "20.00", "", *row] for n, row in enumerate(rows, start=1)]
    return evening.roster("\n".join(",".join(f'"{cell}"' for cell in line) for line in lines))


def hand_in(evening, *folders):
    evening.hand_in({f"{folder}_assignsubmission_file/loss.py": evening.right for folder in folders})


def test_a_students_own_due_date_counts(evening):
    evening.add_to_rubric(LATE)
    hand_in(evening, "P1_1", "P2_2")
    handed_in = "Thursday, 8 October 2026, 11:59 PM"
    rows = [(SUBMITTED, f"{due} October 2026, 11:59 PM", handed_in) for due in ("Sunday, 11", "Wednesday, 7")]

    evening.run(rosters=worksheet(evening, *rows, columns=("Status", "Due date", "Last modified (submission)")))

    assert evening.grades == {"1": "10", "2": "9"}


@pytest.mark.parametrize(
    ("status", "handed_in", "grade"),
    [
        ("1 day late", "Thursday, 8 October 2026, 12:09 AM", "8"),
        ("1 day late", "Wednesday, 7 October 2026, 11:59 PM", "9"),
        ("3 hours late", "Saturday, 10 October 2026, 2:59 AM", "9"),  # Moodle knows of a later date than the rubric
        ("1 day late - Extension granted until: Friday, 9 October 2026, 11:59 PM", "11 October 2026, 12:09 AM", "8"),
        ("Extension granted until: Friday, 9 October 2026, 11:59 PM", "8 October 2026, 12:09 AM", "10"),
    ],
)
def test_the_dates_supply_what_the_status_drops(evening, status, handed_in, grade):
    evening.add_to_rubric(LATE)
    hand_in(evening, "P1_1")
    evening.run(rosters=worksheet(evening, (f"{SUBMITTED} - {status} -  - ", handed_in)))
    assert evening.grades == {"1": grade}


def test_a_teammate_who_uploaded_nothing_does_not_make_late_work_punctual(evening):
    evening.add_to_rubric(LATE)
    hand_in(evening, "P1_1")
    rows = [(f"{SUBMITTED} - 3 hours late", "7 October 2026, 2:59 AM"), ("No submission", "-")]
    evening.run(rosters=worksheet(evening, *rows) + evening.roster("id,team\n1,T\n2,T\n", "teams.csv"))
    assert evening.grades == {"1": "9", "2": "9"}


def test_dates_with_a_zone_need_a_deadline_with_one(evening):
    evening.add_to_rubric(LATE)
    evening.hand_in({"a/loss.py": evening.right, "b/loss.py": evening.right})
    roster = evening.roster("id,submitted\na,2026-10-07T03:00:00Z\nb,2026-10-07T05:00:00Z\n")
    with pytest.raises(GraderError, match="has a time zone and `2026-10-06 23:59:00` has none"):
        evening.run(rosters=roster)

    evening.rubric.write_text(evening.rubric.read_text().replace("23:59}", "23:59 -04:00}"))
    evening.run(rosters=roster)
    assert evening.grades == {"a": "10", "b": "9"}


def test_groups_are_told_apart_and_found_under_their_cleaned_names(evening):
    hand_in(evening, "11_7", "Zoé amp; Omar_8", "Léquipe_9")
    groups = [("1.1",), ("11",), ("Zoé & Omar",), ("L'équipe",)]
    evening.run(rosters=worksheet(evening, *groups, columns=("Group",)))
    assert evening.grades == {"1": "", "2": "10", "3": "10", "4": "10"}


@pytest.mark.parametrize("name", ["Solo", "0", "N.A"])
def test_a_moodle_group_is_a_group_whatever_its_name(evening, name):
    hand_in(evening, f"{name}_7")
    evening.run(rosters=worksheet(evening, (name,), (name,), ("",), columns=("Group",)))
    assert evening.grades == {"1": "10", "2": "10", "3": ""}


@pytest.mark.parametrize(
    ("table", "team"),
    [
        ("name,canvas_user_id,group_name\nAnn,1,Solo", "Solo"),
        ("name,canvas_user_id,team\nAnn,1,Solo", ""),
        ("name,id,group name\nAnn,1,Solo", ""),
        ("Full name,Identifier,team\nAnn,Participant 1,Solo", ""),
    ],
)
def test_only_a_column_that_was_typed_can_say_no_team(evening, table, team):
    (person,) = read_roster(*evening.roster(table), with_dates=False).people
    assert person.team == team


@pytest.mark.parametrize("status", ["Draft (not submitted) -  - ", "Brouillon (non remis)"])
def test_a_draft_is_graded_and_held_until_it_is_confirmed(evening, status):
    hand_in(evening, "P1_1", "P2_2")
    summary = evening.run(rosters=worksheet(evening, (status, ON_TIME), (SUBMITTED, ON_TIME)))
    assert (evening.grades, needs(summary)) == ({"1": "", "2": "10"}, {"Left as a draft": 1})
    assert evening.table()[0]["squared"] == "10"

    evening.type_marks("student,confirm hand-in\n1,yes\n")
    evening.run()
    assert evening.grades["1"] == "10"


def test_long_online_text_is_read(evening):
    hand_in(evening, "P1_1")
    evening.run(rosters=worksheet(evening, ("a line of my log " * 10_000,), columns=("Online text",)))
    assert evening.grades == {"1": "10"}


def test_a_comment_reaches_moodle_whole(evening):
    hand_in(evening, "P1_1")
    evening.type_marks('student,comment\n1,"s[j]<s[y] here\n& there"\n')
    evening.run(rosters=worksheet(evening, (SUBMITTED, ON_TIME)))
    assert evening.table("moodle-grades.csv")[0]["Feedback comments"] == "s[j]&lt;s[y] here<br>&amp; there"


def test_a_grade_is_scaled_before_it_is_rounded(evening):
    evening.add_to_rubric("manual: {q1: 10}\n")
    evening.rubric.write_text(evening.rubric.read_text().replace("squared: 10", "squared: 0.0001"))
    hand_in(evening, "P1_1")
    evening.type_marks("student,q1\n1,5.556\n")
    evening.run(rosters=worksheet(evening, (SUBMITTED, ON_TIME)))
    assert (evening.grades["1"], evening.table("moodle-grades.csv")[0]["Grade"]) == ("5.56", "11.11")


def test_canvas_gets_back_only_who_the_students_are_and_our_column(evening):
    evening.hand_in(dict.fromkeys(("adlerann_101_5001_loss.py", "studenttest_199_5002_loss.py"), evening.right))
    evening.run(rosters=evening.roster(GRADEBOOK))

    assert evening.grades == {"101": "10"}
    assert (evening.out / "canvas-grades.csv").read_text("utf-8").splitlines() == [
        "Student,ID,SIS User ID,SIS Login ID,Section,hw (901)",
        ",,,,,",
        "    Points Possible,,,,,20.00",
        '"Adler, Ann",101,S1,ann,NN,20',
    ]
    with zipfile.ZipFile(evening.out / "reports.zip") as reports:
        assert reports.namelist() == ["Adler, Ann (101).html"]


def test_a_dot_file_in_canvass_zip_is_no_student(tmp_path):
    names = ("ann_101_5001_loss.py", "ann_101_5002_.gitignore", "ann_101_5003_.env", "bo_102_5004_loss.py")
    assert [entry.id for entry in read_download(write(tmp_path, dict.fromkeys(names, "")), [])] == ["101", "102"]
