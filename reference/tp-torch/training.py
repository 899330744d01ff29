"""Training a classifier, and watching how well it generalises."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

Batches = Iterable[tuple[Tensor, Tensor]]


def train_classifier(
    model: nn.Module, optimizer: torch.optim.Optimizer, training: Batches, validation: Batches, epochs: int
) -> tuple[list[float], list[float]]:
    """Take one step on each training batch, then score the validation set, `epochs` times.

    A step lowers its batch's mean cross-entropy, −(1/N) Σᵢ ln softmax(scoresᵢ)[yᵢ].

    Args:
        model: maps a batch of inputs to (N, C) raw scores.
        training, validation: `DataLoader`s of `(inputs, labels)`. The last batch may be short.

    Returns:
        For each epoch, the mean cross-entropy of its training samples; and the validation accuracy, from 0 to 1.
    """
    # BEGIN SOLUTION
    losses, accuracies = [], []
    for _epoch in range(epochs):
        model.train()
        total_loss, trained = 0.0, 0
        for inputs, labels in training:
            optimizer.zero_grad()  # `backward` adds to the gradients that are there
            loss = nn.functional.cross_entropy(model(inputs), labels)  # it applies the softmax itself
            loss.backward()
            optimizer.step()
            total_loss += loss.item() * len(labels)  # a short batch must count for less
            trained += len(labels)
        losses.append(total_loss / trained)

        model.eval()
        with torch.no_grad():
            hits = [model(inputs).argmax(dim=1) == labels for inputs, labels in validation]
        accuracies.append(torch.cat(hits).float().mean().item())
    return losses, accuracies
    # END SOLUTION
