"""A stack of layers with a loss on top."""

from collections import OrderedDict
from collections.abc import Callable
from typing import Any

import numpy as np

ByLayer = dict[str, dict[str, np.ndarray]]
LossOutput = tuple[float, np.ndarray, np.ndarray]
LossFunction = Callable[[np.ndarray, np.ndarray, float, ByLayer], LossOutput]


class Model:
    def __init__(self) -> None:
        self.layers: OrderedDict[str, Any] = OrderedDict()
        self.loss_function: LossFunction | None = None

    def add(self, layer: Any, name: str | None = None) -> None:
        """Put a layer on top. The default names are L0, L1, and so on."""
        self.layers[name or f"L{len(self.layers)}"] = layer

    def add_loss(self, loss_function: LossFunction) -> None:
        self.loss_function = loss_function

    def forward(self, X: np.ndarray, **kwargs: Any) -> np.ndarray:
        """Return the scores of a batch. Every layer is given the keyword arguments."""
        for layer in self.layers.values():
            X = layer.forward(X, **kwargs)
        return X

    def backward(self, dOutput: np.ndarray, **kwargs: Any) -> np.ndarray:
        """From the gradient for the scores, set every layer's gradients and return the input's."""
        for layer in reversed(self.layers.values()):
            dOutput = layer.backward(dOutput, **kwargs)
        return dOutput

    def calculate_loss(self, model_output: np.ndarray, targets: np.ndarray, reg: float) -> LossOutput:
        """Return the loss, its gradient for the scores, and the probabilities. The layers are told `reg`."""
        if self.loss_function is None:
            raise ValueError("call add_loss first")
        for layer in self.layers.values():
            layer.reg = reg
        return self.loss_function(model_output, targets, reg, self.parameters())

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.forward(X, mode="test").argmax(axis=1)

    def parameters(self) -> ByLayer:
        return {name: layer.get_params() for name, layer in self.layers.items()}

    def gradients(self) -> ByLayer:
        return {name: layer.get_gradients() for name, layer in self.layers.items()}

    def reset(self) -> None:
        for layer in self.layers.values():
            layer.reset()
