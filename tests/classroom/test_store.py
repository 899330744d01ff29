"""The log of changes, and what a mark comes to."""

import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction as F

import pytest

from grader.classroom.store.changes import Cell, Kind, Marker, RowKey, Value
from grader.classroom.store.database import STATE, Store
from grader.classroom.store.register import Register
from grader.classroom.store.scheme import Scheme
from grader.errors import GraderError

ME, YOU = Marker("1", "Me"), Marker("2")
A, B = (Cell(Kind.MARK, RowKey(key), "q1") for key in "ab")


@pytest.fixture
def store(tmp_path):
    (tmp_path / STATE).mkdir()
    Store(tmp_path).create(Register(), [])
    return Store(tmp_path)


def give(store, marker, cell, points):
    with store.acting(marker) as action:
        action.set(cell, Value(F(points)))


def revert(store, marker, step):
    with store.acting(marker) as action:
        action.revert(action.log.revertible(marker, step)[-1], step)
    return [Store(store.out).read_log()[cell].points for cell in (A, B)]


def test_writers_at_once_lose_nothing(store):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: give(Store(store.out), ME, Cell(Kind.MARK, RowKey(str(n))), n), range(20)))

    assert sorted(change.value.points for change in store.read_log().history) == list(range(20))


def test_an_action_that_fails_stores_nothing(store):
    with pytest.raises(ZeroDivisionError), store.acting(ME) as action:
        action.set(A, Value(F(1)))
        action.set(B, Value(F(1, 0)))

    assert Store(store.out).read_log().history == store.read_log().history == []


def test_undo_and_redo_go_through_a_markers_own_changes(store):
    give(store, ME, A, 1)
    give(store, ME, A, 2)
    give(store, YOU, B, 0)

    steps = [revert(store, ME, step) for step in ("undo", "undo", "redo", "redo", "undo")]

    assert steps == [[1, 0], [None, 0], [1, 0], [2, 0], [1, 0]]


def test_undo_leaves_what_another_gave_since_even_if_it_is_the_same_and_goes_on(store):
    give(store, ME, B, 1)
    give(store, ME, A, 2)
    give(store, YOU, A, 2)

    assert [revert(store, ME, "undo") for _twice in range(2)] == [[2, 1], [2, None]]
    assert store.read_log().standing(A).marker == YOU


def test_a_new_change_ends_redo(store):
    give(store, ME, A, 1)
    revert(store, ME, "undo")
    give(store, ME, B, 1)

    assert store.read_log().revertible(ME, "redo") == []


@pytest.mark.parametrize("is_open", [True, False])
def test_an_older_copy_is_noticed_even_after_it_has_grown_as_long(store, is_open):
    give(store, ME, A, 1)
    shutil.copy(store.path, store.out / "copy")
    give(store, ME, A, 2)
    shutil.copy(store.out / "copy", store.path)
    give(Store(store.out), YOU, B, 0)

    log = (store if is_open else Store(store.out)).read_log()

    assert (log[A].points, log[B].points, [change.value.points for change in log.lost]) == (1, 0, [2])


def test_a_later_format_and_a_damaged_file_are_refused(store):
    with sqlite3.connect(store.path) as connection:
        connection.execute("PRAGMA user_version = 3")
    with pytest.raises(GraderError, match="later version"):
        _ = store.format
    store.path.write_bytes(b"not a database" * 100)
    with pytest.raises(GraderError, match="holds the class's marks"):
        store.read_log()


COMMENTS = {"small": Value(F(1, 4), "Small", out_of=F(2)), "all": Value(F(2), "No answer", out_of=F(2))}


@pytest.mark.parametrize(
    ("mark", "new", "waits", "rescaled", "kept"),
    [
        (Value(F(2)), 3, False, 3, 3),
        (Value(F(2)), 1, False, 1, 1),
        (Value(F(0), comments=("small",)), 3, False, 0, 0),
        (Value(comments=("all",)), 3, False, 0, 0),
        (Value(F(2), comments=("small",), waived=("small",)), 3, False, 3, 3),
        (Value(comments=("small",)), 3, True, F(21, 8), F(7, 4)),
        (Value(comments=("small",)), 1, True, F(7, 8), 1),
        (Value(F(1)), 3, True, F(3, 2), 1),
        (Value(F(2), is_doubtful=True), 3, True, 3, 2),
    ],
)
def test_when_two_points_become_others_only_zero_and_full_marks_follow(mark, new, waits, rescaled, kept):
    mark, scheme = Value(**vars(mark) | {"out_of": F(2)}), Scheme(F(new), COMMENTS)

    assert (scheme.waits(mark), scheme.converted(mark, True), scheme.converted(mark, False)) == (waits, rescaled, kept)


@pytest.mark.parametrize(("typed", "later"), [(0, [0, 0, 0]), (2, [2, 2, 2]), (1, [F(5, 4), F(1, 4), F(5, 4)])])
def test_typed_points_follow_a_comment_unless_they_are_zero_or_full(typed, later):
    mark = Scheme(F(2), COMMENTS).with_score(Value(comments=("small",)), F(typed))
    edits = [{"small": Value(F(points), "Small", out_of=F(2))} for points in (0, 1)]

    assert [Scheme(F(2), comments).score(mark) for comments in (*edits, {})] == later
