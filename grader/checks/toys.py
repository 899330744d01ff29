"""Makes a probe's stand-in what the statement says it is."""

import contextlib
import functools
import inspect
import types
from collections.abc import Callable
from typing import Any, TypeVar

from grader.sandbox.child.subject import ToyError, unwrapped

Toy = TypeVar("Toy")


def as_instance_of(toy: Toy, code: Any, *names: str) -> Toy:
    """Make a toy an instance of the student's own classes too, given from the most specific.

    Its own methods and attributes come first. It gains whatever else the student gave those classes, and
    takes arguments under the student's names for them. A class that cannot be loaded is passed over.
    """
    bases = []
    for name in names:
        with contextlib.suppress(Exception):
            bases.append(unwrapped(getattr(code, name)))
    bases = [base for base in bases if isinstance(base, type)]
    namespace: dict[str, Any] = dict.fromkeys(vars(toy)) | {"__setattr__": object.__setattr__}  # hides properties
    for name, method in inspect.getmembers(type(toy), inspect.isfunction):
        if theirs := next((getattr(base, name) for base in bases if hasattr(base, name)), None):
            namespace[name] = _called_as(theirs, method)
    with contextlib.suppress(Exception):  # their classes may admit no subclass
        toy.__class__ = types.new_class(type(toy).__name__, (type(toy), *bases), {}, lambda new: new.update(namespace))
    return toy


def _called_as(theirs: Callable[..., Any], method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def adapted(*args: Any, **options: Any) -> Any:
        if _bound(method, args, options) or not (call := _bound(theirs, args, options)):
            return method(*args, **options)
        if not _bound(method, call.args, call.kwargs):
            raise ToyError(method.__name__)
        return method(*call.args, **call.kwargs)

    return adapted


def _bound(
    function: Callable[..., Any], args: tuple[Any, ...], options: dict[str, Any]
) -> inspect.BoundArguments | None:
    try:
        return _signature(function).bind(*args, **options)
    except (TypeError, ValueError):
        return None


_signature = functools.cache(inspect.signature)
