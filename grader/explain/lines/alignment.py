"""Sets the values of a student's run beside those that the reference computes in the same case.

A value is *right* if the reference computes it too, in any order of its entries. So is all that went into it. A value
that matches nothing proves nothing, since right code may take another way.
"""

import ast
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from grader.repair.recording import Computed, Execution, Recording, Usage
from grader.sandbox.fingerprints import CLOSE, Digest
from grader.submission.program import Place


class KnownValues:
    """What the reference computes on its way."""

    def __init__(self, digests: Iterable[Digest], is_complete: bool) -> None:
        self._digests, self.is_complete = sorted(digests), is_complete
        self.sizes = {each.size for each in self._digests}

    def __contains__(self, digest: Digest) -> bool:
        low, high = (bisect_left(self._digests, (digest.size, digest.norm * (1 + sign * CLOSE))) for sign in (-1, 1))
        return any(map(digest.is_like, self._digests[low:high]))


@dataclass
class Slice:
    """What some values depend on."""

    values: dict[Computed, None] = field(default_factory=dict)
    carriers: dict[Execution, None] = field(default_factory=dict)
    """The executions that only passed a value on, or that set a size, an index or an object."""

    @property
    def makers(self) -> list[Execution]:
        return in_time(each.maker for each in self.values if each.maker)


def in_time(executions: Iterable[Execution]) -> list[Execution]:
    return sorted(set(executions), key=lambda each: each.time)


def sources_of(value: Computed) -> list[Usage]:
    """What went into it. An array that the same statement has changed in place is a result too, and no source."""
    uses = value.maker.uses_in(value.expression) if value.maker else []
    return [use for use in uses if not (use.value and _is_made_with(use.value, value))]


def _is_made_with(other: Computed, value: Computed) -> bool:
    return other is value or (other.maker is value.maker and other.expression is None)


def behind(uses: Iterable[Usage], stops_at: Callable[[Computed], bool] = lambda _value: False) -> Slice:
    """Walks back from some uses. A size does not depend on the entries of the array that it was read from."""
    found, waiting = Slice(), list(uses)
    while waiting:
        _expression, value, binder = waiting.pop()
        if value and value.maker and value not in found.values and not stops_at(value):
            found.values[value] = None
            waiting += sources_of(value)
        if binder and binder not in found.carriers and not (value and value.maker is binder):
            found.carriers[binder] = None
            waiting += [use for use in binder.uses if use.value is None]
    return found


def uses_of(values: Iterable[Computed]) -> list[Usage]:
    return [Usage(None, value, None) for value in values]


@dataclass(frozen=True)
class Alignment:
    recording: Recording
    known: KnownValues

    @cached_property
    def matched(self) -> set[Computed]:
        """Those that the reference computes too, unless they only put one of their operands in another order."""
        known = (each for each in self.recording.values if each.digest in self.known)
        return {each for each in known if each.digest.size == 1 or not any(map(each.digest.is_like, _operands(each)))}

    @cached_property
    def right(self) -> Slice:
        return behind(uses_of(self.matched))

    def is_right(self, value: Computed) -> bool:
        return value.maker is None or value in self.right.values

    def results_of(self, execution: Execution) -> list[Computed]:
        """What it stores, returns or changes in place, as opposed to the values of its inner expressions."""
        return self._results.get(execution, [])

    @cached_property
    def proven(self) -> set[Place]:
        """The statements that have a counterpart in the reference: at some time, all their results matched."""
        executions = (each for each, results in self._results.items() if self.matched.issuperset(results))
        return {place_of(each) for each in executions}

    @cached_property
    def _results(self) -> dict[Execution, list[Computed]]:
        found: dict[Execution, list[Computed]] = {}
        for value in self.recording.values:
            if value.maker and value.digest.norm and _is_a_result(value.expression, value.maker.statement):
                found.setdefault(value.maker, []).append(value)
        return found

    def like(self, digests: Sequence[Digest]) -> list[Computed]:
        """For each digest, the last value that has it."""
        latest = self.recording.values[::-1]
        found = (next((it for it in latest if each.is_like(it.digest) or each == it.digest), None) for each in digests)
        return list(filter(None, found))


def place_of(execution: Execution) -> Place:
    return execution.function.origin, execution.statement.lineno


def only_rescales(value: Computed) -> bool:
    """Whether it is one of its operands times a factor other than 1."""
    return any(value.digest.is_multiple_of(each) and not value.digest.is_like(each) for each in _operands(value))


def _operands(value: Computed) -> Iterator[Digest]:
    return (use.value.digest for use in sources_of(value) if use.value)


def _is_a_result(expression: ast.AST | None, statement: ast.stmt) -> bool:
    value = getattr(statement, "value", None)
    if isinstance(statement, ast.AugAssign):
        return expression in (None, statement.target)
    return expression in (None, value, *getattr(value, "elts", ()), *getattr(value, "values", ()))
