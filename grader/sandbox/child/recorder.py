"""Records which statement made each value in a run, and which values it used. `repair/instruments.py` adds the calls.

An array or a float is known by its contents, so it is followed through tuples, caches, attributes and calls. If a
statement leaves an array that it used with other contents, it has made a new value. Anything else is known by the name
of its variable or attribute.
"""

import collections
import contextlib
import numbers
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grader.sandbox.fingerprints import MOST_EXECUTIONS, NOBODY, RETURNS, Digest, Fingerprint, ValueKind

LARGEST_DESCRIBED, MOST_PARTS = 200_000, 16
MOST_USES = 60_000
"""A longer run would take seconds to record, and is not."""


@dataclass
class _Running:
    """One execution of a statement, while it lasts."""

    number: int
    is_merged: bool
    watched: dict[int, tuple[Any, Hashable]] = field(default_factory=dict)
    """The arrays that it has used, with their contents then."""


class Recorder:
    def __init__(self) -> None:
        self.fingerprints: dict[int, Fingerprint] = {}
        self.running: list[_Running] = []
        self.attributes: dict[str, int] = {}
        """By name, the execution that last stored each."""
        self.room = MOST_USES
        self._statements: list[int] = []
        self._executions: dict[int, list[int]] = collections.defaultdict(list)
        self._makers: dict[Hashable, tuple[int, int]] = {}
        self._values: dict[Hashable, tuple[int, Digest]] = {}
        self._uses: dict[Hashable, tuple[int, int, int, int]] = {}

    @property
    def tables(self) -> dict[str, NDArray[Any]]:
        """What `repair/recording.py` reads."""
        if self.room <= 0:
            return {}
        makers = [self._makers[contents] for contents in self._values]
        return {
            "statements": np.array(self._statements, int),
            "uses": np.array(list(self._uses.values()), int).reshape(-1, 4),
            "makers": np.array(makers, int).reshape(-1, 2),
            "digests": np.array([digest for _number, digest in self._values.values()], float).reshape(-1, 4),
        }

    def start(self, statement: int) -> _Running:
        executions = self._executions[statement]
        is_merged = len(executions) >= MOST_EXECUTIONS
        if not is_merged:
            executions.append(len(self._statements))
            self._statements.append(statement)
        self.running.append(_Running(executions[-1], is_merged))
        return self.running[-1]

    def end(self, execution: _Running) -> None:
        while self.running and self.running[-1] is not execution:  # a header that raised never ended
            self.running.pop()
        for holder, before in execution.watched.values():
            self._note_a_change(holder, before, NOBODY)
        del self.running[-1:]

    def hand_back(self, execution: _Running) -> None:
        """The statement that made a call depends on its `return`, as it does on a variable."""
        for caller in self.running[-1:]:
            self._uses.setdefault((caller.number, execution.number), (caller.number, NOBODY, NOBODY, execution.number))

    def use(self, expression: int, value: Any, binder: int, makes: bool, opens: bool) -> None:
        """`makes`: it is no mere reference. `opens`: a tuple, a list or a dict stands for the arrays in it."""
        execution, has_arrays = self.running[-1], False
        for part in _parts(value) if opens else [value]:
            if (array := _as_array(part)) is None:
                continue
            has_arrays = True
            if id(part) in execution.watched:  # this very statement may have changed it
                self._note_a_change(*execution.watched[id(part)], expression if makes else NOBODY)
            contents = self._use_array(expression, array, binder, makes)
            execution.watched.setdefault(id(part), (part, contents))
            if (base := _base_of(part)) is not None and id(base) not in execution.watched:
                execution.watched[id(base)] = base, _contents(_as_array(base))
        if not has_arrays and binder != NOBODY:
            self._uses.setdefault(
                (execution.number, expression, binder), (execution.number, expression, NOBODY, binder)
            )

    def _note_a_change(self, holder: Any, before: Hashable, expression: int) -> None:
        if (array := _as_array(holder)) is not None and _contents(array) != before:
            self._use_array(expression, array, NOBODY, makes=True)

    def _use_array(self, expression: int, array: NDArray[Any], binder: int, makes: bool) -> Hashable:
        execution, contents = self.running[-1], _contents(array)
        self._makers.setdefault(contents, (execution.number, expression) if makes else (NOBODY, NOBODY))
        key = execution.number, expression, binder, self._makers[contents] if execution.is_merged else contents
        if key not in self._uses:
            if contents not in self._values:
                self._values[contents] = len(self._values), Digest.of(array)
            self._uses[key] = execution.number, expression, self._values[contents][0], binder
        return contents


class RecordedCall:
    """One call of a function. The statement that made the call has set its parameters."""

    def __init__(self, recorder: Recorder, parameters: Sequence[str]) -> None:
        caller = recorder.running[-1].number if recorder.running else NOBODY
        self._recorder, self._variables = recorder, dict.fromkeys(parameters, caller)

    def describe(self, number: int, value: Any) -> None:
        if number not in self._recorder.fingerprints:
            self._recorder.fingerprints[number] = Fingerprint(number)
            with contextlib.suppress(Exception), np.errstate(all="ignore"):
                self._recorder.fingerprints[number] = _fingerprint(number, value)

    def note(self, number: int, name: str, makes: bool, opens: bool, value: Any) -> Any:
        """`name` is that of the variable, or of the attribute after a dot, if the expression is one."""
        self.describe(number, value)
        if self._recorder.room > 0 and self._recorder.running:
            self._recorder.room -= 1
            self._recorder.use(number, value, self._binders(name).get(name, NOBODY), makes, opens)
        return value

    @contextlib.contextmanager
    def statement(self, number: int, stores: Sequence[str]) -> Iterator[None]:
        execution = self.start(number)
        try:
            yield
        finally:
            self.end(execution, stores, None)

    def start(self, number: int) -> _Running:
        return self._recorder.start(number)

    def end(self, execution: _Running, stores: Sequence[str], value: Any) -> Any:
        self._recorder.end(execution)
        if RETURNS in stores:
            self._recorder.hand_back(execution)
        for name in stores:
            self._binders(name)[name] = execution.number
        return value

    def _binders(self, name: str) -> dict[str, int]:
        return self._recorder.attributes if name.startswith(".") else self._variables


def _parts(value: Any) -> Iterator[Any]:
    if type(value) in (tuple, list, dict) and _as_array(value) is None:
        for item in list(value.values() if isinstance(value, dict) else value)[:MOST_PARTS]:
            yield from item[:MOST_PARTS] if type(item) is tuple else [item]
    else:
        yield value


def _as_array(value: Any) -> NDArray[Any] | None:
    """For a tensor, an array, a float or a list of floats."""
    if hasattr(type(value), "detach"):
        try:
            value = value.detach().numpy()
        except Exception:  # it is sparse, lazy, or no tensor at all
            return None
    is_a_list = type(value) is list and bool(value) and all(isinstance(each, float) for each in value)
    if not (is_a_list or isinstance(value, np.ndarray | float | np.floating)):
        return None
    array = np.asarray(value)
    return array if array.dtype.kind in "fiub" and array.size <= LARGEST_DESCRIBED else None


def _base_of(value: Any) -> Any:
    """The array that a view looks into."""
    base = value.base if isinstance(value, np.ndarray) else getattr(value, "_base", None)
    return base if _as_array(base) is not None else None


def _contents(array: Any) -> Hashable:
    return array.shape, hash(array.tobytes())


def _fingerprint(number: int, value: Any) -> Fingerprint:
    if isinstance(value, numbers.Integral):
        return Fingerprint(number, ValueKind.INTEGER, norm=float(value))
    if hasattr(type(value), "zero_grad"):
        return Fingerprint(number, ValueKind.MODULE if callable(value) else ValueKind.OPTIMIZER)
    if isinstance(value, list) or (array := _as_array(value)) is None:
        return Fingerprint(number)
    kind = ValueKind.NUMBER if not array.ndim else ValueKind.FLOATS if array.dtype.kind == "f" else ValueKind.INDICES
    return Fingerprint(number, kind, array.shape, float(np.nan_to_num(np.linalg.norm(array.astype(float).ravel()))))
