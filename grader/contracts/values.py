"""The values that go in and come out: unusual ones, tensors, and nested results."""

import contextlib
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from grader.checks.claims import Array
from grader.checks.situations import Situation
from grader.contracts.driver import Arguments, Results
from grader.sandbox.replies import Label

LARGEST, SMALLEST = 20, 0.01
"""What the largest entry becomes. The square of its exponential is still finite in float32."""
WITHOUT_AUTOGRAD = (Situation.NO_GRAD, Situation.FLOAT32, Situation.EXACT_ZEROS)
"""Here the gradients that autograd gives are not compared. Two right formulas may round apart, or differ on a kink."""


def free_input(arguments: Arguments) -> str | None:
    """The first that may hold any real number. Labels, probabilities and variances are left alone."""
    for name, value in arguments.items():
        holds_floats = isinstance(value, np.ndarray) and value.dtype.kind == "f" and value.size > 0
        if holds_floats and value.min() < 0 < value.max() and (value % 1).any():
            return name
    return None


def with_largest(largest: float, array: Array) -> Array:
    return array * (largest / np.abs(array).max())


def _with_zeros(array: Array) -> Array:
    """Every third entry along each axis. No row is all zeros, since that would put a sample on a tie or a kink."""
    has_rows_of_one = array.shape[-1:] == (1,)
    return array if has_rows_of_one else np.where(np.indices(array.shape).sum(axis=0) % 3 == 1, 0, array)


def _as_integers(array: Array) -> Array:
    """Away from zero, so that the sizes stay much the same."""
    return (np.sign(array) * np.ceil(np.abs(array))).astype(np.int64)


CHANGES: dict[Situation, Callable[[Array], Array]] = {
    Situation.LARGE_VALUES: partial(with_largest, LARGEST),
    Situation.SMALL_VALUES: partial(with_largest, SMALLEST),
    Situation.EXACT_ZEROS: _with_zeros,
    Situation.INTEGER_VALUES: _as_integers,
}


class Parameter(NamedTuple):
    """Among the inputs, it stands for an `nn.Parameter` that has this gradient."""

    value: Array
    gradient: Array | None = None


def as_tensors(value: Any, dtype: Any) -> Any:
    """Each array in it, however deep, as a tensor. `dtype` is for those of floats."""
    import torch

    if isinstance(value, Parameter):
        parameter = torch.nn.Parameter(as_tensors(value.value, dtype))
        parameter.grad = as_tensors(value.gradient, dtype)
        return parameter
    if isinstance(value, dict):
        return {key: as_tensors(item, dtype) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(as_tensors(item, dtype) for item in value)
    if isinstance(value, np.ndarray):
        return torch.tensor(value, dtype=dtype if value.dtype.kind == "f" else None)
    return value


def in_its_precision(situations: Sequence[Situation], observe: Callable[[], Results]) -> Results:
    """Runs with float64 as torch's default, so that rounding decides nothing, unless the code refuses that.

    A scenario that names a precision keeps torch's usual default.
    """
    import torch

    if Situation.FLOAT32 not in situations and Situation.FLOAT64 not in situations:
        usual = torch.get_default_dtype()
        torch.set_default_dtype(torch.float64)
        try:
            with contextlib.suppress(RuntimeError):
                return observe()
        finally:
            torch.set_default_dtype(usual)
    return observe()


def in_parts(key: str | Label, value: Any) -> Results:
    """A result that holds several arrays, as one observation for each: `grads['W']`, `states[0]`, `weight.grad`."""
    result = key.result if isinstance(key, Label) else key
    if isinstance(value, dict) and value:
        parts = {f"[{name!r}]": item for name, item in value.items()}
    elif isinstance(value, list | tuple) and any(map(_has_parts, value)):
        parts = {f"[{index}]": item for index, item in enumerate(value)}
    elif type(value).__name__ == "Parameter":
        parts = {"": value.data, ".grad": value.grad}
    else:
        return {key: value}
    found: Results = {}
    for suffix, item in parts.items():
        found |= in_parts(Label(f"{key}{suffix}", result), item)
    return found


def _has_parts(item: Any) -> bool:
    """Lists of numbers, however nested, make one array."""
    if isinstance(item, list | tuple):
        return any(map(_has_parts, item))
    return isinstance(item, dict) or bool(getattr(item, "ndim", 0))
