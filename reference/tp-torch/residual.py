"""The building block of a residual network."""

import torch
from torch import Tensor, nn


class BasicBlock(nn.Module):
    """Two 3 × 3 convolutions, whose result is added to the input."""

    def __init__(self, in_channels: int, out_channels: int, stride: int = 1) -> None:
        """The shortcut has layers only if the block changes the shape of its input."""
        super().__init__()
        # BEGIN SOLUTION
        # Batch norm takes the mean away, so a bias before it would do nothing.
        self.branch = nn.Sequential(
            nn.Conv2d(in_channels, out_channels, kernel_size=3, stride=stride, padding=1, bias=False),
            nn.BatchNorm2d(out_channels),
            nn.ReLU(),
            nn.Conv2d(out_channels, out_channels, kernel_size=3, padding=1, bias=False),
            nn.BatchNorm2d(out_channels),
        )
        self.shortcut: nn.Module = nn.Identity()
        if stride != 1 or in_channels != out_channels:
            self.shortcut = nn.Sequential(
                nn.Conv2d(in_channels, out_channels, kernel_size=1, stride=stride, bias=False),
                nn.BatchNorm2d(out_channels),
            )
        # END SOLUTION

    def forward(self, x: Tensor) -> Tensor:
        """Map (N, in_channels, height, width) to ReLU(branch(x) + shortcut(x))."""
        # BEGIN SOLUTION
        return torch.relu(self.branch(x) + self.shortcut(x))
        # END SOLUTION
