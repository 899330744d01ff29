"""A class's mistakes are marked once each."""

from fractions import Fraction

import pytest

from grader.classroom.publishing.concerns import DOUBTED
from grader.classroom.publishing.groups import _without_the_charges
from grader.classroom.store.database import DATABASE
from grader.desk.state import token
from grader.scoring.rounding import Points
from tests.desk.visiting import Visit
from tests.support import needs, read_json

LOSS = "import numpy as np\ndef squared_loss(p, y):\n    {body}\n"
TOGETHER = """
together = assignment.unit("together", "A step", uses=[squared])

@together.matches_reference(after=[squared])
def step(squared_loss, rng):
    "One step of descent is right."
    return {"moved": squared_loss(rng.randn(4, 3), rng.randn(4, 3))[1]}
"""


def other_loss(width):
    """Another loss than the statement's, with its exact gradient."""
    return LOSS.format(body=f"e = (p - y) / {width}\n    return np.mean(np.cosh(e)), np.sinh(e) / {width} / e.size")


@pytest.fixture
def graded(evening):
    same_in_other_words = other_loss(3).replace("np.mean(np.cosh(e))", "np.cosh(e).sum() / y.size")
    work = {key: f"{other_loss(3)}# {key}" for key in "ab"} | {"c": same_in_other_words, "d": other_loss(4)}
    work |= {"e": evening.slip, "f": evening.slip + "# mine\n", "right": evening.right}
    evening.hand_in({f"{key}/loss.py": text for key, text in work.items()})
    evening.summary = evening.run()
    return evening


@pytest.fixture
def me(graded):
    return Visit(graded.out)


def groups(me):
    return ["".join(each.id for each in group.members) for group in me.desk.roll.book.groups.ranked]


def page_of(me, key):
    return f"/groups/{me.desk.roll.book.groups.of_handin[key][0].key}"


def grades(evening, keys):
    return [evening.grades[key] for key in keys]


def test_one_cause_or_one_result_makes_a_group_and_the_costliest_is_first(me):
    assert groups(me) == ["abc", "d", "ef"]
    assert me.text("/groups/").count("Unexplained") == 1
    assert "np.cosh" in me.page(page_of(me, "a")).select_one(f"#member-{token('c')} pre").text


def test_results_that_tell_nothing_make_no_group(evening):
    bodies = ["return np.log(-1.0), p * np.nan", "return np.sqrt(-1.0), np.nan + y", "return {}[1], y"]
    bodies += ["e = p; return {}[1], e", "f = p; return {}[1], f  # the same"]
    evening.hand_in({f"{n}/loss.py": LOSS.format(body=body) for n, body in enumerate(bodies)})
    evening.hand_in({"blank/loss.py": LOSS.format(body="pass")})
    evening.run()

    assert sorted(groups(Visit(evening.out))) == ["0", "1", "2", "34"]


def test_a_groups_points_and_comment_reach_each_member_and_can_be_undone(graded, me):
    before = graded.grades
    me.submit(page_of(me, "a"), "Set the points", points="6,5", text="Another <b>loss</b>.")

    assert grades(graded, "abcd") == ["6.5", "6.5", "6.5", before["d"]]
    assert "Another &lt;b&gt;loss" in (graded.out / "students/c/report.html").read_text()
    assert "Points of a group" in me.text("/history")
    assert me.do("undo")["go"] == page_of(me, "a")
    assert graded.grades == before


@pytest.mark.parametrize("typed", [{"points": "11", "text": "x"}, {"points": "3"}, {"text": "x"}])
def test_points_need_a_reason_and_must_fit(me, typed):
    assert "error" in me.submit(page_of(me, "a"), "Set the points", **typed)


def test_no_file_of_a_student_tells_their_group(graded, me):
    me.submit(page_of(me, "a"), "Accept as right")
    key = page_of(me, "a").rpartition("/")[2]

    for path in (graded.out / "students/a").iterdir():
        assert key not in path.read_text()
        assert "group" not in str(read_json(path) if path.suffix == ".json" else "")
    assert "accepts this as right" in (graded.out / "students/a/report.html").read_text()
    assert "Failed" not in (graded.out / "students/a/report.html").read_text()


def test_one_who_is_taken_out_or_has_points_of_their_own_does_not_follow(graded, me):
    before, page = graded.grades, page_of(me, "a")
    me.submit(page, "Take out", within=f"apart-{token('b')}")
    me.submit("c", "Save", within="unit", points="1", text="Copied.")
    me.submit(page, "Accept as right")
    assert grades(graded, "abc") == ["10", before["b"], "1"]

    me.submit(page, "Put back")
    assert graded.grades["b"] == "10"


def test_a_late_hand_in_joins_and_changed_work_leaves(graded, me):
    before = graded.grades
    me.submit(page_of(me, "a"), "Set the points", points="6", text="Close.")
    graded.hand_in({"late/loss.py": other_loss(3), "a/loss.py": graded.right, "b/loss.py": graded.slip})
    graded.run()

    assert grades(graded, ["late", "a", "b", "c"]) == ["6", "10", before["e"], "6"]


def test_a_decision_outlives_new_inputs_and_so_does_taking_one_out(graded, me):
    me.submit(page_of(me, "a"), "Take out", within=f"apart-{token('b')}")
    me.submit(page_of(me, "a"), "Set the points", points="6", text="Close.")
    old = me.desk.roll.book.graded.handins["a"].record.signatures
    graded.add_to_rubric("seed: 5\n")
    graded.hand_in({"late/loss.py": other_loss(3)})

    assert graded.run().book.graded.handins["a"].record.signatures != old
    assert [each == "6" for each in grades(graded, ["a", "b", "c", "late", "d"])] == [True, False, True, True, False]


def test_a_groups_points_wait_when_the_units_change_and_an_acceptance_follows(graded, me):
    me.submit(page_of(me, "a"), "Set the points", points="6", text="Close.")
    me.submit(page_of(me, "d"), "Accept as right")
    graded.change_rubric(": 10", ": 20")
    graded.run()
    assert grades(graded, "ad") == ["", "20"]

    me.submit("/", "Rescale them")
    assert grades(graded, "ad") == ["12", "20"]


def test_grades_wait_if_a_groups_decision_is_lost(graded, me):
    backup = (graded.out / DATABASE).read_bytes()
    me.submit(page_of(me, "a"), "Accept as right")
    (graded.out / DATABASE).write_bytes(backup)
    me.publish()

    assert [each == "" for each in grades(graded, "abcd")] == [True, True, True, False]


def test_another_markers_decision_is_not_replaced_unseen(graded, me):
    key, other = page_of(me, "a").rpartition("/")[2], Visit(graded.out, beside=me)
    me.submit(page_of(me, "a"), "Accept as right")
    unit = me.desk.roll.book.groups.by_key[key].unit

    assert "theirs" in other.do("mark group", kind="group", whose=key, item=unit, points="1", text="No.")


def test_several_who_agree_against_the_reference_put_it_in_doubt(graded, me):
    assert needs(graded.summary) == {DOUBTED: 3}
    assert DOUBTED in me.text("/")
    me.submit(page_of(me, "a"), "Accept as right")
    assert DOUBTED not in me.text("/")


def test_a_shared_wrong_gradient_a_known_mistake_or_a_copy_casts_no_doubt(evening):
    wrong_gradient = other_loss(3).replace("np.sinh", "np.sin")
    evening.hand_in({f"{key}/loss.py": f"{wrong_gradient}# {key}" for key in "abc"})
    evening.hand_in({f"{key}/loss.py": f"{evening.slip}# {key}" for key in "def"})
    evening.hand_in({f"{key}/loss.py": other_loss(4) for key in "ghi"})

    assert needs(evening.run()) == {}


def test_accepting_a_unit_lifts_one_that_only_fails_because_of_it(evening):
    with (evening.folder / "course/assignments/hw/checks.py").open("a") as checks:
        checks.write(TOGETHER)
    evening.change_rubric(": 10", ": 10\n  together: 2")
    evening.hand_in({"a/loss.py": other_loss(3)})
    evening.run()
    me = Visit(evening.out)

    me.submit(page_of(me, "a"), "Set the points", points="10", text="Fine.")
    assert (groups(me), evening.grades["a"]) == (["a"], "10")
    me.submit(page_of(me, "a"), "Accept as right")
    assert evening.grades["a"] == "12"


def test_hidden_names_stay_hidden_in_a_group(graded):
    graded.hand_in({"zelda/zelda.py": other_loss(5)})
    graded.run()
    me = Visit(graded.out)
    me.client.set_cookie("blind", "yes")

    assert "zelda" not in str(me.page(page_of(me, "zelda")))
    assert "zelda" not in str(me.page(f"/student/{token('zelda')}"))


def test_a_unit_that_fails_because_of_two_gets_back_what_the_accepted_one_cost():
    half = Points(Fraction(1), Fraction(2))

    assert _without_the_charges(half, {"one": 0.25, "other": 0.5}, ["one"]).points == Fraction(5, 4)
