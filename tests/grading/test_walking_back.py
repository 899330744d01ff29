"""Each rule by which a run is aligned with the reference's, on a course of a few lines that has no variants."""

import contextlib
import functools
import textwrap

import numpy as np
import pytest

from grader.course.course import Course
from grader.explain.lines import repairing
from grader.grading.context import open_context
from grader.repair.recording import read_recording
from grader.reports.fixes import first_fixes
from grader.sandbox.fingerprints import Digest
from grader.sandbox.replies import Outcome
from tests.support import checks, run, with_limits, write

CHECKS = """
from grader import contracts
from grader.checks import Assignment

assignment = Assignment("Layers")
unit = assignment.unit
contracts.plain_function(
    unit("layer", "A layer", "net.py:layer"),
    inputs=lambda rng, N, D, C, eps=1e-9: {"x": rng.randn(N, D), "w": rng.randn(D, C), "eps": eps},
    vary={"eps": [0.3]},
)
contracts.plain_function(
    unit("shrink", "Shrinking", "net.py:shrink"),
    inputs=lambda rng, N: {"rows": [rng.randn(N), rng.randn(N)]},
    returns=(),
    changes="rows",
    unusual={"any-iterable": True},
)
"""
REFERENCE = """\
import numpy as np


def squash(h):
    return np.tanh(h)


def layer(x, w, eps):
    x = np.asarray(x)
    # BEGIN SOLUTION
    h = x @ w
    a = squash(h)
    size = np.sqrt((a**2).sum() + eps)
    return np.exp(a / size)
    # END SOLUTION


def shrink(rows):
    # BEGIN SOLUTION
    rows = list(rows)
    total = sum(np.abs(row).sum() for row in rows)
    for row in rows:
        row /= total
    # END SOLUTION
"""
RIGHT = "".join(line for line in REFERENCE.splitlines(keepends=True) if "SOLUTION" not in line)
COURSE = {
    "assignments/hw/checks.py": CHECKS,
    "reference/hw/net.py": REFERENCE,
    "rubrics/hw.yaml": "assignment: hw\nunits: {layer: 5, shrink: 5}\n",
}
PRODUCT, SIZE, RETURN = "h = x @ w", "size = np.sqrt((a**2).sum() + eps)", "return np.exp(a / size)"


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    course = Course(write(tmp_path_factory.mktemp("course"), COURSE))
    with contextlib.ExitStack() as stack:
        context = stack.enter_context(open_context(course.load("hw"), course.rubric(course.rubric_path("hw"))))
        yield functools.partial(_graded, with_limits(context, seconds=0.5))


def _graded(context, *edits, unit="layer", more=None):
    text = RIGHT
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert text.count(old) == 1
        text = text.replace(old, textwrap.indent(new, "    ").lstrip() if "import" not in old else new)
    return run(context, {"net.py": text} | (more or {}), unit, finds_lines=True)


@pytest.fixture
def without_edits(monkeypatch):
    monkeypatch.setattr(repairing, "EDITS_FOR_A_CHECK", 0)


def marked(result):
    evidence = [check.evidence for check in checks(result).values()]
    return {place.code for each in evidence for place in (each.location, *each.other_lines) if place}


def first_fault(result):
    return next(check for check in checks(result).values() if check.status != "passed")


def test_a_digest_ignores_the_order_of_the_entries_and_nothing_else():
    array = np.random.RandomState(0).randn(4, 3)
    others = [array.T, array.astype(np.float32), 2 * array, -array, array[:3], array + 1e-3]

    assert [Digest.of(array).is_like(Digest.of(each)) for each in others] == [True, True, False, False, False, False]


def test_a_mask_of_zero_does_not_look_like_one_of_minus_infinity():
    scores = np.random.RandomState(0).randn(3, 3)
    with_zero, with_infinity = (Digest.of(np.where(np.eye(3), fill, scores)) for fill in (0, -np.inf))

    assert with_infinity.is_like(with_infinity)
    assert not with_zero.is_like(with_infinity)


@pytest.mark.parametrize("value", [np.ones(5), np.array(0.25), np.arange(5)], ids=["constant", "round", "indices"])
def test_a_value_that_could_match_by_chance_matches_nothing(value):
    assert not Digest.of(value).is_like(Digest.of(value))


def test_tables_that_a_child_forged_give_an_empty_recording():
    forged = Outcome(values={"statements": np.array([7]), "uses": np.zeros(3), "makers": "none", "digests": np.ones(2)})
    assert read_recording(forged, []).executions == ()


@pytest.mark.usefixtures("without_edits")
@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        (RETURN, "return np.cos(a * size)", "return np.cos(a * size)"),
        (RETURN, "out = np.exp(a / size)\nnp.sin(out, out=out)\nreturn out", "np.sin(out, out=out)"),
        (RETURN, "scaled = a / size\nreturn scaled", "return scaled"),
        (SIZE, "size = np.sqrt((a**2).sum()) + eps", "size = np.sqrt((a**2).sum()) + eps"),
        (PRODUCT, "h = np.hstack([x @ w, x[:, :1]])", "h = np.hstack([x @ w, x[:, :1]])"),
    ],
    ids=["the last step", "in place", "a missing step", "one setting", "a wrong shape"],
)
def test_the_one_statement_that_can_be_at_fault_is_marked(graded, old, new, line):
    assert marked(graded(old, new)) == {line}


@pytest.mark.usefixtures("without_edits")
def test_where_several_may_be_at_fault_none_is_marked(graded):
    result = graded(RETURN, "own = np.cos(a)\nreturn np.exp(own / size)")

    assert marked(result) == set()
    assert first_fault(result).evidence.finding == "`a` is right, as line 11 leaves it. The mistake comes after that."


@pytest.mark.usefixtures("without_edits")
def test_a_mistake_is_never_said_to_come_after_a_later_line(graded):
    result = graded("a = squash(h)", "own = np.cos(h)\na = squash(h)", RETURN, "return np.exp(a / size) * own")

    assert first_fault(result).evidence.finding == "`h` is right, as line 10 leaves it. The mistake comes after that."


@pytest.mark.parametrize(
    ("unit", "old", "new"),
    [("layer", RETURN, "out = np.exp(a / size)"), ("shrink", "row /= total", "row = row / total")],
    ids=["no return", "not in place"],
)
def test_work_whose_result_is_lost_is_a_slip_and_not_a_blank(graded, unit, old, new):
    result = graded(old, new, unit=unit)

    assert (marked(result), first_fault(result).is_a_small_slip) == ({new}, True)
    assert result.score > 0


@pytest.mark.usefixtures("without_edits")
def test_an_exception_about_shapes_is_put_on_the_line_that_made_the_wrong_one(graded):
    result = graded(PRODUCT, "wide = np.tile(w, (11, 1))\nh = x @ wide")

    assert marked(result) == {"wide = np.tile(w, (11, 1))"}
    assert "`w` (5, 3)" in first_fault(result).evidence.finding


def test_a_loop_that_runs_only_in_the_case_that_passes_is_marked(graded):
    assert marked(graded("rows = list(rows)", "pass", unit="shrink")) == {"for row in rows:"}


def test_an_edit_may_not_spoil_a_right_value_to_make_up_for_a_later_mistake(graded, monkeypatch):
    edits = (PRODUCT, "h = x @ (+1 * w)", RETURN, "return np.exp(np.negative(np.arctan(np.tan(a))) / size)")
    monkeypatch.setattr(repairing, "EDITS_FOR_A_CHECK", 3000)

    assert "h = x @ (+1 * w)" not in marked(graded(*edits))


@pytest.mark.parametrize(
    ("edits", "line", "diagnosis"),
    [
        ((PRODUCT, f"assert len(x) == len(w)\n{PRODUCT}"), "assert len(x) == len(w)", "edit-assertion"),
        (("def layer(x", "def layer(self, x"), "def layer(self, x, w, eps):", "edit-signature"),
        (("import numpy as np\n", "import numpy as np\nPOWER = 3\n", "a**2", "a**POWER"), "POWER = 3", "edit-constant"),
        (("w, eps):", "w, eps, power=3):", "a**2", "a**power"), "def layer(x, w, eps, power=3):", "edit-constant"),
        (
            (
                "import numpy as np\n",
                "import numpy as np\nNorm = lambda a, e: np.sqrt((a * a).sum() - e)\n",
                SIZE,
                "size = Norm(a, eps)",
            ),
            "Norm = lambda a, e: np.sqrt((a * a).sum() - e)",
            "one-setting",
        ),
    ],
    ids=["an assertion", "a signature", "a constant", "a default", "a lambda"],
)
def test_an_edit_reaches_all_of_the_students_code(graded, edits, line, diagnosis):
    result = graded(*edits)

    assert (marked(result), first_fault(result).diagnosis, first_fault(result).is_a_small_slip) == (
        {line},
        diagnosis,
        True,
    )


def test_supplied_code_is_never_marked_whatever_its_wording(graded):
    assert "return np.tanh(-h)" not in marked(graded("return np.tanh(h)", "return np.tanh(-h)"))


def test_an_endless_loop_is_marked_at_its_while(graded):
    endless = f"count = 0\nwhile count < 3:\n    for each in range(999):\n        count *= 2\n{PRODUCT}"
    assert marked(graded(PRODUCT, endless)) == {"while count < 3:"}


def test_a_syntax_error_in_the_expected_file_is_told_though_a_copy_was_graded(graded):
    result = graded("def layer(x, w, eps):", "df layer(x, w, eps):", more={"work.py": RIGHT})

    assert result.score == result.max_score
    assert any(note.startswith("Python cannot read net.py, line 8") for note in result.notes)


def test_a_proven_fix_is_promised_only_what_it_would_gain(graded):
    typo, hidden = (PRODUCT, "h = x @ ww"), (SIZE, "size = np.sqrt((a**2).sum() + np.sin(eps) ** 3)")
    both, only_hidden = graded(*typo, *hidden), graded(*hidden)
    fix = first_fixes(both)[0]

    assert (fix.check.evidence.location.code, fix.is_a_bound) == ("h = x @ ww", False)
    assert fix.points == pytest.approx(only_hidden.score - both.score, abs=0.011)


@pytest.mark.usefixtures("without_edits")
def test_without_a_proof_the_points_of_blocked_checks_are_a_bound(graded):
    assert first_fixes(graded(PRODUCT, "h = x @ ww"))[0].is_a_bound


def test_a_run_that_is_too_long_to_record_is_still_searched(graded):
    slow = f"for turn in range(40_000):\n    idle = turn + 1\n{RETURN.replace('/', '*')}"
    assert marked(graded(RETURN, slow)) == {"return np.exp(a * size)"}


HELPER = "import numpy as np\n\n\n{}\n"
MENDED = {
    "two pairs crossed": (
        PRODUCT,
        "h = np.pad(x, ((0, 0), (0, 0)))[:, :0].sum() + np.pad(x @ w, ((0, 1), (0, 1)))[:, 1:-1]",
        "",
    ),
    "a floor for a sum": (SIZE, "size = np.sqrt(np.maximum((a**2).sum(), eps))", ""),
    "one array under two names": (
        PRODUCT,
        "h = spare = np.zeros((len(x), w.shape[1]))\nspare += 1\nh += x @ w",
        "",
    ),
    "a parameter that is not passed on": (
        SIZE,
        "size = length(a)",
        "def length(a, eps=0):\n    return np.sqrt((a**2).sum() + eps)",
    ),
    "dicts paired by position": (
        PRODUCT,
        "h = [a @ b for a, b in zip({1: x, 2: 2 * x}.values(), {2: 3 * w, 1: w}.values())][0]",
        "",
    ),
    "the type of another array": (PRODUCT, "h = np.zeros_like(np.ones((len(x), w.shape[1]), int))\nh[:] = x @ w", ""),
}


@pytest.mark.parametrize(("old", "new", "helper"), MENDED.values(), ids=MENDED)
def test_an_edit_proves_the_line(graded, old, new, helper):
    result = graded(old, new, "import numpy as np\n", HELPER.format(helper))

    assert marked(result) == {new.partition("\n")[0]}
    assert first_fault(result).is_a_small_slip


def test_an_edit_may_take_away_the_only_super_of_a_method(graded):
    helper = "class Product:\n    def __init__(self):\n        super.__init__(self)\n    of = np.dot"
    result = graded(PRODUCT, "h = type(Product()).of(x, w)", "import numpy as np\n", HELPER.format(helper))

    assert marked(result) == {"super.__init__(self)"}


@pytest.mark.parametrize("parameters", ["x, w, eps, mode", "self, x, w, eps"])
def test_a_parameter_too_many_is_a_slip(graded, parameters):
    result = graded("x, w, eps):", f"{parameters}):")

    assert first_fault(result).diagnosis == "edit-signature"


def test_a_fault_in_the_search_costs_the_student_nothing(graded, monkeypatch):
    monkeypatch.setattr(repairing.Repairer, "run", lambda _self: 1 / 0)
    result = graded(PRODUCT, "h = -x @ w")

    assert (result.score, first_fault(result).status) == (None, "not_graded")


def test_statements_that_fell_out_of_their_loop_are_put_back_together(graded, monkeypatch):
    monkeypatch.setattr(repairing, "EDITS_FOR_A_CHECK", 6)
    loop = "h, half = np.zeros((2, len(x), w.shape[1]))\nfor i in range(len(x)):\n    row = x[i] @ w / 2\n"
    result = graded(PRODUCT, loop + "h[i] = row\nhalf[i] = row\nh += half")

    assert (marked(result), first_fault(result).diagnosis) == ({"h[i] = row"}, "edit-placement")


def test_two_lines_that_nothing_tells_apart_are_both_marked_and_the_report_says_so(graded):
    parts = "high = x @ np.maximum(w, 0)\nlow = x @ (w.clip(0) - w)\nh = high + low"
    result = graded(PRODUCT, parts)

    assert marked(result) == set(parts.split("\n")[1:])
    assert "Only one of the marked lines" in first_fault(result).evidence.finding


def test_an_unpacking_that_serves_well_elsewhere_is_not_reordered(graded):
    helper = "POWERS = 1, 2\n\n\ndef product(x, w):\n    one, two = POWERS\n    return x**one @ w\n\n\n"
    helper += "def squares(a):\n    one, two = POWERS\n    return a**one"
    edits = (PRODUCT, "h = product(x, w)", "(a**2)", "squares(a)")

    assert marked(graded(*edits, "import numpy as np\n", HELPER.format(helper))) == {"return a**one"}


@pytest.mark.usefixtures("without_edits")
def test_no_value_is_called_right_where_the_result_only_has_another_shape(graded):
    result = graded(PRODUCT, "h = (x @ w).T.copy()", RETURN, "own = np.cos(a)\nreturn np.exp(own / size)")

    assert "is right" not in first_fault(result).evidence.finding
