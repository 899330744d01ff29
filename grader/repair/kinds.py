"""An edit, and the words for the kind of mistake that it mends. They never give the replacement."""

import ast
from dataclasses import dataclass
from enum import IntEnum

from grader.repair.functions import Changes
from grader.text import _

SENTENCES = {
    "edit-sign": _("A sign is wrong here."),
    "edit-operator": _("An operator is wrong here."),
    "edit-comparison": _("This condition does not pick out what it should."),
    "edit-order": _("Two things are the wrong way round here."),
    "edit-extra": _("Something here should not be there."),
    "edit-constant": _("A number or a setting is wrong here."),
    "edit-function": _("This calls the wrong function."),
    "edit-product": _(
        "This product is not arranged as it should be. Write down the shapes of its factors and its result."
    ),
    "edit-brackets": _("The operations here are done in the wrong order. Look at the brackets."),
    "edit-accumulation": _(
        "This does not keep what it should of the earlier values: some must add up, and others be replaced."
    ),
    "edit-placement": _("This statement runs at the wrong moment. Look at its place and its indentation."),
    "edit-name": _("This uses the wrong variable."),
    "edit-factor": _("This is off by a constant factor."),
    "edit-transposition": _("Rows and columns are swapped here."),
    "edit-axis": _("This works along the wrong axis, or lacks a sum along one."),
    "edit-power": _("A square, a root or an absolute value is missing here."),
    "edit-off-by-one": _("This is off by one."),
    "edit-empty-slice": _("A slice that ends at `-n` is empty when `n` is 0."),
    "edit-missing-term": _("A term is missing here."),
    "edit-missing-factor": _("A factor is missing here."),
    "edit-missing-call": _("A call is missing here."),
    "edit-overflow": _("An exponential overflows here when the numbers are large."),
    "edit-copy": _("This array is shared with another name, and changed through it."),
}


class Sureness(IntEnum):
    """How surely an edit undoes a mistake, and does not merely make up for one elsewhere."""

    ADDS = 0
    REPLACES = 1
    """It takes another variable, or deletes a statement."""
    CORRECTS = 2


@dataclass(frozen=True)
class Edit:
    kind: str
    changes: Changes
    """Several, if one mistake is made in several places."""
    words: str = ""
    """More exact than the kind's own sentence."""
    recipe: str = ""
    """What edits of the same mistake in other places have in common."""
    sureness: Sureness = Sureness.ADDS
    added: str = ""
    """The statement that it puts above its site, as a student would write it."""

    @property
    def moves_a_statement(self) -> bool:
        return self.kind == "edit-placement"

    @property
    def site(self) -> ast.expr | ast.stmt:
        site = next(iter(self.changes))
        assert isinstance(site, ast.expr | ast.stmt)
        return site
