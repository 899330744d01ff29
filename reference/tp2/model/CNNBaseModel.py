"""What every PyTorch network of this project can do. There is nothing to write here."""

import torch
from torch import nn


class CNNBaseModel(nn.Module):
    def __init__(self, num_classes: int = 10, init_weights: bool = True) -> None:
        """`init_weights` has no effect: each of torch's layers draws its own."""
        super().__init__()
        self.num_classes = num_classes

    def save(self) -> None:
        """Write the weights, and nothing else, to a file that is named after the class."""
        torch.save(self.state_dict(), f"{type(self).__name__}.pt")

    def load_weights(self, file_path: str) -> None:
        self.load_state_dict(torch.load(file_path, map_location="cpu", weights_only=True))
