"""The losses of a linear classifier with two classes, each with its gradient.

All three functions take the same arguments:

    X  (N, D)  one sample per row; the bias is a constant column
    w  (D,)    the weights; the scores are X @ w
    t  (N,)    the label of each sample

and return `(loss, dw)`: the mean loss of the batch, and its (D,) gradient. None of them loops.
"""

import numpy as np


def binary_perceptron_loss(X: np.ndarray, w: np.ndarray, t: np.ndarray) -> tuple[float, np.ndarray]:
    """The perceptron's loss. The labels are -1 and +1.

    L = (1/N) Σₙ max(0, −tₙ sₙ), where sₙ = wᵀxₙ.
    """
    # BEGIN SOLUTION
    N = len(X)
    margins = t * (X @ w)  # positive when the score has the sign of the label
    active = margins <= 0  # a score of 0 counts as an error, so that learning can start from w = 0
    losses = -margins * active
    dscores = -t * active
    return losses.sum() / N, X.T @ dscores / N
    # END SOLUTION


def binary_hinge_loss(X: np.ndarray, w: np.ndarray, t: np.ndarray) -> tuple[float, np.ndarray]:
    """The hinge loss. The labels are -1 and +1.

    L = (1/N) Σₙ max(0, 1 − tₙ sₙ), where sₙ = wᵀxₙ.
    """
    # BEGIN SOLUTION
    N = len(X)
    margins = t * (X @ w)
    active = margins < 1  # the errors, and the samples that are right but too close to the boundary
    losses = (1 - margins) * active
    dscores = -t * active
    return losses.sum() / N, X.T @ dscores / N
    # END SOLUTION


def logistic_regression_loss(X: np.ndarray, w: np.ndarray, t: np.ndarray) -> tuple[float, np.ndarray]:
    """The cross-entropy of logistic regression. The labels are 0 and 1.

    L = (1/N) Σₙ (−tₙ ln pₙ − (1 − tₙ) ln(1 − pₙ)), where pₙ = 1/(1 + exp(−wᵀxₙ)).
    """
    # BEGIN SOLUTION
    N = len(X)
    scores = X @ w
    # With p the sigmoid of s, -ln p = ln(1 + e^-s) and -ln(1 - p) = ln(1 + e^s).
    # logaddexp(0, s) gives the latter without forming e^s, which could overflow.
    log_p = -np.logaddexp(0, -scores)
    log_not_p = -np.logaddexp(0, scores)
    losses = -(t * log_p + (1 - t) * log_not_p)
    dscores = np.exp(log_p) - t  # the sigmoid's derivative has cancelled against the logarithm's
    return losses.sum() / N, X.T @ dscores / N
    # END SOLUTION
