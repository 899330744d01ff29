"""How a master is read, and how an import meets an instructor's edits."""

from fractions import Fraction
from pathlib import Path

import pytest

from grader.course.markers import OURS, USUAL, with_gaps
from grader.course.masters.notebook import master_cells, student_notebook
from grader.course.solution import read_data, read_starter
from grader.errors import AuthoringError
from grader.importing.master import default_id, read_master
from grader.importing.updating import update
from tests.importing.masters import OTTER, code, raw, showing, texts
from tests.support import markdown, notebook, write

SECRET = "return secret(x)"


def for_students(*cells):
    text = notebook(*cells)
    return student_notebook(text, master_cells("hw.ipynb", text, USUAL))


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("### BEGIN SOLUTION ###", "### END SOLUTION"),
        ("#### START CODE HERE #### (1 line)", "#### END CODE HERE ####"),
        ("### YOUR CODE HERE", "### END YOUR CODE"),
        ("# *** START CODE HERE ***", "# *** END CODE HERE ***"),
        ("# PUT YOUR CODE HERE  #", "# END OF YOUR CODE    #"),
        ("# TODO: return it", "#   END OF YOUR CODE   #"),
        ("### BEGIN YOUR SOLUTION", "### END YOUR SOLUTION"),
        ("# ====== YOUR CODE: ======", "# ========================"),
        ("# SOLUTION", "# END SOLUTION"),
        ("# YOUR CODE HERE", ""),
    ],
)
def test_the_usual_markers_leave_a_gap_and_the_code_around_it(opening, closing):
    gapped = with_gaps(f"def f(x):\n    x = given(x)\n    {opening}\n    {SECRET}\n    {closing}\nafter = 1\n", USUAL)

    assert "secret" not in gapped
    assert all(line in gapped for line in ("x = given(x)", "    raise NotImplementedError", "after = 1"))


def test_a_commented_template_is_the_stub():
    text = f"def f(x):\n    ### SOLUTION\n    {SECRET}\n    ### TEMPLATE\n    # return None\n    ### END SOLUTION\n"
    assert with_gaps(text, USUAL) == "def f(x):\n    return None\n"


def test_a_gap_inside_an_expression_still_parses():
    gapped = with_gaps("layers = [\n    # BEGIN SOLUTION\n    secret(),\n    # END SOLUTION\n]\n", OURS)
    assert gapped == "layers = [\n    # YOUR CODE HERE\n]\n"


def test_nbgraders_roles_decide_what_students_get():
    task = markdown("Plot it.\nBEGIN MARK SCHEME\nsecret\nEND MARK SCHEME") | {"metadata": {"nbgrader": {"task": True}}}
    shown = for_students(
        code(f"def f(x):\n    {SECRET}", solution=True),
        code("import numpy as np", solution=True),
        code("assert f(1)\n### BEGIN HIDDEN TESTS\nassert secret\n### END HIDDEN TESTS", grade=True, points=1),
        markdown("secret") | {"metadata": {"nbgrader": {"solution": True, "grade": True, "points": 2}}},
        task,
        showing("f(2)", "secret"),
    )

    assert "secret" not in shown
    assert texts(shown)[1:3] == ["import numpy as np", "assert f(1)"]


def test_otters_blocks_decide_what_students_get():
    shown = texts(student_notebook(OTTER, master_cells("lab.ipynb", OTTER, USUAL)))
    assert shown[1:4] == ["## The mean", "mean_height = ...", "## The median"]
    assert "tall" not in shown[4]


@pytest.mark.parametrize(
    ("question", "first", "points"),
    [
        ("", "", [Fraction(1, 2)] * 2),
        ("points: 3", "points: 2", [2, 1]),
        ("", "points: 2", [2, 0]),
        ("points: [1, 4]", "", [1, 4]),
        ("points: {each: 2}", "", [2, 2]),
    ],
)
def test_otters_points(question, first, points):
    config = f'""" # BEGIN TEST CONFIG\n{first}\n""" # END TEST CONFIG\n'
    tests = [raw("# BEGIN TESTS"), config + "assert a", "assert b", raw("# END TESTS")]
    text = notebook(raw(f"# BEGIN QUESTION\nname: q\n{question}"), *tests, raw("# END QUESTION"))

    assert [cell.points for cell in master_cells("lab.ipynb", text, USUAL) if cell.is_test] == points


def test_an_unclosed_question_is_named():
    with pytest.raises(AuthoringError, match="cell 1: `# BEGIN QUESTION` has no partner"):
        master_cells("lab.ipynb", notebook(raw("# BEGIN QUESTION\nname: q")), USUAL)


def test_only_what_the_master_leads_to_is_taken(tmp_path):
    gap = "    # BEGIN SOLUTION\n    import own\n    return open('a.csv')\n    # END SOLUTION\n"
    solved = "from given import g\ndef f(x):\n" + gap
    files = {
        "hw.py": solved,
        "given.py": "g = 1\n",
        "own.py": "h = 1\n",
        "old.py": solved,
        "a.csv": "1",
        "marks.csv": "2",
    }

    master = read_master([write(tmp_path, files) / "hw.py"], [], tmp_path, None)

    assert {path: bool(text) for path, text in master.starter.items()} == {
        "hw.py": True,
        "given.py": True,
        "own.py": False,
    }
    assert list(master.data) == ["a.csv"]


def test_a_solution_that_is_quoted_or_pasted_stays_out_of_the_starter(tmp_path):
    body = "    centred = values - values.mean()\n    return centred / values.std()\n"
    files = {"hw.py": f"def f(values):\n    # BEGIN SOLUTION\n{body}    # END SOLUTION\n"}
    files["try.ipynb"] = notebook(markdown(f"Hint:\n```\n{body}```"), f"def mine(values):\n{body}", "print(f(x))")

    master = read_master([write(tmp_path, files) / "hw.py"], [tmp_path / "try.ipynb"], tmp_path, None)

    assert texts(master.starter["try.ipynb"]) == ["Hint:\n…", "print(f(x))"]


def test_a_references_notes_and_unmarked_notebooks_stay_private(tmp_path):
    files = {"hw.py": "DATA = 'a.csv'\n", "a.csv": "1", "answers.md": "2", "worked.ipynb": notebook("x = 1")}
    files["marked.ipynb"] = notebook("# BEGIN SOLUTION\nx = 1\n# END SOLUTION")

    assert [*read_starter(write(tmp_path, files)), *read_data(tmp_path)] == ["hw.py", "marked.ipynb", "a.csv"]


@pytest.mark.parametrize(
    ("path", "name"), [("a/Devoir n°2 été.ipynb", "devoir-n-2-ete"), ("2.py", "hw-2"), ("source/ps1/a.ipynb", "ps1")]
)
def test_the_default_id(path, name):
    assert default_id(Path(path)) == name


@pytest.mark.parametrize(
    ("theirs", "ours", "kept", "is_told"),
    [
        ("a\nb\nc\n", "a\nb\nC\n", "a\nb\nC\n", False),
        ("A\nb\nc\n", "a\nb\nc\n", "A\nb\nc\n", False),
        ("A\nb\nc\n", "a\nb\nC\n", "A\nb\nC\n", False),
        ("a\r\nb\r\nc\r\n", "a\nb\nC\n", "a\nb\nC\n", False),
        ("a\nb\nmine\n", "a\nb\nC\n", "a\nb\nmine\n", True),
        ("A\nb\nc\n", None, "A\nb\nc\n", True),
    ],
)
def test_no_edit_is_lost(tmp_path, theirs, ours, kept, is_told):
    path = "rubrics/hw.yaml"
    list(update(tmp_path, "hw", {path: b"a\nb\nc\n"}))
    write(tmp_path, {path: theirs})

    told = list(update(tmp_path, "hw", {path: ours.encode()} if ours else {}))

    assert ((tmp_path / path).read_text("utf-8"), bool(told)) == (kept, is_told)
