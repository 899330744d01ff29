"""An assignment that only states its contract catches these, with no word from its author."""

import pytest

from tests.contracts.tour import FENCES, net
from tests.support import checks, diagnoses, edited, run

ERRORS, AFFINE = "errors = X @ W - Y", "return x @ w + b, (x, w)"
MISTAKES = [
    ("ridge", ERRORS, "errors = (X @ W).clip(-15, 15) - Y", "large-values"),
    ("ridge", ERRORS, "errors = (X @ W).astype(X.dtype) - Y", "integer-values"),
    ("ridge", ERRORS, "errors = X @ (W.T if W.shape[1] == X.shape[1] else W) - Y", "equal-sizes"),
    ("ridge", ERRORS, "errors = (X @ W - Y).squeeze()", "one-sample"),
    ("ridge", ERRORS, "X = xp.where(X == 0, 1, X); " + ERRORS, "exact-zeros"),
    ("ridge", ERRORS, "X = X * (abs(X).max() > 0.1); " + ERRORS, "small-values"),
    ("drop_backward", "dout * self.mask", "dout.clip(-5, 5) * self.mask", "large-values"),
    ("fit", "choice(len(X)", "choice(len(X) - 1", "sample-never-drawn"),
]


@pytest.mark.parametrize(("unit", "old", "new", "cause"), MISTAKES, ids=[each[3] for each in MISTAKES])
def test_it_costs_one_small_check_and_is_named(tour, unit, old, new, cause):
    result = run(tour(), edited(old, new, "net.py", {"net.py": net()}), unit)

    assert diagnoses(result) == {cause}
    assert 0.8 < result.score < 1


def test_an_overflow_on_large_values_is_only_advice(tour):
    overflowing = "errors = (X @ W - Y) * (xp.exp(50 * X.max() - 50 * X.min()) / xp.exp(50 * X.max() - 50 * X.min()))"
    check = checks(run(tour(), edited(ERRORS, overflowing, "net.py", {"net.py": net()}), "ridge"))[
        "ridge.unusual_inputs"
    ]
    assert (check.status, "not finite" in check.advice) == ("passed", True)


def test_an_author_can_leave_a_kind_out(tour):
    context = tour(FENCES[0].replace('wrt="W"', 'wrt="W", unusual={"large-values": None}'))
    assert run(context, edited(*MISTAKES[0][1:3], "net.py", {"net.py": net()})).score == 1


@pytest.mark.parametrize(
    ("forbidden", "code"),
    [
        ("numpy.matmul", "errors = PRODUCT(X, W) - Y"),
        ("numpy.einsum", "errors = getattr(xp, 'ein' + 'sum')('ij,jk', X, W) - Y"),
        ("math.fsum", ERRORS + " + __import__('math').fsum([])"),
    ],
)
def test_numpys_functions_can_be_forbidden_too(tour, forbidden, code):
    context = tour(FENCES[0].replace('"net.py:ridge"', f'"net.py:ridge", forbid=["{forbidden}"]'))
    files = {"net.py": net() + "\nPRODUCT = xp.matmul\n"}

    assert run(context, files).score == 1
    assert diagnoses(run(context, edited(ERRORS, code, "net.py", files))) == {"forbidden-call"}
