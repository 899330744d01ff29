"""Notes the operations of a forward pass, whether a layer makes them or a function does."""

import contextlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from enum import IntEnum, auto
from typing import Any

import numpy as np

from grader.text import _


class Op(IntEnum):
    CONVOLUTION = auto()
    LINEAR = auto()
    BATCH_NORM = auto()
    ACTIVATION = auto()
    MAX_POOLING = auto()
    MEAN_POOLING = auto()
    DROPOUT = auto()
    CHANNEL_DROPOUT = auto()
    SOFTMAX = auto()
    CONCATENATION = auto()


OP_LABELS = {
    Op.CONVOLUTION: _("convolution"),
    Op.LINEAR: _("fully connected layer"),
    Op.BATCH_NORM: _("batch norm"),
    Op.ACTIVATION: _("activation"),
    Op.MAX_POOLING: _("max-pooling"),
    Op.MEAN_POOLING: _("mean pooling"),
    Op.DROPOUT: _("dropout"),
    Op.CHANNEL_DROPOUT: _("dropout of whole channels"),
    Op.SOFTMAX: _("softmax"),
    Op.CONCATENATION: _("concatenation"),
}
ACTIVATIONS = ("relu", "leaky_relu", "prelu", "elu", "selu", "gelu", "silu", "mish", "hardtanh", "tanh", "sigmoid")
BY_NAME = {
    "conv2d": Op.CONVOLUTION,
    "linear": Op.LINEAR,
    "batch_norm": Op.BATCH_NORM,
    **dict.fromkeys(ACTIVATIONS, Op.ACTIVATION),
    **dict.fromkeys(("max_pool2d", "adaptive_max_pool2d"), Op.MAX_POOLING),
    **dict.fromkeys(("avg_pool2d", "adaptive_avg_pool2d"), Op.MEAN_POOLING),
    "dropout": Op.DROPOUT,
    "dropout2d": Op.CHANNEL_DROPOUT,
    **dict.fromkeys(("softmax", "log_softmax"), Op.SOFTMAX),
    **dict.fromkeys(("cat", "concat", "concatenate"), Op.CONCATENATION),
}


@dataclass(frozen=True)
class Call:
    op: Op
    shape: tuple[int, ...]
    """Of one sample's output."""
    window: tuple[int, ...] = (0, 0)
    stride: tuple[int, ...] = (0, 0)
    rate: float = 0
    given: Any = None
    """A copy of a convolution's input."""


@contextlib.contextmanager
def tracing(silenced: Collection[int] = ()) -> Iterator[list[Call]]:
    """The convolutions whose turn is in `silenced`, counting from 0, return zeros."""
    import torch

    calls: list[Call] = []

    class Tracing(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function: Any, _types: Any, args: Any = (), kwargs: Any = None) -> Any:
            output = function(*args, **kwargs or {})
            op = BY_NAME.get(getattr(function, "__name__", "").rstrip("_"))
            if op is None or not torch.is_tensor(output):
                return output
            is_silenced = op is Op.CONVOLUTION and sum(each.op is op for each in calls) in silenced
            calls.append(_described(op, args, kwargs or {}, tuple(output.shape[1:])))
            return torch.zeros_like(output) if is_silenced else output

    with Tracing():
        yield calls


def _described(op: Op, args: tuple[Any, ...], options: dict[str, Any], shape: tuple[int, ...]) -> Call:
    def argument(position: int, name: str, default: Any = None) -> Any:
        return args[position] if position < len(args) else options.get(name, default)

    if op is Op.CONVOLUTION:
        window, stride = tuple(argument(1, "weight").shape[2:]), _pair(argument(3, "stride", 1))
        return Call(op, shape, window, stride, given=argument(0, "input").detach().clone())
    if op in (Op.MAX_POOLING, Op.MEAN_POOLING):
        size = argument(1, "kernel_size") or 0
        return Call(op, shape, _pair(size), _pair(argument(2, "stride") or size))
    if op in (Op.DROPOUT, Op.CHANNEL_DROPOUT):
        return Call(op, shape, rate=argument(1, "p", 0.5))
    return Call(op, shape)


def _pair(size: Any) -> tuple[int, ...]:
    """Adaptive pooling may have None for a side."""
    return tuple(int(side or 0) for side in np.broadcast_to(size, 2))


def as_table(calls: list[Call]) -> np.ndarray[Any, Any]:
    """A row for each call: its operation, window, stride, rate, then its output's channels, height and width."""
    rows = [[each.op, *each.window, *each.stride, each.rate, *(*each.shape, 1, 1, 1)[:3]] for each in calls]
    return np.reshape(np.array(rows, float), (-1, 9))
