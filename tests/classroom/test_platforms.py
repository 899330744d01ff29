import zipfile

import pytest

from grader.errors import GraderError
from tests.support import write

ENGLISH = """\ufeffIdentifier,Full name,Status,Grade,Maximum Grade,Last modified (submission),Feedback comments
Participant 1,Same Name,Submitted for grading - 1 day 2 hours late,,100.00,"Thursday, 8 October 2026, 1:59 AM",Kept
Participant 2,Same Name,Submitted for grading,,100.00,"Tuesday, 6 October 2026, 11:58 PM",
Participant 3,No Show,No submission,,100.00,-,
"""
FRENCH = """Identifiant;Nom complet;Statut;Groupe;Note;Note maximale;Dernière modification (travail remis)
Participant1;A;Remis pour évaluation;Binôme_07;;10,00;mardi 6 octobre 2026, 23:58
Participant2;B;Remis pour évaluation;Binôme_07;;10,00;mardi 6 octobre 2026, 23:58
Participant3;C;Remis pour évaluation - En retard de 3 heures 5 min;Binôme 08;;10,00;mercredi 7 octobre 2026, 03:04
Participant4;D;' -;Binôme 09;;10,00;-
"""
CANVAS = """Student,ID,SIS User ID,Section,Quiz (1),HW (5512),Current Score
,,,,,Manual Posting,
    Points Possible,,,,5.00,20.00,(read only)
"Le Gall, Zoé",10,e1,G1,4.00,,80
"Late, Lou",11,e2,G1,,,
"Mate, Max",12,e3,G1,,,
"Excused, Eve",13,e4,G1,,EX,
"""


def test_a_moodle_worksheet_is_filled_in_and_otherwise_unchanged(evening):
    evening.add_to_rubric("late: {per_day: 10%, deadline: 2026-10-06}\n")
    evening.hand_in({f"Same Name_{n}_assignsubmission_file/loss.py": evening.right for n in (1, 2)})
    evening.run(rosters=[write(evening.folder, {"sheet.csv": ENGLISH}) / "sheet.csv"])
    evening.run()  # the roster is remembered

    assert evening.grades == {"1": "8", "2": "10", "3": ""}
    expected = ENGLISH.replace("late,,", "late,80,").replace("grading,,", "grading,100,")
    assert (evening.out / "moodle-grades.csv").read_text("utf-8") == expected
    with zipfile.ZipFile(evening.out / "moodle-feedback.zip") as feedback:
        assert feedback.namelist() == [f"Same Name_{n}_assignsubmission_file_/report.html" for n in (1, 2)]


def test_every_member_of_a_moodle_team_gets_its_grade(evening):
    evening.add_to_rubric("late: {per_day: 10%}\n")
    # The groups' numbers are also those of participants in other groups.
    evening.hand_in(
        {
            "Binôme 07_4_assignsubmission_file/loss.py": evening.slip,
            "Binôme 08_1_assignsubmission_file/loss.py": evening.right,
        }
    )
    evening.run(rosters=[write(evening.folder, {"sheet.csv": FRENCH.encode("cp1252")}) / "sheet.csv"])

    assert evening.grades == {"1": "7.5", "2": "7.5", "3": "9", "4": ""}
    assert (evening.out / "moodle-grades.csv").read_text("cp1252") == FRENCH.replace("07;;", "07;7.5;").replace(
        "08;;", "08;9;"
    )


def test_a_canvas_gradebook_with_groups_and_a_late_marker(evening):
    evening.add_to_rubric("late: {per_day: 10%}\n")
    names = ("legallzoé_10_900_loss-1.py", "latelou_LATE_11_901_loss.py", "excusedeve_13_902_loss.py")
    evening.hand_in(dict.fromkeys(names, evening.slip))
    write(evening.folder, {"book.csv": CANVAS, "groups.csv": "name,canvas_user_id,group_name\nZ,10,One\nM,12,One\n"})
    evening.run(rosters=[evening.folder / "book.csv", evening.folder / "groups.csv"])

    assert evening.grades == {"10": "7.5", "11": "", "12": "7.5", "13": "7.5"}
    assert [row["HW (5512)"] for row in evening.table("canvas-grades.csv")] == [
        "Manual Posting",
        "20.00",
        "15",
        "15",
        "EX",
    ]

    write(evening.out, {"marks.csv": "student,days_late,override,reason\n11,1,,\n12,,5,Did not take part\n"})
    evening.run()
    assert evening.grades == {"10": "7.5", "11": "6.5", "12": "5", "13": "7.5"}

    # Canvas gives a group's hand-in the id of one member.
    write(evening.out, {"marks.csv": "student,override,reason\n10,1,Why\n"})
    with pytest.raises(GraderError, match="Write `team 10` or `member 10`"):
        evening.run()
    write(evening.out, {"marks.csv": "student,override,reason\nMember 10,1,Why\nteam 10,2,Why\n"})
    evening.run()
    assert (evening.grades["10"], evening.grades["12"]) == ("1", "2")

    evening.run(rosters=[evening.folder / "groups.csv"])
    assert not (evening.out / "canvas-grades.csv").exists()


def test_an_unclear_canvas_column_is_asked_for_before_grading(evening):
    evening.hand_in({"a_10_900_loss.py": evening.right})
    book = write(evening.folder, {"book.csv": CANVAS.replace("HW", "Homework").replace("Quiz", "Quiz HW")}) / "book.csv"

    with pytest.raises(GraderError, match=r"--column.*Quiz HW; Homework"):
        evening.run(rosters=[book])
    assert not evening.out.exists()
    evening.run(rosters=[book], column="homework")
    assert evening.table("canvas-grades.csv")[2]["Homework (5512)"] == "20"


def test_a_placeholder_is_no_team_and_a_second_roster_brings_its_dates(evening):
    evening.add_to_rubric("late: {per_day: 10%, deadline: 2026-10-06}\n")
    evening.hand_in({"ann/loss.py": evening.right, "bo/loss.py": evening.right})
    dates = "id,submitted\nann,2026-10-09 10:00\nbo,2026-10-09 10:00\n"
    write(evening.folder, {"a.csv": "id,team\nann,-\neve,-\nbo,N/A\ncy,n/a\n", "b.csv": dates})
    write(evening.out, {"marks.csv": "student,extension\nbo,2026-10-08\n"})
    evening.run(rosters=[evening.folder / "a.csv", evening.folder / "b.csv"])

    assert evening.grades == {"ann": "7", "eve": "", "bo": "9", "cy": ""}


def test_clones_are_matched_to_logins_and_strays_are_kept(evening):
    evening.hand_in({"hw-1-ann-lee/loss.py": evening.right, "hw-1-stranger/loss.py": evening.slip})
    roster = write(evening.folder, {"class.csv": "ID\tLogin\tGroup\n01\tAnn-Lee\tLab A\n02\tbo\tLab A\n"}) / "class.csv"
    summary = evening.run(rosters=[roster])

    assert evening.grades == {"01": "10", "02": "", "hw-1-stranger": "7.5"}
    assert [concern.title for concern in summary.concerns] == ["Not on the roster", "Nothing handed in"]
