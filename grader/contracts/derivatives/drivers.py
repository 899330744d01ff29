"""The probes of anything that has a value and gradients, and the ways to call a function or an object for them."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from grader.checks.claims import Array, Rng
from grader.checks.declare import Probe
from grader.checks.situations import Situation
from grader.checks.space import Case
from grader.checks.types.differences import nearby, slopes
from grader.contracts.derivatives.autograd import watching_autograd
from grader.contracts.driver import EARLIER_CALLS, Arguments, Driver, Results, again, named
from grader.contracts.values import LARGEST, in_parts, with_largest
from grader.sandbox.child.subject import share_arrays, unwrapped
from grader.sandbox.replies import Label

Passes = tuple[Callable[..., Any], Callable[..., Any]]
"""Two functions of the student's object and of the inputs: one for the value, one for the gradients."""

FAINT = 1e-9
"""A strength at which the penalty's code runs, while a mistake in it does not show."""


@dataclass(frozen=True, kw_only=True)
class Differentiable(Driver):
    returns: Sequence[str]
    """The values, a gradient for each of `wrt`, then anything else."""
    wrt: Sequence[str] = ()
    count: int = 1
    """How many values there are."""
    upstream: str | None = None
    """The input that holds the incoming gradient, or a tuple of one for each value. A loss has none."""
    penalty: str | None = None
    strength: float = 0.0
    is_by_hand: bool = False
    is_strict: bool = True
    """Whether a result that is not looked at must be there too."""
    may_nest: bool = False
    """Whether a result may be a dict or a list of arrays."""
    without_gradients: Sequence[Situation] = (Situation.NO_GRAD,)
    """The situations in which only the values are looked at."""

    @property
    def gradients(self) -> Sequence[str]:
        return self.returns[self.count : self.count + len(self.wrt)]

    @property
    def wanted(self) -> Sequence[str]:
        left_out = self.gradients if any(each in self.situations for each in self.without_gradients) else ()
        return [name for name in self.outputs or self.returns if name not in left_out]

    @property
    def goes_backward(self) -> bool:
        return any(name in self.gradients for name in self.wanted)

    def subject(self, code: Any) -> Any:
        return code

    def values(self, subject: Any, arguments: Arguments) -> list[Any]:
        raise NotImplementedError

    def prepared(self, subject: Any, arguments: Arguments) -> Callable[[], Results]:
        """Does what comes before the call under test, and returns that call."""
        raise NotImplementedError

    def completed(self, subject: Any, rng: Rng, arguments: Arguments) -> Arguments:
        """With the penalty. An incoming gradient that `inputs` did not draw is shaped like the code's own output."""
        arguments = arguments | {self.penalty: self.strength} if self.penalty else dict(arguments)
        if self.upstream and self.goes_backward:
            drawn = self.upstreams(arguments) or [
                self.incoming(rng, np.shape(value)) for value in self.values(subject, deepcopy(arguments))
            ]
            if Situation.LARGE_VALUES in self.situations:
                drawn = [with_largest(max(LARGEST, np.abs(each).max()), each) for each in drawn]
            arguments[self.upstream] = tuple(drawn) if self.count > 1 else drawn[0]
        return arguments

    def incoming(self, rng: Rng, shape: tuple[int, ...]) -> Array:
        return np.asarray(rng.standard_normal(shape))

    def upstreams(self, arguments: Arguments) -> list[Array]:
        if self.upstream not in arguments:
            return []
        return list(arguments[self.upstream]) if self.count > 1 else [arguments[self.upstream]]

    def draw(self, subject: Any, rng: Rng, case: Case) -> Arguments:
        return self.completed(subject, rng, self.inputs(rng, **case))

    def other_calls(self, subject: Any, *situations: Situation) -> list[Arguments]:
        return [self.completed(subject, Rng(0), deepcopy(each)) for each in self.others_in(*situations)]

    def argument_names(self, case: Case) -> list[str]:
        """In order. It refuses a name that `inputs` does not draw."""
        arguments = self.inputs(Rng(0), **case)
        if not isinstance(arguments, dict):
            raise TypeError("`inputs` must return a dict: the arguments by name, in their order")
        if len(self.gradients) < len(self.wrt) or (self.wrt and self.count < 1):
            raise ValueError("`returns` must name the value, then a gradient for each of `wrt`")
        for name in {*self.wrt} - {*arguments}:
            raise ValueError(f"`inputs` returns no `{name}`, only {', '.join(arguments)}")
        return list(arguments | {self.penalty: 0} if self.penalty else arguments)

    def results(self, subject: Any, arguments: Arguments) -> Results:
        """In the scenario's history. Only the incoming gradient may be used up by a call."""
        given, repeats = deepcopy(arguments), Situation.SAME_INPUTS in self.situations
        meanwhile = self.other_calls(subject, Situation.TWO_USES, Situation.TWO_INSTANCES)
        if repeats:
            share_arrays(subject)
        with watching_autograd() as used:
            call = self.prepared(subject, given)
            for other in meanwhile:
                self.prepared(subject, other)()
            found = call()
        observed = self._picked(found) | {name: value for name, value in found.items() if isinstance(name, Label)}
        if repeats:
            fresh = {name: deepcopy(value) for name, value in arguments.items() if name == self.upstream}
            second = self._picked(self.prepared(subject, given | fresh)())
            observed |= {again(name): value for name, value in second.items()}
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
        subject = self.subject(code)
        compared = replace(self, outputs=self.gradients)._beside_its_value(subject, self.draw(subject, rng, case))
        return {name: (gradient, nearby(scalar, at)) for name, (scalar, at, gradient) in compared.items()}

    def self_test(self, probe: Probe) -> Probe | None:
        is_whole = self.goes_backward and probe is not Differentiable.share_of_the_penalty
        return Differentiable.own_slopes if is_whole else None

    def own_slopes(self, code: Any, rng: Rng, /, **case: Any) -> Results:
        """A layer's output holds no penalty, and may have another shape than the statement gives."""
        driver, subject = replace(self, strength=0.0) if self.upstream else self, self.subject(code)
        arguments = driver.draw(subject, rng, case)
        shapes = [np.shape(value) for value in self.values(subject, deepcopy(arguments))]
        if self.upstream in arguments and shapes != [each.shape for each in self.upstreams(arguments)]:
            del arguments[self.upstream]
            arguments = driver.completed(subject, rng, arguments)
        return {name: slopes(*each, rng) for name, each in driver._beside_its_value(subject, arguments).items()}

    def measured(self, code: Any, rng: Rng, /, **case: Any) -> Callable[[], Results]:
        subject = self.subject(code)
        call = replace(self, is_strict=False).prepared(subject, self.draw(subject, rng, case))
        return lambda: self._picked(call())

    def _picked(self, found: Results) -> Results:
        picked: Results = {}
        for name in self.wanted:
            picked |= in_parts(name, found[name]) if self.may_nest else {name: found[name]}
        return picked

    def _beside_its_value(self, subject: Any, arguments: Arguments) -> dict[str, tuple[Any, Array, Any]]:
        """For each gradient: the scalar function that it should be the gradient of, the point, and what it is."""
        lenient = replace(self, is_strict=False)
        claimed, upstreams = lenient.results(subject, arguments), self.upstreams(arguments)

        def scalar(name: str, point: Array) -> Any:
            values = replace(lenient, situations=()).values(subject, deepcopy(arguments) | {name: point})
            return sum(np.sum(v * u) for v, u in zip(values, upstreams, strict=True)) if upstreams else values[0]

        pairs = [pair for pair in zip(self.gradients, self.wrt, strict=True) if pair[0] in self.wanted]
        return {gradient: (partial(scalar, name), arguments[name], claimed[gradient]) for gradient, name in pairs}


@dataclass(frozen=True, kw_only=True)
class OneCall(Differentiable):
    """One call returns everything, but for the arguments that it is meant to change."""

    call: Callable[..., Any] = lambda function, *arguments: function(*arguments)
    changes: Sequence[str] = ()

    def values(self, subject: Any, arguments: Arguments) -> list[Any]:
        return [replace(self, outputs=self.returns[:1]).prepared(subject, arguments)()[self.returns[0]]]

    def prepared(self, subject: Any, arguments: Arguments) -> Callable[[], Results]:
        returned = [name for name in self.returns if name not in self.changes]
        needed = None if self.is_strict else [name for name in self.wanted if name in returned]
        changed = {name: arguments[name] for name in self.changes}
        if changed:
            share_arrays(subject)
        return lambda: named(self.call(subject, *self.in_their_forms(arguments)), returned, needed) | changed

    def in_their_forms(self, arguments: Arguments) -> list[Any]:
        is_lazy = Situation.ANY_ITERABLE in self.situations
        return [(it for it in each) if is_lazy and _is_a_collection(each) else each for each in arguments.values()]


def _is_a_collection(value: object) -> bool:
    """A tuple of numbers is a shape or a pair of settings."""
    return isinstance(value, list) or (isinstance(value, tuple) and not all(map(np.isscalar, value)))


@dataclass(frozen=True, kw_only=True)
class Adapted(Differentiable):
    """The author's two functions make the calls. A class is built first, with no arguments."""

    passes: Passes

    def subject(self, code: Any) -> Any:
        return code() if isinstance(unwrapped(code), type) else code

    def values(self, subject: Any, arguments: Arguments) -> list[Any]:
        return [self.passes[0](subject, **arguments)]

    def prepared(self, subject: Any, arguments: Arguments) -> Callable[[], Results]:
        for earlier in self.other_calls(subject, *EARLIER_CALLS):
            self._called(subject, earlier)
        return partial(self._called, subject, arguments)

    def _called(self, subject: Any, arguments: Arguments) -> Results:
        found = {self.returns[0]: self.passes[0](subject, **arguments)} if self.returns[0] in self.wanted else {}
        return found | named(self.passes[1](subject, **arguments), self.gradients) if self.goes_backward else found
