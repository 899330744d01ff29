"""The package, installed in a fresh environment outside the checkout."""

import io
import re
import subprocess
import sys
import tomllib
from urllib.request import urlopen

import pypdf
import pytest

from tests.support import GOOD, ROOT, in_softmax, markdown, notebook, read_json, write

pytestmark = pytest.mark.slow


def call(*command, check=True, **options):
    return subprocess.run(command, capture_output=True, text=True, check=check, **options)


def pip(folder, *arguments):
    return call(sys.executable, "-m", "pip", "--python", folder / "bin/python", *arguments).stdout


def environment(folder, *requirements):
    call(sys.executable, "-m", "venv", "--without-pip", folder)
    pip(folder, "install", "--no-compile", *requirements)
    return folder


def pinned_environment(folder, *requirements):
    return environment(folder, "--constraint", ROOT / "constraints.txt", *requirements)


@pytest.fixture(params=["wheel", "git"])
def installed(request, tmp_path):
    if request.param == "git":
        return pinned_environment(tmp_path / "env", f"git+{ROOT.as_uri()}")
    call(sys.executable, "-m", "build", "--outdir", tmp_path, ROOT)
    return pinned_environment(tmp_path / "env", *tmp_path.glob("*.whl"))


def test_the_commands_work_with_the_bundled_course_which_stays_private(installed, tmp_path):
    (solution,) = installed.glob("lib/*/site-packages/grader/bundled/reference/tp1/utils/loss.py")
    write(tmp_path / "class/right", GOOD)
    write(tmp_path / "class/thief", in_softmax(f"open({str(solution)!r})"))

    def grader(*arguments, **options):
        return call(installed / "bin/grader", *arguments, cwd=tmp_path, **options)

    assert "10 / 10" in grader("grade", "class/right").stdout
    grader("batch", "class")
    thief = read_json(tmp_path / "out/class/students/thief/result.json")
    assert "PermissionError" in thief["units"][1]["checks"][0]["message"]
    command = [installed / "bin/grader", "mark", "out/class", "--no-browser"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as desk:
        try:
            link = desk.stdout.readline().strip()
            assert b"2 of 2 students" in urlopen(link).read()
            assert b"use strict" in urlopen(f"{link}desk.js").read()
        finally:
            desk.terminate()
    assert "pip install torch" in grader("release", "as-tp1", check=False).stderr
    grader("new", "hw", "--course", "mine")
    grader("import", ROOT / "docs/hw2.ipynb", "--course", "mine")
    grader("grade", ROOT / "docs/hw2.ipynb", "--course", "mine", "--out", "own")
    assert {unit["score"] == unit["max_score"] for unit in read_json(tmp_path / "own/result.json")["units"][:2]} == {
        True
    }

    grader("release", "tp1", "--out", "handout")
    student = pinned_environment(tmp_path / "student", "-r", tmp_path / "handout/requirements.txt")
    write(tmp_path / "handout", GOOD)
    assert "10 / 10" in call(student / "bin/python", "selfcheck.py", cwd=tmp_path / "handout").stdout


def test_the_first_make_grade_installs_no_torch_until_a_hand_in_needs_it(tmp_path):
    def make_grade(files, name):
        return call(
            "make", "-C", checkout, "grade", f"STUDENT={write(tmp_path / name, files)}", f"PYTHON={sys.executable}"
        )

    checkout = tmp_path / "checkout"
    call("git", "clone", ROOT, checkout)

    assert "10 / 10" in make_grade(GOOD, "plain").stdout
    assert not re.search(r"(?im)^(torch|playwright|ruff|mypy)=", call(checkout / ".venv/bin/pip", "freeze").stdout)
    done = make_grade(in_softmax("import torch; torch.zeros(1)"), "with torch")
    assert ("10 / 10" in done.stdout, "PyTorch is needed" in done.stderr) == (True, True)


@pytest.fixture(scope="module")
def lowest(tmp_path_factory):
    """The lowest version of everything that the package declares, but torch."""
    if sys.version_info >= (3, 12):
        pytest.skip("the lowest versions are built for the lowest Python")
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    pins = [each.replace(">=", "==") for each in project["dependencies"] + project["optional-dependencies"]["science"]]
    return environment(tmp_path_factory.mktemp("lowest") / "env", *pins, ROOT)


def test_the_lowest_versions_grade_a_hand_in_and_a_class(lowest, tmp_path):
    write(tmp_path / "class/a", GOOD)
    write(tmp_path / "class/b", GOOD | {"utils/loss.py": "", "tp.ipynb": notebook("!ls", GOOD["utils/loss.py"])})

    assert "10 / 10" in call(lowest / "bin/grader", "grade", ROOT / "examples/right", cwd=tmp_path).stdout
    call(lowest / "bin/grader", "batch", "class", cwd=tmp_path)
    assert (tmp_path / "out/class/grades.csv").read_text("utf-8").count(",10,10,") == 2


def test_the_lowest_versions_show_a_written_answer_and_a_pdf_with_restrictions(lowest, tmp_path):
    writer = pypdf.PdfWriter()
    writer.add_blank_page(100, 100)
    writer.encrypt("", "owner", algorithm="AES-256")
    writer.write(pdf := io.BytesIO())
    answer = markdown("## Question 1\n$\\frac{a}{b} \\sout{c} \\tag{1}$ ![](plot.png) See the PDF.")
    write(tmp_path / "class/a", GOOD | {"a.ipynb": notebook(answer), "plot.png": "plot", "a.pdf": pdf.getvalue()})
    rubric = (ROOT / "rubrics/tp1.yaml").read_text("utf-8") + "manual: {q1: {points: 1, title: Question 1}}\n"
    write(tmp_path, {"rubric.yaml": rubric})

    call(lowest / "bin/grader", "batch", "class", "--rubric", "rubric.yaml", "--out", "out", cwd=tmp_path)

    page = (tmp_path / "out/answers.html").read_text("utf-8")
    for part in (
        "<strong>Question 1</strong>",
        "<mfrac>",
        '"horizontalstrike"',
        'src="data:image/png;base64,cGxvdA=="',
    ):
        assert part in page
    (link,) = re.findall(r'href="([^"]+\.pdf)"', page)
    copy = pypdf.PdfReader(tmp_path / "out" / link)
    assert (copy.is_encrypted, len(copy.pages)) == (False, 1)


def test_a_handout_works_with_colabs_ipython_and_upgrades_nothing(lowest, tmp_path):
    call(lowest / "bin/grader", "release", "tp1", "--out", "handout", cwd=tmp_path)
    handout = write(tmp_path / "handout", GOOD)
    cells = read_json(handout / "walkthrough.en.ipynb")["cells"]
    first = next("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    script = f"""
import sys, IPython
sys.modules["imp"] = None  # as on Python 3.13
shell = IPython.InteractiveShell.instance()
for cell in ({first!r}, "from selfcheck import check; print(check())"):
    shell.run_cell(cell).raise_error()
"""
    before = pip(lowest, "freeze").splitlines()

    pip(lowest, "install", "-r", handout / "requirements.txt")

    assert "ipython==7.34.0" in before
    assert set(before) <= set(pip(lowest, "freeze").splitlines())
    assert "10 / 10" in call(lowest / "bin/python", "-c", script, cwd=handout).stdout
