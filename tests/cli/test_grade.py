import os
import shutil
import signal
import subprocess
import sys
import time
import unicodedata
from functools import partial

import psutil
import pytest

from tests.support import GOOD, ROOT, grader, in_softmax, read_json, share, write, zipped


def snapshot(folder):
    return {path: path.stat().st_mtime_ns for path in (folder, *folder.rglob("*"))}


@pytest.mark.skipif(not (ROOT / ".venv/.ready").exists(), reason="make would set the project up first")
def test_make_grades_any_path_and_never_writes_to_it(tmp_path):
    name = 'Zoé O\'Neil (2) [late] "$HOME" $(shell exit 1) `x` *; #'
    work = write(tmp_path / unicodedata.normalize("NFD", name), GOOD)
    before = snapshot(work)

    command = ["make", "-s", "-C", ROOT, "grade", f"STUDENT={tmp_path / name}", f"OUT={tmp_path / 'out' / name}"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)

    result = read_json(tmp_path / "out" / name / "result.json")
    assert (result["format"], result["assignment"], result["student"], share(result)) == (1, "tp1", name, 1)
    assert "10 / 10" in done.stdout
    assert snapshot(work) == before


@pytest.mark.slow
def test_the_summary_fits_one_screen_on_a_console_that_only_has_ascii(tmp_path):
    environment = os.environ | {"PYTHONIOENCODING": "ascii", "LC_ALL": "C", "PYTHONUTF8": "0", "COLUMNS": "80"}
    done = grader("--lang", "fr", "grade", ROOT / "examples/slips", "--out", tmp_path, env=environment)

    assert done.returncode == 0
    assert len(done.stdout.splitlines()) <= 24
    assert "8,41 / 10" in done.stdout
    assert "8,41 / 10" in (tmp_path / "report.html").read_text("utf-8")
    assert read_json(tmp_path / "result.json")["score"] == 8.41


@pytest.mark.parametrize(("name", "words"), [("absent", "no file or folder"), ("", "no Python file")])
def test_a_missing_or_empty_folder_gets_one_line(tmp_path, name, words):
    done = grader("grade", tmp_path / name)
    assert (done.returncode, done.stdout, done.stderr.count("\n"), words in done.stderr) == (1, "", 1, True)


def test_reports_never_go_into_the_submission(tmp_path):
    work = write(tmp_path / "work", GOOD)
    before = snapshot(work)

    assert (
        grader("grade", ".", "--unit=hinge_naive", cwd=work, env=os.environ | {"TMPDIR": str(tmp_path)}).returncode == 0
    )
    assert "never written to" in grader("grade", work, "--out", work / "out").stderr
    assert snapshot(work) == before


def test_an_appeal_shows_one_units_inputs_and_outputs(tmp_path):
    write(tmp_path, {"work.zip": zipped(in_softmax("print('\\x1b[2J[bold]')"))})
    done = grader("grade", tmp_path / "work.zip", "--unit", "softmax_vec", "--verbose", "--out", tmp_path / "out")

    assert "softmax_ce_forward_backward(array([[" in done.stdout
    assert "hinge_vec" not in done.stdout
    assert "\x1b" not in done.stdout
    assert "[2J[bold]" in done.stdout


def test_a_numpy_assignment_never_imports_torch(tmp_path):
    files = in_softmax("import sys; assert 'torch' not in sys.modules")
    done = grader(
        "grade", write(tmp_path / "work", files), "--out", tmp_path, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    )

    assert share(read_json(tmp_path / "result.json")) == 1
    assert "numpy" in done.stderr
    assert " torch" not in done.stderr


@pytest.mark.parametrize(
    ("path", "old", "new", "unit"),
    [
        ("reference/tp1/layers/Dense.py", "H = X @", "H = 1 / 0 + X @", "dense_forward"),
        ("assignments/tp1/losses.py", "    while True:", "    while N != 4 or 1 / 0:", "hinge_vec"),
        ("assignments/digits.py", "digits.npz", "absent.npz", "mlp"),
    ],
)
def test_a_fault_of_the_grader_is_never_a_zero(tmp_path, path, old, new, unit):
    for folder in ("assignments", "reference", "rubrics"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / path).write_text((ROOT / path).read_text("utf-8").replace(old, new), "utf-8")

    done = grader("grade", ROOT / "examples/right", "--course", tmp_path, "--out", tmp_path / "out")

    result = read_json(tmp_path / "out/result.json")
    units = {each["id"]: each for each in result["units"]}
    assert (done.returncode, result["score"], units[unit]["score"], share(units["solver"])) == (1, None, None, 1)
    assert "not_graded" in {check["status"] for check in units[unit]["checks"]}
    assert result["flags"][0]["detail"].startswith(str(tmp_path))


@pytest.mark.slow
@pytest.mark.parametrize(("trust", "how"), [([], signal.SIGINT), ([], signal.SIGKILL), (["--trust"], signal.SIGKILL)])
def test_an_interrupted_grader_leaves_nothing_behind(tmp_path, trust, how):
    work = write(tmp_path / "work", in_softmax("open('started', 'w')\nwhile True: pass"))
    (scratch := tmp_path / "tmp").mkdir()
    command = [sys.executable, "-m", "grader", "grade", work, "--out", tmp_path / "out", *trust]
    listening = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job inherits it ignored
    process = psutil.Popen(command, env=os.environ | {"TMPDIR": str(scratch)}, preexec_fn=listening)
    while process.poll() is None and not any("started" in names for _, _, names in os.walk(scratch)):
        time.sleep(0.02)
    children = process.children(recursive=True)

    process.send_signal(how)
    process.wait(30)

    _gone, alive = psutil.wait_procs(children, timeout=5)
    assert children
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []
    assert not (tmp_path / "out").exists()
    assert trust or list(scratch.iterdir()) == []
