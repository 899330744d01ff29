"""The step from images to rows."""

from typing import Any

import numpy as np

from layers.Layer import Layer


class Flatten(Layer):
    """Turns each sample into one row."""

    def forward(self, X: np.ndarray, **kwargs: Any) -> np.ndarray:
        self.cache = X.shape
        return X.reshape(len(X), -1)

    def backward(self, dA: np.ndarray, **kwargs: Any) -> np.ndarray:
        return dA.reshape(self.cache)
