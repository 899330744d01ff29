import numpy as np


def softmax_loss(W: np.ndarray, X: np.ndarray, y: np.ndarray, reg: float) -> tuple[float, np.ndarray]:
    """Return the mean cross-entropy of the scores `X @ W` plus an L2 penalty, and its gradient for W."""
    # BEGIN SOLUTION
    N = len(X)
    rows = np.arange(len(X))
    scores = X @ W
    scores = scores - scores.max(1, keepdims=True)
    totals = np.exp(scores).sum(1)
    loss = (np.log(totals) - scores[rows, y]).sum() / N + reg * (W**2).sum()
    errors = np.exp(scores) / totals[:, None]
    errors[rows, y] -= 1
    return float(loss), X.T @ errors / N + 2 * reg * W
    # END SOLUTION
