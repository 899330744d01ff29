import pytest

from tests.authoring.probes import WITH_PROBES
from tests.support import grader, write

pytestmark = pytest.mark.slow


@pytest.fixture
def course(tmp_path):
    assert grader("new", "hw", cwd=tmp_path).returncode == 0
    return write(tmp_path, WITH_PROBES)


def change(course, path, old, new):
    text = (course / path).read_text()
    assert old in text
    (course / path).write_text(text.replace(old, new, 1))


@pytest.mark.parametrize("files", [{}, WITH_PROBES], ids=["as it comes", "with probes and no contract"])
def test_a_new_assignment_works_and_is_never_overwritten(tmp_path, files):
    grader("new", "hw", cwd=tmp_path)
    course = write(tmp_path, files)
    done = grader("verify", "--seeds=2", "--mutate", cwd=course)

    assert (done.returncode, "no impostor passes" in done.stdout, " -> " in done.stdout) == (0, True, False)
    assert grader("list", cwd=course).stdout.split()[:2] == ["hw", "10"]
    assert "missing-mean" in grader("--course", course, "list", "hw").stdout
    assert "already exists" in grader("new", "hw", cwd=course).stderr


def test_mutation_lists_what_no_check_notices(course):
    change(course, "reference/hw/loss.py", "    N = len", "    predictions = np.minimum(predictions, 50)\n    N = len")
    assert "reference/hw/loss.py:7: `50` -> `51`" in grader("verify", "--seeds=1", "--mutate", cwd=course).stdout


@pytest.mark.parametrize(
    ("path", "old", "new", "message"),
    [
        ("assignments/hw/checks.py", "[0]}", "[5]}", "checks.py:8: IndexError"),
        ("assignments/hw/checks.py", "SHAPES = ", "SHAPES = oops + ", "checks.py:5: NameError"),
        (
            "assignments/hw/checks.py",
            "(cases=SHAPES, w",
            "(lambda trial: [], cases=SHAPES, w",
            "checks.py:8: the judge made no claim",
        ),
        (
            "assignments/hw/checks.py",
            "(cases=SHAPES, w",
            "(lambda trial: [0.5], cases=SHAPES, w",
            "0.5, which is not a claim",
        ),
        ("assignments/hw/checks.py", "weight=2", "weight=float('nan')", "checks.py:8: ValueError"),
        ("reference/hw.variants.yaml", '"0.5 * "', '"0.7 * "', "variants.yaml:10: `0.7 * ` occurs 0 times"),
        ("reference/hw.variants.yaml", '"N = 1"', '"N = ("', "variants.yaml:4: the edit leaves"),
        (
            "reference/hw.variants.yaml",
            '"N = 1"',
            '"N = len(targets)"',
            "`missing-mean` in squared is caught by no check",
        ),
        ("reference/hw/loss.py", "    # END SOLUTION\n", "", "loss.py:6: `# BEGIN SOLUTION` has no partner"),
        (
            "reference/hw/loss.py",
            "    # BEGIN SOLUTION\n    N",
            "    d = predictions - targets\n    return (d**2).sum() / 2 / len(d), d / len(d)\n"
            "    # BEGIN SOLUTION\n    N",
            "The starter earns",
        ),
    ],
)
def test_an_authors_mistake_is_named_with_its_place(course, path, old, new, message):
    change(course, path, old, new)
    done = grader("verify", "--seeds=1", "--jobs=1", cwd=course)

    assert done.returncode == 1
    assert message in done.stdout + done.stderr
    assert "Traceback" not in done.stderr


def test_a_catalogue_must_be_complete(course):
    (course / "assignments/hw/fr.po").write_text('msgid "Squared loss"\nmsgstr "Perte quadratique"\n')
    output = grader("verify", "--seeds=1", cwd=course).stdout
    assert ('msgid "The loss is the mean over the batch."' in output, 'msgid "Squared loss"' in output) == (True, False)


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        ('holds(trial.close("loss", trial.seen["loss"], trial.expected["loss"]), "Wrong.")', "which is always true"),
        ('holds(trial.close("loss", trial.seen["loss"], 0) and True, "Wrong.")', "a claim is not a condition"),
        ('holds(trial.seen["loss"] is not None, "Wrong.")', "passes with noise, zeros or a constant"),
    ],
)
def test_a_check_that_cannot_fail_is_refused(course, claim, message):
    change(course, "assignments/hw/checks.py", "(cases=SHAPES, w", f"(lambda trial: [{claim}], cases=SHAPES, w")
    change(course, "assignments/hw/checks.py", "import Assignment", "import Assignment, holds")
    done = grader("verify", "--seeds=1", "--jobs=1", cwd=course)

    assert done.returncode == 1
    assert message in done.stdout + done.stderr
