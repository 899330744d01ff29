"""The losses of a linear classifier, each with its gradient.

All four functions take the same arguments:

    X    (N, D)  one sample per row; the bias is a constant column
    W    (D, C)  the weights; the scores are X @ W
    y    (N,)    the class of each sample, from 0 to C - 1
    reg          the strength of the L2 penalty

and return `(loss, dW)`: the mean loss of the batch plus the penalty, and its (D, C) gradient.
"""

import numpy as np


def softmax_ce_naive_forward_backward(
    X: np.ndarray, W: np.ndarray, y: np.ndarray, reg: float
) -> tuple[float, np.ndarray]:
    """The softmax cross-entropy, with a loop over the samples."""
    # BEGIN SOLUTION
    N = len(X)
    total_loss = 0.0
    total_gradient = np.zeros(W.shape)
    for x, label in zip(X, y, strict=True):
        scores = x @ W
        scores -= scores.max()  # leaves the probabilities as they are, and keeps exp from overflowing
        exponentials = np.exp(scores)
        normaliser = exponentials.sum()
        total_loss += np.log(normaliser) - scores[label]

        # The gradient of -log p[label] for the scores is p, less 1 at the true class.
        dscores = exponentials / normaliser
        dscores[label] -= 1
        total_gradient += np.outer(x, dscores)

    loss = total_loss / N + 0.5 * reg * np.sum(W**2)
    dW = total_gradient / N + reg * W
    return loss, dW
    # END SOLUTION


def softmax_ce_forward_backward(
    X: np.ndarray, W: np.ndarray, y: np.ndarray, reg: float
) -> tuple[float, np.ndarray]:
    """The softmax cross-entropy, with no loop."""
    # BEGIN SOLUTION
    N = len(X)
    rows = np.arange(N)
    scores = X @ W
    scores -= scores.max(axis=1, keepdims=True)  # the same probabilities, with no overflow
    exponentials = np.exp(scores)
    normalisers = exponentials.sum(axis=1, keepdims=True)
    total_loss = np.log(normalisers).sum() - scores[rows, y].sum()

    dscores = exponentials / normalisers
    dscores[rows, y] -= 1
    total_gradient = X.T @ dscores  # the sum, over the samples, of the naive version's outer products

    loss = total_loss / N + 0.5 * reg * np.sum(W**2)
    dW = total_gradient / N + reg * W
    return loss, dW
    # END SOLUTION


def hinge_naive_forward_backward(
    X: np.ndarray, W: np.ndarray, y: np.ndarray, reg: float
) -> tuple[float, np.ndarray]:
    """The one-vs-one hinge loss, with a loop over the samples."""
    # BEGIN SOLUTION
    N = len(X)
    total_loss = 0.0
    total_gradient = np.zeros(W.shape)
    for x, label in zip(X, y, strict=True):
        scores = x @ W
        predicted = scores.argmax()
        # No score exceeds the predicted class's, so the margin is at least 1 and max(0, .) has no effect.
        margin = 1 + scores[predicted] - scores[label]
        total_loss += margin

        # When the prediction is right, these two cancel.
        total_gradient[:, predicted] += x
        total_gradient[:, label] -= x

    loss = total_loss / N + 0.5 * reg * np.sum(W**2)
    dW = total_gradient / N + reg * W
    return loss, dW
    # END SOLUTION


def hinge_forward_backward(
    X: np.ndarray, W: np.ndarray, y: np.ndarray, reg: float
) -> tuple[float, np.ndarray]:
    """The one-vs-one hinge loss, with no loop."""
    # BEGIN SOLUTION
    N = len(X)
    rows = np.arange(N)
    scores = X @ W
    predicted = scores.argmax(axis=1)
    margins = 1 + scores[rows, predicted] - scores[rows, y]  # at least 1, so max(0, .) has no effect
    total_loss = margins.sum()

    # Each row holds +1 at the predicted class and -1 at the true one, which cancel when they are the same.
    dscores = np.zeros(scores.shape)
    dscores[rows, predicted] += 1
    dscores[rows, y] -= 1
    total_gradient = X.T @ dscores

    loss = total_loss / N + 0.5 * reg * np.sum(W**2)
    dW = total_gradient / N + reg * W
    return loss, dW
    # END SOLUTION
