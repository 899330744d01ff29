import torch


def softmax_loss(W: torch.Tensor, X: torch.Tensor, y: torch.Tensor, reg: float) -> tuple[float, torch.Tensor]:
    """Return the mean cross-entropy of the scores `X @ W` plus an L2 penalty, and its gradient for W."""
    # BEGIN SOLUTION
    N = len(X)
    rows = torch.arange(len(X))
    scores = X @ W
    scores = scores - scores.amax(1, keepdim=True)
    totals = torch.exp(scores).sum(1)
    loss = (torch.log(totals) - scores[rows, y]).sum() / N + reg * (W**2).sum()
    errors = torch.exp(scores) / totals[:, None]
    errors[rows, y] -= 1
    return float(loss), X.T @ errors / N + 2 * reg * W
    # END SOLUTION
