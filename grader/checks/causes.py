"""Why a check failed. Explainers yield causes, and scoring reads them beside the verdicts."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property

from grader.checks.declare import Check
from grader.checks.mistakes import Mistake, Precision, Variants
from grader.checks.verdicts import Verdict
from grader.results import Location


class Size(Enum):
    """How far the code is from being right."""

    CONVENTION = auto()
    """It is right, by a convention that the rubric accepts."""
    ONE_EDIT = auto()
    TWO_EDITS = auto()
    ONE_STEP = auto()
    """Its results show that one thing is wrong, such as a factor, whether or not an edit is found."""
    UNKNOWN = auto()


@dataclass(frozen=True)
class MarkedLines:
    """Where a cause lies in the student's code. The fields are those of `Evidence`."""

    location: Location | None
    other_lines: tuple[Location, ...] = ()
    finding: str = ""
    replacement: str = ""


@dataclass(frozen=True, eq=False)
class Cause:
    """One reason why these checks fail. Each explainer fills in what it knows."""

    explains: Collection[Check]
    mistake: Mistake | None = None
    size: Size = Size.UNKNOWN
    place: MarkedLines | None = None
    variants: Variants = ()
    """With these, the reference gives the student's results."""
    instead: Mapping[Check, Verdict] = field(default_factory=dict)
    """The verdicts that count once this cause is allowed for: a pass under a convention, or a hold if it is ours."""
    charged_to: Collection[Check] = ()
    """If there are any, these checks alone pay for it."""
    outlasts_the_edits: bool = False
    """These checks still fail with every proven edit in place."""
    alters: Collection[Check] = ()
    """Checks that it spoils too, though they have a further mistake."""
    only_stops: bool = False
    """It keeps the code from running, and makes no result wrong."""
    is_everyday: bool = False
    """Any real use meets it, though the unit's main checks do not."""


@dataclass(frozen=True)
class Explanation:
    """One check's verdict, and the causes that were found for it, in the order in which they were found."""

    check: Check
    first_verdict: Verdict
    found: tuple[Cause, ...] = ()

    @cached_property
    def causes(self) -> tuple[Cause, ...]:
        """Those from the last one that brought another verdict onwards. Earlier ones explained an earlier verdict."""
        replacing = [at for at, cause in enumerate(self.found) if self.check in cause.instead]
        return self.found[replacing[-1] :] if replacing else self.found

    @cached_property
    def verdict(self) -> Verdict:
        """The one that counts."""
        first = self.first_verdict
        if self.causes and self.check in self.causes[0].instead:
            return self.causes[0].instead[self.check]
        if any(cause.size is Size.CONVENTION for cause in self.causes):
            return Verdict(
                "passed", advice=first.advice, evidence=replace(first.evidence, comparison=None, location=None)
            )
        return first

    @cached_property
    def mistake(self) -> Mistake | None:
        """The diagnosis: what the check saw itself, or else the most precise of its causes, and the latest of those."""
        named = [cause.mistake for cause in reversed(self.causes) if cause.mistake]
        return self.verdict.mistake or max(named, key=lambda each: each.precision, default=None)

    @property
    def is_specific(self) -> bool:
        return self.mistake is not None and self.mistake.precision is Precision.SPECIFIC

    @property
    def variants(self) -> Variants:
        return next((cause.variants for cause in self.causes if cause.variants), ())

    @property
    def repair(self) -> Cause | None:
        """The cause whose edits make it pass. Checks that have the same one fail by the same mistake."""
        return next((cause for cause in self.causes if cause.size in (Size.ONE_EDIT, Size.TWO_EDITS)), None)

    @property
    def charged_to(self) -> list[Check]:
        """The other checks that pay for its failure, if it does not."""
        payers = [check for cause in self.causes for check in cause.charged_to]
        return [] if self.check in payers else payers
