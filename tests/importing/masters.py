"""Masters to import, and what tests do with the courses that come of them."""

import json

from tests.support import grader, markdown, notebook, read_json, write


def code(text, **roles):
    metadata = {"nbgrader": roles} if roles else {}
    return {"cell_type": "code", "metadata": metadata, "outputs": [], "execution_count": None, "source": text}


def raw(text):
    return {"cell_type": "raw", "metadata": {}, "source": text}


def showing(text, shown):
    result = {"output_type": "execute_result", "data": {"text/plain": shown}, "metadata": {}, "execution_count": 1}
    return code(text) | {"outputs": [result]}


def texts(notebook_text):
    return ["".join(cell["source"]) for cell in json.loads(notebook_text)["cells"]]


class Imported:
    """A folder that holds a master, and the course that `grader import` made there."""

    def __init__(self, folder, files, *arguments):
        self.folder, self.files, self._arguments = write(folder, files), files, arguments
        self.said = self.again()

    def again(self):
        return self.run("import", *self._arguments, "--id", "hw")

    def run(self, *arguments):
        done = grader(*arguments, cwd=self.folder)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def text(self, path):
        return (self.folder / path).read_text("utf-8")

    def changed(self, path, *edits):
        text = self.files[path]
        for old, new in zip(edits[::2], edits[1::2], strict=True):
            assert old in text
            text = text.replace(old, new)
        return {path: text}

    def result(self, files, work):
        self.run("grade", write(work / "handin", files), "--assignment", "hw", "--out", work / "out")
        return read_json(work / "out/result.json")

    def shares(self, files, work):
        units = (unit for unit in self.result(files, work)["units"] if unit["score"] is not None)
        return {unit["id"]: unit["score"] / unit["max_score"] for unit in units}


LAYERS = '''import numpy as np


def pad_forward(x, param):
    """x: an array of shape (N, D). Put `pad` zeros on each side, and scale by `gain`."""
    out = None
    # *****START OF YOUR CODE (DO NOT DELETE/MODIFY THIS LINE)*****
    out = param["gain"] * np.pad(x, ((0, 0), (param["pad"], param["pad"])))
    # *****END OF YOUR CODE (DO NOT DELETE/MODIFY THIS LINE)*****
    cache = param
    return out, cache


def pad_backward(dout, cache):
    ### START CODE HERE ###
    dx = cache["gain"] * dout[:, cache["pad"] : dout.shape[1] - cache["pad"]]
    ### END CODE HERE ###
    return dx


def standardise(x, eps=1e-8):
    ### BEGIN YOUR SOLUTION
    return (x - x.mean(axis=0)) / np.sqrt(x.var(axis=0) + eps)
    ### END YOUR SOLUTION


def rectify(x):
    ### BEGIN YOUR SOLUTION
    return np.maximum(x, 0)
    ### END YOUR SOLUTION


def drop_forward(x, keep):
    ### BEGIN YOUR SOLUTION
    cache = (np.random.rand(*x.shape) < keep) / keep
    out = x * cache
    ### END YOUR SOLUTION
    return out, cache


def drop_backward(dout, cache):
    ### BEGIN YOUR SOLUTION
    return dout * cache
    ### END YOUR SOLUTION


def first_weights(rows):
    ### BEGIN YOUR SOLUTION
    return np.zeros((rows, 2))
    ### END YOUR SOLUTION


def main_axis(x):
    ### BEGIN YOUR SOLUTION
    return np.linalg.eigh(x.T @ x)[1][:, -1]
    ### END YOUR SOLUTION


def degrees(graph):
    ### BEGIN YOUR SOLUTION
    return graph.sum(axis=0)
    ### END YOUR SOLUTION


def never_called(x):
    ### BEGIN YOUR SOLUTION
    return x + 1
    ### END YOUR SOLUTION
'''
PRINTING = notebook(
    "import numpy as np\nfrom layers import *\nimport a_library_that_nobody_has",
    "images = np.load('a data set that was never downloaded.npy')",
    "while True:\n    np.ones(10).sum()",
    "out, cache = pad_forward(np.random.randn(4, 4), {'pad': 1, 'gain': 2.0})\nprint(pad_backward(out, cache))",
    "print(standardise(np.random.randn(6, 3)), rectify(np.array([[1, 2, 3], [4, 5, 6]])), first_weights(3))",
    "out, cache = drop_forward(np.random.randn(50, 40), 0.8)\nprint(drop_backward(out, cache).mean())",
    "assert np.allclose(abs(main_axis(np.diag([1.0, 3.0]))), [0, 1])",
    "assert rectify(np.array([-1.0]))[0] == 7",
    "print(degrees(np.array([[0, 1, 1], [1, 0, 0], [1, 0, 0.0]])))",
    "this cell is a scrap",
)

OTTER = notebook(
    raw("# ASSIGNMENT CONFIG\ngenerate: true"),
    code("import numpy as np\nheights = np.loadtxt('data/heights.txt')"),
    raw("# BEGIN QUESTION\nname: q1\npoints: 3"),
    markdown("## The mean"),
    raw("# BEGIN SOLUTION"),
    code("mean_height = heights.sum() / len(heights) # SOLUTION"),
    raw("# END SOLUTION"),
    raw("# BEGIN TESTS"),
    showing("bool(heights.min() - 50 < mean_height < heights.max() + 50)", "True"),
    showing("# HIDDEN\nround(float(mean_height), 1)", "171.5"),
    raw("# END TESTS"),
    raw("# END QUESTION"),
    raw("# BEGIN QUESTION\nname: q2\nmanual: true\npoints: 2"),
    markdown("## The median"),
    raw("# BEGIN SOLUTION"),
    markdown("One very tall person moves it no further than one who is slightly tall."),
    raw("# END SOLUTION"),
    raw("# END QUESTION"),
)

STACK = """from engine import Number


class Stack:
    def __init__(self):
        self.items = []

    def push(self, value):
        # FILL IN
        self.items.append(Number(value).doubled())
        # DONE
"""
ENGINE = """class Number:
    def __init__(self, value):
        self.value = value

    def doubled(self):
        # FILL IN
        the_value_taken_twice = self.value + self.value
        return the_value_taken_twice
        # DONE
"""
APPLICATION = """from stack import Stack


def filled():
    # FILL IN
    (stack := Stack()).push(2)
    return stack
    # DONE
"""
STACK_TESTS = """import unittest

import pytest
from application import filled
from stack import Stack


@pytest.mark.parametrize("value", [1, 5])
def test_push(value):
    (stack := Stack()).push(value)
    assert stack.items == [2 * value]


def test_application():
    assert filled().items == [4]


class Order(unittest.TestCase):
    def test_order(self):
        stack = Stack()
        stack.push(1)
        stack.push(2)
        self.assertEqual(stack.items, [2, 4])
"""

NETWORKS = """import torch
from torch import nn


def block(width, slope=0.2):
    # BEGIN SOLUTION
    return nn.Sequential(nn.Linear(width, 2 * width), nn.LeakyReLU(slope))
    # END SOLUTION


def shifted(x: "... length", positions: "... length"):
    # BEGIN SOLUTION
    return x * positions
    # END SOLUTION


if __name__ == "__main__":
    assert block(3)(torch.randn(5, 3)).shape == (5, 6)
    print(shifted(torch.randn(2, 4), torch.arange(4)))
"""

CLASSES = """import numpy as np


class Dense:
    'self.W is the weights, and self.dW their gradient.'

    def __init__(self, n_in, n_out):
        # BEGIN SOLUTION
        self.W = np.random.randn(n_in, n_out)
        # END SOLUTION

    def forward(self, x):
        # BEGIN SOLUTION
        self.kept = x
        return x @ self.W
        # END SOLUTION

    def backward(self, dout):
        # BEGIN SOLUTION
        self.dW = self.kept.T @ dout
        return dout @ self.W.T
        # END SOLUTION


class Drop:
    def __init__(self, p=0.5):
        self.p, self.training = p, True

    def forward(self, x):
        # BEGIN SOLUTION
        self.mask = (np.random.rand(*x.shape) > self.p) / (1 - self.p) if self.training else 1
        return x * self.mask
        # END SOLUTION

    def backward(self, dout):
        return dout * self.mask  # SOLUTION


if __name__ == "__main__":
    for layer in (Dense(3, 2), Drop()):
        print(layer.backward(layer.forward(np.random.randn(4, 3))))
"""

CHAINED = notebook(
    "import numpy as np",
    markdown("## First weights (2 points)"),
    "def start(n_in, n_out, rng):\n    # SOLUTION\n"
    "    return rng.standard_normal((n_in, n_out)) / np.sqrt(n_in)\n    # END SOLUTION",
    "print(start(3, 2, np.random.default_rng(0)))",
    markdown("## Both passes [4 pts]"),
    "def forward(X, W):\n    return np.maximum(X @ W, 0)  # SOLUTION",
    "def backward(X, W, H):\n    return X.T @ (H > 0)  # SOLUTION",
    "X, W = np.random.randn(6, 3), np.random.randn(3, 2)\nassert backward(X, W, forward(X, W)).shape == W.shape",
    "def step(h):\n    return np.tanh(h), (h, 1)  # SOLUTION",
    "def unstep(dout, saved):\n    return dout / np.cosh(saved[0]) ** 2  # SOLUTION",
    "out, kept = step(X)\nprint(unstep(out, kept))",
    "for _ in range(3):\n    W = W - backward(X, W, forward(X, W))  # SOLUTION",
    markdown("## Why (3 points)"),
    markdown("**Solution:** Because of the symmetry."),
    "best_rate = 0.1  # SOLUTION",
)
