"""Max-pooling: a naive version to write, and a fast one to compare it with."""

from typing import Any

import numpy as np

from layers.Layer import Layer, Size, as_pair
from utils.cython.im2col import col2im, im2col, positions


class MaxPool2D(Layer):
    """Keeps the largest entry of each window, channel by channel. There is no padding.

    Attributes:
        pooling, stride: (vertical, horizontal) pairs. Windows overlap if the stride is the smaller.
    """

    def __init__(self, pooling_size: Size = 3, stride: Size = 1) -> None:
        self.pooling, self.stride = as_pair(pooling_size), as_pair(stride)


class MaxPool2DNaive(MaxPool2D):
    """Max-pooling as it is defined, with explicit loops."""

    def forward(self, X: np.ndarray, **kwargs: Any) -> np.ndarray:
        """Map a (N, C, height, width) batch to its (N, C, out_height, out_width) maxima.

        A[n, c, i, j] is the largest X[n, c, i·s + u, j·t + v] over the window's u and v, where (s, t) is the stride.
        """
        # BEGIN SOLUTION
        N, C, height, width = X.shape
        pool_h, pool_w = self.pooling
        stride_h, stride_w = self.stride
        out_height = 1 + (height - pool_h) // stride_h
        out_width = 1 + (width - pool_w) // stride_w

        A = np.empty((N, C, out_height, out_width))
        for n, c, i, j in np.ndindex(A.shape):
            top, left = i * stride_h, j * stride_w
            A[n, c, i, j] = X[n, c, top : top + pool_h, left : left + pool_w].max()

        self.cache = X
        return A
        # END SOLUTION

    def backward(self, dA: np.ndarray, **kwargs: Any) -> np.ndarray:
        """From the gradient for the output of the last `forward`, return the gradient for its input.

        That is ∂L/∂X, from ∂L/∂A.
        """
        # BEGIN SOLUTION
        X = self.cache
        pool_h, pool_w = self.pooling
        stride_h, stride_w = self.stride

        # Only a window's maximum moves the output. One entry can be the maximum of several windows.
        dX = np.zeros(X.shape)
        for n, c, i, j in np.ndindex(dA.shape):
            top, left = i * stride_h, j * stride_w
            window = X[n, c, top : top + pool_h, left : left + pool_w]
            row, column = divmod(window.argmax(), pool_w)
            dX[n, c, top + row, left + column] += dA[n, c, i, j]
        return dX
        # END SOLUTION


class MaxPool2DCython(MaxPool2D):
    """The same layer, with each window of each channel laid out as a column."""

    def forward(self, X: np.ndarray, **kwargs: Any) -> np.ndarray:
        N, C, height, width = X.shape
        geometry = (N * C, 1, height, width, *self.pooling, 0, 0, *self.stride)
        columns = im2col(X.reshape(N * C, 1, height, width), *geometry)
        self.cache = X.shape, geometry, np.arange(len(columns))[:, None] == columns.argmax(axis=0)
        sides = map(positions, (height, width), self.pooling, (0, 0), self.stride)
        return columns.max(axis=0).reshape(N, C, *sides)

    def backward(self, dA: np.ndarray, **kwargs: Any) -> np.ndarray:
        shape, geometry, winners = self.cache
        return col2im(winners * dA.ravel(), *geometry).reshape(shape)
