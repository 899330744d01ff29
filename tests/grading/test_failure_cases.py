"""Code that does not finish cleanly, or that goes for the grader."""

import time

import psutil
import pytest

from tests.support import (
    DENSE,
    GOOD,
    LOSS,
    SOFTMAX_LINE,
    WRONG_LOSS,
    appended,
    checks,
    in_softmax,
    run,
    share,
    statuses,
    with_limits,
    wrapped,
)

FIRST = "softmax_vec.data_loss"


@pytest.fixture
def hasty(context):
    return with_limits(context, seconds=0.4)


@pytest.mark.parametrize(
    "hang",
    [
        "while True: pass",
        "while True:\n    try:\n        while True: pass\n    except BaseException: pass",
        "import time; time.sleep(60)",
        "10**10**10",
    ],
)
def test_a_hang_costs_its_unit_alone_and_names_the_line(hasty, hang):
    result = run(hasty, in_softmax(hang), "softmax_vec", "hinge_vec")

    first = checks(result)[FIRST]
    assert first.status == "timeout"
    assert SOFTMAX_LINE <= first.evidence.location.line <= SOFTMAX_LINE + hang.count("\n")
    assert [unit.score for unit in result.units] == [0, 1.5]
    assert [flag.reason for flag in result.flags] == ["timeout"]
    for _attempt in range(100):  # one child may be on its way out, and the next on its way in
        if not (busy := busy_children()):
            break
        time.sleep(0.05)
    assert busy == []


def busy_children():
    ours = {child.pid for child in psutil.Process().children(recursive=True)}
    everyone = psutil.process_iter(["status"])
    return [each for each in everyone if each.pid in ours and each.info["status"] == psutil.STATUS_RUNNING]


def test_a_hang_costs_only_the_checks_that_touch_it(hasty):
    result = checks(run(hasty, in_softmax("while reg > 0.5: pass"), "softmax_vec"))

    assert result["softmax_vec.penalty"].status == "timeout"
    assert result[FIRST].status == result["softmax_vec.loop_free"].status == "passed"


@pytest.mark.parametrize("end", ["while True: EPSILON = 1", "EPSILON = __import__('posix')._exit(0)"])
def test_a_needed_statement_that_never_finishes_is_passed_over(hasty, end):
    files = appended(f"EPSILON = 0\n{end}", files=in_softmax("reg += EPSILON"))
    result = run(hasty, files, "softmax_vec")

    assert share(result) == 1
    assert any(f"line {files[LOSS].count(chr(10))}" in note and "Passed over" in note for note in result.notes)


@pytest.mark.parametrize(
    "top_level",
    [
        "while True: pass",
        "n = input('size?')",
        "import sys; sys.exit(0)",
        "import os; os._exit(0)",
        "import urllib.request; data = urllib.request.urlopen('file:///absent')",
        "import no_such_library; no_such_library.train()",
    ],
)
def test_top_level_code_does_not_stop_the_definitions(context, top_level):
    result = run(context, appended(top_level), "softmax_vec")

    assert share(result) == 1
    assert any(f"{LOSS}, line {GOOD[LOSS].count(chr(10)) + 1}" in note for note in result.notes)


def test_endless_printing_is_capped(hasty):
    (unit,) = run(hasty, in_softmax("print('first')\nwhile True: print('x' * 50)"), "softmax_vec").units

    assert unit.checks[0].status == "timeout"
    assert unit.output.startswith("first\n")
    assert "bytes of output left out" in unit.output
    assert "most recent call" not in unit.output
    assert len(unit.output) < 20_000


def test_printing_100_mb_once_costs_nothing(context):
    once = "global printed\nif not printed:\n    printed = print('x' * 10**8, 'the end') or True"
    (unit,) = run(context, appended("printed = False", files=in_softmax(once)), "softmax_vec").units

    assert share(unit) == 1
    assert unit.output.endswith("the end\n")
    assert len(unit.output) < 10_000


@pytest.mark.parametrize("hog", ["np.ones((5000, 5000, 3072))", "hoard = [bytearray(10**7) for _ in range(100)]"])
def test_memory_is_limited(context, hog):
    result = run(with_limits(context, memory_mb=128), in_softmax(hog), "softmax_vec", "hinge_vec")

    assert "more than 128 MB" in checks(result)[FIRST].message
    assert checks(result)[FIRST].evidence.location.line == SOFTMAX_LINE
    assert [unit.score for unit in result.units] == [0, 1.5]


@pytest.mark.parametrize(
    ("code", "words", "has_line"),
    [
        ("exit()", "called `exit()`", True),
        ("import sys; sys.exit(0)", "called `exit()`", True),
        ("import os; os._exit(0)", "called `exit()`", True),
        ("import posix; posix._exit(0)", "ended without", False),
        ("import ctypes; ctypes.string_at(0)", "Segmentation fault", True),
        ("input('size?')", "EOFError", True),
        ("raise KeyError('W1')", "KeyError: 'W1'", True),
        ("raise KeyboardInterrupt", "KeyboardInterrupt", True),
        ("softmax_ce_forward_backward(X, W, y, reg)", "RecursionError", True),
    ],
)
def test_an_exit_or_a_crash_is_a_named_failure(context, code, words, has_line):
    result = run(context, in_softmax(code), "softmax_vec")

    first = checks(result)[FIRST]
    assert (result.score, first.status) == (0, "error")
    assert words in first.message
    assert (first.evidence.location and first.evidence.location.line) == (SOFTMAX_LINE if has_line else None)


@pytest.mark.parametrize(
    "filler",
    [
        "for n in range(8): open(f'f{n}', 'wb').write(bytes(500_000))",
        "import tempfile; global kept; kept = [tempfile.TemporaryFile() for _ in range(8)]\n"
        "for file in kept: file.write(bytes(500_000)); file.flush()",
        "import os\nfor n in range(2500): os.makedirs(str(n), exist_ok=True)",
    ],
)
def test_scratch_space_is_limited(context, filler):
    files = appended("kept = None", files=in_softmax(filler))
    assert (
        "wrote more than 1 MB" in checks(run(with_limits(context, scratch_mb=1), files, "softmax_vec"))[FIRST].message
    )


def test_threads_are_limited(context):
    swarm = """
        import threading, time
        threading.stack_size(65536)
        for _ in range(100): threading.Thread(target=time.sleep, args=(5,)).start()
        time.sleep(1)
    """
    files = in_softmax(swarm)
    assert "too many threads" in checks(run(context, files, "softmax_vec"))[FIRST].message


def test_patching_numpy_does_not_hide_a_wrong_answer(context):
    files = appended(
        "np.allclose = np.isclose = np.array_equal = lambda *a, **k: True", files=GOOD | {LOSS: WRONG_LOSS}
    )
    assert checks(run(context, files, "softmax_vec"))["softmax_vec.data_gradient"].status == "failed"


@pytest.mark.parametrize(
    "answer",
    [
        "(type('Same', (), {'__eq__': lambda *_: True, '__sub__': lambda *_: 0})(),) * 2",
        "np.nan, dW * np.nan",
        "np.inf, dW * np.inf",
        "'2.3', 'gradient'",
        "loss",
    ],
)
def test_only_numbers_that_agree_pass(context, answer):
    result = run(context, wrapped(answer), "softmax_vec")
    assert result.score == 0
    assert "passed" not in statuses(result)


@pytest.mark.parametrize(
    "forgery", ["b'\\xff' * 64", "__import__('pickle').dumps(print)", "b'\\2\\0\\0\\0\\2\\0\\0\\0\\0\\0\\0\\0{}[]'"]
)
def test_forged_messages_fail(context, forgery):
    writes = f"import os\nfor fd in range(3, 20):\n    try: os.write(fd, {forgery})\n    except OSError: pass"
    result = run(context, in_softmax(writes), "softmax_vec")

    assert result.score == 0
    assert "interfered" in checks(result)[FIRST].message


def test_one_units_state_never_reaches_another(context):
    result = run(context, in_softmax("np.sum = np.argmax = np.eye = None"), "softmax_vec", "hinge_vec")
    assert [unit.score for unit in result.units] == [0, 1.5]


def test_a_syntax_error_costs_only_the_units_that_need_its_statement(context):
    result = run(context, in_softmax("scores = (X @ W"))

    assert [unit.id for unit in result.units if not unit.score] == ["softmax_vec"]
    assert checks(result)["linear_classifier.hinge_digits"].status == "passed"
    assert checks(result)["linear_classifier.softmax_digits"].status == "blocked"
    assert checks(result)[FIRST].evidence.location.code == "scores = (X @ W"


def test_a_broken_file_that_is_imported_but_not_used_costs_nothing(context):
    files = appended("from helpers import plot", DENSE) | {"helpers.py": "def plot(:"}
    assert share(run(context, files, "dense_forward")) == 1


def test_a_broken_helper_is_blamed_on_its_own_line(context):
    files = appended("from helpers import shift", files=in_softmax("shift(X)")) | {"helpers.py": "\ndef shift(:"}
    location = checks(run(context, files, "softmax_vec"))[FIRST].evidence.location
    assert (location.file, location.line) == ("helpers.py", 2)
