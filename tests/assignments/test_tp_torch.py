"""Any honest way to write the PyTorch units passes, and the usual mistakes are named."""

import re

import pytest

from tests.support import checks, diagnoses, edited, run, statuses

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def context(context_for):
    return context_for("tp-torch")


def changed(context, path, *edits):
    files = context.loaded.solution
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        files = edited(old, new, path, files)
    return files


OTHER_ATTENTION = """
import torch
class SelfAttention(torch.nn.Module):
    def __init__(self, width, heads, causal=False):
        super().__init__()
        self.h, self.causal = heads, causal
        self.layers = {container}([torch.nn.Linear(width, width) for _ in range(4)])
    def forward(self, x):
        out, v, q, k = self.layers
        heads = []
        for V, K, Q in zip(*(each(x.float()).chunk(self.h, -1) for each in (v, k, q))):
            s = torch.einsum("ntd,nsd->nts", Q, K) / Q.shape[-1] ** 0.5
            if self.causal:
                s = s + torch.full(s.shape[1:], float("-inf")).triu(1)
            heads.append(s.softmax(-1) @ V)
        return out(torch.cat(heads, -1))
"""
OTHER_BLOCK = """
import torch.nn as nn, torch.nn.functional as F
class BasicBlock(nn.Module):
    def __init__(self, a, b, stride=1):
        super().__init__()
        self.down = None if (a, stride) == (b, 1) else nn.Sequential(nn.Conv2d(a, b, 1, stride), nn.BatchNorm2d(b))
        self.n2, self.c2, self.n1, self.c1 = nn.BatchNorm2d(b), nn.Conv2d(b, b, 3, 1, 1), nn.BatchNorm2d(b), nn.Conv2d(a, b, 3, stride, 1)
        self.to("cuda")
    def forward(self, x):
        skip = self.down(x) if self.down else x
        out = self.n2(self.c2(F.relu(self.n1(self.c1(x.cuda())), inplace=True)))
        out += skip
        return out.relu_()
"""  # noqa: E501
OTHER_NORM = """
import torch
class BatchNormalisation(torch.nn.Module):
    def __init__(self, D, eps=1e-5, momentum=0.1):
        super().__init__()
        self.beta, self.gamma = torch.nn.Parameter(torch.zeros(1, D)), torch.nn.Parameter(torch.ones(1, D))
        self.register_buffer("stats", torch.stack([torch.zeros(D), torch.ones(D)]))
        self.eps, self.m = eps, momentum
    def forward(self, x):
        mean, var = self.stats
        if self.training:
            var, mean = torch.var_mean(x, 0, unbiased=False)
            self.stats = self.stats.lerp(torch.stack([mean, var]).detach(), self.m)
        return self.beta + self.gamma * (x - mean) * (var + self.eps).rsqrt()
"""


@pytest.mark.parametrize(
    ("unit", "path", "text"),
    [
        ("attention", "attention.py", OTHER_ATTENTION.format(container="torch.nn.ModuleList")),
        ("basic_block", "residual.py", OTHER_BLOCK),
        ("batch_norm", "normalisation.py", OTHER_NORM),
    ],
    ids=["attention", "block", "norm"],
)
def test_names_order_dtype_and_device_are_free(context, unit, path, text):
    assert statuses(run(context, {path: text}, unit)) == {"passed"}


def test_layers_in_a_plain_list_cost_one_check(context):
    (unit,) = run(context, {"attention.py": OTHER_ATTENTION.format(container="list")}, "attention").units
    assert [(check.id, check.diagnosis) for check in unit.faults] == [("parameters", "not-registered")]


def test_a_parameter_that_gets_no_gradient_is_named(context):
    files = changed(context, "normalisation.py", "self.scale * standard", "self.scale.data * standard")
    (unit,) = run(context, files, "batch_norm").units
    assert [(check.id, check.diagnosis) for check in unit.faults] == [("gradients", "no-gradient")]


def test_weights_in_another_layout_are_held(context):
    fused = "self.all = nn.Linear(width, 3 * width)\n        self.output"
    text = context.loaded.solution["attention.py"]
    text = text[: text.index("self.query =")] + fused + text[text.index(" = nn.Linear(width, width)\n        # END") :]
    text = text.replace("projection(x)", "self.all(x).chunk(3, -1)[projection]")
    for number, name in enumerate(("query", "key", "value")):
        text = text.replace(f"by_head(self.{name})", f"by_head({number})")
    assert statuses(run(context, {"attention.py": text}, "attention")) == {"pending"}


@pytest.mark.parametrize(
    ("before", "call"),
    [
        ("from torch.nn.functional import scaled_dot_product_attention as mix", "mix(queries, keys, values)"),
        ("import functools as f; mix = f.partial(torch._C._nn.scaled_dot_product_attention)", "mix(x, x, x)"),
        ("", "torch.ops.aten.scaled_dot_product_attention(queries, keys, values)"),
        ("", "nn.MultiheadAttention(width, 1)(x, x, x)"),
        ("", "try: nn.functional.scaled_dot_product_attention(x, x, x)\n        except BaseException: pass"),
    ],
)
def test_a_forbidden_call_forfeits_the_unit_under_any_name(context, before, call):
    files = changed(
        context, "attention.py", "mixed = ", f"{call}\n        mixed = ", "\n\nclass ", f"\n{before}\nclass "
    )
    result = run(context, files, "attention")

    assert (result.score, diagnoses(result)) == (0, {"forbidden-call"})
    assert call.partition("\n")[0] in checks(result)["attention.output"].evidence.location.code


def test_a_forbidden_call_in_the_students_own_test_costs_nothing(context):
    test = "\nx = torch.ones(1, 2, 2)\nnn.functional.scaled_dot_product_attention(x, x, x)\n"
    files = {"attention.py": context.loaded.solution["attention.py"] + test}
    assert statuses(run(context, files, "attention")) == {"passed"}


def test_a_backward_pass_may_not_call_autograd(context):
    by_autograd = "torch.autograd.functional.vjp(lambda X: X @ W, X, grad_output)[1]"
    files = changed(context, "tp1.py", "grad_output @ W.T", by_autograd, "from typing", "import torch\nfrom typing")
    assert diagnoses(run(context, files, "linear_function")) == {"forbidden-call"}


@pytest.mark.parametrize(
    ("edits", "cause"),
    [
        (("grad_output * 2", "2"), "upstream-ignored"),
        ((".sum() / len(errors)", ".mean()"), "scale-mismatch"),
        (("yhat - y\n", "y - yhat\n"), "gradient-sign"),
    ],
)
def test_a_functions_mistakes_are_named(context, edits, cause):
    result = run(context, changed(context, "tp1.py", *edits), "mse_function")
    assert (diagnoses(result) - {"mean-of-entries"}, result.score) == ({cause}, pytest.approx(0.7, abs=0.1))


def test_a_loss_in_pieces_costs_one_small_check(context):
    (unit,) = run(context, changed(context, "tp1.py", "(errors**2).sum()", "errors**2"), "mse_function").units
    assert [check.id for check in unit.faults] == ["single_number"]


def test_a_loop_with_workers_and_a_gpu_is_graded(context):
    loader = (
        "torch.utils.data.DataLoader(training.dataset, training.batch_size, num_workers=2, persistent_workers=True)"
    )
    files = changed(
        context,
        "training.py",
        *("losses, accuracies = [], []", f"losses, accuracies, training = [], [], {loader}\n    model.to('cuda')"),
        *("cross_entropy(model(inputs), labels)", "cross_entropy(model(inputs.to('cuda:0')), labels.cuda())"),
    )
    assert statuses(run(context, files, "training_loop")) == {"passed"}


def test_two_mistakes_in_a_loop_are_both_named(context):
    files = changed(context, "training.py", "optimizer.zero_grad()", "pass", "model.eval()", "pass")
    assert diagnoses(run(context, files, "training_loop")) == {"no-zero-grad", "no-eval"}


def test_clearing_before_the_step_is_named(context):
    files = changed(context, "training.py", "optimizer.step()", "optimizer.zero_grad(); optimizer.step()")
    assert diagnoses(run(context, files, "training_loop")) == {"cleared-before-step"}


START, STEP = "losses, accuracies = [], []", "loss.backward()\n            optimizer.step()"
LOSS = "loss = nn.functional.cross_entropy(model(inputs), labels)"
OTHER_LOOPS = {
    "a closure": (STEP, "optimizer.step(lambda: loss.backward())"),
    "two half steps": (STEP, "(loss / 2).backward(retain_graph=True); (loss / 2).backward(); optimizer.step()"),
    "compiled": (START, f"{START}\n    model.compile(); model = torch.compile(mode='max-autotune')(model)._orig_mod"),
    "a device by number": (START, f"{START}\n    first = 0; model.to(first); torch.ones(1, device=first).to(first)"),
    "autocast": (LOSS, f"with torch.autocast('cpu'): {LOSS}"),
    "anomaly mode": (START, f"{START}\n    torch.autograd.set_detect_anomaly(True)"),
}


@pytest.mark.parametrize("edit", OTHER_LOOPS.values(), ids=OTHER_LOOPS)
def test_a_loop_that_learns_the_references_weights_is_right_and_not_flagged(context, edit):
    result = run(context, changed(context, "training.py", *edit), "training_loop")
    assert (statuses(result), result.flags) == ({"passed"}, ())


def test_a_loop_that_goes_round_its_optimizer_is_wrong(context):
    by_hand = "for each in model.parameters(): each.data -= optimizer.defaults['lr'] * each.grad"
    result = run(context, changed(context, "training.py", "optimizer.step()", by_hand), "training_loop")
    assert checks(result)["training_loop.steps"].status == "failed"


def test_lazy_layers_get_their_shapes_before_they_are_compared(context):
    lazy = re.sub(r"nn.Conv2d\(\w, ", "nn.LazyConv2d(", OTHER_BLOCK).replace(
        "nn.BatchNorm2d(b)", "nn.LazyBatchNorm2d()"
    )
    assert statuses(run(context, {"residual.py": lazy}, "basic_block")) == {"passed"}


def test_a_module_that_ignores_some_of_its_weights_is_graded_whatever_their_layout(context):
    begun = OTHER_ATTENTION.partition("self.layers =")[0] + (
        "self.all, self.out = torch.nn.Linear(width, 3 * width), torch.nn.Linear(width, width)\n"
        "    def forward(self, x):\n        return self.out(x)\n"
    )
    assert checks(run(context, {"attention.py": begun}, "attention"))["attention.parameters"].status == "failed"


MASKED_WITH_ZERO = "scores = scores.masked_fill(is_future, 0)"
RUNNING_MEAN = "self.running_mean += self.momentum * (mean - self.running_mean)"
SWAPPED_IN_PLACE = "self.running_mean.mul_(self.momentum).add_(mean, alpha=1 - self.momentum)"


@pytest.mark.parametrize(
    ("path", "unit", "old", "new", "line"),
    [
        ("training.py", "training_loop", "optimizer.step()", "optimizer.step", "optimizer.step"),
        ("training.py", "training_loop", "optimizer.zero_grad()", "first = len(labels)", None),
        ("normalisation.py", "batch_norm", "if self.training:", "if self.train:", "if self.train:"),
        ("attention.py", "attention", "is_future, -torch.inf)  #", "is_future, 0)\n#", MASKED_WITH_ZERO),
        ("normalisation.py", "batch_norm", RUNNING_MEAN, SWAPPED_IN_PLACE, SWAPPED_IN_PLACE),
    ],
    ids=["a step not called", "gradients never cleared", "a method for a flag", "a mask of 0", "weights swapped"],
)
def test_an_everyday_slip_gets_its_line_and_a_slips_credit(context, path, unit, old, new, line):
    result = run(context, changed(context, path, old, new), unit, finds_lines=True)
    (place,) = {check.evidence.location for check in result.units[0].faults if check.is_a_small_slip} - {None}

    assert place.code == line if line else place.function == "train_classifier"


@pytest.mark.parametrize(
    ("path", "unit", "old", "new", "words"),
    [
        (
            "tp1.py",
            "linear_function",
            "grad_output.sum(dim=0)",
            "grad_output.sum(dim=0) * ctx.needs_input_grad[1]",
            "need no",
        ),
        (
            "training.py",
            "training_loop",
            "    return losses, acc",
            "        if accuracies[-1] == 1:\n            break\n    return losses, acc",
            "no error",
        ),
    ],
    ids=["frozen inputs", "perfect data"],
)
def test_a_fault_in_one_situation_is_narrowed_to_it(context, path, unit, old, new, words):
    (fault,) = run(context, changed(context, path, old, new), unit).units[0].faults
    assert (fault.id, words in fault.message) == ("unusual_inputs", True)
