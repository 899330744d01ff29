"""Wraps a unit so that it runs as usual, and then hands back noise, zeros or a constant in place of its work."""

import copy
import functools
import numbers
from collections.abc import Callable
from typing import Any

import numpy as np

from grader.checks.claims import Array

Filling = Callable[[tuple[int, ...]], Array]

FILLINGS: dict[str, Filling] = {
    "noise": lambda shape: np.asarray(np.random.RandomState(0).standard_normal(shape)),
    "zeros": np.zeros,
    "a constant": lambda shape: np.full(shape, 0.7),
}


def impostor(filling: str, method: str | None, reference: Any) -> Any:
    """In a class, it stands for the method, or for every public one, wherever the class is used."""
    fill = FILLINGS[filling]
    if not isinstance(reference, type):
        return _function(fill, reference)
    public = [name for name, value in vars(reference).items() if callable(value) and not name.startswith("_")]
    for name in [method] if method else public:
        setattr(reference, name, _method(fill, getattr(reference, name)))
    return reference


def _function(fill: Filling, reference: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(reference)
    def made_up(*args: Any, **options: Any) -> Any:
        """It works on copies, so that nothing is done right to its arguments."""
        return _filled(fill, reference(*copy.deepcopy(args), **copy.deepcopy(options)))

    return made_up


def _method(fill: Filling, reference: Callable[..., Any]) -> Callable[..., Any]:
    def made_up(self: Any, *args: Any, **options: Any) -> Any:
        before = {name: np.array(value) for name, value in vars(self).items() if _is_array(value)}
        returned = reference(self, *copy.deepcopy(args), **copy.deepcopy(options))
        for name, value in list(vars(self).items()):
            if _is_array(value) and not np.array_equal(value, before.get(name, ())):
                setattr(self, name, _filled(fill, value))
        return _filled(fill, returned)

    return functools.wraps(reference)(made_up)


def _is_array(value: Any) -> bool:
    return hasattr(value, "shape") and not getattr(value, "requires_grad", False)


def _filled(fill: Filling, value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _filled(fill, item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_filled(fill, item) for item in value)
    if hasattr(value, "new_tensor"):
        return value.new_tensor(fill(tuple(value.shape)))
    if isinstance(value, np.ndarray):
        return fill(value.shape)
    if hasattr(value, "forward"):  # a model has no numbers to replace, so none is handed back
        return None
    is_real = isinstance(value, numbers.Real) and not isinstance(value, numbers.Integral)
    return float(fill(())) if is_real else value
