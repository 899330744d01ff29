"""Checks that put the student's pieces together, on handwritten digits."""

from typing import Any

import numpy as np

from grader.checks import Array, Rng, Unit

from ..digits import CLASSES, PIXELS, accurate, as_rows, split
from .functions import apply_linear


def as_tensor(images: Array) -> Any:
    import torch

    return torch.tensor(as_rows(images), dtype=torch.get_default_dtype())


def check_digits(unit: Unit, functions: list[Unit], modules: list[Unit]) -> None:
    @unit.judged_by(accurate, kind="training", data=split, threshold=0.65, after=functions)
    def least_squares(code: Any, _rng: Rng, images: Array, labels: Array, test_images: Array) -> dict[str, Any]:
        """Your two functions, chained by autograd, fit a linear classifier."""
        import torch

        x, y = as_tensor(images).double(), torch.tensor(np.eye(CLASSES)[labels])
        W, b = (torch.tensor(np.full(shape, 1e-3), requires_grad=True) for shape in ((PIXELS, CLASSES), CLASSES))
        optimizer, losses = torch.optim.Adam([W, b], lr=0.01), []  # its steps do not depend on the loss's factor
        for _step in range(60):
            optimizer.zero_grad()
            loss = code.MSE.apply(apply_linear(code.Linear, x, W, b), y).sum()
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
        scores = apply_linear(code.Linear, as_tensor(test_images).double(), W, b)
        return {"predictions": scores.argmax(dim=1), "losses": np.divide(losses, losses[0])}

    @unit.judged_by(accurate, kind="training", data=split, threshold=0.75, weight=2, after=modules)
    def network(code: Any, _rng: Rng, images: Array, labels: Array, test_images: Array) -> dict[str, Any]:
        """Your loop trains a network that is made of your block and your batch norm."""
        import torch
        from torch import nn
        from torch.utils.data import DataLoader, TensorDataset

        model = nn.Sequential(
            *(nn.Unflatten(1, (1, 14, 14)), code.BasicBlock(1, 8, 2), nn.Flatten()),
            *(nn.Linear(8 * 7 * 7, 32), code.BatchNormalisation(32), nn.ReLU(), nn.Linear(32, CLASSES)),
        )
        x, y = as_tensor(images), torch.tensor(labels).long()
        training, validation = (DataLoader(TensorDataset(x[:end], y[:end]), batch_size=50) for end in (None, 50))
        returned = code.train_classifier(model, torch.optim.Adam(model.parameters(), lr=0.01), training, validation, 3)
        losses = returned[0] if isinstance(returned, tuple | list) and returned else None
        with torch.no_grad():
            return {"predictions": model.eval()(as_tensor(test_images)).argmax(dim=1), "losses": losses}

    unit.use_torch("torch._dynamo")
