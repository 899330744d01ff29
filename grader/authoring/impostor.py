"""Wraps a unit so that it runs as usual, and then hands back noise, zeros or a constant in place of its work.

Its work is whatever it returns or stores: through a constructor or an operator too, and through a class or an object
that it returns. A unit that is a variable is replaced outright.
"""

import copy
import functools
import inspect
import numbers
import sys
from collections.abc import Callable, Iterator
from typing import Any

import cloudpickle
import numpy as np

from grader.checks.claims import Array

cloudpickle.register_pickle_by_value(sys.modules[__name__])  # no child can import this package

Filling = Callable[[tuple[int, ...]], Array]

FILLINGS: dict[str, Filling] = {
    "noise": lambda shape: np.asarray(np.random.RandomState(0).standard_normal(shape)),
    "zeros": np.zeros,
    "a constant": lambda shape: np.full(shape, 0.7),
}
PLUMBING = ("__getattr__", "__getattribute__", "__setattr__", "__setstate__", "__deepcopy__", "__iter__")
DEEPEST = 4
EXACT = (int, str, np.integer, np.bool_)
"""Inside a result, these are sizes or names, and stay. As the whole result, one gives way to another."""


def impostor(filling: str, method: str | None, reference: Any) -> Any:
    """In a class, it stands for the method, or for every one that is not private, wherever the class is used."""
    fill = FILLINGS[filling]
    if isinstance(reference, type):
        return _class(fill, reference, [method] if method else _methods_of(reference))
    if isinstance(reference, EXACT):
        return _another(reference)
    return _function(fill, reference) if callable(reference) else _filled(fill, reference)


def _another(value: Any) -> Any:
    if isinstance(value, str):
        return f"not {value}"
    return not value if isinstance(value, bool | np.bool_) else value + 1


def _methods_of(Class: type) -> list[str]:
    names = [name for name, value in vars(Class).items() if callable(value) and name not in PLUMBING]
    return [name for name in names if name.endswith("__") or not name.startswith("_")]


def _class(fill: Filling, Class: type, methods: list[str]) -> type:
    for name in methods:
        if not hasattr(method := getattr(Class, name), "is_an_impostor"):
            setattr(Class, name, _method(fill, method))
    return Class


def _function(fill: Filling, reference: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(reference)
    def made_up(*args: Any, **options: Any) -> Any:
        """It works on copies, so that nothing is done right to its arguments."""
        returned = reference(*copy.deepcopy(args), **copy.deepcopy(options))
        return _another(returned) if isinstance(returned, EXACT) else _filled(fill, returned)

    return made_up


def _method(fill: Filling, reference: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(reference)
    def made_up(self: Any, *args: Any, **options: Any) -> Any:
        before = {id(each): (each, copy.deepcopy(_data(each))) for each in _arrays_in(getattr(self, "__dict__", {}))}
        given = (args, options) if reference.__name__ == "__init__" else copy.deepcopy((args, options))
        returned = reference(self, *given[0], **given[1])
        for array in _arrays_in(getattr(self, "__dict__", {})):
            if id(array) not in before or not np.array_equal(_data(array), before[id(array)][1]):
                _data(array)[...] = _filled(fill, _data(array))
        return returned if returned is self else _filled(fill, returned)

    made_up.is_an_impostor = True  # type: ignore[attr-defined]
    return made_up


def _arrays_in(value: Any, depth: int = 0) -> Iterator[Any]:
    """Those that can be written to, and that autograd did not compute."""
    if isinstance(value, dict | list | tuple) and depth < DEEPEST:
        for item in value.values() if isinstance(value, dict) else value:
            yield from _arrays_in(item, depth + 1)
    elif (isinstance(value, np.ndarray) and value.flags.writeable) or getattr(value, "is_leaf", False):
        yield value


def _data(array: Any) -> Any:
    return array if isinstance(array, np.ndarray) else array.data


def _filled(fill: Filling, value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _filled(fill, item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_filled(fill, item) for item in value)
    if hasattr(value, "new_tensor"):
        return value.new_tensor(fill(tuple(value.shape)))
    if isinstance(value, np.ndarray):
        return fill(value.shape)
    if isinstance(value, numbers.Real):
        return value if isinstance(value, numbers.Integral) else float(fill(()))
    return _of_code(fill, value)


def _of_code(fill: Filling, value: Any) -> Any:
    """For a class, a function or an object that the unit returns."""
    if isinstance(value, type):
        return _class(fill, value, _methods_of(value))
    if inspect.isfunction(value):
        return _function(fill, value)
    if hasattr(value, "forward"):  # a model has no numbers to replace, so none is handed back
        return None
    if hasattr(value, "__dict__"):
        vars(value).update({name: _filled(fill, it) for name, it in vars(value).items() if not hasattr(it, "__dict__")})
        _class(fill, type(value), _methods_of(type(value)))
    return value
