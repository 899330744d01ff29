import numpy as np

from utils.activations import get_activation


class Dense:
    def __init__(self, dim_input=3072, dim_output=10, weight_scale=1e-4, activation="identity"):
        self.W = weight_scale * np.random.randn(dim_input, dim_output)
        self.b = np.zeros(dim_output)
        self.dW, self.db, self.reg = 0, 0, 0.0
        self.activation = get_activation(activation)

    def forward(self, X, **kwargs):
        self.cache = {"X": X, "H": X.dot(self.W) + self.b}
        return self.activation["forward"](self.cache["H"])

    def backward(self, dA, **kwargs):
        dH = self.activation["backward"](self.cache["H"]) * dA
        self.dW = self.cache["X"].T.dot(dH) + self.reg * self.W
        self.db = np.array([np.sum(column) for column in dH.T]) + self.reg * self.b
        return dH.dot(self.W.T)

    def get_params(self):
        return {"W": self.W, "b": self.b}

    def get_gradients(self):
        return {"W": self.dW, "b": self.db}
