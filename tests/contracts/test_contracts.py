import re
from functools import partial

import pytest

from grader import contracts
from grader.authoring.impostor import impostor
from grader.authoring.new import new_assignment
from grader.checks import Assignment
from grader.course.course import Course
from grader.grading.context import open_context
from grader.text import Translator
from tests.contracts.tour import FENCES, NET, net, write_course
from tests.support import ROOT, checks, diagnoses, grader, run, statuses, write

RIDGE = FENCES[0]
ADAM = next(fence for fence in FENCES if "adam" in fence)
GRADIENT = "2 * X.T @ errors / len(X) + 2 * reg * W"
PENALTY = "reg * (W**2).sum()"

MISTAKES = [
    ("ridge", {"errors = X @ W - Y": "errors, len = X @ W - Y, lambda X: 1"}, "missing-mean"),
    ("ridge", {GRADIENT: "-" + GRADIENT}, "gradient-sign"),
    ("ridge", {GRADIENT: "2 * reg * W"}, "gradient-left-zero"),
    ("ridge", {"errors = X @ W - Y": "errors, reg = X @ W - Y, 2 * reg"}, "penalty-doubled"),
    ("ridge", {"errors = X @ W - Y": "errors, reg = X @ W - Y, reg / len(X)"}, "penalty-over-n"),
    ("ridge", {PENALTY: "0"}, "penalty-missing-from-loss"),
    ("ridge", {" + 2 * reg * W": ""}, "penalty-missing-from-gradient"),
    ("softplus", {"dA / (": "1 / ("}, "upstream-ignored"),
    ("softplus", {"dA / (1 + xp.exp(-H))": "dA"}, "derivative-skipped"),
    ("affine_backward", {"x.T @ dout, dout.sum(0)\n    #": "x.T @ dout / len(x), dout.mean(0)\n    #"}, "mean-twice"),
    (
        "dense_backward",
        {
            "= w, b": "= w, b\n        self.dw = self.db = 0",
            "self.x.T @ dout, ": "self.dw + self.x.T @ dout, self.db + ",
        },
        "gradients-pile-up",
    ),
    ("affine_backward", {"    x, w = cache": "    (x, w), dout = cache, 0 * dout + 1"}, "upstream-ignored"),
    ("drop_forward", {" / (1 - self.rate)": ""}, "not-scaled"),
    ("drop_backward", {"dout * self.mask": "dout / (1 - self.rate)"}, "mask-not-applied"),
    ("adam", {"return w - ": "return w + "}, "gradient-ascent"),
    (
        "adam",
        {"    beta1, beta2 = ": "    given, state = state, dict(state)\n    beta1, beta2 = ", "]), state": "]), given"},
        "state-not-kept",
    ),
    ("he", {"np.random.randn": "np.random.rand"}, "not-centred"),
    ("fit", {"W - lr": "W + lr"}, "gradient-ascent"),
    ("fit", {"y[batch]": "y[:batch_size]"}, "labels-misaligned"),
]


def changed(edits, tensors=False):
    text = net(tensors)
    for old, new in edits.items():
        assert text.count(old) == 1
        text = text.replace(old, new)
    return {"net.py": text}


@pytest.mark.slow
@pytest.mark.parametrize("tensors", [False, True], ids=["numpy", "torch"])
def test_the_manuals_examples_pass_right_work_and_find_a_stub(tour, tensors):
    context = tour(tensors=tensors)

    assert statuses(run(context, {"net.py": net(tensors)})) == {"passed"}
    assert statuses(run(context, context.loaded.starter)) == {"missing"}


@pytest.mark.parametrize("tensors", [False, True], ids=["numpy", "torch"])
@pytest.mark.parametrize(("unit", "edits", "mistake"), MISTAKES, ids=[f"{each[0]}/{each[2]}" for each in MISTAKES])
def test_a_stock_mistake_is_named_on_a_reference_that_it_was_not_written_for(tour, tensors, unit, edits, mistake):
    result = run(tour(tensors=tensors), changed(edits, tensors), unit)

    assert mistake in diagnoses(result)
    assert result.score < 1


def test_what_contracts_say_is_in_french_too(tour):
    loaded, translate = tour().loaded, Translator("fr")
    units = loaded.assignment.units.values()
    said = [check.title for unit in units for check in unit.checks] + [
        hint for unit in units for hint in unit.hints.values()
    ]

    assert [text for text in said if translate(text) == text] == []


def test_a_cache_is_opaque(tour):
    opaque = {"x @ w + b, (x, w)": "x @ w + b, lambda: (x, w)", "x, w = cache": "x, w = cache()"}
    assert statuses(run(tour(), changed(opaque), "affine_backward")) == {"passed"}


def test_epsilon_may_stand_anywhere_unless_the_author_says(tour):
    under_the_root = changed({'(1 - beta2**t)) + state["eps"])': '(1 - beta2**t) + state["eps"]))'})
    unguarded = changed({' + state["eps"]': ""})
    exact = ADAM.replace('epsilon="eps"', 'epsilon="eps", epsilon_is_exact=True')

    assert statuses(run(tour(), under_the_root, "adam")) == {"passed"}
    assert checks(run(tour(), unguarded, "adam"))["adam.epsilon"].status == "failed"
    assert checks(run(tour(exact), under_the_root))["adam.epsilon"].status == "failed"


def test_verify_refuses_a_setting_that_the_reference_ignores(tmp_path):
    write_course(tmp_path, ADAM.replace('"lr": 0.1', '"lr": 0.1, "rate": 0.2'))
    assert "in adam.steps, `rate` changes nothing" in grader("verify", "--seeds=1", cwd=tmp_path).stdout


def test_what_a_forward_pass_stores_can_be_checked(tmp_path):
    source = """
forward, backward = unit("f", "F", "net.py:centre"), unit("b", "B", "net.py:back")
stored = {"checks": {"stored": {"title": "The mean is kept.", "outputs": ["param.mean"]}}}
inputs = lambda rng, N, D: {"x": rng.randn(N, D), "param": {}}
contracts.layer(forward, backward, inputs=inputs, returns=("out", "dx"), wrt="x", on_forward=stored)
"""
    right = "def centre(x, param):\n    param['mean'] = x.mean(0)\n    return 2 * x, None\n"
    right += "def back(upstream, cache):\n    return 2 * upstream\n"
    write_course(tmp_path, source)
    write(tmp_path, {"reference/tour/net.py": right, "a/net.py": right, "b/net.py": right.replace("'mean'", "'m'")})
    outputs = [grader("grade", name, "--rubric=rubrics/tour.yaml", cwd=tmp_path).stdout for name in "ab"]

    assert ["param.mean" in output for output in outputs] == [False, True]


def test_the_batch_need_not_be_the_first_argument():
    unit = Assignment("Title").unit("unit", "Title", "loss")
    contracts.loss(
        unit, inputs=lambda rng, N, D: {"W": rng.randn(D), "X": rng.randn(N)}, returns=("loss", "dW"), wrt="W"
    )
    (summed,) = (variant.wrapper for variant in unit.variants if variant.id == "missing-mean")

    assert summed(lambda W, X: (1, 2))([0] * 3, [0] * 5) == (5, 10)


def test_a_cache_must_not_be_global(tour):
    kept = {
        "    return x @ w + b, (x, w)": "    global KEPT\n    KEPT = x, w\n    return x @ w + b, None",
        "= cache\n": "= KEPT\n",
    }
    (unit,) = run(tour(), changed(kept), "affine_backward").units

    assert [(check.id, check.status) for check in unit.faults] == [
        ("second_call", "failed"),
        ("unusual_inputs", "blocked"),
    ]


@pytest.mark.slow
def test_a_loss_a_pair_and_adam_take_under_30_lines(tmp_path):
    source = "".join(
        fence for fence in FENCES if any(f"net.py:{name}" in fence for name in ("ridge", "affine", "adam"))
    )
    write_course(tmp_path, source)
    written = (tmp_path / "assignments/tour/checks.py").read_text()
    done = grader("verify", "--seeds=2", cwd=tmp_path)

    assert written.count("contracts.") == 3
    assert len(written.splitlines()) < 30
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_convention_and_a_mistake_on_one_line_are_told_apart(tour):
    variants = f"""
        with-a-half:
          hint: A half.
          forms: [{{units: ridge, replace: {{"+ {PENALTY}, ": "+ {PENALTY} / 2, ", "+ 2 * reg * W": "+ reg * W"}}}}]
        cubed:
          hint: Cubed.
          forms: [{{units: ridge, replace: {{"(W**2).sum(), ": "(W**3).sum(), "}}}}]
    """
    context = tour(RIDGE, variants=variants, accept="with-a-half")
    both = {PENALTY: "reg * (W**3).sum() / 2", "+ 2 * reg * W": "+ reg * W"}

    assert checks(run(context, changed(both)))["ridge.penalty"].diagnosis == "cubed"


def test_a_cap_lets_loop_free_code_have_a_limit(tour):
    chooser = changed({"    errors = X": "    np.choose(np.zeros(len(X), int), Y.T)\n    errors = X"})
    capped = RIDGE.replace("loop_free=True", "loop_free=True, cap={'C': 30}")
    looping = changed({"    errors = X": "    for column in Y.T:\n        column.sum()\n    errors = X"})

    assert checks(run(tour(RIDGE), chooser))["ridge.loop_free"].status != "passed"
    assert checks(run(tour(capped), chooser))["ridge.loop_free"].status == "passed"
    assert checks(run(tour(capped), looping))["ridge.loop_free"].diagnosis == "loop"


def test_a_new_type_of_check_is_one_new_file(tmp_path):
    new_type = """
from grader.checks import CheckType, Verdict


class Quiet(CheckType):
    def judge(self, check, observation, panel):
        is_quiet = all(outcome.values["loss"] < 1e6 for outcome in observation.outcomes)
        return Verdict("passed") if is_quiet else Verdict("failed", "Too loud.")
"""
    use = '''
from .quiet import Quiet

@ridge.check(Quiet(), kind="behaviour")
def quiet(loss, rng):
    """It is quiet."""
    return {"loss": loss(*regression(rng, 3, 4, 5).values(), 0)[0]}
'''
    write_course(tmp_path, RIDGE + use)
    (tmp_path / "assignments/tour/quiet.py").write_text(new_type)
    (tmp_path / "work").mkdir()
    (tmp_path / "work/net.py").write_text(NET.replace("return (errors**2)", "return 1e9 + (errors**2)"))

    assert "Too loud." in grader("grade", "work", "--rubric", "rubrics/tour.yaml", cwd=tmp_path).stdout


@pytest.mark.parametrize(
    ("body", "status", "is_paid"),
    [
        ("return 0.5 * (errors**2).sum() / len(errors), errors / len(errors)", "passed", True),
        (
            "return 0.5 * (errors**2).sum() / len(errors) + 1e-12 * (time.time_ns() % 999_983), errors / len(errors)",
            "failed",
            False,
        ),
        ("return 0.5 * (erors**2).sum() / len(errors), errors / len(errors)", "blocked", True),
        ("return 0.0, 0 * errors", "missing", False),
    ],
)
def test_the_manuals_type_of_check_works(tmp_path, body, status, is_paid):
    example = re.search(
        r"(?s)```py\n(from grader.checks import CheckType.*?)```", (ROOT / "docs/author.md").read_text("utf-8")
    )[1]
    use = '''
@assignment.units["squared"].check(Repeatable(), after=[assignment.units["squared"]["value"]], kind="behaviour")
def again(loss, rng):
    """It is repeatable."""
    return {"loss": loss(rng.randn(4, 3), rng.randn(4, 3))[0]}
'''
    new_assignment(tmp_path, "hw")
    with (tmp_path / "assignments/hw/checks.py").open("a", encoding="utf-8") as file:
        file.write(example + use)
    course = Course(tmp_path)
    with open_context(course.load("hw"), course.rubric(course.rubric_path("hw"))) as context:
        work = f"import time\ndef squared_loss(p, t):\n    errors = p - t\n    {body}\n"
        check = checks(run(context, {"loss.py": work}, finds_lines=True))["squared.again"]

    assert (check.status, check.score > 0) == (status, is_paid)


def declared(**terms):
    unit = Assignment("Title").unit("unit", "Title", "loss")
    settings = {"returns": ("loss", "dX"), "wrt": "X"} | terms
    contracts.loss(unit, inputs=lambda rng, N: {"X": rng.randn(N)}, **settings)
    return unit


def test_an_author_can_drop_rename_weigh_and_add_checks():
    unit = declared(checks={"value": None, "gradient": {"id": "slope", "weight": 7}, "more": {"title": "More."}})

    weights = {check.id: check.weight for check in unit.checks}
    assert weights == {"slope": 7, "more": 1, "numerical_gradient": 1, "unusual_inputs": 1}
    assert unit["numerical_gradient"].prerequisites == [unit["slope"]]


def test_an_author_can_drop_and_rename_mistakes():
    names = {variant.id for variant in declared(mistakes={"loss-sign": None, "missing-mean": "summed"}).variants}
    assert names == {"summed", "mean-twice", "gradient-left-zero", "gradient-sign"}


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ({"checks": {"gradiant": {"title": "Slope.", "weight": 9}}}, "Did you mean `gradient`"),
        ({"checks": {"valeu": 2}}, "has no check `valeu`"),
        ({"checks": {"value": {"wieght": 2}}}, "takes no `wieght`"),
        ({"checks": {"gradient": {"after": ["valeu"]}}}, "has no check `valeu`"),
        ({"mistakes": {"sign": None}}, "has no mistake `sign`"),
        ({"wrt": "W"}, "returns no `W`"),
        ({"returns": ("loss",)}, "a gradient for each"),
        ({"loopfree": True}, "takes no `loopfree`"),
        ({"loop_free": True, "cap": {"C": 30}}, "a cap needs one of the axes N"),
    ],
)
def test_a_misspelling_is_refused(terms, message):
    with pytest.raises((TypeError, ValueError), match=message):
        declared(**terms)


def test_a_judges_advice_is_shown_and_costs_nothing(tour):
    advising = """
from grader.checks import Advice

def judge(trial):
    yield Advice("A remark.")
    yield from trial.same_as_reference()

ridge = unit("ridge", "Ridge", "net.py:ridge")
contracts.loss(
    ridge, inputs=regression, returns=("loss", "dW"), wrt="W", penalty="reg", checks={"data_loss": {"judge": judge}}
)
"""
    result = run(tour(RIDGE.partition("ridge = ")[0] + advising), {"net.py": NET})

    assert checks(result)["ridge.data_loss"].advice == "A remark."
    assert result.score == 1


@pytest.mark.parametrize("tensors", [False, True], ids=["numpy", "torch"])
def test_noise_in_place_of_a_unit_runs_and_fails(tour, tensors):
    context = tour(tensors=tensors)
    for unit in context.units:
        wrappers = {unit.target.name: (partial(impostor, "noise", unit.target.method),)}
        found = statuses(run(context, context.loaded.solution, unit.id, wrappers=wrappers), unit.id)

        assert "failed" in found, unit.id
        assert "error" not in found, unit.id
