"""Batch normalisation. There is nothing to write here."""

from typing import Any

import numpy as np

from layers.Layer import Layer
from utils.activations import get_activation


class BatchNorm(Layer):
    """Standardises each feature of a (N, D) batch, scales and shifts it, then applies an activation.

    Attributes:
        gamma, beta: the (D,) scale and shift. Their keys among the parameters are "y" and "b".
        dgamma, dbeta: their gradients, set by `backward`.
        test_mean, test_var: running averages of the batches' statistics, which test mode uses.
    """

    def __init__(
        self,
        num_class: int,
        eps: float = 1e-5,
        momentum: float = 0.9,
        weight_scale: float | None = None,
        activation: str = "identity",
    ) -> None:
        """`num_class` is D. The scale starts at 1, or is drawn around 0 if `weight_scale` is given."""
        self.num_class, self.eps, self.momentum, self.weight_scale = num_class, eps, momentum, weight_scale
        self.activation = get_activation(activation)
        self.reset()

    def reset(self) -> None:
        super().reset()
        D, scale = self.num_class, self.weight_scale
        self.gamma = np.ones(D) if scale is None else np.random.normal(0, scale, D)
        self.beta, self.test_mean, self.test_var = np.zeros((3, D))
        self.dgamma: Any = 0
        self.dbeta: Any = 0

    def forward(self, X: np.ndarray, mode: str = "train", **kwargs: Any) -> np.ndarray:
        if mode == "test":
            mean, variance = self.test_mean, self.test_var
        else:
            mean, variance = X.mean(axis=0), X.var(axis=0)
            self.test_mean = self.momentum * self.test_mean + (1 - self.momentum) * mean
            self.test_var = self.momentum * self.test_var + (1 - self.momentum) * variance
        deviation = np.sqrt(variance + self.eps)
        standard = (X - mean) / deviation
        shifted = self.gamma * standard + self.beta
        self.cache = deviation, standard, shifted
        return self.activation["forward"](shifted)

    def backward(self, dA: np.ndarray, mode: str = "train", **kwargs: Any) -> np.ndarray:
        deviation, standard, shifted = self.cache
        dshifted = dA * self.activation["backward"](shifted)
        self.dgamma = (dshifted * standard).sum(axis=0) + self.reg * self.gamma
        self.dbeta = dshifted.sum(axis=0) + self.reg * self.beta
        dstandard = dshifted * self.gamma
        if mode != "test":  # each sample also moves the batch's mean and its variance
            dstandard = dstandard - dstandard.mean(axis=0) - standard * (dstandard * standard).mean(axis=0)
        return dstandard / deviation

    def get_params(self) -> dict[str, np.ndarray]:
        return {"y": self.gamma, "b": self.beta}

    def get_gradients(self) -> dict[str, np.ndarray]:
        return {"y": self.dgamma, "b": self.dbeta}


class SpatialBatchNorm(BatchNorm):
    """The same for each channel of a (N, C, height, width) batch: every pixel counts as a sample."""

    def forward(self, X: np.ndarray, mode: str = "train", **kwargs: Any) -> np.ndarray:
        pixels = X.swapaxes(1, 3)
        return super().forward(pixels.reshape(-1, X.shape[1]), mode).reshape(pixels.shape).swapaxes(1, 3)

    def backward(self, dA: np.ndarray, mode: str = "train", **kwargs: Any) -> np.ndarray:
        pixels = dA.swapaxes(1, 3)
        return super().backward(pixels.reshape(-1, dA.shape[1]), mode).reshape(pixels.shape).swapaxes(1, 3)
