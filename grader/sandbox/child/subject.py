"""The student's function, class or object as a probe sees it.

Arrays are copied on the way in and out, so code that changes its arguments harms nothing. Whatever is
array-like comes back as a plain numpy array, so probes need not care about `np.matrix` or tensors. If a
probe hands back a container that it was given, such as a forward pass's cache, the original goes in.
"""

import numbers
import operator
import sys
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grader.sandbox.replies import MAX_TRANSCRIPT, Outcome
from grader.sandbox.requests import Mode
from grader.sandbox.wire import MAX_DIMENSIONS
from grader.submission.notebooks import encodable

FIRST_CALLS, LAST_CALLS = 5, 1
MAX_ENTRIES = 1 << 20
CLOCK = time.process_time if sys.platform == "linux" else time.perf_counter  # the kind that the parent reads


class ToyError(Exception):
    """A toy cannot do what the student's own object would."""


class Subject:
    __slots__ = ("_log", "_name", "_target")
    __array_ufunc__ = None  # so that `array + subject` comes here

    def __init__(self, target: Any, name: str, log: "CallLog") -> None:
        for slot, value in (("_target", target), ("_name", name), ("_log", log)):
            object.__setattr__(self, slot, value)

    def __call__(self, *args: Any, **options: Any) -> Any:
        return self._log.call(self._target, self._name, args, options)

    def __getattr__(self, name: str) -> Any:
        return self._log.take(getattr(self._target, name), f"{self._name}.{name}")

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._target, name, self._log.give(value))

    def __repr__(self) -> str:
        return self._name


def _forwarded(operation: Callable[..., Any], name: str, is_reflected: bool = False) -> Callable[..., Any]:
    """Python's own operator is applied to the student's objects, so that it tries their reflected methods too."""

    def method(subject: Subject, *others: Any) -> Any:
        operands = (*others, subject) if is_reflected else (subject, *others)
        return subject._log.call(operation, f"{subject._name}.{name}", operands, {})

    return method


for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul"):
    setattr(Subject, f"__r{_name}__", _forwarded(getattr(operator, _name), f"__r{_name}__", is_reflected=True))
    setattr(Subject, f"__{_name}__", _forwarded(getattr(operator, _name), f"__{_name}__"))
for _name in ("neg", "pos", "abs", "lt", "le", "gt", "ge", "getitem"):
    setattr(Subject, f"__{_name}__", _forwarded(getattr(operator, _name), f"__{_name}__"))


class Namespace:
    """Several subjects by name. One that could not be loaded raises its error when it is used.

    With no log, it gives the student's objects as they are.
    """

    def __init__(self, symbols: dict[str, Any], log: Any) -> None:
        self._symbols, self._log = symbols, log

    def __getattr__(self, name: str) -> Any:
        if isinstance(symbol := self._symbols[name], BaseException):
            raise symbol
        return self._log.take(symbol, name) if self._log else symbol


class CallLog:
    def __init__(self, entry: str, tensors: bool, mode: Mode) -> None:
        self._entry, self._tensors, self._mode = entry, tensors, mode
        self._first: list[list[Any]] = []
        self._last: deque[list[Any]] = deque(maxlen=LAST_CALLS)
        self._idle: bool | None = None
        self._originals: dict[int, tuple[Any, Any]] = {}
        """By the identity of what a probe was given: that, and the student's object behind it."""
        self.seconds = 0.0
        self.borrowed = ""
        self.writes_back = False
        """Whether what the code does to its copy of an array is then done to the probe's."""

    def call(self, target: Any, name: str, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
        record = [name, args, options]
        (self._first if len(self._first) < FIRST_CALLS else self._last).append(record)
        positional, named = tuple(map(self.give, args)), {key: self.give(value) for key, value in options.items()}
        is_entry = f"{name}.".startswith(f"{self._entry}.") and not isinstance(target, type)
        may_be_idle = is_entry and self._idle is not False and self._mode in ("plain", "verbose")
        before = [array.copy() for array in _lent(args)] if may_be_idle else []
        start = CLOCK()
        returned = target(*positional, **named)
        self.seconds += CLOCK() - start
        self._refresh((*args, *options.values()), (*positional, *named.values()), name)
        result = self.take(returned, name)
        record.append(result)
        if may_be_idle:
            is_untouched = all(map(np.array_equal, before, _lent(args)))
            self._idle = is_untouched and _is_trivial(result, (*args, *before))
        return result

    def timed(self, function: Callable[[], Any]) -> Any:
        """For a probe that makes its calls itself."""
        start = CLOCK()
        returned = function()
        self.seconds += CLOCK() - start
        return returned

    def give(self, value: Any) -> Any:
        """Dicts go in as they are, so that a probe can see an update made in place."""
        if isinstance(value, Subject):
            return value._target
        if id(value) in self._originals and _is_view_of(*self._originals[id(value)]):
            return self._originals[id(value)][1]
        if isinstance(value, np.ndarray):
            return _tensor(value) if self._tensors else value.copy()
        if type(value) in (list, tuple):
            return type(value)(map(self.give, value))
        return value

    def take(self, value: Any, name: str, is_nested: bool = False) -> Any:
        try:
            view = self._view(value, name)
        except (TypeError, ValueError, RuntimeError):  # it has no form as an array
            return Subject(value, name, self)
        is_container = isinstance(value, list | tuple | dict)
        is_special_array = isinstance(view, np.ndarray) and type(value) is not np.ndarray
        if is_container or (is_nested and is_special_array):
            self._originals[id(view)] = view, value
        return view

    def _view(self, value: Any, name: str) -> Any:
        if value is None or isinstance(value, str | numbers.Number):
            return value
        if isinstance(value, list) and _is_table(value):
            return _array(value)
        if isinstance(value, list | tuple):
            return (list if isinstance(value, list) else tuple)(self.take(item, name, True) for item in value)
        if isinstance(value, dict):
            return {key: self.take(item, name, True) for key, item in value.items()}
        if hasattr(type(value), "__array__") or hasattr(type(value), "toarray"):
            return _array(value)
        return Subject(value, name, self)

    def _refresh(self, lent: Sequence[Any], given: Sequence[Any], name: str) -> None:
        """A probe sees an update that was made in place to a dict, even if the original went in for it."""
        for view, original in zip(lent, given, strict=False):
            if isinstance(view, dict) and original is not view:
                view.clear()
                view.update(self._view(original, name))
            elif self.writes_back and isinstance(view, np.ndarray) and view.shape == np.shape(original):
                view[...] = _array(original)
            elif self.writes_back and isinstance(view, list | tuple):
                self._refresh(view, original, name)

    def added_to(self, outcome: Outcome) -> Outcome:
        records, calls, transcript = [*self._first, *self._last], [], ""
        if self._mode in ("plain", "verbose"):
            calls = [encodable(_written(record, _brief)[:400]) for record in records]
        if self._mode == "verbose":
            with np.printoptions(precision=8, threshold=2_000, linewidth=110):
                transcript = "\n\n".join(_written(record, repr) for record in records)[:MAX_TRANSCRIPT]
        return Outcome(
            values=outcome.values,
            labels=outcome.labels,
            problem=outcome.problem,
            work=outcome.work,
            entered=outcome.entered,
            calls=tuple(dict.fromkeys(calls)),
            transcript=encodable(transcript),
            idle=bool(self._idle),
            borrowed=self.borrowed[:100],
            seconds=max(float(self.seconds), 0),
        )


def in_their_terms(code: Subject | Namespace, arrays: dict[str, NDArray[Any]]) -> dict[str, Any]:
    """Copies of these arrays, as the code takes them: tensors, or arrays. The dict itself will go in uncopied."""
    return {name: code._log.give(array) for name, array in arrays.items()}


def in_our_terms(code: Subject | Namespace, value: Any) -> Any:
    return code._log.take(value, "")


def takes_tensors(code: Any) -> bool:
    """A probe that gets the student's own objects works on tensors."""
    return not isinstance(code, Subject | Namespace) or code._log is None or code._log._tensors


def share_arrays(code: Any) -> None:
    """For the rest of this case, the probe sees what the code does to the arrays that it is given."""
    if isinstance(code, Subject | Namespace) and code._log:
        code._log.writes_back = True


def note_borrowed(code: Subject | Namespace, name: str) -> None:
    """The student's code asked a toy for something that only the student's own class has."""
    code._log.borrowed = code._log.borrowed or name


def unwrapped(code: Any) -> Any:
    return code._target if isinstance(code, Subject) else code


def own_object(code: Any, name: str) -> Any:
    """For a probe that gets the student's own objects: the one of this name, whether or not it gets others."""
    return getattr(code, name) if isinstance(code, Namespace) else code


def _is_view_of(view: Any, original: Any) -> bool:
    """Whether a probe's copy still equals the student's object that it was made from."""
    if isinstance(view, Subject):
        return view._target is original
    if isinstance(view, np.ndarray):
        now = _array(original)
        return view.shape == now.shape and view.tobytes() == now.tobytes()
    if isinstance(view, dict):
        is_alike = isinstance(original, dict) and list(view) == list(original)
        return is_alike and all(map(_is_view_of, view.values(), original.values()))
    if isinstance(view, list | tuple):
        is_alike = isinstance(original, list | tuple) and len(view) == len(original)
        return is_alike and all(map(_is_view_of, view, original))
    return view is original


def observed(value: Any) -> NDArray[Any] | str:
    """A numeric array, or else a few words on what the value is."""
    if isinstance(value, str):
        return value[:200]
    try:
        array = None if value is None else _array(value)
    except (TypeError, ValueError):
        array = None
    if array is None or array.dtype.kind not in "fiub" or array.size > MAX_ENTRIES or array.ndim > MAX_DIMENSIONS:
        return _brief(value)[:200]
    return array


def _array(value: Any) -> NDArray[Any]:
    if hasattr(type(value), "detach"):
        value = value.detach().cpu()
        value = (value.float() if value.is_floating_point() and value.element_size() < 4 else value).numpy()
    elif hasattr(type(value), "toarray"):
        value = value.toarray()
    elif isinstance(value, list | tuple) and not all(isinstance(item, float) for item in value):
        value = [_array(item) for item in value]
    array = np.array(value)
    if array.dtype == object and all(isinstance(item, numbers.Real) for item in array.flat):
        return array.astype(float)
    return array


def _is_table(rows: list[Any]) -> bool:
    """Nested lists that stand for a matrix."""
    is_ragged = not all(isinstance(row, list) and len(row) == len(rows[0]) for row in rows)
    return bool(rows) and not is_ragged and all(isinstance(item, float) for row in rows for item in row)


def _tensor(array: NDArray[Any]) -> Any:
    import torch

    return torch.tensor(array, dtype=torch.get_default_dtype() if array.dtype.kind == "f" else None)


def _lent(args: tuple[Any, ...]) -> list[NDArray[Any]]:
    """The arrays that go in uncopied, inside a dict. A call that updates one has done something."""
    values = (value for each in args if isinstance(each, dict) for value in each.values())
    return [value for value in values if isinstance(value, np.ndarray)]


def _is_trivial(result: Any, args: tuple[Any, ...]) -> bool:
    if isinstance(result, dict):
        result = list(result.values())
    if isinstance(result, list | tuple):
        return all(_is_trivial(item, args) for item in result)
    if isinstance(result, np.ndarray) and result.dtype.kind in "fiub":
        return not result.any() or any(isinstance(a, np.ndarray) and np.array_equal(a, result) for a in args)
    return result is None or isinstance(result, int) or (isinstance(result, numbers.Number) and not result)


def _written(record: list[Any], show: Any) -> str:
    name, args, options, *result = record
    arguments = [*map(show, args), *(f"{key}={show(value)}" for key, value in options.items())]
    returned = f" → {show(result[0])}" if result and not isinstance(result[0], Subject) else ""
    return f"{name}({', '.join(arguments)}){returned}"


def _brief(value: Any) -> str:
    if isinstance(value, np.ndarray) and value.ndim:
        return f"array[{'×'.join(map(str, value.shape))}]"
    if isinstance(value, float | np.floating) or (isinstance(value, np.ndarray) and value.dtype.kind == "f"):
        return f"{float(value):.6g}"
    if isinstance(value, list | tuple):
        inner = ", ".join(map(_brief, value[:4])) + (", …" if len(value) > 4 else "")
        return f"[{inner}]" if isinstance(value, list) else f"({inner})"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {_brief(item)}" for key, item in list(value.items())[:4]) + "}"
    if value is None or isinstance(value, str | Subject):
        return repr(value)
    if isinstance(value, numbers.Number | np.ndarray):
        return str(value)
    return getattr(value, "__name__", type(value).__name__)
