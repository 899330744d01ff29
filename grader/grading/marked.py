"""What came of one candidate for a unit."""

from dataclasses import dataclass, field

from grader.checks.declare import Unit
from grader.grading.consequences import Verdicts
from grader.grading.judging import verdict
from grader.results import Excerpt, Flag, Status
from grader.sandbox.session import Loading
from grader.submission.program import Program
from grader.submission.search import Candidate

HOLDING = ("ambiguous", "refused", "library", "doubt")


@dataclass
class Marked:
    verdicts: Verdicts
    candidate: Candidate | None = None
    program: Program | None = None
    output: str = ""
    scaled: set[str] = field(default_factory=set)
    """The failed checks whose observations are all multiples of the reference's."""
    flags: list[Flag] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    loading: Loading = field(default_factory=Loading)
    cannot_run: bool = False
    """It lacks a name or cannot be read, or raises wherever it is tried."""

    @classmethod
    def all_as(cls, unit: Unit, status: Status, message: str) -> "Marked":
        return cls({check.name: verdict(check, status, message) for check in unit.checks})

    @classmethod
    def for_a_person(cls, unit: Unit, flag: Flag) -> "Marked":
        return cls(cls.all_as(unit, "pending", flag.detail).verdicts, flags=[flag])

    @property
    def source(self) -> Excerpt | None:
        return self.candidate.excerpt if self.candidate else None

    @property
    def is_missing(self) -> bool:
        return all(each.status == "missing" for each in self.verdicts.values())

    @property
    def is_perfect(self) -> bool:
        return all(each.status == "passed" or each.kind == "advice" for each in self.verdicts.values())

    @property
    def is_held(self) -> bool:
        """For a reason of its own, and not only because it relies on a unit that is."""
        return any(flag.reason in HOLDING for flag in self.flags)

    def has(self, status: Status) -> bool:
        return any(each.status == status and each.kind != "advice" for each in self.verdicts.values())
