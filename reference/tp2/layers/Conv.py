"""The convolutional layer: a naive version to write, and a fast one to compare it with."""

from typing import Any

import numpy as np

from layers.Layer import Layer, Size, as_pair
from utils.activations import get_activation
from utils.cython.im2col import col2im, im2col, positions


class Conv2D(Layer):
    """A bank of filters, followed by an activation.

    Attributes:
        W, b: the (F, C, FH, FW) filters and the (F,) bias. Read the layer's sizes from them.
        dW, db: their gradients, set by `backward`.
        stride, pad: (vertical, horizontal) pairs.
        activation: the function under "forward", and its derivative under "backward".
    """

    def __init__(
        self,
        num_filters: int,
        filter_size: Size = 3,
        channels: int = 1,
        stride: Size = 1,
        padding: Size = 0,
        weight_scale: float = 1e-3,
        activation: str = "identity",
    ) -> None:
        self.W = np.empty((num_filters, channels, *as_pair(filter_size)))
        self.stride, self.pad = as_pair(stride), as_pair(padding)
        self.weight_scale = weight_scale
        self.activation = get_activation(activation)
        self.reset()

    def reset(self) -> None:
        """Draw new weights, and forget everything else."""
        super().reset()
        self.W = np.random.normal(0, self.weight_scale, self.W.shape)
        self.b = np.zeros(len(self.W))
        self.dW: Any = 0
        self.db: Any = 0

    def get_params(self) -> dict[str, np.ndarray]:
        return {"W": self.W, "b": self.b}

    def get_gradients(self) -> dict[str, np.ndarray]:
        return {"W": self.dW, "b": self.db}


class Conv2DNaive(Conv2D):
    """The convolution as it is defined, with explicit loops."""

    def forward(self, X: np.ndarray, **kwargs: Any) -> np.ndarray:
        """Map a (N, C, height, width) batch to its (N, F, out_height, out_width) activations.

        A = g(H), where g is the activation, X̃ is X with its padding, (s, t) is the stride, and
        H[n, f, i, j] = b[f] + Σ W[f, c, u, v] X̃[n, c, i·s + u, j·t + v], summed over c, u and v.
        """
        # BEGIN SOLUTION
        F, _, FH, FW = self.W.shape
        stride_h, stride_w = self.stride
        pad_h, pad_w = self.pad
        padded = np.pad(X, ((0, 0), (0, 0), (pad_h, pad_h), (pad_w, pad_w)))
        N, _, padded_height, padded_width = padded.shape
        out_height = 1 + (padded_height - FH) // stride_h
        out_width = 1 + (padded_width - FW) // stride_w

        H = np.empty((N, F, out_height, out_width))
        for n, f, i, j in np.ndindex(H.shape):
            top, left = i * stride_h, j * stride_w
            window = padded[n, :, top : top + FH, left : left + FW]
            H[n, f, i, j] = (window * self.W[f]).sum() + self.b[f]

        self.cache = padded, H
        return self.activation["forward"](H)
        # END SOLUTION

    def backward(self, dA: np.ndarray, **kwargs: Any) -> np.ndarray:
        """Set `dW` and `db`, penalty included, and return the gradient for the input.

        These are ∂L/∂W, ∂L/∂b and ∂L/∂X, where L includes (λ/2) (‖W‖² + ‖b‖²).

        Args:
            dA: (N, F, out_height, out_width), the gradient of the loss for the output of the last `forward`.

        Returns:
            (N, C, height, width), the gradient of the loss for that call's input.
        """
        # BEGIN SOLUTION
        padded, H = self.cache
        _, _, FH, FW = self.W.shape
        stride_h, stride_w = self.stride
        pad_h, pad_w = self.pad
        dH = dA * self.activation["backward"](H)

        # Each output is a window times a filter, so each of the two gets the other as its gradient.
        # A filter serves many windows and a pixel lies in several, so their shares add up.
        dW, dpadded = np.zeros(self.W.shape), np.zeros(padded.shape)
        for n, f, i, j in np.ndindex(dH.shape):
            top, left = i * stride_h, j * stride_w
            window = np.s_[n, :, top : top + FH, left : left + FW]
            dW[f] += dH[n, f, i, j] * padded[window]
            dpadded[window] += dH[n, f, i, j] * self.W[f]

        self.dW = dW + self.reg * self.W
        self.db = dH.sum(axis=(0, 2, 3)) + self.reg * self.b

        # The border of zeros is no part of the input. A slice that ended at -pad would be empty for pad = 0.
        _, _, padded_height, padded_width = padded.shape
        return dpadded[:, :, pad_h : padded_height - pad_h, pad_w : padded_width - pad_w]
        # END SOLUTION


class Conv2DMat(Conv2D):
    """The same layer as one matrix product, with each window laid out as a column."""

    def forward(self, X: np.ndarray, **kwargs: Any) -> np.ndarray:
        F, _, FH, FW = self.W.shape
        geometry = (*X.shape, FH, FW, *self.pad, *self.stride)
        columns = im2col(X, *geometry)
        responses = self.W.reshape(F, -1) @ columns + self.b[:, None]
        self.cache = geometry, columns, responses
        sides = map(positions, X.shape[2:], (FH, FW), self.pad, self.stride)
        return self.activation["forward"](responses).reshape(F, len(X), *sides).swapaxes(0, 1)

    def backward(self, dA: np.ndarray, **kwargs: Any) -> np.ndarray:
        geometry, columns, responses = self.cache
        dresponses = dA.swapaxes(0, 1).reshape(responses.shape) * self.activation["backward"](responses)
        self.dW = (dresponses @ columns.T).reshape(self.W.shape) + self.reg * self.W
        self.db = dresponses.sum(axis=1) + self.reg * self.b
        return col2im(self.W.reshape(len(self.W), -1).T @ dresponses, *geometry)


class Conv2DCython(Conv2DMat):
    """The course's name for the version that compiles `im2col`. Here numpy does that work."""
