"""The answer key is kept between runs, for as long as nothing that it depends on changes."""

import contextlib

import numpy as np
import pytest

from grader.authoring.new import new_assignment
from grader.course.course import Course
from grader.grading.context import open_context
from grader.running.cache import FolderCache
from grader.running.reference import Reference
from grader.sandbox.replies import Outcome
from tests.support import GOOD, checks, in_softmax, run


@pytest.fixture
def mine(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    new_assignment(tmp_path / "course", "hw")
    return tmp_path / "course"


@contextlib.contextmanager
def opened(folder, **changes):
    course = Course(folder)
    with open_context(course.load("hw"), course.rubric(course.rubric_path("hw")).model_copy(update=changes)) as context:
        yield context


def graded(folder, text, **changes):
    with opened(folder, **changes) as context:
        return checks(run(context, {"loss.py": text}))["squared.value"]


def slip(folder):
    return (folder / "reference/hw/loss.py").read_text().replace("0.5 * ", "")


def test_a_second_run_asks_neither_the_reference_nor_its_variants(mine, monkeypatch):
    first = graded(mine, slip(mine))
    monkeypatch.setattr(Reference, "variant_runner", None)
    monkeypatch.setattr(FolderCache, "put", None)  # it follows each run of the reference

    assert (graded(mine, slip(mine)), first.diagnosis) == (first, "missing-half")


def test_a_change_of_the_reference_or_of_the_seed_is_seen(mine):
    work = slip(mine)
    before = graded(mine, work, seed="one")
    assert graded(mine, work, seed="two").evidence.comparison != before.evidence.comparison

    (mine / "reference/hw/loss.py").write_text(work)
    assert graded(mine, work, seed="one").status == "passed"


def test_a_damaged_answer_is_worked_out_again(mine, tmp_path):
    first = graded(mine, slip(mine))
    for path in tmp_path.glob("cache/nn-grader/keys/*/*"):
        path.write_bytes(path.read_bytes()[:20])

    assert graded(mine, slip(mine)) == first


def stored(folder, question):
    folder.mkdir(exist_ok=True)
    before = set(folder.iterdir())
    FolderCache(folder).put(question, (Outcome(values={"loss": np.arange(3.0)}),))
    (path,) = set(folder.iterdir()) - before
    assert FolderCache(folder).get(question)[0].values["loss"].tolist() == [0, 1, 2]
    return path


def test_no_flipped_bit_is_taken_for_an_answer(tmp_path):
    path = stored(tmp_path, "question")
    whole = path.read_bytes()
    for at, byte in enumerate(whole):
        path.write_bytes(whole[:at] + bytes([byte ^ 1]) + whole[at + 1 :])
        assert FolderCache(tmp_path).get("question") is None, at


@pytest.mark.parametrize(("folder", "question"), [("ours", "another"), ("theirs", "question")])
def test_a_whole_file_in_the_wrong_place_is_not_taken_for_an_answer(tmp_path, folder, question):
    path = stored(tmp_path / "ours", "question")
    stored(tmp_path / folder, question).replace(path)

    assert FolderCache(tmp_path / "ours").get("question") is None


def test_student_code_cannot_read_it(mine, tmp_path):
    graded(mine, slip(mine))
    answer = next(tmp_path.glob("cache/nn-grader/keys/*/*"))

    assert "PermissionError" in graded(mine, f"def squared_loss(p, t): open({str(answer)!r})").message


def test_grading_needs_no_cache(mine, tmp_path):
    (tmp_path / "cache").write_text("A file, where the folder would be.")

    assert graded(mine, slip(mine)).diagnosis == "missing-half"


@pytest.mark.parametrize("files", [GOOD, in_softmax("for _ in X: pass"), in_softmax("X = X[1:]")])
def test_several_threads_give_the_verdicts_of_one(context, files):
    one, several = (
        {name: (each.status, each.score) for name, each in checks(run(context, files, threads=n)).items()}
        for n in (1, 3)
    )

    assert one == several
