"""Batch normalisation, as a module with parameters, buffers and two modes."""

import torch
from torch import Tensor, nn


class BatchNormalisation(nn.Module):
    """Standardises each feature of a (N, num_features) batch, then scales and shifts it."""

    def __init__(self, num_features: int, eps: float = 1e-5, momentum: float = 0.1) -> None:
        """Make a scale that starts at 1, a shift at 0, a running mean at 0 and a running variance at 1."""
        super().__init__()
        self.eps, self.momentum = eps, momentum
        # BEGIN SOLUTION
        self.scale = nn.Parameter(torch.ones(num_features))
        self.shift = nn.Parameter(torch.zeros(num_features))
        # A buffer is saved with the module and follows it to a device, but no optimizer moves it.
        self.running_mean: Tensor
        self.running_variance: Tensor
        self.register_buffer("running_mean", torch.zeros(num_features))
        self.register_buffer("running_variance", torch.ones(num_features))
        # END SOLUTION

    def forward(self, x: Tensor) -> Tensor:
        """Return scale · (x - mean) / √(variance + eps) + shift. `self.training` says whose mean and variance."""
        # BEGIN SOLUTION
        if self.training:
            mean, variance = x.mean(dim=0), x.var(dim=0, correction=0)
            with torch.no_grad():  # the running statistics are a record, and no part of the graph
                self.running_mean += self.momentum * (mean - self.running_mean)
                self.running_variance += self.momentum * (x.var(dim=0) - self.running_variance)
        else:
            mean, variance = self.running_mean, self.running_variance
        standard = (x - mean) / torch.sqrt(variance + self.eps)
        return self.scale * standard + self.shift
        # END SOLUTION
