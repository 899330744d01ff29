"""A backward pass is judged on its own merits, whatever is wrong with the forward pass."""

import pytest

from tests.support import DENSE, checks, edited, run, share, statuses

RETURN = 'return self.activation["forward"](H)'
NO_BIAS = ("X @ self.W + self.b", "X @ self.W")


def dense(context, *edits):
    files = context.loaded.solution
    for old, new in edits:
        files = edited(old, new, DENSE, files)
    return run(context, files, "dense_backward")


@pytest.mark.parametrize("ending", ["return self.activation(H)", "return None", "return H", "return H.ravel()"])
def test_a_right_backward_pass_earns_everything_beside_a_wrong_forward_pass(context, ending):
    assert share(dense(context, (RETURN, ending))) == 1


def test_a_wrong_backward_pass_cannot_shelter_behind_a_slip_in_the_forward_pass(context):
    noise = ("return dH @ self.W.T", "return np.random.randn(*X.shape)")
    both = dense(context, NO_BIAS, noise)

    assert checks(both)["dense_backward.input_gradient"].status == "failed"
    assert share(both) == share(dense(context, noise)) <= context.rubric.caps.other + 0.005


def test_a_backward_pass_that_cannot_run_is_blocked(context):
    result = dense(context, ("H = X @ self.W + self.b", "H = X @ self.W + self.bias"))
    assert (result.score, "blocked" in statuses(result)) == (0, True)
