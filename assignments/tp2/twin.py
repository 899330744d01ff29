"""Reads a numpy `Model`'s layers by their attributes, and makes a torch network of the same shape.

The twin trains quickly, and owes nothing to the student's dense layer, loss or dropout, which are marked elsewhere.
"""

import inspect
from typing import Any

import numpy as np

from grader.checks import Array

ARGUMENTS = {"num_filter_layer1": 32, "num_filter_layer2": 16, "fc_size": 50, "init_weight_scale": 1e-2}


def created(create: Any) -> Any:
    """A team may have dropped some of the four arguments. Those that are left are known by their names."""
    parameters = inspect.signature(create).parameters.values()
    required = [each.name for each in parameters if each.default is each.empty]
    values = list(ARGUMENTS.values())
    if len(parameters) < len(values) and not any(each.kind is each.VAR_POSITIONAL for each in parameters):
        values = [ARGUMENTS.get(name, 1e-2 if "scale" in name or "weight" in name else 16) for name in required]
    network = create(*values)
    layers = getattr(network, "layers", None)
    if network is None or isinstance(network, int) or (layers is not None and not len(layers)):
        raise NotImplementedError
    return network


def scores_of(model: Any, X: Array) -> Array:
    """The model's own forward pass, in which a dense layer only has its shape checked and dropout is passed over."""
    for name, layer in model.layers.items():
        if np.ndim(getattr(layer, "W", 0)) == 2:
            if X.shape[1:] != layer.W.shape[:1]:
                raise ValueError(f"layer {name} takes {len(layer.W)} inputs, but each image arrives as {X.shape[1:]}")
            X = np.resize(X, (len(X), layer.W.shape[1]))
        elif not hasattr(layer, "drop_rate"):
            X = layer.forward(X)
    return X


def twin_of(model: Any) -> Any:
    """None if a layer is of no known kind."""
    from torch import nn

    layers = [_twin_of_layer(layer) for layer in model.layers.values()]
    if None in layers:
        return None
    twin = nn.Sequential()
    for theirs, ours in zip(model.layers.values(), layers, strict=True):
        twin.append(ours)
        if _rectifies(theirs):
            twin.append(nn.ReLU())
    return twin.append(nn.Flatten())


def _twin_of_layer(layer: Any) -> Any:
    import torch
    from torch import nn

    if hasattr(layer, "W"):
        W = torch.tensor(layer.W, dtype=torch.get_default_dtype())
        twin: Any = (
            nn.Linear(*W.shape)
            if W.ndim == 2
            else nn.Conv2d(W.shape[1], len(W), (W.shape[2], W.shape[3]), layer.stride, layer.pad)
        )
        twin.weight.data.copy_(W.T if W.ndim == 2 else W)
        twin.bias.data.zero_()
        return twin
    if hasattr(layer, "gamma"):
        return (nn.BatchNorm2d if "Spatial" in type(layer).__name__ else nn.BatchNorm1d)(np.size(layer.gamma))
    if hasattr(layer, "pooling"):
        return nn.MaxPool2d(layer.pooling, layer.stride)
    if hasattr(layer, "drop_rate"):
        return nn.Dropout(layer.drop_rate)
    return nn.Flatten() if "Flatten" in type(layer).__name__ else None


def _rectifies(layer: Any) -> bool:
    activation = getattr(layer, "activation", None)
    return isinstance(activation, dict) and activation["forward"](-np.ones(1))[0] != -1
