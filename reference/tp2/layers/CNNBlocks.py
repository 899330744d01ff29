"""Blocks from which to build a network. The arguments of the last three are yours to choose."""

import torch
from torch import Tensor, nn


class SimpleCNNBlock(nn.Module):
    """A convolution that keeps the size of the images, batch norm, and a ReLU."""

    def __init__(self, in_channels: int, out_channels: int, kernel_size: int = 3) -> None:
        super().__init__()
        # Batch norm takes the mean away, so a bias before it would do nothing.
        self.convolution = nn.Conv2d(in_channels, out_channels, kernel_size, padding="same", bias=False)
        self.norm = nn.BatchNorm2d(out_channels)

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu(self.norm(self.convolution(x)))


class ResidualBlock(nn.Module):
    """Convolutions, whose result is added to the input."""

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        # BEGIN SOLUTION
        self.branch = nn.Sequential(
            SimpleCNNBlock(in_channels, out_channels), SimpleCNNBlock(out_channels, out_channels)
        )
        # A sum needs the same channels on both sides. A 1 × 1 convolution is the cheapest way to change them.
        self.shortcut = nn.Conv2d(in_channels, out_channels, kernel_size=1)
        # END SOLUTION

    def forward(self, x: Tensor) -> Tensor:
        """Return x + F(x), where F is the convolutions. The shortcut may have to change the number of channels."""
        # BEGIN SOLUTION
        return self.shortcut(x) + self.branch(x)
        # END SOLUTION


class DenseBlock(nn.Module):
    """Convolutions with batch norm, whose result is concatenated with the input."""

    def __init__(self, in_channels: int, growth: int) -> None:
        super().__init__()
        # BEGIN SOLUTION
        self.first = SimpleCNNBlock(in_channels, growth)
        self.second = SimpleCNNBlock(in_channels + growth, growth)
        # END SOLUTION

    def forward(self, x: Tensor) -> Tensor:
        """Return [x, F(x)], joined along the channels, where F is the convolutions."""
        # BEGIN SOLUTION
        # Each convolution reads all the channels that came before it, and adds `growth` more.
        x = torch.cat([x, self.first(x)], dim=1)
        return torch.cat([x, self.second(x)], dim=1)
        # END SOLUTION


class BottleneckBlock(nn.Module):
    """Convolutions of size 1, 3 and 1, of which the middle one has `downsample` times fewer channels."""

    def __init__(self, in_channels: int, downsample: int) -> None:
        super().__init__()
        # BEGIN SOLUTION
        narrow = in_channels // downsample
        self.branch = nn.Sequential(
            SimpleCNNBlock(in_channels, narrow, kernel_size=1),
            SimpleCNNBlock(narrow, narrow),
            SimpleCNNBlock(narrow, in_channels, kernel_size=1),
        )
        # END SOLUTION

    def forward(self, x: Tensor) -> Tensor:
        """Return F(x) or x + F(x), where F is the three convolutions."""
        # BEGIN SOLUTION
        return x + self.branch(x)
        # END SOLUTION
