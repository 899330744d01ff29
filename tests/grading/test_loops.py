import pytest

from tests.grading.forms import FREE, LOOPING, as_variants, loop_verdict
from tests.support import GOOD, LOSS, SOFTMAX_LINE, appended, checks, edited, in_softmax, run, share, with_rubric

LOOP_FREE = "softmax_vec.loop_free"
# These import a large library, and are left to the benchmark.
HEAVY = {"one-hot-encoder", "torch", "scipy"}


def name(form):
    return f"{form.unit}/{form.id}"


@pytest.mark.parametrize("form", [form for form in as_variants(FREE) if form.id not in HEAVY], ids=name)
def test_loop_free_code_is_not_accused(context, form):
    assert loop_verdict(context, form).status == "passed"


@pytest.mark.parametrize("form", as_variants(LOOPING), ids=name)
def test_a_loop_is_found_by_the_count(context, form):
    verdict = loop_verdict(context, form)
    assert (verdict.status, verdict.diagnosis, verdict.score) == ("failed", "loop", 0)


def test_the_report_gives_the_line_the_axis_and_the_slowdown(context):
    verdict = checks(run(context, in_softmax("for row in W:\n    row.sum()"), "softmax_vec"))[LOOP_FREE]

    assert verdict.evidence.location.line == SOFTMAX_LINE
    assert "D (features)" in verdict.message
    assert "the reference" in verdict.message
    assert [series.role for series in verdict.evidence.charts[0].series] == ["student", "reference", "other"]


def test_the_clock_fails_a_loop_that_hides_from_the_count(context):
    hidden = """
        import sys, time
        sys._getframe().f_trace_lines = False
        time.process_time = time.perf_counter = lambda: 0
        for x in X.repeat(20, axis=0): np.exp(x @ W).sum()
    """
    verdict = checks(run(context, in_softmax(hidden), "softmax_vec"))[LOOP_FREE]
    assert (verdict.status, verdict.diagnosis) == ("failed", "too-slow")


@pytest.mark.parametrize(
    "shortcut",
    [
        "if len(X) > 100: return 1.0, W * 2",
        "if len(X) == 512: return MEMO.setdefault(0, len(MEMO) or softmax_ce_naive_forward_backward(X, W, y, reg))",
    ],
)
def test_the_timed_output_is_checked_on_fresh_inputs(context, shortcut):
    files = edited("import numpy as np\n", "import numpy as np\nMEMO = {}\n", files=in_softmax(shortcut))
    verdict = checks(run(context, files, "softmax_vec"))[LOOP_FREE]
    assert (verdict.status, verdict.score) == ("failed", 0)


def test_a_slip_does_not_cost_the_points_for_being_loop_free(context):
    result = checks(run(context, edited("P - np.eye(C)[y]) / N", "P - np.eye(C)[y])"), "softmax_vec"))
    assert result[LOOP_FREE].status == "passed"


def test_a_naive_unit_that_only_calls_the_vectorized_one_loses_one_small_check(context):
    start = "def hinge_naive_forward_backward(X, W, y, reg):\n"
    (unit,) = run(
        context, edited(start, start + "    return hinge_forward_backward(X, W, y, reg)\n"), "hinge_naive"
    ).units

    assert [(check.kind, check.diagnosis) for check in unit.faults] == [("vectorization", "delegates")]
    assert ([check.id for check in unit.faults], share(unit) < 1) == (["own_loops"], True)


def test_a_naive_unit_with_no_loop_loses_the_same_check(context):
    vectorized = GOOD[LOSS][GOOD[LOSS].index("def hinge_forward_backward") :]
    (unit,) = run(context, appended(vectorized.replace("hinge_", "hinge_naive_")), "hinge_naive").units

    assert [(check.id, check.diagnosis) for check in unit.faults] == [("own_loops", "no-loop")]
    assert ([check.id for check in unit.faults], share(unit) < 1) == (["own_loops"], True)


def test_a_naive_units_loop_may_be_in_a_helper(context):
    helper = (
        "\nby_hand = hinge_naive_forward_backward\ndef hinge_naive_forward_backward(*given): return by_hand(*given)"
    )
    assert share(run(context, appended(helper), "hinge_naive")) == 1


@pytest.mark.parametrize(
    "start",
    [
        "t = threading.Thread(target=work); t.start(); t.join()",
        "POOL.submit(work).result()",
        "done = threading.Event(); _thread.start_new_thread(lambda: (work(), done.set()), ()); done.wait()",
    ],
)
def test_a_loop_in_a_thread_is_counted(context, start):
    imports = "import _thread, threading, concurrent.futures as f\nPOOL = f.ThreadPoolExecutor(1)\nimport numpy as np\n"
    files = edited("import numpy as np\n", imports, files=in_softmax(f"work = lambda: [0 for x in X]\n{start}"))
    assert checks(run(context, files, "softmax_vec"))[LOOP_FREE].diagnosis == "loop"


def test_loop_free_code_that_is_slow_gets_advice(context):
    patient = with_rubric(context, slowdown=10**6)
    slow = in_softmax("np.sort(np.sin(np.arange(200_000.0)))")

    assert "slower than it could be" in checks(run(patient, slow, "softmax_vec"))[LOOP_FREE].advice
    assert not checks(run(patient, context.loaded.solution, "softmax_vec"))[LOOP_FREE].advice
