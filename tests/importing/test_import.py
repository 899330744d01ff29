"""`grader import`, from a master to grades."""

import subprocess
import sys

import pytest
import yaml

from tests.importing import masters
from tests.importing.masters import Imported, texts
from tests.support import ROOT, grader, notebook, read_json, write

pytestmark = pytest.mark.slow
EXAMPLE = (ROOT / "docs/hw2.ipynb").read_text("utf-8")
STABLE = "(scores - scores.max(axis=1, keepdims=True))"


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    return Imported(tmp_path_factory.mktemp("example"), {"hw2.ipynb": EXAMPLE}, "hw2.ipynb")


@pytest.fixture(scope="module")
def layers(tmp_path_factory):
    files = {"layers.py": masters.LAYERS, "try.ipynb": masters.PRINTING, "last_year.py": masters.LAYERS}
    return Imported(tmp_path_factory.mktemp("layers"), files, "layers.py", "--tests", "try.ipynb")


def failed(shares):
    return [unit for unit, share in shares.items() if share < 1]


def test_the_rubric_has_the_masters_points_and_written_questions(example):
    rubric = yaml.safe_load(example.text("rubrics/hw.yaml"))

    assert rubric["units"] == {"softmax": 3, "dense_forward": 2.5, "dense_backward": 2.5}
    assert {name: item["points"] for name, item in rubric["manual"].items()} == {"large_scores": 2}
    assert "`temperature` was always 1.0" in example.said
    assert "verify" not in example.said


@pytest.mark.parametrize(
    ("old", "new", "unit"),
    [
        ("weights = np.exp(shifted)", "weights = np.e ** shifted", None),
        (" / temperature", "", "softmax"),
        ("weights.sum(axis=1", "weights.sum(axis=0", "softmax"),
        (STABLE, "scores", "softmax"),
        ("dout @ w.T", "dout @ w", "dense_backward"),
        ("dout.sum(axis=0)", "dout.sum(axis=1)", "dense_backward"),
    ],
)
def test_mistakes_that_the_masters_visible_tests_let_through_lose_points(example, tmp_path, old, new, unit):
    assert failed(example.shares(example.changed("hw2.ipynb", old, new), tmp_path)) == ([unit] if unit else [])


def test_a_report_does_not_show_a_hidden_test(example, tmp_path):
    example.result(example.changed("hw2.ipynb", STABLE, "scores", "1000.0", "3.0"), tmp_path)

    assert not any("1000.0" in path.read_text("utf-8") for path in (tmp_path / "out").glob("re*"))


def test_the_handout_is_the_notebook_without_its_secrets_and_checks_itself(example, tmp_path):
    example.run("release", "hw", "--out", handout := tmp_path / "handout")
    everything = b"".join(
        path.read_bytes() for path in handout.rglob("*") if "hw" in str(path.relative_to(handout)) and path.is_file()
    )
    cells = texts((handout / "hw2.ipynb").read_text("utf-8"))

    def self_check():
        subprocess.run([sys.executable, "selfcheck.py", "--out", tmp_path / "own"], cwd=handout, check=False)
        return {unit["id"]: unit["score"] for unit in read_json(tmp_path / "own/result.json")["units"]}

    assert not any(secret in everything for secret in (b"np.exp(shifted)", b"1000.0", b"can then overflow"))
    assert texts(EXAMPLE)[2] in cells
    assert cells[cells.index("assert np.allclose(softmax(np.zeros((2, 2))), 0.5)") + 1].endswith('check("softmax")')
    assert not any(self_check().values())
    write(handout, wrong := example.changed("hw2.ipynb", "dout @ w.T", "dout @ w"))
    graded = {unit["id"]: unit["score"] for unit in example.result(wrong, tmp_path)["units"]}
    assert self_check()["dense_backward"] == graded["dense_backward"] < 2.5


def test_an_nbgrader_folder_is_a_class(example, tmp_path):
    wrong = example.changed("hw2.ipynb", " / temperature", "")["hw2.ipynb"]
    work = {"ada/hw/hw2.ipynb": wrong, "ada/other/hw2.ipynb": EXAMPLE, "bob/hw/hw2.ipynb": EXAMPLE}
    stamps = {path.replace("hw2.ipynb", "timestamp.txt"): "2026-10-06 09:15:00.123456 UTC" for path in work}
    write(tmp_path / "submitted", work | stamps)

    example.run("batch", tmp_path / "submitted", "--assignment", "hw", "--out", tmp_path / "class")

    units = {name: read_json(tmp_path / f"class/students/{name}/result.json")["units"] for name in ("ada", "bob")}
    assert units["ada"][0]["score"] < units["bob"][0]["score"] == 3


def test_importing_again_follows_the_master_and_keeps_an_edit(tmp_path):
    course = Imported(tmp_path, {"hw2.ipynb": EXAMPLE}, "hw2.ipynb")
    write(tmp_path, {"rubrics/hw.yaml": course.text("rubrics/hw.yaml") + "language: fr\n"})
    write(tmp_path, course.changed("hw2.ipynb", '"points": 3', '"points": 4'))

    course.again()

    rubric = yaml.safe_load(course.text("rubrics/hw.yaml"))
    assert (rubric["units"]["softmax"], rubric["language"]) == (4, "fr")


def test_all_that_is_passed_over_or_unchecked_is_said(layers):
    for words in (
        "cell 1: ModuleNotFoundError",
        "list it in the course's requirements.txt",
        "cell 2: FileNotFoundError",
        "cell 3: it takes more than",
        "cell 10: SyntaxError",
        "never_called: no test that runs",
        "no student is charged for:\n  try.ipynb, cell 8",
        "`pad` was always 1, and is now also 0",
        "`eigh` has more than one right result",
    ):
        assert words in layers.said
    assert "verify" not in layers.said
    assert not list(layers.folder.glob("reference/**/last_year.py"))


@pytest.mark.parametrize(
    ("old", "new", "unit"),
    [
        ('dout.shape[1] - cache["pad"]', '-cache["pad"]', "pad_backward"),
        ("np.sqrt(x.var(axis=0) + eps)", "(x.std(axis=0) + eps)", "standardise"),
        ("np.maximum(x, 0)", "abs(x)", "rectify"),
        ("< keep) / keep", "> keep) / keep", "drop_forward"),
        ("return dout * cache\n", "return dout * (cache > 0)\n", "drop_backward"),
        ("graph.sum(axis=0)", "graph.sum(axis=1)", None),
        ("graph.sum(axis=0)", "graph.max(axis=0)", "degrees"),
        ("np.zeros((rows, 2))", "np.ones((rows, 2))", "first_weights"),
        ("np.random.rand(*x.shape) < keep", "np.random.rand(*x.shape[::-1]).T > 1 - keep", None),
        ("np.linalg.eigh(x.T @ x)[1][:, -1]", "-np.linalg.eigh(x.T @ x)[1][:, -1]", None),
    ],
)
def test_tests_that_only_print_become_checks(layers, tmp_path, old, new, unit):
    assert failed(layers.shares(layers.changed("layers.py", old, new), tmp_path)) == ([unit] if unit else [])


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    return Imported(tmp_path_factory.mktemp("classes"), {"nn.py": masters.CLASSES}, "nn.py")


@pytest.mark.parametrize(
    ("old", "new", "unit"),
    [
        ("self.kept", "self.last_input", None),
        ("np.random.rand(*x.shape) > self.p", "np.random.rand(*x.shape) < 1 - self.p", None),
        ("self.kept.T @ dout", "self.kept.T @ dout / len(dout)", "dense"),
        ("> self.p", "< self.p", "drop"),
        (" if self.training else 1", "", "drop"),
        ("dout * self.mask", "dout * (self.mask > 0)", "drop"),
    ],
)
def test_layers_that_are_classes(classes, tmp_path, old, new, unit):
    assert failed(classes.shares(classes.changed("nn.py", old, new), tmp_path)) == ([unit] if unit else [])


@pytest.fixture(scope="module")
def chained(tmp_path_factory):
    return Imported(tmp_path_factory.mktemp("chained"), {"hw.ipynb": masters.CHAINED}, "hw.ipynb")


def test_headings_give_points_and_a_labelled_answer_is_a_written_question(chained):
    rubric = yaml.safe_load(chained.text("rubrics/hw.yaml"))

    assert rubric["units"] == {"start": 2, "forward": 1, "backward": 1, "step": 1, "unstep": 1}
    assert rubric["manual"]["written_1"]["points"] == 3
    assert "cell 12: the gap in a top-level loop" in chained.said
    assert "cell 15: no test asserts anything" in chained.said
    assert not any(words in chained.text("reference/hw.starter/hw.ipynb") for words in ("symmetry", "maximum", "sqrt"))


@pytest.mark.parametrize(
    ("edits", "unit"),
    [
        (["X.T @ (H > 0)", "X.T @ (X @ W > 0)"], None),
        (["(h, 1)", "h", "saved[0]", "saved"], None),
        (["rng.standard_normal((n_in, n_out))", "rng.standard_normal((n_out, n_in)).T"], None),
        (["X.T @ (H > 0)", "X.T @ (H >= 0)"], "backward"),
        (["np.sqrt(n_in)", "n_in"], "start"),
    ],
)
def test_inputs_that_follow_from_each_other_are_not_drawn_apart(chained, tmp_path, edits, unit):
    assert failed(chained.shares(chained.changed("hw.ipynb", *edits), tmp_path)) == ([unit] if unit else [])


def test_an_otter_master_with_a_variable_and_data(tmp_path):
    files = {"lab.ipynb": masters.OTTER, "data/heights.txt": "160\n183\n"}
    course = Imported(tmp_path / "course", files, "lab.ipynb")

    assert "1 unit and 1 written question, for 5 points" in course.said
    assert course.shares(course.changed("lab.ipynb", "heights.sum() / len(heights)", "heights.mean()"), tmp_path) == {
        "mean_height": 1
    }
    assert (
        0
        < course.shares(course.changed("lab.ipynb", "heights.sum() / len(heights)", "heights.max()"), tmp_path)[
            "mean_height"
        ]
        < 1
    )
    assert "171.5" not in course.text("assignments/hw/tests.yaml")
    course.run("release", "hw")


def test_pytest_files_own_markers_and_modules_that_are_not_graded(tmp_path):
    files = {"stack.py": masters.STACK, "engine.py": masters.ENGINE, "application.py": masters.APPLICATION}
    files["tests/test_stack.py"] = masters.STACK_TESTS
    arguments = ["stack.py", "--tests", "tests/test_stack.py", "--markers", "# FILL IN", "# DONE"]
    course = Imported(tmp_path / "course", files, *arguments)
    course.run("release", "hw", "--out", tmp_path / "handout")

    assert "Stack (1): only 2 of your tests" in course.said
    assert "`test_application`: it needs a gap filled" in course.said
    assert not any(b"taken_twice" in path.read_bytes() for path in (tmp_path / "handout").rglob("*") if path.is_file())
    assert course.shares({"stack.py": masters.STACK}, tmp_path / "alone") == {"stack": 1}
    weakened = course.changed("stack.py", "append(", "insert(0, ") | {"tests/test_stack.py": "def test_order(): pass"}
    assert course.shares(weakened, tmp_path / "weakened")["stack"] < 1


def test_a_solution_beside_its_starter_with_doctests(tmp_path):
    head = 'def half(x):\n    """\n    >>> half(3.0)\n    1.5\n    """\n'
    files = {"solved/ops.py": head + "    return x / 2\n", "given/ops.py": head + "    raise NotImplementedError\n"}
    course = Imported(tmp_path / "course", files, "solved/ops.py", "--starter", "given")

    assert course.shares({"ops.py": head + "    return 0.5 * x\n"}, tmp_path) == {"half": 1}
    assert course.shares({"ops.py": head + "    return x - 1.5\n"}, tmp_path)["half"] < 1
    assert course.shares({"ops.py": files["given/ops.py"]}, tmp_path) == {"half": 0}


@pytest.mark.parametrize(("said", "is_caught"), [("", True), ("The positions are consecutive.", False)])
def test_positions_that_only_counted_up_come_in_any_order(tmp_path, said, is_caught):
    head = f"import numpy as np\n\ndef look_up(table, positions):\n    '{said}'\n"
    test = "if __name__ == '__main__':\n    print(look_up(np.random.randn(5, 3), np.arange(5)))\n"
    master = f"{head}    # BEGIN SOLUTION\n    return 2 * table[positions]\n    # END SOLUTION\n\n{test}"
    course = Imported(tmp_path / "course", {"rows.py": master}, "rows.py")

    assert failed(course.shares(course.changed("rows.py", "[positions]", ".take(positions, 0)"), tmp_path)) == []
    assert bool(failed(course.shares(course.changed("rows.py", "[positions]", ""), tmp_path))) == is_caught


def test_shuffled_positions_stay_within_what_the_tests_had(tmp_path):
    head = "import numpy as np\n\ndef shift(x, positions):\n"
    test = "if __name__ == '__main__':\n    print(shift(np.random.randn(4, 9), np.arange(4)))\n"
    master = f"{head}    # BEGIN SOLUTION\n    return x + np.sin(positions)[:, None]\n    # END SOLUTION\n\n{test}"
    course = Imported(tmp_path / "course", {"rows.py": master}, "rows.py")
    with_a_table = course.changed("rows.py", "np.sin(positions)", "np.sin(np.arange(len(x)))[positions]")

    assert failed(course.shares(with_a_table, tmp_path)) == []


def test_a_function_that_builds_a_module_and_leading_axes(tmp_path):
    course = Imported(tmp_path / "course", {"nets.py": masters.NETWORKS}, "nets.py")
    wrong = course.changed("nets.py", "LeakyReLU(slope)", "LeakyReLU(0.2)", "x * positions", "x * positions.view(-1)")

    assert "verify" not in course.said
    assert failed(course.shares({"nets.py": masters.NETWORKS}, tmp_path)) == []
    assert failed(course.shares(wrong, tmp_path)) == ["block", "shifted"]


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"hw.py": "def f(x):\n    return x\n"}, "Mark each solution"),
        ({"hw.py": "def f(x):\n    # BEGIN SOLUTION\n    return x\n"}, "hw.py:2: `# BEGIN SOLUTION` has no partner"),
        (
            {"hw.py": "def f(x):\n    # BEGIN SOLUTION\n    return x\n    # END SOLUTION\n"},
            "No test that runs calls `f`",
        ),
        ({"hw.py": "import numpy as np,\n"}, "hw.py:1: SyntaxError"),
        ({"hw.ipynb": "not a notebook"}, "cannot be read as a notebook"),
        ({"hw.ipynb": notebook("x = 1"), "rubrics/hw.yaml": "mine"}, "no import made it"),
    ],
)
def test_a_master_that_cannot_come_in_is_refused_and_nothing_is_written(tmp_path, files, words):
    done = grader("import", next(iter(files)), cwd=write(tmp_path, files))

    assert done.returncode != 0
    assert words in done.stderr
    assert not (tmp_path / "assignments").exists()
