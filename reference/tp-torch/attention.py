"""Multi-head self-attention."""

import torch
from torch import Tensor, nn


class SelfAttention(nn.Module):
    """Each position of a sequence takes a weighted mean of what all the positions offer."""

    def __init__(self, width: int, heads: int, causal: bool = False) -> None:
        """Make four `nn.Linear(width, width)`: for the queries, the keys, the values and the output."""
        super().__init__()
        self.heads, self.causal = heads, causal
        # BEGIN SOLUTION
        self.query = nn.Linear(width, width)
        self.key = nn.Linear(width, width)
        self.value = nn.Linear(width, width)
        self.output = nn.Linear(width, width)
        # END SOLUTION

    def forward(self, x: Tensor) -> Tensor:
        """Map (N, T, width) to the same shape. Each head, of width d, computes softmax(QKᵀ / √d) V."""
        # BEGIN SOLUTION
        N, T, width = x.shape
        d = width // self.heads

        def by_head(projection: nn.Linear) -> Tensor:
            """(N, heads, T, d): the heads become a batch axis, so that one product serves them all."""
            return projection(x).reshape(N, T, self.heads, d).transpose(1, 2)

        queries, keys, values = by_head(self.query), by_head(self.key), by_head(self.value)
        scores = queries @ keys.mT / d**0.5
        if self.causal:
            positions = torch.arange(T, device=x.device)
            is_future = positions[None, :] > positions[:, None]
            scores = scores.masked_fill(is_future, -torch.inf)  # which the softmax turns into a weight of 0
        mixed = scores.softmax(dim=-1) @ values
        return self.output(mixed.transpose(1, 2).reshape(N, T, width))
        # END SOLUTION
