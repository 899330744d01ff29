"""The contracts of an answer that is a variable, and of a class whose objects have operators."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, Unpack

from grader.checks.claims import Rng
from grader.checks.declare import Unit
from grader.contracts.contract import Contract, Terms
from grader.contracts.driver import Driver, Inputs, Results
from grader.contracts.exploring import REAL_VALUES, Offer
from grader.contracts.values import in_parts
from grader.sandbox.child.subject import unwrapped
from grader.text import _


def variable(unit: Unit, **terms: Unpack[Terms]) -> None:
    """It must be the reference's: a number, a short text, an array, or a list or a dict of those."""
    assert unit.target is not None
    contract = Contract(unit, Driver(outputs=[unit.target.name]), terms)
    contract.declare("value", _("`{name}` is right.", name=unit.target.name), _value)
    contract.declare_added(_value)
    contract.close()


def _value(driver: Driver, value: Any, _rng: Rng) -> Results:
    if value is None or unwrapped(value) is Ellipsis:
        raise NotImplementedError
    return in_parts(driver.outputs[0], value)


def operators(
    unit: Unit,
    *,
    inputs: Inputs,
    expressions: Mapping[str, Callable[..., Any]],
    build: Callable[[Any, Any], Any] = lambda Class, value: Class(value),
    value: str = "data",
    gradient: str | None = None,
    **terms: Unpack[Terms],
) -> None:
    """Each expression is a check. Its parameters name inputs, each of which `build` makes an object of.

    `value` names the attribute that holds an object's value. With `gradient`, the result's `backward()` is called,
    and must leave each operand's gradient in the attribute of that name.
    """
    driver = _Operators(inputs=inputs, expressions=expressions, build=build, value=value, gradient=gradient)
    contract = Contract(unit, driver, terms)
    for name in expressions:
        contract.declare(name, _("`{name}` is right.", name=name), _Operators.evaluated, outputs=[name], ordinary=False)
    contract.declare_added(_Operators.evaluated)
    contract.explore(Offer(REAL_VALUES[:2], REAL_VALUES[2:]), _Operators.evaluated)
    contract.close()


@dataclass(frozen=True, kw_only=True)
class _Operators(Driver):
    expressions: Mapping[str, Callable[..., Any]]
    build: Callable[[Any, Any], Any]
    value: str
    gradient: str | None

    def evaluated(self, Class: Any, rng: Rng, /, **case: Any) -> Results:
        arguments, observed = self.inputs(rng, **case), {}
        for name in self.outputs or self.expressions:
            expression = self.expressions[name]
            operands = {each: self.build(Class, arguments[each]) for each in inspect.signature(expression).parameters}
            if (result := expression(**operands)) is None:
                raise NotImplementedError
            observed[name] = attrgetter(self.value)(result)
            if self.gradient:
                result.backward()
                observed |= {
                    f"{name}: {key}.{self.gradient}": attrgetter(self.gradient)(it) for key, it in operands.items()
                }
        return observed
