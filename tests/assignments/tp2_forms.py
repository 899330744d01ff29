"""Correct TP2 layers, written in other ways than the reference's."""

DROPOUT = """
import numpy as np

class Dropout:
    def __init__(self, drop_rate=0.2):
        self.drop_rate = drop_rate

    def forward(self, X, **kwargs):
        if kwargs.get("mode", "train") != "train":
            return X.copy()
        np.random.seed(kwargs.get("seed"))
        p, keep = self.drop_rate, 1 - self.drop_rate
        self.mask = {mask}
        return np.where(self.mask, X / keep, 0)

    def backward(self, dA, **kwargs):
        return dA if kwargs.get("mode") == "test" else dA * self.mask / (1 - self.drop_rate)
"""

SAMPLERS = [
    "np.random.rand(*X.shape) < keep",
    "np.random.rand(*X.shape) >= p",
    "np.random.binomial(1, keep, X.shape)",
    "np.random.default_rng(kwargs.get('seed')).choice(2, X.shape, p=[p, keep])",
    "np.random.permutation(X.size).reshape(X.shape) >= round(p * X.size)",
]

# A loop for every product, with no padded copy, in a helper that both passes share.
SCALAR_CONVOLUTION = """
import itertools

class Conv2DNaive(Conv2D):
    def products(self, X, H):
        for n, f, i, j, c, u, v in itertools.product(*map(range, H.shape + self.W.shape[1:])):
            y, x = i * self.stride[0] + u - self.pad[0], j * self.stride[1] + v - self.pad[1]
            if 0 <= y < X.shape[2] and 0 <= x < X.shape[3]:
                yield (n, f, i, j), (f, c, u, v), (n, c, y, x)

    def forward(self, X, **kwargs):
        sides = map(positions, X.shape[2:], self.W.shape[2:], self.pad, self.stride)
        H = np.zeros((len(X), len(self.W), *sides)) + self.b[:, None, None]
        for output, weight, pixel in self.products(X, H):
            H[output] += self.W[weight] * X[pixel]
        self.cache = {"X": X, "A": self.activation["forward"](H)}
        return self.cache["A"]

    def backward(self, dA, **kwargs):
        X = self.cache.pop("X")
        dA *= self.activation["backward"](self.cache.pop("A"))
        dX, self.dW = np.zeros_like(X), self.reg * self.W
        self.db = self.reg * self.b + np.einsum("nfij->f", dA)
        for output, weight, pixel in self.products(X, dA):
            dX[pixel] += self.W[weight] * dA[output]
            self.dW[weight] += X[pixel] * dA[output]
        return dX
"""

# In float32, with a loop over the filter's entries and none over the output.
SHIFTED_CONVOLUTION = """
class Conv2DNaive(Conv2D):
    def shifts(self, Z):
        (FH, FW), (s, t) = self.W.shape[2:], self.stride
        for u, v in np.ndindex(FH, FW):
            yield u, v, Z[:, :, u : Z.shape[2] - FH + u + 1 : s, v : Z.shape[3] - FW + v + 1 : t]

    def forward(self, X, **kwargs):
        self.Z = np.pad(X, [(0, 0), (0, 0), *zip(self.pad, self.pad)]).astype(np.float32)
        H = sum(np.einsum("ncij,fc->nfij", part, self.W[:, :, u, v]) for u, v, part in self.shifts(self.Z))
        self.H = (H + self.b[:, None, None]).astype(np.float32)
        return self.activation["forward"](self.H)

    def backward(self, dA, **kwargs):
        G, dZ = dA * self.activation["backward"](self.H), np.zeros_like(self.Z)
        self.dW, self.db = self.reg * self.W, self.reg * self.b + G.sum((0, 2, 3))
        for (u, v, part), (_, _, dpart) in zip(self.shifts(self.Z), self.shifts(dZ)):
            self.dW[:, :, u, v] += np.einsum("nfij,ncij->fc", G, part)
            dpart += np.einsum("nfij,fc->ncij", G, self.W[:, :, u, v])
        p, q = self.pad
        return dZ[:, :, p : -p or None, q : -q or None]
"""

# The whole batch at once, with a mask that gives the gradient to every entry of a tie.
MASKED_POOLING = """
class MaxPool2DNaive(MaxPool2D):
    def forward(self, X, **kwargs):
        (h, w), (s, t) = self.pooling, self.stride
        self.X = X
        self.windows = [
            [np.s_[:, :, y : y + h, x : x + w] for x in range(0, X.shape[3] - w + 1, t)]
            for y in range(0, X.shape[2] - h + 1, s)
        ]
        self.A = np.array([[X[each].max((2, 3)) for each in row] for row in self.windows]).transpose(2, 3, 0, 1)
        return self.A

    def backward(self, dA, **kwargs):
        dX = np.zeros_like(self.X)
        for i, row in enumerate(self.windows):
            for j, each in enumerate(row):
                dX[each] += (self.X[each] == self.A[:, :, i, j, None, None]) * dA[:, :, i, j, None, None]
        return dX
"""
