"""Three ways to fit weights by gradient descent. They differ in how many samples an update looks at.

All three take these arguments:

    loss    called as loss(X, W, t) on a batch; returns the batch's mean loss and its gradient
    X, t    the (N, D) samples and their (N,) labels
    W       the weights to start from, a vector or a matrix
    lr      the learning rate
    epochs  the number of passes over the data
    decay   whether epoch k, counted from 1, uses lr / k in place of lr

and return `(W, history)`: the final weights, and the loss of each update's batch, before that update.
"""

from collections.abc import Callable

import numpy as np

Objective = Callable[[np.ndarray, np.ndarray, np.ndarray], tuple[float, np.ndarray]]


def fit_full_batch(
    loss: Objective, X: np.ndarray, W: np.ndarray, t: np.ndarray, lr: float, epochs: int, decay: bool = False
) -> tuple[np.ndarray, list[float]]:
    """Batch descent: one update in each epoch, from all the samples.

    An update is W ← W − η g, where g is the gradient of its batch, and η is `lr`, or with `decay`, lr/k in epoch k.
    """
    # BEGIN SOLUTION
    history = []
    for k in range(1, epochs + 1):
        rate = lr / k if decay else lr
        value, dW = loss(X, W, t)
        W = W - rate * dW  # a new array: `-=` would change the caller's weights
        history.append(value)
    return W, history
    # END SOLUTION


def fit_stochastic(
    loss: Objective, X: np.ndarray, W: np.ndarray, t: np.ndarray, lr: float, epochs: int, decay: bool = False
) -> tuple[np.ndarray, list[float]]:
    """Stochastic descent: N updates in each epoch, from one sample each.

    An update is W ← W − η g, where g is the gradient of its batch, and η is `lr`, or with `decay`, lr/k in epoch k.
    """
    # BEGIN SOLUTION
    history = []
    for k in range(1, epochs + 1):
        rate = lr / k if decay else lr
        for n in np.random.permutation(len(X)):
            batch = [n]  # indexing with a list keeps the axis of the samples: X[batch] is (1, D)
            value, dW = loss(X[batch], W, t[batch])
            W = W - rate * dW
            history.append(value)
    return W, history
    # END SOLUTION


def fit_minibatch(
    loss: Objective,
    X: np.ndarray,
    W: np.ndarray,
    t: np.ndarray,
    lr: float,
    epochs: int,
    batch_size: int,
    decay: bool = False,
) -> tuple[np.ndarray, list[float]]:
    """Mini-batch descent: each update is from `batch_size` samples.

    An update is W ← W − η g, where g is the gradient of its batch, and η is `lr`, or with `decay`, lr/k in epoch k.
    """
    # BEGIN SOLUTION
    history = []
    for k in range(1, epochs + 1):
        rate = lr / k if decay else lr
        order = np.random.permutation(len(X))
        for start in range(0, len(X), batch_size):
            batch = order[start : start + batch_size]  # the last one may be shorter
            value, dW = loss(X[batch], W, t[batch])
            W = W - rate * dW
            history.append(value)
    return W, history
    # END SOLUTION
