"""Counting, copying and toys change nothing for the code that they measure."""

from collections import namedtuple

import numpy as np
import pytest
import torch

from grader.sandbox.child.subject import CallLog, Subject
from tests.support import DENSE, appended, checks, edited, in_softmax, run, share

Cache = namedtuple("Cache", "x mask")
CLASSIFIER, MODEL = "model/LinearClassifier.py", "model/Model.py"


def subject(function, log):
    return Subject(function, function.__name__, log)


@pytest.mark.parametrize(
    "cache",
    [
        Cache(np.ones(2), None),
        {"x": torch.ones(2, dtype=torch.float64, requires_grad=True)},
        torch.ones(2, dtype=torch.bfloat16),
        np.ma.masked_array([1.0, 2.0], [True, False]),
        [[1.0, 2.0], [3.0, np.nan]],
    ],
    ids=lambda cache: type(cache).__name__,
)
@pytest.mark.parametrize("tensors", [False, True])
def test_a_cache_reaches_the_backward_pass_untouched(cache, tensors):
    log, received = CallLog("", tensors, "plain"), []
    _output, kept = subject(lambda: (np.zeros(2), cache), log)()

    subject(received.append, log)(kept)

    assert received[0] is cache


def test_what_a_probe_changes_goes_in_changed_and_an_update_in_place_is_seen():
    log = CallLog("", False, "plain")
    state = subject(lambda: {"t": 0}, log)()
    step = subject(lambda given: given.update(t=given["t"] + 1), log)

    step(state)
    assert state == {"t": 1}
    state["t"] = 10
    step(state)
    assert state == {"t": 11}


def test_while_loops_are_counted_a_library_sees_the_real_functions(context):
    library = "import inspect, itertools\nassert isinstance(dict(inspect.getmembers(itertools))['accumulate'], type)"
    result = run(context, in_softmax(f"{library}\nsum(X)"), "softmax_vec")  # a count without its hooks would miss `sum`
    assert checks(result)["softmax_vec.loop_free"].diagnosis == "loop"


@pytest.mark.parametrize(
    ("setup", "use"),
    [
        ("from functools import reduce as fold", "fold(np.add, X)"),
        ("import math\nexp = np.frompyfunc(math.exp, 1, 1)", "np.array(exp(X), float)"),
        ("import math\nexp = np.vectorize(math.exp)", "exp(X)"),
    ],
)
def test_a_loop_is_counted_under_a_name_that_was_bound_earlier(context, setup, use):
    result = run(context, appended(setup, files=in_softmax(use)), "softmax_vec")
    assert checks(result)["softmax_vec.loop_free"].diagnosis == "loop"


@pytest.mark.parametrize(
    "extra",
    [
        "print(self.forward_backward_function.__name__)",
        "self.forward_backward(X, y, reg)",
        "self.forward_backward(X[:25], y[:25], 0)",
    ],
)
def test_a_toy_loss_is_a_named_function_and_tolerates_calls_that_only_watch(context, extra):
    solution, update = context.loaded.solution, "self.W -= learning_rate * dW"
    for new in (f"{extra}; {update}", f"{update}; {extra}"):
        assert share(run(context, edited(update, new, CLASSIFIER, solution), "linear_classifier")) == 1


def test_a_toy_layer_is_the_students_own_kind_and_what_it_lacks_is_held_unless_misspelt(context):
    def solver_with(line):
        files = edited("layer.reg = reg", f"layer.reg = reg; {line}", MODEL, context.loaded.solution)
        files = edited("self.reset()", "self.reset(); self.frozen = False", DENSE, files)
        return run(context, files, "solver")

    assert share(solver_with("from layers.Dense import Dense; assert isinstance(layer, Dense)")) == 1
    assert share(solver_with("layer.W.shape[1]")) == 1
    for lacking in ("layer.frozen", "layer.cache[1]", "__import__('pickle').dumps(layer)"):
        assert "only with the grader's stand-in" in solver_with(lacking).flags[0].detail
    assert solver_with("layer.frozzen").score == 0


def test_a_toy_model_takes_arguments_under_the_students_names(context_for):
    context = context_for("as-tp1")
    files = {path: text.replace("epsilon", "rate") for path, text in context.loaded.solution.items()}
    files = edited("model.update_parameters(rate)", "model.update_parameters(rate=rate)", "descent.py", files)
    files = edited("    model.zero_grad()", "    assert isinstance(loss, Loss); model.zero_grad()", "descent.py", files)
    assert share(run(context, files, "descent_batch")) == 1


@pytest.mark.parametrize(
    ("addition", "old", "new", "score"),
    [
        ("__call__ = forward", "loss.forward(", "loss(", 0.5),
        ("", "float(value)", "float(value.sum() / len(x))", 0.5),
        ("def value(self, y, p):\n        return MSE.forward(self, y, p)", "loss.forward(", "loss.value(", None),
        ("", "model.update_parameters(", "model.backward(", 0),
    ],
)
def test_what_a_descent_does_with_its_own_classes(context_for, addition, old, new, score):
    context = context_for("as-tp1")
    files = edited(
        "\nclass PerceptronLoss", f"    {addition}\nclass PerceptronLoss", "losses.py", context.loaded.solution
    )
    assert run(context, edited(old, new, "descent.py", files), "descent_batch").score == score


def test_a_backward_pass_may_free_its_cache(context):
    files = edited("X, H = self.cache", "(X, H), self.cache = self.cache, None", DENSE, context.loaded.solution)
    assert share(run(context, files, "dense_backward")) == 1
