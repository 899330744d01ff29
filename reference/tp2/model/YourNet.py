"""A network of your own design, for 32 × 32 colour images."""

from torch import Tensor, nn

from layers.CNNBlocks import BottleneckBlock, DenseBlock, ResidualBlock, SimpleCNNBlock
from model.CNNBaseModel import CNNBaseModel


class YourNet(CNNBaseModel):
    """Stages of convolution, batch norm and ReLU, each of the three blocks, and a fully connected layer."""

    def __init__(self, num_classes: int = 10, init_weights: bool = True) -> None:
        super().__init__(num_classes, init_weights)
        # BEGIN SOLUTION
        # Each pooling halves the side of the images, which pays for the channels that follow it.
        self.features = nn.Sequential(
            SimpleCNNBlock(3, 24),
            nn.MaxPool2d(2),
            ResidualBlock(24, 32),
            nn.MaxPool2d(2),
            DenseBlock(32, growth=32),
            BottleneckBlock(96, downsample=3),
            nn.MaxPool2d(2),
            SimpleCNNBlock(96, 128),
        )
        self.classifier = nn.Sequential(nn.Flatten(), nn.Dropout(), nn.Linear(128 * 4 * 4, num_classes))
        # END SOLUTION

    def forward(self, x: Tensor) -> Tensor:
        """Map (N, 3, 32, 32) images to (N, num_classes) raw scores."""
        # BEGIN SOLUTION
        return self.classifier(self.features(x))
        # END SOLUTION
