"""An edit, and the words for the kind of mistake that it mends. They never give the replacement."""

import ast
from dataclasses import dataclass
from enum import Enum, IntEnum
from typing import NamedTuple

from grader.repair.functions import Changes
from grader.text import _


class EditKind(Enum):
    """The id of a diagnosis, and its hint."""

    SIGN = "edit-sign", _("A sign is wrong here.")
    OPERATOR = "edit-operator", _("An operator is wrong here.")
    COMPARISON = "edit-comparison", _("This condition does not pick out what it should.")
    ORDER = "edit-order", _("Two things are the wrong way round here.")
    EXTRA = "edit-extra", _("Something here should not be there.")
    CONSTANT = "edit-constant", _("A number or a setting is wrong here.")
    FUNCTION = "edit-function", _("This calls the wrong function.")
    PRODUCT = (
        "edit-product",
        _("This product is not arranged as it should be. Write down the shapes of its factors and its result."),
    )
    BRACKETS = "edit-brackets", _("The operations here are done in the wrong order. Look at the brackets.")
    ACCUMULATION = (
        "edit-accumulation",
        _("This does not keep what it should of the earlier values: some must add up, and others be replaced."),
    )
    PLACEMENT = "edit-placement", _("This statement runs at the wrong moment. Look at its place and its indentation.")
    NAME = "edit-name", _("This uses the wrong variable.")
    FACTOR = "edit-factor", _("This is off by a constant factor.")
    TRANSPOSITION = "edit-transposition", _("Rows and columns are swapped here.")
    AXIS = "edit-axis", _("This works along the wrong axis, or lacks a sum along one.")
    POWER = "edit-power", _("A square, a root or an absolute value is missing here.")
    OFF_BY_ONE = "edit-off-by-one", _("This is off by one.")
    EMPTY_SLICE = "edit-empty-slice", _("A slice that ends at `-n` is empty when `n` is 0.")
    MISSING_TERM = "edit-missing-term", _("A term is missing here.")
    MISSING_FACTOR = "edit-missing-factor", _("A factor is missing here.")
    MISSING_CALL = "edit-missing-call", _("A call is missing here.")
    LOST_RESULT = "edit-lost-result", _("A result is computed, and then lost.")
    OVERFLOW = "edit-overflow", _("An exponential overflows here when the numbers are large.")
    SIGNATURE = "edit-signature", _("The parameters of this function are not those that the statement gives.")
    ASSERTION = "edit-assertion", _("This assertion refuses an input that the statement allows.")
    COPY = "edit-copy", _("This array is shared with another name, and changed through it.")


class Confidence(IntEnum):
    """How surely an edit undoes a mistake, and does not merely make up for one elsewhere."""

    ADDS = 0
    REPLACES = 1
    """It takes another variable, or deletes a statement."""
    CORRECTS = 2


class Shown(NamedTuple):
    """The line of an edit that is made in one place and stands for a change in another, and what it should read."""

    origin: str
    node: ast.expr | ast.stmt
    text: str


@dataclass(frozen=True)
class Edit:
    kind: EditKind
    changes: Changes
    """Several, if one mistake is made in several places."""
    words: str = ""
    """More exact than the kind's own sentence."""
    recipe: str = ""
    """Equal for edits that make the same change in different places, such as `/ N`."""
    confidence: Confidence = Confidence.ADDS
    added: str = ""
    """The statement that it puts above its site, as a student would write it."""
    shown: Shown | None = None

    @property
    def moves_a_statement(self) -> bool:
        return self.kind is EditKind.PLACEMENT

    @property
    def site(self) -> ast.expr | ast.stmt:
        site = self.shown.node if self.shown else next(iter(self.changes))
        assert isinstance(site, ast.expr | ast.stmt)
        return site
