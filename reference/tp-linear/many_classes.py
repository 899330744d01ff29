"""The losses of a linear classifier with any number of classes, each with its gradient.

Both functions take the same arguments:

    X  (N, D)  one sample per row; the bias is a constant column
    W  (D, C)  the weights; the scores are X @ W
    t  (N,)    the class of each sample, from 0 to C - 1

and return `(loss, dW)`: the mean loss of the batch, and its (D, C) gradient. Neither loops.
"""

import numpy as np


def multiclass_perceptron_loss(X: np.ndarray, W: np.ndarray, t: np.ndarray) -> tuple[float, np.ndarray]:
    """By how much the predicted class's score exceeds the true class's.

    L = (1/N) Σₙ (Sₙ[j] − Sₙ[tₙ]), where S = XW and j is the class with the highest score.
    """
    # BEGIN SOLUTION
    N = len(X)
    rows = np.arange(N)
    scores = X @ W
    predicted = scores.argmax(axis=1)
    losses = scores[rows, predicted] - scores[rows, t]  # 0 when the prediction is right

    # Each row holds +1 at the predicted class and -1 at the true one, which cancel when they are the same.
    dscores = np.zeros(scores.shape)
    dscores[rows, predicted] = 1
    dscores[rows, t] -= 1
    return losses.sum() / N, X.T @ dscores / N
    # END SOLUTION


def one_vs_all_hinge_loss(X: np.ndarray, W: np.ndarray, t: np.ndarray) -> tuple[float, np.ndarray]:
    """A hinge for each wrong class, against the true one.

    L = (1/N) Σₙ Σⱼ max(0, 1 + Sₙ[j] − Sₙ[tₙ]), over the classes j ≠ tₙ, where S = XW.
    """
    # BEGIN SOLUTION
    N = len(X)
    rows = np.arange(N)
    scores = X @ W
    true_scores = scores[rows, t][:, np.newaxis]
    losses = np.maximum(0, 1 + scores - true_scores)
    losses[rows, t] = 0  # the true class is not its own rival

    # Each rival within the margin gets +1, and gives -1 to the true class.
    active = losses > 0
    dscores = active.astype(float)
    dscores[rows, t] = -active.sum(axis=1)
    return losses.sum() / N, X.T @ dscores / N
    # END SOLUTION
