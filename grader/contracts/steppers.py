"""One way to take a step, whatever the shape of the optimizer."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from grader.checks.claims import Array
from grader.sandbox.child.subject import in_our_terms, in_their_terms, unwrapped

Arrays = dict[str, Array]
Settings = Mapping[str, Any]


class Stepper:
    """Drives either shape of optimizer.

    A class is built from the settings, and its method takes the parameters and the gradients as two dicts. A
    function takes one parameter, its gradient and a dict that starts as the settings, and returns the parameter,
    with or without the dict.
    """

    def __init__(self, code: Any, settings: Settings, method: str = "step") -> None:
        self._code, self._settings = code, settings
        self._method = getattr(code(**settings), method) if isinstance(unwrapped(code), type) else None
        self._states: dict[str, Any] = {}

    def step(self, params: Arrays, grads: Arrays) -> Arrays:
        if self._method is None:
            updated = {name: self._by_function(name, params[name], grads[name]) for name in params}
        else:
            updated = self._by_method(self._method, params, grads)
        for name, value in params.items():
            if np.squeeze(updated[name]).shape != value.squeeze().shape:
                raise ValueError(f"{name} went from shape {value.shape} to {np.shape(updated[name])}")
        return {name: np.reshape(updated[name], value.shape) for name, value in params.items()}

    def _by_method(self, method: Any, params: Arrays, grads: Arrays) -> dict[str, Any]:
        """The new parameters may be returned, or written into those that are given."""
        given = in_their_terms(self._code, params)
        returned = method(given, in_their_terms(self._code, grads))
        written = {name: in_our_terms(self._code, value) for name, value in given.items()}
        return written | returned if isinstance(returned, dict) else written

    def _by_function(self, name: str, value: Array, gradient: Array) -> Any:
        returned = self._code(value, gradient, self._states.setdefault(name, dict(self._settings)))
        if isinstance(returned, tuple | list):
            returned, self._states[name] = returned
        if returned is None or isinstance(returned, dict):
            raise TypeError(f"expected the new parameter first, but got {'None' if returned is None else 'a dict'}")
        return returned


class TorchStepper(Stepper):
    """Drives a `torch.optim.Optimizer`. As in a real model, a gradient is written into the tensor of the last one."""

    def __init__(self, code: Any, settings: Settings, is_lazy: bool) -> None:
        self._code, self._settings, self._is_lazy = code, dict(settings), is_lazy
        self._groups, self._frozen = self._settings.pop("groups", 1), self._settings.pop("frozen", 0)
        self._decay = self._settings.pop("lr_decay", 1)
        self._parameters: dict[str, Any] = {}

    def step(self, params: Arrays, grads: Arrays) -> Arrays:
        import torch

        if not self._parameters:
            self._parameters = {name: torch.nn.Parameter(torch.tensor(value)) for name, value in params.items()}
            self._optimizer = self._built(list(self._parameters.values()))
        for name, parameter in list(self._parameters.items())[self._frozen :]:
            gradient = torch.tensor(grads[name])
            parameter.grad = gradient if parameter.grad is None else parameter.grad.copy_(gradient)
        self._optimizer.step()
        for group in self._optimizer.param_groups if self._decay != 1 else ():
            group["lr"] *= self._decay
        return {name: parameter.detach().numpy().copy() for name, parameter in self._parameters.items()}

    def _built(self, parameters: list[Any]) -> Any:
        if self._groups > 1:
            parameters = [{"params": parameters[:1]}, {"params": parameters[1:], "lr": self._settings["lr"] / 3}]
        return self._code(iter(parameters) if self._is_lazy else parameters, **self._settings)
