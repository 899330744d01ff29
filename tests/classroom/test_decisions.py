"""What is decided at the desk reaches the grades, is never lost, and never passes to other work unseen."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import pytest

from grader.classroom.overview import read_overview
from grader.classroom.store.markbook import MARKBOOK, Cell, Kind, Markbook, Marker, OvertakenError, Value
from grader.classroom.store.register import Version
from grader.errors import GraderError
from tests.support import needs, read_json

ME, YOU = Marker("1", "Me"), Marker("2")
MARK = Cell(Kind.MARK, "a", "q1")


def decide(evening, cell, points=None, text="", comments=()):
    book, overview = Markbook(evening.out), read_overview(evening.out)
    whose = overview.handins.get(cell.row) or overview.students.get(cell.row)
    value = Value(None if points is None else Fraction(points), text, comments)
    book.write(ME, cell, value, whose.version if whose else Version(), book.stamp(cell))


@pytest.fixture
def graded(evening):
    evening.add_to_rubric("manual: {q1: 2}\n")
    evening.hand_in({"a/loss.py": evening.right, "b/loss.py": evening.slip})
    evening.run()
    return evening


def test_a_change_that_was_not_seen_is_never_overwritten(tmp_path):
    mine, yours = Markbook(tmp_path), Markbook(tmp_path)
    mine.write(ME, MARK, Value(Fraction(1)), Version(), 0)

    with pytest.raises(OvertakenError):
        yours.write(YOU, MARK, Value(Fraction(2)), Version(), 0)
    assert Markbook(tmp_path)[MARK].points == 1


def test_writers_at_once_lose_nothing(tmp_path):
    def mark(row):
        Markbook(tmp_path).write(ME, Cell(Kind.MARK, str(row), "q1"), Value(Fraction(row)), Version(), 0)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(mark, range(20)))

    assert sorted(change.value.points for change in Markbook(tmp_path).history) == list(range(20))


def test_undo_goes_back_through_a_markers_own_changes(tmp_path):
    book, seen = Markbook(tmp_path), []
    for points in (1, 2):
        book.write(ME, MARK, Value(Fraction(points)), Version(str(points)), book.stamp(MARK))
    book.write(YOU, Cell(Kind.MARK, "b", "q1"), Value(Fraction(0)), Version(), 0)
    while change := book.last_by(ME):
        book.undo(ME, change)
        seen.append((book[MARK].points, book.last(MARK).version.code))

    assert seen == [(1, "1"), (None, "")]
    assert book[Cell(Kind.MARK, "b", "q1")].points == 0


def test_a_later_format_and_a_damaged_file_stop_the_run(graded):
    decide(graded, MARK, 1)
    with sqlite3.connect(graded.out / MARKBOOK) as connection:
        connection.execute("PRAGMA user_version = 2")
    with pytest.raises(GraderError, match="later version"):
        graded.run()
    (graded.out / MARKBOOK).write_bytes(b"not a database" * 100)
    with pytest.raises(GraderError, match="holds the desk's marks"):
        graded.run()


def test_changing_a_comment_changes_everyone_who_got_it_and_runs_no_code(graded):
    comment = Cell(Kind.COMMENT, "c", "q1")
    decide(graded, comment, "1/2", "No proof.")
    decide(graded, MARK, comments=("c",))
    decide(graded, Cell(Kind.MARK, "b", "q1"), "3/2", "Hard to read.", ("c",))
    graded.run()
    assert graded.grades == {"a": "11.5", "b": "8.5"}

    decide(graded, comment, 1, "No proof at all.")
    assert (graded.run().ran, graded.grades) == (0, {"a": "11", "b": "8"})
    remarks = read_json(graded.out / "students/b/result.json")["units"][-1]["remarks"]
    assert [tuple(each.values()) for each in remarks] == [
        ("No proof at all.", -1),
        ("Adjusted by the instructor.", -0.5),
        ("Hard to read.", 0),
    ]

    book = Markbook(graded.out)
    assert book.comments("q1", as_of=book.last(MARK))["c"].points == Fraction(1, 2)

    decide(graded, comment)
    graded.run()
    assert graded.grades == {"a": "", "b": "9"}


def test_where_the_sheet_disagrees_the_grade_waits_until_one_is_chosen(graded):
    decide(graded, MARK, 2)
    decide(graded, Cell(Kind.MARK, "b", "q1"), 1)
    graded.type_marks("student,q1\na,1\nb,1.0\n")
    assert (needs(graded.run())["The marks sheet and the desk disagree"], graded.grades) == (1, {"a": "", "b": "8.5"})

    (conflict,) = read_overview(graded.out).handins["a"].conflicts
    decide(graded, conflict.overruling, text=conflict.on_the_sheet)
    graded.run()
    assert graded.grades["a"] == "12"

    graded.type_marks("student,q1\na,0.5\n")
    graded.run()
    assert graded.grades["a"] == ""
    assert (graded.out / "marks.csv").read_text() == "student,q1\na,0.5\n"


def test_a_mark_waits_when_the_work_changes_even_if_its_comment_changes_too(graded):
    decide(graded, Cell(Kind.COMMENT, "c", "q1"), 1, "Why?")
    decide(graded, MARK, comments=("c",))
    graded.hand_in({"a/loss.py": graded.right + "# new\n"})
    graded.run()
    decide(graded, Cell(Kind.COMMENT, "c", "q1"), "1/2", "Why?")
    assert (needs(graded.run())["Changed after it was marked"], graded.grades["a"]) == (1, "")

    decide(graded, Cell(Kind.CONFIRMATION, "a"), text="yes")
    graded.run()
    assert graded.grades["a"] == "11.5"

    graded.hand_in({"a/loss.py": graded.right + "# newer\n"})
    graded.run()
    assert graded.grades["a"] == ""


def test_a_draft_counts_once_it_is_confirmed(evening):
    evening.hand_in(
        {"Ada_11_assignsubmission_file/loss.py": evening.right, "Bob_12_assignsubmission_file/loss.py": evening.right}
    )
    rows = "Participant 11,Ada,Draft (not submitted),,10\nParticipant 12,Bob,Submitted for grading,,10\n"
    evening.run(rosters=evening.roster(f"Identifier,Full name,Status,Grade,Maximum Grade\n{rows}"))
    assert evening.grades["11"] == ""

    decide(evening, Cell(Kind.CONFIRMATION, "11"), text="yes")
    evening.run()
    assert evening.grades["11"] == "10"


def test_a_held_unit_is_settled_by_its_points(evening):
    evening.hand_in({"a/p/loss.py": evening.right, "a/q/loss.py": evening.slip, "b/loss.py": evening.slip})
    assert needs(evening.run()) == {"Several files could be the answer": 1}

    decide(evening, Cell(Kind.UNIT, "a", "squared"), 6, "Two versions.")
    assert (needs(evening.run()), evening.table()[0]["squared"], evening.grades["a"]) == ({}, "6", "6")


def test_one_member_of_a_team_can_have_a_grade_of_their_own(evening):
    evening.hand_in({"red/loss.py": evening.right, "blue/loss.py": evening.slip})
    evening.run(rosters=evening.roster("id,name,team\n1,Ada,red\n2,Bob,red\n3,Eve,blue\n"))
    decide(evening, Cell(Kind.MEMBER_OVERRIDE, "2"), 4, "Absent.")
    evening.run()

    assert evening.grades == {"1": "10", "2": "4", "3": "7.5"}
    assert read_json(evening.out / "students/red/result.json")["name"] == "red (Ada, Bob)"
