"""A contract that is being worked out, and its text in `checks.py`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple

from grader.importing.answers import Answer
from grader.importing.recording import Described

ValuePath = tuple[str, ...]
"""`built` or `given`, a parameter, then the keys inside it."""
Slot = tuple[ValuePath, int | None]
"""Where a size occurs: an axis of an array, or a whole number by itself."""
LONGEST_LINE = 116


class Length(NamedTuple):
    """A multiple of a named size, or with no name a constant."""

    factor: int
    size: str = ""

    def __str__(self) -> str:
        return str(self.factor) if not self.size else self.size if self.factor == 1 else f"{self.factor} * {self.size}"


@dataclass(frozen=True)
class Draft:
    contract: str
    answers: tuple[Answer, ...]
    """One, or a forward pass and then its backward passes."""
    options: Mapping[str, str] = field(default_factory=dict)
    """Arguments of the contract, as text."""
    given: Mapping[str, Described] = field(default_factory=dict)
    built: Mapping[str, Described] | None = None
    is_torch: bool = False
    extents: Mapping[Slot, Length] = field(default_factory=dict)
    sizes: Mapping[str, int] = field(default_factory=dict)
    names: Mapping[ValuePath, str] = field(default_factory=dict)
    """Of the settings. For an array, it is that of a switch that leaves it out."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    bounds: Mapping[ValuePath, Slot] = field(default_factory=dict)
    """For labels and indices: the size that they stay below."""
    leads: Mapping[ValuePath, int] = field(default_factory=dict)
    """How many of an array's first axes it has only with the setting `batched`."""
    cases: Sequence[Mapping[str, Any]] = ()
    """After the one that `sizes` is."""
    vary: Sequence[Mapping[str, Sequence[Any]]] = ({}, {})
    """For the first answer, and for the backward passes."""
    unusual: Mapping[str, bool | None] = field(default_factory=dict)
    has_exact_gradients: bool = True

    def source(self, after: Sequence[str] = ()) -> str:
        """`after` holds the variables of the units that it calls."""
        first, *others = (each.variable for each in self.answers)
        units = [first, f"[{', '.join(others)}]"] if others else [first]
        terms = {"after": f"[{', '.join(after)}]"} if after else {}
        if self.contract == "optimizer":
            return as_a_call(f"contracts.{self.contract}", [*units, *_keywords({**self.options, **terms})])
        inputs = f"{self.answers[0].id}_inputs"
        arguments = {"inputs": inputs, **self._building(), **self.options, **self._explored(), **terms}
        signature = as_a_call(f"def {inputs}", ["rng", *self._parameters()], ending=":")
        entries = [f"{name!r}: {self._drawn(('given', name), each)}" for name, each in self.given.items()]
        body = as_a_call("return ", entries, "{}", indent="    ")
        return f"{signature}\n{body}\n\n\n{as_a_call(f'contracts.{self.contract}', [*units, *_keywords(arguments)])}"

    def _parameters(self) -> list[str]:
        return [*self.sizes, *(f"{name}={value!r}" for name, value in self.settings.items())]

    def _building(self) -> dict[str, str]:
        if self.built is None:
            return {}
        arguments = (f"{name}={self._drawn(('built', name), each)}" for name, each in self.built.items())
        return {"build": f"lambda {', '.join(['Class', *self._parameters()])}: Class({', '.join(arguments)})"}

    def _explored(self) -> dict[str, str]:
        unusual = f"contracts.AS_TESTED | {dict(self.unusual)!r}" if self.unusual else "contracts.AS_TESTED"
        found = {"cases": repr([dict(self.sizes), *map(dict, self.cases)]), "unusual": unusual}
        ahead, back = ({name: list(values) for name, values in each.items() if values} for each in self.vary)
        if self.contract != "layer" or (ahead == back and self.has_exact_gradients):
            return found | ({"vary": repr(ahead)} if ahead else {})
        checks = {} if self.has_exact_gradients else {"checks": {"numerical_gradient": None}}
        return found | {"on_forward": repr({"vary": ahead}), "on_backward": repr({"vary": back, **checks})}

    def _drawn(self, path: ValuePath, value: Described) -> str:
        if value.kind == "array":
            drawn = self._array(path, value)
            if path in self.leads:
                drawn = f"({drawn})[() if batched else {(0,) * self.leads[path]}]"
            return f"{drawn} if {self.names[path]} else None" if path in self.names else drawn
        if (path, None) in self.extents:
            return str(self.extents[path, None])
        if path in self.names:
            return self.names[path]
        if value.kind == "type":
            return f"np.{value.value}"
        if value.kind == "generator":
            return f"np.random.{value.value}(0)"
        if value.kind == "literal":
            return repr(value.value)
        items = {key: self._drawn((*path, key), each) for key, each in value.items.items()}
        if value.kind == "dict":
            return "{" + ", ".join(f"{key!r}: {each}" for key, each in items.items()) + "}"
        runs = ((text, len(list(run))) for text, run in groupby(items.values()))
        parts = [f"*({text} for _ in range({n}))" if n > 2 else ", ".join([text] * n) for text, n in runs]
        return f"[{', '.join(parts)}]" if value.kind == "list" else f"({', '.join(parts)}{',' * (len(parts) == 1)})"

    def _array(self, path: ValuePath, array: Described) -> str:
        sizes = [str(self.extents[path, axis]) for axis in range(len(array.shape))]
        drawn = _sampled(array, sizes, str(self.extents[self.bounds[path]]) if path in self.bounds else "")
        if array.is_a_parameter:
            return f"contracts.Parameter({drawn}, {drawn})" if array.has_a_gradient else f"contracts.Parameter({drawn})"
        return drawn


def _sampled(array: Described, sizes: list[str], bound: str) -> str:
    """Real numbers are drawn around 1 in size, where no sound formula overflows."""
    axes, shape = ", ".join(sizes), f"({sizes[0]},)" if len(sizes) == 1 else f"({', '.join(sizes)})"
    if not sizes:
        return f"np.array({array.high!r})"
    if array.dtype == "b":
        return f"(rng.rand({axes}) < 0.7) | (np.arange({sizes[-1]}) == 0)"
    if array.is_shuffled:
        return f"rng.rand({axes}).argsort()"
    if array.counts_up and array.dtype == "i":
        return f"np.arange({sizes[-1]})" if len(sizes) == 1 else f"np.arange({sizes[-1]}) + np.zeros({shape}, int)"
    if array.dtype == "i":
        return f"rng.randint({bound or f'{array.low:.0f}, {array.high + 1:.0f}'}, size={shape})"
    if array.is_whole and (array.low, array.high) == (0, 1):
        if array.sums_to_one == (len(sizes) - 1,) and len(sizes) == 2:
            return f"np.eye({sizes[1]})[rng.randint({sizes[1]}, size={sizes[0]})]"
        return f"1.0 * rng.randint(2, size={shape})"
    if array.low >= 0 and array.sums_to_one[-1:] == (len(sizes) - 1,):
        return f"rng.dirichlet(np.full({sizes[-1]}, 3), ({''.join(f'{each}, ' for each in sizes[:-1])}))"
    if array.low >= 0 and array.high > 0:
        return f"rng.uniform(0.05, 0.95, {shape})" if array.high <= 1 else f"rng.uniform(0.2, 2, {shape})"
    return f"rng.randn({axes})"


def _keywords(arguments: Mapping[str, str]) -> Iterator[str]:
    return (f"{name}={text}" for name, text in arguments.items())


def as_a_call(start: str, parts: Sequence[str], brackets: str = "()", indent: str = "", ending: str = "") -> str:
    """On one line if it fits, and otherwise with a line for each part."""
    opening, closing = f"{indent}{start}{brackets[0]}", f"{brackets[1]}{ending}"
    if len(line := f"{opening}{', '.join(parts)}{closing}") <= LONGEST_LINE:
        return line
    return "\n".join([opening, *(f"{indent}    {part}," for part in parts), f"{indent}{closing}"])
