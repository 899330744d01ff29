"""The ways in which a scenario may differ from the usual case. A new blind spot is a new member here."""

from collections.abc import Mapping
from enum import Enum, auto
from typing import Any

from grader.text import _

SITUATIONS = "situations"
"""The entry of a case that lists those of its situations which its sizes and settings do not show."""
WITHOUT_LAYER = "without layer"
"""The entry of a case that tells which layer of a module to pass over."""
LEFTOVER_STATE = "leftover-state"


class Aspect(Enum):
    """A scenario has at most one situation of each aspect, except that any sizes and settings may differ at once."""

    CASE = auto()
    VALUES = auto()
    FORM = auto()
    PRECISION = auto()
    MODE = auto()
    HISTORY = auto()


class Situation(Enum):
    """Each has its aspect, its words for the statement and the report, and the hint for code that fails only there."""

    ONE_SAMPLE = (
        Aspect.CASE,
        _("an axis of length 1"),
        _("It fails only when an axis has length 1. Look for a `squeeze`, or an index that drops an axis."),
    )
    EQUAL_SIZES = (
        Aspect.CASE,
        _("equal sizes"),
        _(
            "It fails only when two axes have the same length. Follow the statement's layout, and do not guess it from "
            "the shapes."
        ),
    )
    ONE_SETTING = (
        Aspect.CASE,
        _("other settings"),
        _("It fails only with some settings. Look at the lines that use them, or for a number in their place."),
    )
    LARGE_VALUES = (
        Aspect.VALUES,
        _("large values"),
        _("It fails only on larger numbers. Look for a `clip`, a bound or a type that is too narrow."),
    )
    SMALL_VALUES = (
        Aspect.VALUES,
        _("tiny values"),
        _("It fails only on small numbers. Look for a rounding, a threshold or a guard that is too large."),
    )
    EXACT_ZEROS = (
        Aspect.VALUES,
        _("exact zeros"),
        _("It fails only when some inputs are exactly 0. A zero is a value like any other."),
    )
    INTEGER_VALUES = (
        Aspect.VALUES,
        _("an array of integers"),
        _(
            "It fails only when the input holds integers. Look for a result that takes the input's type, through "
            "`dtype`, `astype`, `zeros_like` or an operation in place."
        ),
    )
    DICT_ORDER = (
        Aspect.FORM,
        _("dicts whose keys are in different orders"),
        _("It fails only when the keys come in another order. Pair the entries by their keys, and not by position."),
    )
    ANY_ITERABLE = (
        Aspect.FORM,
        _("a generator in place of a list"),
        _("It fails only on a generator, which can be read once and has no length. Make a list of it first."),
    )
    FLOAT32 = (
        Aspect.PRECISION,
        _("`float32` tensors"),
        _("It fails only in `float32`. A tensor that you make must take the type of the input."),
    )
    FLOAT64 = (
        Aspect.PRECISION,
        _("`float64` tensors"),
        _("It fails only in `float64`. A tensor that you make must take the type of the input."),
    )
    EVAL_MODE = (
        Aspect.MODE,
        _("`eval()` mode"),
        _("It fails only in `eval()` mode. Look at what depends on `self.training`."),
    )
    NO_GRAD = (
        Aspect.MODE,
        _("a call under `torch.no_grad()`"),
        _("It fails only under `torch.no_grad()`. The result must not depend on whether gradients are on."),
    )
    FROZEN_INPUTS = (
        Aspect.MODE,
        _("inputs that need no gradient"),
        _("It fails only when another input needs no gradient. Look at the places in `needs_input_grad`."),
    )
    SECOND_BACKWARD = (
        Aspect.HISTORY,
        _("a second backward pass through the same graph"),
        _("The backward pass changes what the forward pass has kept. Look for an operation in place, such as `*=`."),
    )
    SECOND_CALL = (
        Aspect.HISTORY,
        _("an earlier call on the same object"),
        _("The first call is right, and the next is not. What one call stores, the next must replace."),
    )
    OTHER_SIZES = (
        Aspect.HISTORY,
        _("earlier calls at other sizes"),
        _("It fails only after a call at another size. Something that is made for one input is kept for the next."),
    )
    TWO_USES = (
        Aspect.HISTORY,
        _("a second use before the backward pass"),
        _("A second use overwrites what the first has kept for its backward pass. Each use needs a store of its own."),
    )
    TWO_INSTANCES = (
        Aspect.HISTORY,
        _("a second object in use at the same time"),
        _("Two objects share what each should keep for itself. Look for a class attribute or a default argument."),
    )
    BACK_TO_TRAINING = (
        Aspect.HISTORY,
        _("training again after an evaluation"),
        _("It fails only when training follows an evaluation. An evaluation must change nothing."),
    )
    SAME_INPUTS = (
        Aspect.HISTORY,
        _("a second call on the same inputs (so do not change them)"),
        _("It changes its inputs, which the caller still needs. Look for an operation in place, such as `-=`."),
    )

    def __init__(self, aspect: Aspect, words: str, hint: str) -> None:
        self.aspect, self.words, self.hint = aspect, words, hint

    def __repr__(self) -> str:
        return self.id

    @property
    def id(self) -> str:
        """The name by which an author rules it out."""
        return self.name.lower().replace("_", "-")

    @property
    def diagnosis(self) -> str:
        is_about_state = self.aspect is Aspect.HISTORY and self is not Situation.SAME_INPUTS
        return LEFTOVER_STATE if is_about_state else self.id


EVERYDAY = (
    Situation.SECOND_CALL,
    Situation.OTHER_SIZES,
    Situation.BACK_TO_TRAINING,
    Situation.EVAL_MODE,
    Situation.FROZEN_INPUTS,
)
"""Any real training meets these, so a fault there is an ordinary one."""


def situations_in(case: Mapping[str, Any]) -> tuple[Situation, ...]:
    return tuple(case.get(SITUATIONS, ()))
