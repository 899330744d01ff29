"""What is decided at the desk reaches the grades, is never lost, and never passes to other work unseen."""

import os
import shutil

import openpyxl
import pytest

from grader.classroom.batch import run_batch
from grader.classroom.options import BatchOptions
from grader.course.course import Course
from grader.desk.state import token
from tests.classroom.conftest import QUESTION, answered
from tests.desk.visiting import Visit
from tests.support import markdown, needs, notebook, read_json

CHANGED, UNSCALED = "Changed after it was marked", "The points changed after it was marked"


@pytest.fixture
def graded(evening):
    evening.add_to_rubric(QUESTION)
    for key in "abcd":
        evening.hand_in({f"{key}/loss.py": evening.right, f"{key}/tp.ipynb": answered(f"Because {key}.")})
    evening.run()
    return evening


@pytest.fixture
def me(graded):
    return Visit(graded.out)


def marks(evening):
    return [row["q1"] if row["score"] else "" for row in evening.table()]


def remarks_to(evening, key):
    remarks = read_json(evening.out / f"students/{key}/result.json")["units"][-1]["remarks"]
    return [tuple(each.values()) for each in remarks]


def test_the_desk_needs_neither_the_download_nor_the_course_nor_the_roster(graded):
    graded.run(rosters=graded.roster("id,name\na,Ada\n"))
    for name in ("class", "course"):
        shutil.rmtree(graded.folder / name)
    (graded.folder / "roster.csv").unlink()
    graded.out = graded.out.rename(graded.folder / "moved")

    Visit(graded.out).mark("a", "full")

    assert (graded.table()[0]["name"], graded.grades["a"]) == ("Ada", "12")
    assert read_json(graded.out / "students/a/result.json")["score"] == 12


def test_changing_a_comment_changes_everyone_who_got_it(graded, me):
    me.mark("a", "new comment", comment="c", text="No proof.", points="−0,5")
    for do, fields in (("comment", {"comment": "c"}), ("points", {"points": "1"}), ("note", {"text": "Hard to read."})):
        me.mark("b", do, **fields)
    assert marks(graded) == ["1.5", "1", "", ""]

    me.submit("/question/q1/", "Save for everyone", points="1", text="No proof at all.")
    assert marks(graded) == ["1", "0.5", "", ""]
    assert remarks_to(graded, "b") == [
        ("No proof at all.", -1),
        ("Adjusted by the instructor.", -0.5),
        ("Hard to read.", 0),
    ]
    assert "Mark · Question 1 · a 1.5 / 2 · No proof." in me.text("/history")

    me.submit("/question/q1/", "Delete")
    assert marks(graded) == ["", "1.5", "", ""]


def test_undoing_a_new_comment_leaves_it_to_those_whom_another_gave_it(graded, me):
    you = Visit(graded.out, beside=me)
    me.mark("a", "new comment", comment="c", text="Why?", points="1")
    you.mark("b", "comment", comment="c")

    assert me.do("undo")["go"].endswith(token("a"))
    assert marks(graded) == ["", "1", "", ""]
    assert "nothing to undo" in me.do("undo")["notice"]
    me.do("redo")
    assert marks(graded) == ["1", "1", "", ""]
    assert not Visit(graded.out, beside=me).page("/history").select("form")


@pytest.mark.parametrize(
    ("do", "fields", "reason"),
    [
        ("comment", {"comment": "gone"}, "was removed meanwhile"),
        ("new comment", {"comment": "c", "text": "Nice", "points": "+0.1"}, "cannot add points"),
        ("points", {"points": "7"}, "from 0 to 2"),
        ("note", {"text": "x" * 10_001}, "longer than"),
        ("points", {"points": "1", "whose": "nobody"}, "no longer in the class"),
        ("unheard of", {}, "does not understand"),
    ],
)
def test_what_cannot_be_stored_is_refused_with_the_reason(me, do, fields, reason):
    assert reason in me.mark("a", do, **fields)["error"]
    assert me.desk.store.read_log().history == []


def test_a_command_that_arrives_twice_is_carried_out_once(graded, me):
    first = {"id": "page.1", "do": "full", "whose": token("a"), "item": "q1", "version": me.view("a")["version"]}
    me.sync(first, first | {"id": "page.2", "do": "points", "points": "1"})

    assert me.sync(first)["outcomes"] == {"page.1": {}}
    assert (me.view("a")["points"], len(me.desk.store.read_log().history)) == ("1", 2)


def test_another_markers_change_is_never_replaced_unseen(graded, me):
    Visit(graded.out, beside=me).mark("a", "full")

    refusal = me.mark("a", "points", points="0", seen="")
    assert ("It is now: 2" in refusal["error"], marks(graded)[0]) == (True, "2")
    me.mark("a", "points", points="0", seen=refusal["theirs"])
    assert marks(graded)[0] == "0"


@pytest.mark.parametrize(
    ("points", "button", "expected"),
    [
        (3, "Rescale", ["3", "0", "2.63", "1.5"]),
        (3, "Keep", ["3", "0", "1.75", "1"]),
        (0.5, "Rescale", ["0.5", "0", "0.44", "0.25"]),
        (0.5, "Keep", ["0.5", "0", "0.5", "0.5"]),
    ],
)
def test_when_a_questions_points_change_the_marks_between_zero_and_full_wait(graded, me, points, button, expected):
    me.mark("a", "full")
    me.mark("b", "new comment", comment="none", text="No answer", points="2")
    me.mark("c", "new comment", comment="small", text="Small", points="0.25")
    graded.type_marks("student,q1\nd,1\n")
    me.publish()
    graded.change_rubric("points: 2", f"points: {points}")
    me.publish()
    assert "hw.yaml has changed since the batch" in me.sync()["status"]["warning"]

    assert (needs(graded.run()), marks(graded)) == ({UNSCALED: 2}, [*expected[:2], "", ""])
    me.submit("/", button)
    assert (marks(graded), needs(graded.run()), marks(graded)) == (expected, {}, expected)
    assert not me.page("/").select(".urgent")

    me.do("undo")
    assert marks(graded) == [*expected[:2], "", ""]


def test_marks_that_are_typed_while_the_points_change_are_never_guessed_at(graded, me):
    graded.change_rubric("points: 2", "points: 3")
    os.utime(graded.rubric, (0, 0))
    graded.type_marks("student,q1\nb,2\n")
    assert "saved after hw.yaml changed" in me.publish()
    graded.type_marks("student,q1\na,3\nb,2\nc,0\nd,2.5\n")
    graded.run()
    assert marks(graded) == ["3", "", "0", "2.5"]

    Visit(graded.out).submit("/", "Keep")
    graded.type_marks("student,q1\na,3\nb,2\nc,0\nd,1\n")
    graded.run()
    assert marks(graded) == ["3", "2", "0", "1"]


def test_a_units_points_follow_the_same_rule_and_a_set_grade_is_listed(graded, me):
    graded.type_marks("student,q1,override,reason\na,2,,\nb,2,,\nc,,11,Why\nd,,5,Why\n")
    me.submit("a", "Save", "unit", points="10", text="Fine")
    me.submit("b", "Save", "unit", points="5", text="Half")
    graded.change_rubric("squared: 10", "squared: 4")

    found = needs(graded.run())

    assert graded.grades == {"a": "6", "b": "", "c": "", "d": "5"}
    assert (found[UNSCALED], found["Grades that were set when the total was another"]) == (2, 2)


def test_where_the_sheet_disagrees_the_grade_waits_and_an_overruled_value_stays_so(graded, me):
    me.submit("a", "Save", "override", points="9", text="Oral exam")
    graded.type_marks("student,override,reason\na,3,Copied\n")
    me.publish()
    assert graded.grades["a"] == ""
    assert all(each in me.student("a") for each in ("is 3 in the sheet, and 9 at the desk", "Copied", "Oral exam"))

    me.submit("a", "Keep the desk's")
    assert graded.grades["a"] == "9"
    me.submit("a", "Take back", "override")
    assert graded.grades["a"] == ""
    assert "The marks sheet has 3. Copied It was set aside" in me.student("a")

    graded.type_marks("student,override,reason\na,4,Copied\n")
    me.publish()
    assert graded.grades["a"] == "4"


def test_the_sheets_mark_can_be_taken_and_the_comments_stay(graded, me):
    me.mark("a", "new comment", comment="c", text="Why?", points="0.5")
    graded.type_marks("student,q1\na,1\nb,1\n")
    me.publish()
    me.submit("a", "Take the sheet's")

    assert (marks(graded)[:2], remarks_to(graded, "a")[0]) == (["1", "1"], ("Why?", -0.5))


def test_what_was_typed_in_a_sheet_outlives_the_sheet(graded):
    graded.type_marks("student,q1,comment\na,1.5,=Good\n")
    graded.run()
    (graded.out / "marks.csv").unlink()
    graded.run()
    assert marks(graded) == ["1.5", "", "", ""]

    sheet = openpyxl.load_workbook(graded.out / "marks.xlsx")
    sheet.active["C3"] = 2
    sheet.save(graded.out / "marks.xlsx")
    graded.run()
    assert (marks(graded), read_json(graded.out / "students/a/result.json")["comment"]) == (
        ["1.5", "2", "", ""],
        "=Good",
    )


def test_only_a_changed_answer_is_asked_for_again_and_the_desk_says_what_changed(graded, me):
    def with_code(code):
        return notebook(markdown("## Question 1\nBecause."), markdown("## Code"), code)

    graded.hand_in({"c/tp.ipynb": with_code("x = 1")})
    graded.run()
    for key in "abc":
        me.mark(key, "full")
    graded.hand_in({"a/loss.py": graded.slip, "b/tp.ipynb": answered("No idea."), "c/tp.ipynb": with_code("x = 2")})

    assert (needs(graded.run())[CHANGED], graded.grades) == (1, {"a": "9.5", "b": "", "c": "12", "d": ""})
    assert (me.view("b")["isMarked"], me.view("b")["stale"].endswith("have changed: tp.ipynb.")) == (False, True)

    me.mark("b", "confirm mark")
    assert (me.view("b")["stale"], graded.grades["b"]) == ("", "12")


def test_a_mark_for_a_version_that_has_just_been_replaced_is_kept_and_waits(graded, me):
    shown = me.view("a")["version"]
    graded.hand_in({"a/tp.ipynb": answered("Another answer.")})
    graded.run()

    assert (me.mark("a", "full", version=shown), graded.grades["a"]) == ({}, "")
    me.submit("a", "Confirm this hand-in")
    assert graded.grades["a"] == "12"
    graded.hand_in({"a/tp.ipynb": answered("A third.")})
    graded.run()
    assert graded.grades["a"] == ""


@pytest.mark.parametrize(
    ("button", "expected"), [("Put them back", ["2", "0", "1", "2"]), ("Go on", ["2", "2", "", "2"])]
)
def test_a_file_that_was_replaced_by_an_older_copy_is_noticed(graded, me, button, expected):
    me.mark("a", "full")
    me.mark("b", "full")
    shutil.copy(graded.out / "desk.sqlite", graded.folder / "copy")
    me.mark("b", "points", points="0")
    me.mark("c", "points", points="1")
    shutil.copy(graded.folder / "copy", graded.out / "desk.sqlite")
    me.mark("d", "full")

    assert ("desk.sqlite has changed" in me.sync()["status"]["warning"], marks(graded)) == (True, ["2", "", "", "2"])
    assert needs(graded.run())["desk.sqlite was replaced, and lacks some marks"] == 2
    me.submit("/", button)
    assert (me.sync()["status"]["warning"], marks(graded)) == ("", expected)


def test_the_marks_of_a_store_that_is_gone_can_be_put_back(graded, me):
    me.mark("a", "full")
    (graded.out / "desk.sqlite").unlink()
    assert "desk.sqlite has changed" in me.sync()["status"]["warning"]

    assert needs(graded.run())["desk.sqlite was replaced, and lacks some marks"] == 1
    me.submit("/", "Put them back")
    assert graded.grades["a"] == "12"


def test_points_that_are_typed_out_of_the_new_maximum_count_at_once_and_are_not_rescaled(graded, me):
    me.mark("a", "new comment", comment="c", text="Why?", points="0.5")
    graded.change_rubric("points: 2", "points: 4")
    graded.run()
    me.mark("a", "points", points="3.5")
    me.mark("b", "comment", comment="c")
    assert marks(graded)[:2] == ["3.5", ""]

    me.submit("/", "Rescale")
    assert marks(graded)[:2] == ["3.5", "3"]


def test_a_number_that_is_typed_again_after_the_points_changed_waits(graded):
    graded.type_marks("student,q1\na,2\n")
    graded.run()
    graded.change_rubric("points: 2", "points: 4")

    for typed, mark in (("2", "4"), ("", ""), ("2", "")):
        graded.type_marks(f"student,q1\na,{typed}\n")
        graded.run()
        assert marks(graded)[0] == mark


def test_a_mark_waits_when_the_rubric_makes_another_part_the_answer(graded, me):
    graded.hand_in({"a/tp.ipynb": notebook(markdown("## Question 1\nOne."), markdown("## Question 2\nTwo."))})
    graded.run()
    me.mark("a", "full")
    for old, new, grade in (("Question 1}", "Why, heading: question 1}", "12"), ("question 1", "Question 2", "")):
        graded.change_rubric(old, new)
        graded.run()
        assert graded.grades["a"] == grade

    me.mark("a", "confirm mark")
    assert graded.grades["a"] == "12"


def test_hidden_names_are_on_no_page(evening):
    evening.add_to_rubric(QUESTION)
    work = {"zelda/p/loss.py": evening.right, "zelda/q/zelda.py": evening.slip, "zelda/q/loss.py": evening.slip}
    evening.hand_in(work | {"zelda/zelda.ipynb": answered("So."), "quentin/loss.py": evening.slip})
    evening.run(rosters=evening.roster("id,name,team\nzelda,Zelda Z,Zorros\nquentin,Quentin Q,\nxena,Xena X,\n"))
    me = Visit(evening.out)
    me.mark("zelda", "full")
    me.client.set_cookie("blind", "yes")
    students = (f"/student/{token(key)}" for key in ("quentin", "xena"))

    for path in (
        "/",
        "/students",
        "/history",
        "/similar/",
        "/question/q1/",
        f"/question/q1/{token('zelda')}",
        *students,
    ):
        page = str(me.page(path)).lower()
        assert [name for name in ("zelda", "quentin", "xena", "zorros") if name in page] == [], path


def test_the_sheets_marks_come_back_as_they_were_when_the_store_is_gone(graded, me):
    graded.type_marks("student,q1\na,2\nb,1\n")
    graded.run()
    graded.change_rubric("points: 2", "points: 4")
    graded.run()
    me.submit("/", "Rescale")
    (graded.out / "desk.sqlite").unlink()

    graded.run()

    assert marks(graded)[:2] == ["4", "2"]


@pytest.mark.parametrize(
    ("typed", "button", "mark"), [("3", "Rescale", "1"), ("1.5", "Rescale", "1"), ("1.5", "Keep", "0.5")]
)
def test_a_comment_that_is_edited_while_its_marks_wait_releases_none(graded, me, typed, button, mark):
    me.mark("a", "new comment", comment="c", text="Why?", points="1.5")
    graded.change_rubric("points: 2", "points: 4")
    graded.run()
    me.submit("/question/q1/", "Save for everyone", points=typed, text="Why not?")
    assert marks(graded)[0] == ""

    me.submit("/", button)
    assert marks(graded)[0] == mark


def test_neither_a_note_nor_a_rescale_releases_a_mark_for_another_answer(graded, me):
    graded.hand_in({"a/tp.ipynb": notebook(markdown("## Question 1\nOne."), markdown("## Question 2\nTwo."))})
    graded.run()
    for key in "ab":
        me.mark(key, "points", points="1")
    graded.change_rubric("points: 2,", "points: 4, heading: Question 2,")
    graded.hand_in({"b/tp.ipynb": answered("Rubbish.")})
    graded.run()
    me.submit("/", "Rescale")
    for key in "ab":
        me.mark(key, "note", text="Look later.")
    assert marks(graded)[:2] == ["", ""]

    me.submit("a", "Confirm this hand-in")
    assert marks(graded)[:2] == ["2", ""]


def test_a_note_does_not_dismiss_a_lost_mark(graded, me):
    me.mark("a", "full")
    copy = (graded.out / "desk.sqlite").read_bytes()
    me.mark("a", "points", points="0")
    (graded.out / "desk.sqlite").write_bytes(copy)

    assert ("error" in me.mark("a", "note", text="So."), marks(graded)[0]) == (True, "")


def test_undoing_a_note_that_was_typed_around_anothers_mark_leaves_that_mark(graded, me):
    me.sync({"id": "page.1", "do": "note", "whose": token("a"), "item": "q1", "text": "Se"})
    Visit(graded.out, beside=me).mark("a", "points", points="1")
    me.mark("a", "note", text="See me.", action="page.1")
    me.do("undo")

    assert (marks(graded)[0], me.view("a")["note"]) == ("1", "Se")


def test_a_sheet_that_is_saved_during_a_batch_was_typed_for_the_work_before_it(graded):
    graded.hand_in({"a/tp.ipynb": answered("Another answer.")})
    options = BatchOptions(graded.folder / "class", graded.out)

    run_batch(Course(graded.folder / "course"), options, lambda *_: graded.type_marks("student,q1\na,2\nb,2\n"))

    assert marks(graded)[:2] == ["", "2"]


def test_a_mark_that_was_cut_down_to_the_maximum_does_not_follow_it_back_up(graded, me):
    me.mark("a", "points", points="1.5")
    me.mark("b", "full")
    graded.change_rubric("points: 2", "points: 1")
    graded.run()
    me.submit("/", "Keep")
    graded.change_rubric("points: 1,", "points: 2,")
    graded.run()

    assert marks(graded)[:2] == ["", "2"]
