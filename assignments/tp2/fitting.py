"""A short training of a torch network, and its predictions."""

from typing import Any

import numpy as np

from grader.checks import Array

from ..cifar import centred


def as_tensor(images: Array) -> Any:
    import torch

    return torch.tensor(centred(images), dtype=torch.get_default_dtype())


def fit(network: Any, images: Array, labels: Array, epochs: int, batch: int) -> list[float]:
    """Adam's usual step suits any architecture. Returns the loss of each step."""
    import torch

    x, y, losses = as_tensor(images), torch.tensor(labels).long(), []
    optimizer = torch.optim.Adam(network.train().parameters(), lr=1e-3)
    for start in [*range(0, len(x) - 1, batch)] * epochs:
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(network(x[start : start + batch]), y[start : start + batch])
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return losses


def predictions(network: Any, images: Array) -> Array:
    import torch

    with torch.no_grad():
        batches = np.array_split(images, max(len(images) // 50, 1))
        return np.concatenate([network.eval()(as_tensor(each)).argmax(dim=1) for each in batches])
