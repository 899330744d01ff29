"""The manual's further contracts, each on a reference and on the mistakes that only it can see."""

import contextlib
import functools
import re
from pathlib import Path

import pytest

from grader.authoring.reach import never_reached
from grader.authoring.verify import quick_problems
from grader.course.course import Course
from grader.grading.context import open_context
from tests.contracts.tour import write_course
from tests.support import ROOT, checks, diagnoses, edited, grader, run, share, statuses, write


def examples(page, heading):
    section = (ROOT / "docs" / page).read_text("utf-8").partition(heading)[2].partition("\n## ")[0]
    return "\n".join(re.findall(r"```python\n(.*?)```", section, re.DOTALL))


NUMPY = {"net.py": Path(__file__).with_name("modern.py.txt").read_text("utf-8")}
TORCH = {"net.py": Path(__file__).with_name("modern_torch.py.txt").read_text("utf-8")}
CHECKS = examples("contracts.md", "## What a contract tries") + examples("contracts.md", "## More contracts")
TORCH_CHECKS = examples("torch.md", "## Plain functions and optimizers")
PADDED, CROPPED = "return 3 * np.pad(x, ((0, 0), (pad, pad))), pad", "dout[:, pad : dout.shape[1] - pad]"


def course_of(root, source, reference):
    return write(write_course(root, source), {"reference/tour/net.py": reference["net.py"]})


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    with contextlib.ExitStack() as stack:

        @functools.cache
        def open_one(source=CHECKS, reference=NUMPY["net.py"]):
            course = Course(course_of(tmp_path_factory.mktemp("modern"), source, {"net.py": reference}))
            return stack.enter_context(open_context(course.load("tour"), course.rubric(course.rubric_path("tour"))))

        yield open_one


def changed(old, new, files=NUMPY):
    return edited(old, new, "net.py", files)


def faults(result):
    return [name for name, check in checks(result).items() if check.status != "passed"]


def test_the_reference_passes_the_starter_is_missing_and_no_sound_check_is_refused(opened):
    starter = run(opened(), opened().loaded.starter)

    assert starter.score == 0
    assert {check.status for name, check in checks(starter).items() if not name.startswith("descent.")} == {"missing"}
    assert list(quick_problems(opened(), 1)) == []


@pytest.mark.parametrize(
    ("old", "new", "check", "words"),
    [
        (CROPPED, "dout[:, pad:-pad]", "crop_backward.unusual_inputs", "Right with `pad=1`, wrong with `pad=0`."),
        ("dnext_h * h + dnext_c", "dnext_h * h", "cell_backward.dc", "`dc` is wrong"),
        ("dnext_c + dnext_h * cache[0]", "dnext_c", "cell_backward_short.dc", "`dc` is wrong"),
        ("keepdims=True) + eps)", "keepdims=True) + 1e-5)", "standardise.unusual_inputs", "wrong with `eps=0.3`"),
        ("x - x.mean(axis=-1,", "x - x.mean(axis=min(1, x.ndim - 1),", "standardise.unusual_inputs", "`lead=(2, 3)`"),
        ("centred = x - x", "x *= 2; eps *= 4; centred = x - x", "standardise.unusual_inputs", "do not change them"),
        ("0.1 * np.random.randn(D, C)", "np.random.randn(D, C)", "net.parameters", "standard deviation"),
        (" + self.reg * W,", ",", "net.unusual_inputs", "wrong with `reg=0.7`"),
        ("< self.keep)", "< 1)", "net.unusual_inputs", "should be random"),
        ("(X * mask).T @", "X.T @", "net.unusual_inputs", "not that of your loss"),
        ("    __radd__ = __add__\n", "", "value.with_a_number", "unsupported operand"),
        ("self.grad += upstream", "self.grad = upstream", "value.square", "grad"),
        (
            "grads[name] for name in params",
            "g for name, g in zip(params, grads.values())",
            "descent.unusual_inputs",
            "keys",
        ),
        ("prices.mean()", "prices.sum()", "mean_price.value", "`mean_price` is 15"),
    ],
)
def test_a_mistake_fails_the_check_that_is_about_it(opened, old, new, check, words):
    result = run(opened(), changed(old, new), check.partition(".")[0])

    assert faults(result)[0] == check
    assert words in checks(result)[check].message


def test_dropout_may_draw_in_another_order(opened):
    reordered = changed("np.random.rand(len(X), 40)", "np.random.rand(40, len(X)).T")
    assert statuses(run(opened(), reordered, "net")) == {"passed"}


def test_a_failure_that_needs_two_choices_is_narrowed_to_them(opened):
    both = changed("centred = x - x", "eps = eps + (eps > 0.1 and x.ndim > 2); centred = x - x")
    message = checks(run(opened(), both, "standardise"))["standardise.unusual_inputs"].message

    assert message.startswith("Right in the usual case, wrong with `lead=(2, 3)` + `eps=0.3`. ")


def test_the_exact_gradient_of_a_wrong_forward_pass_passes_every_check(opened):
    files = changed(CROPPED, CROPPED + " * 5", changed(PADDED, PADDED.replace("3 *", "15 *")))
    forward, backward = (run(opened(), files, name).units[-1] for name in ("crop_forward", "crop_backward"))

    assert share(forward) < 1
    assert {check.status for check in backward.checks} == {"passed"}


@pytest.mark.parametrize("gradient", ["dout[:, pad:-pad] * 5", "0 * " + CROPPED], ids=["at pad=0", "always"])
def test_a_wrong_forward_pass_does_not_excuse_a_wrong_gradient(opened, gradient):
    factor = "15 *" if "5" in gradient else "1 + 0 *"
    files = changed(CROPPED, gradient, changed(PADDED, PADDED.replace("3 *", factor)))

    assert "crop_backward.unusual_inputs" in faults(run(opened(), files, "crop_backward"))


def test_verify_refuses_a_reference_whose_gradient_is_wrong_in_one_scenario(opened):
    (problem,) = quick_problems(opened(CHECKS, changed(CROPPED, "dout[:, pad:-pad]")["net.py"]), 1)
    assert "with `N=7, D=5, pad=0`, the reference's `dx` is of shape (7, 0), for an input of shape (7, 5)" in problem


def test_nobody_is_charged_where_the_reference_raises_and_verify_says_so(opened):
    context = opened(CHECKS, changed("    centred = x - x", "    assert x.ndim < 3\n    centred = x - x")["net.py"])
    (problem,) = quick_problems(context, 1)

    assert "lead=(2, 3)" in problem
    assert "the reference raises `AssertionError" in problem
    assert statuses(run(context, NUMPY, "standardise")) == {"passed"}


def test_verify_names_the_lines_that_never_run_and_the_settings_that_never_vary(opened):
    reference = changed("    centred = x - x", "    if eps < 0:\n        eps = 0\n    centred = x - x")["net.py"]
    remarks = list(never_reached(opened(CHECKS.replace('vary={"pad": [0, 2]}', ""), reference)))

    assert [each.rpartition(": ")[2] for each in remarks if "Never run" in each] == ["`eps = 0`"]
    assert "Never varied: in `crop_forward`, `pad` is always `1`" in remarks
    assert not any("eps" in each for each in remarks if "Never varied" in each)


@pytest.mark.slow
def test_release_ships_no_faulty_reference_and_list_shows_what_is_varied(tmp_path):
    course_of(tmp_path, CHECKS, changed(CROPPED, "dout[:, pad:-pad]"))
    refused = grader("release", "tour", cwd=tmp_path)

    assert ("cannot go out" in refused.stderr, (tmp_path / "out").exists()) == (True, False)
    assert "varies: N=1, D=1, N=5, pad=0, pad=2, large values" in grader("list", "tour", cwd=tmp_path).stdout


@pytest.mark.slow
def test_the_statement_tells_all_that_may_occur(tmp_path):
    grader("release", "tour", "--out=handout", cwd=course_of(tmp_path, CHECKS, NUMPY))
    statement = (tmp_path / "handout/statement.en.html").read_text("utf-8")

    assert "<code>pad=0</code>" in statement
    assert "a second use before the backward pass" in statement


def test_a_starter_that_returns_a_placeholder_is_not_written(opened):
    gap = "    out = 7 + x\n    # BEGIN SOLUTION\n    out = centred = x - x"
    reference = changed("    # BEGIN SOLUTION\n    centred = x - x", gap)
    reference = changed("+ eps)\n    # END SOLUTION\n", "+ eps)\n    # END SOLUTION\n    return out\n", reference)
    context = opened(CHECKS, reference["net.py"])
    untouched = {"net.py": context.loaded.starter["net.py"].replace("raise NotImplementedError", "pass")}

    assert statuses(run(context, untouched, "standardise")) == {"missing"}
    assert "failed" in statuses(run(context, changed("7 + x", "8 + x", untouched), "standardise"))


@pytest.mark.slow
def test_torchs_references_are_verified(opened):
    assert list(quick_problems(opened(TORCH_CHECKS, TORCH["net.py"]), 1)) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "check", "diagnosis"),
    [
        ("left @ right.T", "left @ right.detach().T", "contrast.dright", "zeros"),
        ("    parameters = list(parameters)\n", "", "clip.unusual_inputs", "any-iterable"),
        ("min(1, limit / norm)", "limit / norm", "clip.unusual_inputs", "one-setting"),
        ('group["lr"] *', 'self.defaults["lr"] *', "momentum.unusual_inputs", "one-setting"),
        ("if each.grad is not None:", "if True:", "momentum.unusual_inputs", "one-setting"),
        ('* state["v"]\n', '* state["v"]\n                    return\n', "momentum.several_parameters", "zeros"),
    ],
)
def test_a_mistake_in_torch_fails_the_check_that_is_about_it(opened, old, new, check, diagnosis):
    result = run(opened(TORCH_CHECKS, TORCH["net.py"]), changed(old, new, TORCH), check.partition(".")[0])

    assert faults(result)[0] == check
    assert diagnoses(result) == {diagnosis}
