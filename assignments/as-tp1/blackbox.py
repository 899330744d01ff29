"""Drives modules and losses through their methods alone: no attribute of theirs is read or written."""

import contextlib
import re
import sys
from typing import Any

import numpy as np

from grader.checks import Array, Rng

PREDICTION = re.compile(r"hat|pred|out|input|chap|prob|score|^p$", re.IGNORECASE)
FAR = 256.0
"""Weights are read at inputs this large, so that a tiny one is not lost beside the bias in float32."""


def parameter_names(method: Any) -> tuple[str, ...]:
    try:
        names = method.__code__.co_varnames[: method.__code__.co_argcount]
    except AttributeError:
        return ()
    return tuple(name for name in names if name != "self")


def call_loss(method: Any, y: Array, ypred: Array) -> Any:
    """The order is read from the parameters' names. Trying both would pass a wrong sign in a symmetric loss."""
    predictions = [bool(PREDICTION.search(name)) for name in parameter_names(method)[:2]]
    return method(ypred, y) if predictions == [True, False] else method(y, ypred)


def loss_gradient(loss: Any, y: Array, ypred: Array) -> Any:
    """A backward pass may rely on what the forward pass kept."""
    with contextlib.suppress(Exception):  # the check of the value reports it
        call_loss(loss.forward, y, ypred)
    return call_loss(loss.backward, y, ypred)


def backward(module: Any, name: str, x: Array, delta: Array) -> Any:
    """Call it after `forward(x)`. Some modules keep their input, and take only `delta`."""
    method = getattr(module, name)
    return method(delta) if len(parameter_names(method)) == 1 else method(x, delta)


def accumulate(module: Any, x: Array, delta: Array) -> None:
    module.forward(x)
    backward(module, "backward_update_gradient", x, delta)


def move(module: Any, x: Array, delta: Array, epsilon: float) -> None:
    module.zero_grad()
    accumulate(module, x, delta)
    module.update_parameters(epsilon)


def read_parameters(module: Any, D: int) -> tuple[Array, Array]:
    """The (D, C) weights and the bias, however they are stored, from the outputs at zero and along each axis."""
    outputs = np.asarray(module.forward(FAR * np.eye(D + 1, D)), float)
    return (outputs[:-1] - outputs[-1]) / FAR, outputs[-1]


def new_linear(Linear: Any, D: int, C: int) -> Any:
    try:
        module = _initialised(Linear, D, C)
    except RuntimeError as error:
        torch = sys.modules.get("torch")
        if not (torch and re.search("double", str(error), re.IGNORECASE)):
            raise
        torch.set_default_dtype(torch.float64)  # the module was written for it
        module = _initialised(Linear, D, C)
    with contextlib.suppress(Exception):  # the checks of those methods report it
        if np.ptp(read_parameters(module, D)[0]) == 0:  # equal weights, such as zeros, would hide mistakes
            move(module, Rng(0).randn(D + C, D), Rng(1).randn(D + C, C), 0.5)
            module.zero_grad()
    return module


def _initialised(Linear: Any, D: int, C: int) -> Any:
    module = Linear(D, C)
    for name in ("initialize_parameters", "zero_grad"):
        with contextlib.suppress(AttributeError, TypeError, NotImplementedError):  # both are optional here
            getattr(module, name)()
    module.forward(np.ones((D + 1, D)))
    return module
