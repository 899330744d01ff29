"""Correct solutions of TP1's vectorized units, each written as some student might: with loops, or without.

A form is the reference with a few lines replaced, as a variant is.
"""

from grader.checks.mistakes import Variant
from grader.grading.context import Context
from grader.grading.pipeline import grade
from grader.results import CheckResult
from grader.running.variants import apply_variants
from grader.submission.files import Files

PICK = "np.log(normalisers).sum() - scores[rows, y].sum()"
MINUS_ONE = "dscores[rows, y] -= 1"
PRODUCT = "total_gradient = X.T @ dscores"
SCORES = "scores = X @ W"
EXP = "np.exp(scores)"
SQUARES = "np.sum(W**2)"
P = "(exponentials / normalisers)"

ENCODER = """from sklearn.preprocessing import OneHotEncoder
encoder = OneHotEncoder(categories=[np.arange(W.shape[1])], sparse_output=False)
dscores -= encoder.fit_transform(y[:, None])"""

SOFTMAX_FREE = {
    "as-is": {},
    "diagonal": {PICK: f"-np.log({P}[:, y].diagonal()).sum()"},
    "trace-of-log": {PICK: f"-np.trace(np.log({P}[:, y]))"},
    "one-hot-product": {PICK: f"-np.trace(np.eye(W.shape[1])[y] @ np.log({P}).T)"},
    "one-hot-encoder": {
        MINUS_ONE: ENCODER,
    },
    "trace-penalty": {SQUARES: "np.trace(W @ W.T)"},
    "range-index": {"np.arange(N)": "range(N)"},
    "list-index": {"np.arange(N)": "list(range(N))"},
    "eye": {MINUS_ONE: "dscores -= np.eye(W.shape[1])[y]"},
    "einsum": {PRODUCT: "total_gradient = np.einsum('nd,nc->dc', X, dscores)"},
    "broadcast": {PRODUCT: "total_gradient = (X[:, :, None] * dscores[:, None, :]).sum(0)"},
    "add-at": {MINUS_ONE: "np.add.at(dscores, (rows, y), -1)"},
    "take-along": {"scores[rows, y].sum()": "np.take_along_axis(scores, y[:, None], 1).sum()"},
    "matrix": {PRODUCT: "total_gradient = np.matrix(X).T * np.matrix(dscores)"},
    "float32": {SCORES: "scores = X.astype(np.float32) @ W.astype(np.float32)"},
    "debug-print": {SCORES: f"{SCORES}\nprint(X, W, f'scores: {{scores}}')"},
    "dead-loop": {SCORES: f"{SCORES}\nif reg < 0:\n    for i in range(N):\n        print(i)"},
    "loop-over-arguments": {SCORES: f"for array in (X, W, y):\n    assert np.isfinite(array).all()\n{SCORES}"},
    "scipy": {"exponentials / normalisers": "__import__('scipy.special').special.softmax(scores, axis=1)"},
    "two-argument-max": {"N = len(X)": "N = max(len(X), 1)"},
    "branch-on-size": {SCORES: f"{SCORES}\nif N > 100:\n    scores = scores + 0"},
    "torch": {EXP: "torch.from_numpy(scores).exp().numpy()", SCORES: f"import torch\n{SCORES}"},
}
HINGE_FREE = {
    "as-is": {},
    "diagonal": {"scores[rows, predicted] - scores[rows, y]": "np.diag(scores[:, predicted]) - np.diag(scores[:, y])"},
    "one-hot-encoder": {
        MINUS_ONE: ENCODER,
    },
    "argsort": {"scores.argmax(axis=1)": "np.argsort(scores)[:, -1]"},
    "add-at": {
        PRODUCT: "total_gradient = np.zeros(W.shape)\n"
        "np.add.at(total_gradient.T, predicted, X)\nnp.add.at(total_gradient.T, y, -X)"
    },
    "masks": {
        PRODUCT: "classes = np.arange(W.shape[1])\n"
        "total_gradient = X.T @ (1.0 * (classes == predicted[:, None]) - (classes == y[:, None]))"
    },
}

SOFTMAX_LOOPS = {
    "per-sample": {SCORES: f"return softmax_ce_naive_forward_backward(X, W, y, reg)\n{SCORES}"},
    "one-line": {MINUS_ONE: "for i in range(N):\n    dscores[i, y[i]] -= 1"},
    "while": {MINUS_ONE: "i = 0\nwhile i < N:\n    dscores[i, y[i]] -= 1\n    i += 1"},
    "comprehension": {SCORES: "scores = np.array([x @ W for x in X])"},
    "generator": {"scores[rows, y].sum()": "sum(scores[i, y[i]] for i in rows)"},
    "builtin-sum": {"scores[rows, y].sum()": "sum(scores[rows, y])"},
    "nested-builtin-sum": {SQUARES: "sum(sum(W**2))"},
    "map": {SCORES: "scores = np.array(list(map(W.T.dot, X)))"},
    "vectorize": {EXP: "np.vectorize(__import__('math').exp)(scores)"},
    "frompyfunc": {EXP: "np.frompyfunc(__import__('math').exp, 1, 1)(scores).astype(float)"},
    "apply-along-axis": {SCORES: "scores = np.apply_along_axis(W.T.dot, 1, X)"},
    "reduce": {"scores[rows, y].sum()": "__import__('functools').reduce(np.add, scores[rows, y])"},
    "fsum": {"scores[rows, y].sum()": "__import__('math').fsum(scores[rows, y].tolist())"},
    "over-classes": {MINUS_ONE: "for c in range(W.shape[1]):\n    dscores[:, c] -= y == c"},
    "over-features": {PRODUCT: "total_gradient = np.array([column @ dscores for column in X.T])"},
    "chunks": {SCORES: "scores = np.vstack([X[i : i + 128] @ W for i in range(0, N, 128)])"},
    "objects": {PRODUCT: "boxed = X.astype(object)\ntotal_gradient = (boxed.T @ dscores).astype(float)"},
    "exec": {MINUS_ONE: "exec('for i in range(N): dscores[i, y[i]] -= 1', globals(), locals())"},
    "recursion": {
        "scores[rows, y].sum()": "total(scores[rows, y])",
        SCORES: "def total(v):\n"
        f"    return v[0] if len(v) == 1 else total(v[: len(v) // 2]) + total(v[len(v) // 2 :])\n{SCORES}",
    },
    "tensor-apply": {
        EXP: "torch.tensor(scores).apply_(math.exp).numpy()",
        SCORES: f"import math, torch\n{SCORES}",
    },
}
HINGE_LOOPS = {
    "per-sample": {SCORES: f"return hinge_naive_forward_backward(X, W, y, reg)\n{SCORES}"},
    "gradient-loop": {
        PRODUCT: "total_gradient = np.zeros(W.shape)\nfor x, j, t in zip(X, predicted, y):\n"
        "    total_gradient[:, j] += x\n    total_gradient[:, t] -= x"
    },
    "builtin-max": {"N = len(X)": "N = len(X)\nassert max(y) < W.shape[1]"},
    "unique-labels": {MINUS_ONE: "for c in np.unique(y):\n    dscores[y == c, c] -= 1"},
}

FREE = {
    "softmax_vec": SOFTMAX_FREE,
    "hinge_vec": HINGE_FREE,
    "dense_forward": {"as-is": {}, "tile": {"+ self.b": "+ np.tile(self.b, (len(X), 1))"}},
    "dense_backward": {"as-is": {}, "ones": {"dH.sum(axis=0)": "np.ones(len(X)) @ np.eye(len(X)) @ dH"}},
    "cross_entropy": {
        "as-is": {},
        "trace-of-log": {
            "np.log(normalisers).sum() - shifted[rows, t].sum()": "-np.trace(np.log(probabilities[:, t]))"
        },
    },
}
LOOPING = {
    "softmax_vec": SOFTMAX_LOOPS,
    "hinge_vec": HINGE_LOOPS,
    "dense_forward": {"per-sample": {"X @ self.W + self.b": "np.array([x @ self.W + self.b for x in X])"}},
    "dense_backward": {"per-sample": {"X.T @ dH": "sum(np.outer(x, d) for x, d in zip(X, dH))"}},
    "cross_entropy": {
        "per-sample": {
            "probabilities = exponentials / normalisers": "probabilities = np.array(\n"
            "    [np.exp(s - s.max()) / np.exp(s - s.max()).sum() for s in scores]\n)"
        }
    },
}


def as_variants(forms: dict[str, dict[str, dict[str, str]]]) -> list[Variant]:
    return [
        Variant(name, "", unit=unit, form=0, replace=edits, place=name)
        for unit, named in forms.items()
        for name, edits in named.items()
    ]


def loop_verdict(context: Context, form: Variant) -> CheckResult:
    files = apply_variants(context.loaded.solution, context.loaded.assignment, [form])
    (unit,) = grade(context, Files.of(files), form.id, only=[form.unit]).units
    if wrong := [check for check in unit.faults if check.kind != "vectorization"]:
        raise AssertionError(f"{form.unit}/{form.id} is not correct: {wrong[0].message}")
    return next(check for check in unit.checks if check.kind == "vectorization")
