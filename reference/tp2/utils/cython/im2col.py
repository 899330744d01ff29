"""Lays out the windows of a batch of images as the columns of a matrix, and back.

This stands in for the course's Cython module of the same name, so that no compiler is needed. The matrix has
a row for each (channel, row, column) of a window, and a column for each (sample, row, column) of the output.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def positions(side: int, window: int, pad: int, stride: int) -> int:
    """Count the places that a window takes along one side of an image."""
    return len(range(-pad, side + pad - window + 1, stride))


def im2col(
    X: np.ndarray,
    N: int,
    channel: int,
    height: int,
    width: int,
    Fheight: int,
    Fwidth: int,
    pad_h: int = 0,
    pad_w: int = 0,
    stride_height: int = 1,
    stride_width: int = 1,
) -> np.ndarray:
    """Return the matrix of the windows of X, which is (N, channel, height, width)."""
    framed = np.zeros((N, channel, height + 2 * pad_h, width + 2 * pad_w), X.dtype)
    framed[:, :, pad_h : pad_h + height, pad_w : pad_w + width] = X
    windows = sliding_window_view(framed, (channel, Fheight, Fwidth), axis=(1, 2, 3))
    return windows[:, 0, ::stride_height, ::stride_width].reshape(-1, channel * Fheight * Fwidth).T.copy()


def col2im(
    X_col: np.ndarray,
    N: int,
    channel: int,
    height: int,
    width: int,
    Fheight: int,
    Fwidth: int,
    pad_h: int = 0,
    pad_w: int = 0,
    stride_height: int = 1,
    stride_width: int = 1,
) -> np.ndarray:
    """Add each entry of the matrix to the pixel that `im2col` would have taken it from."""
    shape = N, channel, height, width
    pixels = np.arange(1, 1 + np.prod(shape)).reshape(shape)  # number 0 is left for the padding
    origins = im2col(pixels, *shape, Fheight, Fwidth, pad_h, pad_w, stride_height, stride_width)
    return np.bincount(origins.ravel(), np.ravel(X_col), minlength=1 + pixels.size)[1:].reshape(shape)
