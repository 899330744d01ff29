"""The two shapes of a layer: a class that keeps what it needs, and a pair of functions with a cache."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from grader.checks.claims import Rng
from grader.checks.space import Case
from grader.contracts.derivatives.drivers import Differentiable
from grader.contracts.driver import EARLIER_CALLS, Arguments, Results, named
from grader.sandbox.child.subject import Namespace
from grader.sandbox.replies import Label

T = TypeVar("T")

UPSTREAM = "upstream"


@dataclass(frozen=True, kw_only=True)
class Layer(Differentiable):
    forward: str
    backward: str

    @property
    def output_names(self) -> Sequence[str]:
        return self.returns[: self.count]

    def as_neighbours(self, ahead: Results) -> Results:
        """The outputs in a check of the backward pass, for which they are another unit's work."""
        return {Label(f"{name} (forward)", name, True): ahead.get(name) for name in self.output_names}


@dataclass(frozen=True, kw_only=True)
class LayerClass(Layer):
    """`backward` returns the gradient for the first input, and leaves the others in attributes."""

    name: str
    build: Callable[..., Any]

    def subject(self, code: Any) -> Any:
        return getattr(code, self.name) if isinstance(code, Namespace) else code

    def built_from(self, case: Case) -> object:
        return [getattr(each, "shape", each) for each in _settings(self.inputs(Rng(0), **case)).values()]

    def values(self, subject: Any, arguments: Arguments) -> list[Any]:
        return list(self._forward(self.build(subject, **_settings(arguments)), arguments).values())

    def prepared(self, subject: Any, arguments: Arguments) -> Callable[[], Results]:
        earlier_calls = self.other_calls(subject, *EARLIER_CALLS)
        layer = self.build(subject, **_settings(arguments))
        for earlier in earlier_calls:
            self._ready(layer, earlier)()
        return self._ready(layer, arguments)

    def _forward(self, layer: Any, arguments: Arguments) -> Results:
        return named(getattr(layer, self.forward)(next(iter(arguments.values()))), self.output_names)

    def _ready(self, layer: Any, arguments: Arguments) -> Callable[[], Results]:
        def backward(ahead: Results | None) -> Results:
            returned = getattr(layer, self.backward)(*self.upstreams(arguments))
            stored = {name: getattr(layer, name) for name in self.gradients[1:]}
            return {self.gradients[0]: returned, **stored, **self.as_neighbours(ahead or {})}

        forward = partial(self._forward, layer, arguments)
        return despite_forward(forward, backward) if self.goes_backward else forward


@dataclass(frozen=True, kw_only=True)
class LayerPair(Layer):
    """The cache is never looked into: it goes back as the very object that came out."""

    def values(self, subject: Any, arguments: Arguments) -> list[Any]:
        return list(self._forward(subject, arguments).values())[: self.count]

    def prepared(self, subject: Any, arguments: Arguments) -> Callable[[], Results]:
        if not self.goes_backward:
            return lambda: self._forward(subject, arguments) | self._stored(arguments)
        ahead, backward = self._forward(subject, arguments), getattr(subject, self.backward)
        given = *self.upstreams(arguments), ahead["cache"]
        return lambda: named(backward(*given), self.gradients) | self.as_neighbours(ahead)

    def _stored(self, arguments: Arguments) -> Results:
        """An output named `argument.key` is what the forward pass left in a dict that it was given."""
        places = [name.partition(".") for name in self.wanted if "." in name]
        return {f"{argument}.{key}": arguments[argument].get(key) for argument, _dot, key in places}

    def _forward(self, subject: Any, arguments: Arguments) -> Results:
        forward = getattr(subject, self.forward) if isinstance(subject, Namespace) else subject
        given = [value for name, value in arguments.items() if name != UPSTREAM]
        return named(forward(*given), (*self.output_names, "cache"))


def despite_forward(forward: Callable[[], Any], backward: Callable[[Any], T]) -> Callable[[], T]:
    """Runs a forward pass, and gives the backward pass to call, which is told its output.

    A forward pass may raise after it has stored all that is needed. Its error counts only if the backward pass
    raises too.
    """
    try:
        return partial(backward, forward())
    except Exception as error:
        return partial(_or_raising, error, partial(backward, None))


def _or_raising(error: Exception, call: Callable[[], T]) -> T:
    try:
        return call()
    except Exception:
        raise error from None


def _settings(arguments: Arguments) -> Arguments:
    """What a class is built from: all the inputs but the first."""
    return {name: value for name, value in list(arguments.items())[1:] if name != UPSTREAM}
