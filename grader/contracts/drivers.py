"""The probes of anything that has a value and gradients, and the ways to call a function or an object for them."""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from grader.checks.claims import Array, Rng
from grader.checks.types.differences import nearby
from grader.contracts.autograd import watching_autograd
from grader.contracts.contract import Inputs
from grader.sandbox.child.subject import unwrapped
from grader.sandbox.replies import Label

Arguments = dict[str, Any]
Results = dict[Any, Any]
"""By name, or by `Label`."""
Passes = tuple[Callable[..., Any], Callable[..., Any]]
"""Two functions of the student's object and of the inputs: one for the value, one for the gradients."""

FAINT = 1e-9
"""A strength at which the penalty's code runs, while a mistake in it does not show."""


@dataclass(frozen=True, kw_only=True)
class Driver:
    inputs: Inputs
    returns: Sequence[str]
    """The value, a gradient for each of `wrt`, then anything else."""
    wrt: Sequence[str]
    upstream: str | None = None
    """The input that holds the incoming gradient, unless the value is a single number."""
    penalty: str | None = None
    strength: float = 0.0
    outputs: Sequence[str] = ()
    is_by_hand: bool = False
    is_strict: bool = True
    """Whether a result that is not looked at must be there too."""

    @property
    def gradients(self) -> Sequence[str]:
        return self.returns[1 : 1 + len(self.wrt)]

    @property
    def wanted(self) -> Sequence[str]:
        return self.outputs or self.returns

    def subject(self, code: Any) -> Any:
        return code

    def value(self, subject: Any, arguments: Arguments) -> Any:
        raise NotImplementedError

    def prepared(self, subject: Any, arguments: Arguments) -> Callable[[], Results]:
        """Does what comes before the call under test, and returns that call."""
        raise NotImplementedError

    def draw(self, subject: Any, rng: Rng, case: Mapping[str, Any]) -> Arguments:
        arguments = self.inputs(rng, **case)
        return arguments | {self.penalty: self.strength} if self.penalty else arguments

    def argument_names(self, case: Mapping[str, Any]) -> list[str]:
        """In order. It refuses a name that `inputs` does not draw."""
        arguments = self.inputs(Rng(0), **case)
        if not isinstance(arguments, dict):
            raise TypeError("`inputs` must return a dict: the arguments by name, in their order")
        if len(self.gradients) < len(self.wrt):
            raise ValueError("`returns` must name the value, then a gradient for each of `wrt`")
        for name in {*self.wrt} - {*arguments}:
            raise ValueError(f"`inputs` returns no `{name}`, only {', '.join(arguments)}")
        return list(arguments | {self.penalty: 0} if self.penalty else arguments)

    def results(self, subject: Any, arguments: Arguments) -> Results:
        with watching_autograd() as used:
            found = self.prepared(subject, deepcopy(arguments))()
        observed: Results = {name: found[name] for name in self.wanted}
        observed |= {name: value for name, value in found.items() if isinstance(name, Label)}
        return observed | {"autograd": len(used)} if self.is_by_hand else observed

    def plain(self, code: Any, rng: Rng, /, **case: Any) -> Results:
        subject = self.subject(code)
        with np.errstate(all="ignore"):
            return self.results(subject, self.draw(subject, rng, case))

    def share_of_the_penalty(self, code: Any, rng: Rng, /, **case: Any) -> Results:
        assert self.penalty is not None
        subject, lenient = self.subject(code), replace(self, is_strict=False)
        arguments = self.draw(subject, rng, case)
        on = lenient.results(subject, arguments | {self.penalty: rng.uniform(0.6, 0.9)})
        off = lenient.results(subject, arguments | {self.penalty: 0.0})
        return {Label(f"{name}({self.penalty}) - {name}(0)", name): on[name] - off[name] for name in self.wanted}

    def against_own_value(self, code: Any, rng: Rng, /, **case: Any) -> Results:
        subject, lenient = self.subject(code), replace(self, is_strict=False, outputs=self.gradients)
        arguments = self.draw(subject, rng, case)
        claimed = lenient.results(subject, arguments)

        def scalar(name: str, point: Array) -> Any:
            value = lenient.value(subject, deepcopy(arguments) | {name: point})
            return np.sum(value * arguments[self.upstream]) if self.upstream else value

        pairs = zip(self.gradients, self.wrt, strict=True)
        return {
            gradient: (claimed[gradient], nearby(partial(scalar, name), arguments[name])) for gradient, name in pairs
        }

    def measured(self, code: Any, rng: Rng, /, **case: Any) -> Callable[[], Results]:
        subject = self.subject(code)
        call = replace(self, is_strict=False).prepared(subject, self.draw(subject, rng, case))

        def wanted_results() -> Results:
            found = call()
            return {name: found[name] for name in self.wanted}

        return wanted_results


@dataclass(frozen=True, kw_only=True)
class OneCall(Driver):
    """One call returns everything."""

    def value(self, subject: Any, arguments: Arguments) -> Any:
        return self.prepared(subject, arguments)()[self.returns[0]]

    def prepared(self, subject: Any, arguments: Arguments) -> Callable[[], Results]:
        needed = None if self.is_strict else self.wanted
        return lambda: named(subject(*arguments.values()), self.returns, needed)


@dataclass(frozen=True, kw_only=True)
class Adapted(Driver):
    """The author's two functions make the calls. A class is built first, with no arguments."""

    passes: Passes

    def subject(self, code: Any) -> Any:
        return code() if isinstance(unwrapped(code), type) else code

    def value(self, subject: Any, arguments: Arguments) -> Any:
        return self.passes[0](subject, **arguments)

    def prepared(self, subject: Any, arguments: Arguments) -> Callable[[], Results]:
        def call() -> Results:
            found = {}
            if self.returns[0] in self.wanted:
                found[self.returns[0]] = self.value(subject, arguments)
            if any(name in self.wanted for name in self.gradients):
                found |= named(self.passes[1](subject, **arguments), self.gradients)
            return found

        return call


def named(returned: Any, names: Sequence[str], needed: Sequence[str] | None = None) -> Results:
    """What a call returned, by name. It must be exactly `names`, or at least reach those `needed`."""
    if len(names) == 1:
        return {names[0]: returned}
    values = returned if isinstance(returned, tuple | list) else ()
    found = dict(zip(names, values, strict=False))
    is_enough = len(values) == len(names) if needed is None else found.keys() >= {*needed}
    if not is_enough:
        raise TypeError(f"expected ({', '.join(names)})")
    return found


def as_names(names: str | Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)
