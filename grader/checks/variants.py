"""Variants: named, small changes to the reference, which stand for a convention or a mistake."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

Wrapper = Callable[[Any], Any]
"""Given a unit's function or class, returns what is to stand in its place. It runs in the sandbox."""
Wrappers = Mapping[str, tuple[Wrapper, ...]]
"""By the name of the function or class."""


@dataclass(frozen=True)
class Variant:
    """One form of a named variant, in one unit. An author's replaces text, and a contract's wraps the unit."""

    id: str
    unit: str
    form: int
    """Its position among the author's forms, or below 0 for a contract's."""
    hint: str = field(compare=False)
    replace: Mapping[str, str] = field(default_factory=dict, compare=False)
    place: str = field(default="", compare=False)
    wrapper: Wrapper | None = field(default=None, compare=False)

    @property
    def is_stock(self) -> bool:
        return self.form < 0


Variants = tuple[Variant, ...]
