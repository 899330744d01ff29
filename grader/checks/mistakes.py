"""Known mistakes. Each is one record, with the id that a rubric uses and the hint that a student reads."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum, auto
from typing import Any

from grader.text import Text, _

Wrapper = Callable[[Any], Any]
"""Given a unit's function or class, returns what is to stand in its place. It runs in the sandbox."""
Wrappers = Mapping[str, tuple[Wrapper, ...]]
"""By the name of the function or class."""


class Precision(IntEnum):
    """How much a diagnosis says. Where several fit one check, the most precise is reported."""

    SYMPTOM = auto()
    """It describes the result, and not the mistake: "the shape is wrong"."""
    CODE = auto()
    """It is read from a line of the student's: "a sign is wrong here". A hidden check does not show its hint."""
    GENERAL = auto()
    """It could occur in any assignment, and may only follow from an earlier failure: "N times too large"."""
    SPECIFIC = auto()
    """An author or a contract knows it, in this unit: "the biases are not penalised"."""


@dataclass(frozen=True)
class Mistake:
    """A subclass adds the means to detect it. An accepted convention is a mistake that the rubric accepts."""

    id: str
    hint: str = field(compare=False)
    precision: Precision = field(default=Precision.SPECIFIC, compare=False)

    def filled_in(self, **values: object) -> "Mistake":
        """With values for the placeholders of its hint."""
        return Mistake(self.id, Text(self.hint, **values), self.precision)


@dataclass(frozen=True, kw_only=True)
class Variant(Mistake):
    """A mistake that is detected by making it in the reference. An author's replaces text, and a contract's wraps."""

    unit: str
    form: int
    """One mistake may be made in several ways. This counts an author's from 0 up, and a contract's from −1 down."""
    replace: Mapping[str, str] = field(default_factory=dict, compare=False)
    wrapper: Wrapper | None = field(default=None, compare=False)
    place: str = field(default="", compare=False)

    @property
    def is_stock(self) -> bool:
        return self.form < 0


Variants = tuple[Variant, ...]
"""Made together: none, one, or a convention and then a mistake. The last names the result."""


class Slowness(Mistake):
    """The code is as slow as a loop."""


@dataclass(frozen=True, kw_only=True)
class Borrowing(Mistake):
    """The work is done by code that the student did not write."""

    forfeits: bool
    """All of the unit's checks then fail."""


FORBIDDEN_CALL = Borrowing(
    "forbidden-call",
    _("This unit is about writing it yourself, so it earns nothing while a library does the work."),
    forfeits=True,
)
SCALE_MISMATCH = Mistake(
    "scale-mismatch",
    _("The backward pass is a multiple of the true gradient of your forward pass. Both must divide by the same thing."),
)
CONSISTENT = Mistake(
    "consistent-gradient",
    _("This gradient is right for what your code computes. Fix the value first, then derive it again."),
    Precision.GENERAL,
)
