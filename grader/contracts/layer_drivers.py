"""The two shapes of a layer: a class that keeps what it needs, and a pair of functions with a cache."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np

from grader.checks.claims import Rng
from grader.contracts.drivers import Arguments, Driver, Results, named
from grader.sandbox.child.subject import Namespace
from grader.sandbox.replies import Label

T = TypeVar("T")

UPSTREAM = "upstream"


@dataclass(frozen=True, kw_only=True)
class Layer(Driver):
    forward: str
    backward: str

    @property
    def forward_output(self) -> Label:
        """Its key in a check of the backward pass, for which it is another unit's work."""
        return Label(f"{self.returns[0]} (forward)", self.returns[0], is_from_another_unit=True)

    @property
    def goes_backward(self) -> bool:
        return any(name in self.gradients for name in self.wanted)

    def draw(self, subject: Any, rng: Rng, case: Mapping[str, Any]) -> Arguments:
        """Unless `inputs` draws it, the incoming gradient is shaped like the student's own output."""
        arguments = super().draw(subject, rng, case)
        if self.goes_backward and UPSTREAM not in arguments:
            arguments[UPSTREAM] = rng.standard_normal(np.shape(self.value(subject, arguments)))
        return arguments

    def second_call(self, code: Any, rng: Rng, /, **case: Any) -> Results:
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class LayerClass(Layer):
    """`backward` returns the gradient for the first input, and leaves the others in attributes."""

    name: str
    build: Callable[..., Any]

    def subject(self, code: Any) -> Any:
        return getattr(code, self.name) if isinstance(code, Namespace) else code

    def value(self, subject: Any, arguments: Arguments) -> Any:
        return getattr(self._built(subject, arguments), self.forward)(_first(arguments))

    def prepared(self, subject: Any, arguments: Arguments) -> Callable[[], Results]:
        return self._ready(self._built(subject, arguments), arguments)

    def second_call(self, code: Any, rng: Rng, /, **case: Any) -> Results:
        subject = self.subject(code)
        earlier, arguments = self.draw(subject, rng, case), self.draw(subject, rng, case)
        layer = self._built(subject, arguments)
        self._ready(layer, earlier)()
        return self._ready(layer, arguments)()

    def _built(self, subject: Any, arguments: Arguments) -> Any:
        return self.build(subject, **dict(list(_given(arguments).items())[1:]))

    def _ready(self, layer: Any, arguments: Arguments) -> Callable[[], Results]:
        forward = getattr(layer, self.forward)
        if not self.goes_backward:
            return lambda: {self.returns[0]: forward(_first(arguments))}

        def backward(output: Any) -> Results:
            returned = getattr(layer, self.backward)(arguments[UPSTREAM])
            stored = {name: getattr(layer, name) for name in self.gradients[1:]}
            return {self.gradients[0]: returned, **stored, self.forward_output: output}

        return despite_forward(lambda: forward(_first(arguments)), backward)


@dataclass(frozen=True, kw_only=True)
class LayerPair(Layer):
    """The cache is never looked into: it goes back as the very object that came out."""

    def value(self, subject: Any, arguments: Arguments) -> Any:
        return self._forward(subject, arguments)[self.returns[0]]

    def prepared(self, subject: Any, arguments: Arguments) -> Callable[[], Results]:
        if not self.goes_backward:
            return lambda: self._forward(subject, arguments) | self._stored(arguments)
        ahead, backward = self._forward(subject, arguments), getattr(subject, self.backward)
        output = {self.forward_output: ahead[self.returns[0]]}
        return lambda: named(backward(arguments[UPSTREAM], ahead["cache"]), self.gradients) | output

    def second_call(self, code: Any, rng: Rng, /, **case: Any) -> Results:
        backward = self.prepared(code, self.draw(code, rng, case))
        self.prepared(code, self.draw(code, rng, case))()
        return backward()

    def _stored(self, arguments: Arguments) -> Results:
        """An output named `argument.key` is what the forward pass left in a dict that it was given."""
        places = [name.partition(".") for name in self.wanted if "." in name]
        return {f"{argument}.{key}": arguments[argument].get(key) for argument, _dot, key in places}

    def _forward(self, subject: Any, arguments: Arguments) -> Results:
        forward = getattr(subject, self.forward) if isinstance(subject, Namespace) else subject
        return named(forward(*_given(arguments).values()), (self.returns[0], "cache"))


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


def _given(arguments: Arguments) -> Arguments:
    return {name: value for name, value in arguments.items() if name != UPSTREAM}


def _first(arguments: Arguments) -> Any:
    return next(iter(arguments.values()))
