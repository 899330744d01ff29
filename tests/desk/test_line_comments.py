"""A marker comments on a line of code, and the student sees it there."""

import pytest
from bs4 import BeautifulSoup

from grader.desk.state import token
from tests.desk.visiting import Visit
from tests.support import notebook, read_json


@pytest.fixture
def graded(evening):
    evening.hand_in({"a/loss.py": evening.right, "a/notes.txt": "", "b/loss.py": evening.slip})
    evening.hand_in({"c/work.ipynb": notebook("x = 1", evening.right)})
    evening.run()
    return evening


@pytest.fixture
def me(graded):
    return Visit(graded.out)


def comment(me, key, on, button="Add", **typed):
    labels = me.page(f"/student/{token(key)}").select("#code label")
    line = next(each for each in labels if on in each.text).input["value"]
    return me.submit(key, button, within="on-a-line", line=line, **typed)


def report(evening, key):
    return BeautifulSoup((evening.out / f"students/{key}/report.html").read_text(), "html.parser")


def test_the_code_stands_beside_the_report_with_its_marked_line(graded, me):
    (marked,) = me.page(f"/student/{token('b')}").select("#code .marked")
    checks = read_json(graded.out / "students/b/result.json")["units"][0]["checks"]

    assert int(marked["data-line"]) == checks[0]["evidence"]["location"]["line"]


@pytest.mark.parametrize("key", ["a", "c"])
def test_the_student_reads_it_under_the_line_and_its_deduction_counts(graded, me, key):
    comment(me, key, "return", text="Name <i>it</i>.", points="−0,5")
    shown = report(graded, key).select_one("pre .line-comment")

    assert "Name <i>it</i>." in shown.text
    assert "return" in shown.find_previous_sibling().text
    assert graded.grades[key] == "9.5"
    assert [each["points"] for each in read_json(graded.out / f"students/{key}/result.json")["adjustments"]] == [-0.5]


def test_a_comment_is_reused_costs_once_and_follows_an_edit(graded, me):
    comment(me, "a", "return", text="Unclear.", points="1")
    comment(me, "a", "import", "Unclear.")
    comment(me, "c", "return", "Unclear.")
    assert (graded.grades["a"], graded.grades["c"], len(report(graded, "a").select(".line-comments"))) == ("9", "9", 2)

    me.submit("a", "Save", within="comment-", points="2")
    assert (graded.grades["a"], graded.grades["c"]) == ("8", "8")
    me.submit("c", "Take back", within="line-")
    assert (graded.grades["a"], graded.grades["c"]) == ("8", "10")
    me.submit("a", "Delete", within="comment-")
    assert (graded.grades["a"], report(graded, "a").select(".line-comments")) == ("10", [])
    me.do("undo")
    assert graded.grades["a"] == "8"
    assert "Comment on a line" in me.text("/history")


def test_a_grade_never_goes_below_zero_and_one_that_is_set_is_final(graded, me):
    comment(me, "b", "return", text="Copied.", points="10")
    assert graded.grades["b"] == "0"
    me.submit("b", "Save", within="override", points="4", text="After the appeal.")
    assert graded.grades["b"] == "4"


def test_it_waits_only_when_its_own_file_changes(graded, me):
    comment(me, "a", "return", text="Unclear.", points="1")
    graded.hand_in({"a/notes.txt": "More."})
    graded.run()
    assert graded.grades["a"] == "9"

    graded.hand_in({"a/loss.py": "# Moved.\n" + graded.right})
    graded.run()
    assert graded.grades["a"] == ""
    me.submit("a", "Confirm this hand-in")
    assert graded.grades["a"] == "9"
    assert report(graded, "a").select("pre .line-comment") == []  # another line now has that number
    assert "return" in report(graded, "a").select_one(".line-comments").text


def test_a_comment_needs_a_line_of_the_work_that_was_shown(me):
    assert me.submit("a", "Add", within="on-a-line", text="Where?") == {"error": "Choose a line first."}
    assert "has changed" in comment(me, "a", "return", text="Old.", version="other|work")["error"]
