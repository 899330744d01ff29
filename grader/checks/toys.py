"""Toys stand in for a unit's neighbours. These helpers see that no student is charged for a toy's limits."""

import contextlib
import functools
import inspect
import traceback
import types
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from grader.sandbox.child.subject import ToyError, note_borrowed, unwrapped

Toy = TypeVar("Toy")


def as_instance_of(toy: Toy, code: Any, *names: str) -> Toy:
    """Make a toy an instance of the student's own classes too, given from the most specific.

    Its own methods and attributes come first, under the student's names for them and for their arguments. It
    borrows whatever else the student gave those classes. A class that cannot be loaded is passed over.
    """
    bases = []
    for name in names:
        with contextlib.suppress(Exception):
            bases.append(unwrapped(getattr(code, name)))
    bases = [base for base in bases if isinstance(base, type)]
    theirs = {name: value for base in reversed(bases) for name, value in inspect.getmembers_static(base)}
    namespace: dict[str, Any] = dict.fromkeys(vars(toy)) | {"__setattr__": object.__setattr__}  # hides properties
    for name, method in inspect.getmembers(type(toy), inspect.isfunction):
        if inspect.isfunction(original := theirs.get(name)):
            aliases = [alias for alias, value in theirs.items() if value is original and not hasattr(toy, alias)]
            namespace |= dict.fromkeys([name, *aliases], _called_as(original, method))
    namespace["__getattribute__"] = _noting(code, _names_in(theirs) - {*dir(toy), *namespace})
    with contextlib.suppress(Exception):  # their classes may admit no subclass
        name = bases[0].__name__ if bases else type(toy).__name__
        toy.__class__ = types.new_class(name, (type(toy), *bases), {}, lambda new: new.update(namespace))
    return toy


@contextlib.contextmanager
def excusing_toys(without_toys: Callable[[], object]) -> Iterator[None]:
    """If the block raises, the same is tried with the student's real objects. If that works, a toy is at fault."""
    try:
        yield
    except Exception as error:
        try:
            without_toys()
        except Exception as real_error:
            is_the_same = (type(real_error), _last_line(real_error)) == (type(error), _last_line(error))
            raise (real_error if is_the_same else error) from None
        raise ToyError(f"{type(error).__name__}: {error}").with_traceback(error.__traceback__) from None


def _last_line(error: BaseException) -> tuple[str, int]:
    places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    return next(place for place in reversed(places) if place[0] != __file__)


def _names_in(members: dict[str, Any]) -> set[str]:
    """A class's attributes, and those that its methods name."""
    methods = filter(inspect.isfunction, members.values())
    names = {*members, *(name for method in methods for name in method.__code__.co_names)}
    return {name for name in names if not name.startswith("__")}


def _noting(code: Any, borrowed: set[str]) -> Callable[[Any, str], Any]:
    def look_up(toy: Any, name: str) -> Any:
        if name in borrowed:
            note_borrowed(code, name)
        return object.__getattribute__(toy, name)

    return look_up


def _called_as(theirs: Callable[..., Any], method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def adapted(*args: Any, **options: Any) -> Any:
        if _bound(method, args, options) or not (call := _bound(theirs, args, options)):
            return method(*args, **options)
        if not _bound(method, call.args, call.kwargs):
            raise ToyError(f"{method.__name__}() takes other arguments")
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
