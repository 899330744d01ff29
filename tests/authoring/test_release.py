import dataclasses
import os
import re
import shutil
import subprocess
import sys
import zipfile

import nbformat
import pytest

from grader.authoring.release import release
from grader.places.place import Place
from grader.running.variants import apply_variants
from grader.selfcheck.handout import Handout
from tests.authoring.probes import WITH_PROBES
from tests.support import GOOD, ROOT, checks, grader, read_json, run, share, with_rubric, write

pytestmark = pytest.mark.slow

HIDDEN = '''
from .checks import squared

@squared.matches_reference(weight=6)
def secret(loss, rng):
    """A secret."""
    return {"MARKER_IN_THE_SOURCE": loss(rng.randn(9, 2) * 12345, rng.randn(9, 2))[0]}
'''


def python(folder, *arguments):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST")}
    return subprocess.run(
        [sys.executable, *arguments], cwd=folder, capture_output=True, text=True, env=environment, check=False
    )


def everything_in(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def verdicts(result):
    return {name: (each.status, each.diagnosis, each.score) for name, each in checks(result).items()}


@pytest.fixture
def mine(tmp_path):
    grader("new", "hw", "--course", tmp_path / "course")
    return tmp_path / "course"


@pytest.fixture
def handout(mine):
    assert grader("release", "hw", "--out", "../hw", cwd=mine).returncode == 0
    return mine.parent / "hw"


def solve(handout):
    shutil.copy(handout.parent / "course/reference/hw/loss.py", handout)


def test_the_self_check_exits_0_only_when_all_passes(handout):
    assert "raise NotImplementedError" in (handout / "loss.py").read_text()
    assert "<math" in (handout / "statement.en.html").read_text("utf-8")
    nbformat.validate(nbformat.read(handout / "walkthrough.en.ipynb", 4))
    assert python(handout, "selfcheck.py").returncode == 1
    assert "5 failed" in python(handout, "-m", "pytest").stdout

    solve(handout)

    assert python(handout, "selfcheck.py", "squared", "--out", "mine").returncode == 0
    assert share(read_json(handout / "mine/result.json")) == 1
    assert "5 passed" in python(handout, "-m", "pytest").stdout
    assert "10 / 10" in python(handout, "-c", "from selfcheck import check; print(check()._repr_html_())").stdout
    assert "squared" in python(handout, "selfcheck.py", "sqared").stderr


def test_watching_checks_again_at_each_save(handout):
    def next_check():
        return "".join(iter(process.stdout.readline, "\n"))

    command = [sys.executable, "selfcheck.py", "--watch"]
    with subprocess.Popen(command, cwd=handout, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert "Not written" in next_check()
            solve(handout)
            assert re.search(r"(?s)10 / 10.*Checked in [\d.]+ s: squared", next_check())
            with (handout / "loss.py").open("a") as file:
                file.write("# A comment.\n")
            assert re.search(r"(?s)10 / 10.*Checked in [\d.]+ s: –", next_check())
        finally:
            process.kill()


def test_the_self_check_needs_neither_fork_nor_the_sandboxs_libraries(handout, monkeypatch):
    solve(handout)
    monkeypatch.setattr("grader.selfcheck.handout.sys", type("Other", (), {"platform": "win32"}))
    assert share(Handout(handout).check()) == 1
    assert not re.search("landlock|seccomp|torch", (handout / "requirements.txt").read_text())


def test_the_packed_zip_grades_as_the_folder(handout, mine):
    solve(handout)
    assert python(handout, "selfcheck.py", "--pack").returncode == 0

    assert zipfile.ZipFile(handout / "handin-hw.zip").namelist() == ["loss.py", "walkthrough.en.ipynb"]
    for work in (handout / "handin-hw.zip", handout):
        assert "10 / 10" in grader("grade", work, cwd=mine).stdout

    (handout / "loss.py").replace(handout / "test_selfcheck.py")
    assert "does not grade as the folder" in python(handout, "selfcheck.py", "--pack").stderr


def test_replaying_the_recorded_answers_earns_nothing_in_grading(handout, mine):
    """Every answer that the self-check expects is stored under the inputs that it goes with."""
    log = handout / "log"
    answer = "(predictions.tobytes(), (float(loss), (errors / N).tolist()))"
    logging = f"    open({str(log)!r}, 'a').write(repr({answer}) + ',')\n    return loss"
    write(handout, {"loss.py": (mine / "reference/hw/loss.py").read_text().replace("    return loss", logging)})
    assert share(Handout(handout).check()) == 1
    replay = f"ANSWERS = dict(eval(open({str(log)!r}).read()))\n"
    replay += "def squared_loss(p, y):\n    return ANSWERS[p.tobytes()]"
    write(handout, {"loss.py": replay})

    assert share(Handout(handout).check()) == 1
    assert " 0 / 10" in grader("grade", handout / "loss.py", "--assignment=hw", "--trust", cwd=mine).stdout


@pytest.mark.parametrize("files", [{}, WITH_PROBES], ids=["contract", "probes"])
def test_hidden_checks_and_the_seed_stay_out(mine, files):
    write(mine, files | {"reference/hw.hidden.py": HIDDEN})
    rubric = mine / "rubrics/hw.yaml"
    rubric.write_text(rubric.read_text() + "hidden: squared.numerical_gradient\nseed: MARKER-SEED\nmanual: {q1: 1}\n")
    assert grader("release", "hw", "--out", "../hw", cwd=mine).returncode == 0
    handout = mine.parent / "hw"

    assert not re.search(rb"MARKER_|MARKER-|12345|lambda q|N = 1\b", everything_in(handout / ".selfcheck/course"))
    solve(handout)
    done = python(handout, "selfcheck.py")
    covered = read_json(handout / "selfcheck-report/result.json")["max_score"]
    assert (done.returncode, covered < 6) == (0, True)
    assert f"did not cover: {11 - covered:.2f}".rstrip("0") in done.stdout


def test_the_numerical_gradient_is_in_no_handout_that_does_not_use_it(handout, mine):
    formula = b"(2 * step)"
    assert formula not in everything_in(handout)

    write(mine, WITH_PROBES)
    assert grader("release", "hw", "--out", "../other", cwd=mine).returncode == 0
    solve(mine.parent / "other")
    assert formula in everything_in(mine.parent / "other")
    assert python(mine.parent / "other", "selfcheck.py").returncode == 0


@pytest.mark.parametrize("path", ["assignments/hw/statement.en.md", "assignments/hw/old.py", "reference/hw/backup.py"])
def test_a_handout_that_holds_a_solution_is_refused(mine, path):
    solution = re.sub(r" *# .*SOLUTION\n", "", (mine / "reference/hw/loss.py").read_text())
    write(mine, {path: f"```\n{solution}```" if path.endswith(".md") else solution.replace("squared_", "old_")})
    done = grader("release", "hw", "--out", "../hw", cwd=mine)

    assert "holds the solution at reference/hw/loss.py:6" in done.stderr
    assert not (mine.parent / "hw").exists()


def test_only_an_untouched_handout_is_replaced(handout, mine):
    assert grader("release", "hw", "--out", handout, cwd=mine).returncode == 0
    solve(handout)
    assert "would be lost" in grader("release", "hw", "--out", handout, cwd=mine).stderr
    assert "would be lost" in grader("release", "hw", "--out", ".", cwd=mine).stderr


@pytest.mark.parametrize("name", ["tp1", "tp2", "tp-optim", "tp-linear", "as-tp1", "tp-torch"])
def test_the_self_check_predicts_the_grade(context_for, tmp_path, monkeypatch, name):
    monkeypatch.setattr("grader.authoring.release.quick_problems", lambda *_: ())  # `make verify` has run these
    # Each mistake is recorded under each accepted convention, which takes minutes.
    context = context_for(name) if name == "tp1" else with_rubric(context_for(name), accept=[])
    release(Place(context), tmp_path / name)
    with Handout(tmp_path / name).opened() as opened:
        recorded, loaded = dataclasses.replace(opened, launcher=context.launcher, skips_hidden=False), context.loaded
    examples = [{path: (folder / path).read_bytes() for path in GOOD} for folder in ROOT.glob("examples/*/")]
    work = [(loaded.solution, ()), *((files, ()) for files in examples if name == "tp1")]
    for unit in context.units[::-4]:  # each failed unit runs all its variants, which is slow
        slips = [each for each in loaded.variants if each.unit == unit.id and not each.is_stock]
        work += [(apply_variants(loaded.solution, loaded.assignment, [each]), [unit.id]) for each in slips[:3]]

    for files, only in work:
        assert verdicts(run(recorded, files, *only)) == verdicts(run(context, files, *only))

    write(tmp_path / name, loaded.solution)
    for walkthrough in (tmp_path / name).glob("*.ipynb"):
        cells = [cell.source for cell in nbformat.read(walkthrough, 4).cells if cell.cell_type == "code"]
        script = "\n".join(["import matplotlib; matplotlib.use('agg')", *cells[1:]])
        assert python(tmp_path / name, "-c", script).returncode == 0


def test_the_self_check_counts_loops_and_compares_with_the_students_naive_version(context, tmp_path):
    release(Place(context), tmp_path / "tp1")
    write(tmp_path / "tp1", {path: (ROOT / "examples/loops" / path).read_bytes() for path in GOOD})
    looping = Handout(tmp_path / "tp1").check(["softmax_vec"])
    write(tmp_path / "tp1", GOOD)
    right = Handout(tmp_path / "tp1").check(["softmax_vec"])

    assert (checks(looping)["softmax_vec.loop_free"].diagnosis, looping.uncovered) == ("loop", 8.5)
    assert "times as fast as your naive version" in checks(right)["softmax_vec.loop_free"].message
