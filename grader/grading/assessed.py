"""The records that pass from one stage to the next, for one unit."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from grader.checks.declare import Check, Unit
from grader.checks.variants import Variants
from grader.checks.verdicts import Fault, Verdict
from grader.results import Excerpt, Status
from grader.sandbox.session import Loading
from grader.submission.program import Place, Program
from grader.submission.search import Candidate
from grader.submission.tree import Tree

LACKS = ("NameError", "ImportError", "ModuleNotFoundError", "SyntaxError", "IndentationError", "TabError")


@dataclass(frozen=True)
class Attempt:
    """One definition of a unit, and one way to run it. A unit that only combines others has no candidate."""

    unit: Unit
    tree: Tree
    candidate: Candidate | None
    program: Program

    @property
    def source(self) -> Excerpt | None:
        return self.candidate.excerpt if self.candidate else None

    def contains(self, place: Place) -> bool:
        """Whether a place lies in the unit's own definition."""
        location = self.tree.locate(*place)
        if not (location and self.source):
            return False
        start = self.source.start
        is_inside = 0 <= location.line - start.line <= self.source.text.count("\n")
        return is_inside and (location.file, location.cell) == (start.file, start.cell)


class Merit(NamedTuple):
    """How well a unit did, by the weights that its author declared. The rubric's points have no part in it."""

    passed: float
    explained: float
    """The checks that failed for a known reason."""


@dataclass(frozen=True)
class Assessed:
    """A unit's verdicts, each on its own merits."""

    unit: Unit
    verdicts: Mapping[Check, Verdict] = field(default_factory=dict)
    attempt: Attempt | None = None
    output: str = ""
    loading: Loading = Loading()  # noqa: RUF009  # it is frozen
    notes: tuple[str, ...] = ()

    @property
    def candidate(self) -> Candidate | None:
        return self.attempt.candidate if self.attempt else None

    @property
    def followed(self) -> tuple[Variants, ...]:
        return tuple(dict.fromkeys(verdict.follows for verdict in self.verdicts.values() if verdict.follows))

    @property
    def merit(self) -> Merit:
        passed = explained = 0.0
        for check, verdict in self._graded.items():
            if verdict.passed:
                passed += check.weight
            elif verdict.follows:
                explained += check.weight
        return Merit(round(passed, 6), round(explained, 6))

    @property
    def is_missing(self) -> bool:
        return bool(self.verdicts) and all(verdict.status == "missing" for verdict in self.verdicts.values())

    @property
    def is_perfect(self) -> bool:
        return all(verdict.passed for verdict in self._graded.values())

    @property
    def is_held(self) -> bool:
        return self.has("pending")

    @property
    def is_slow(self) -> bool:
        return any(verdict.fault in (Fault.SLOW, Fault.NOT_OWN_WORK) for verdict in self.verdicts.values())

    @property
    def cannot_run(self) -> bool:
        """It lacks a name or cannot be read, or raises wherever it is tried."""
        lacks_something = any(verdict.problem and verdict.problem.type in LACKS for verdict in self.verdicts.values())
        statuses = {self.verdicts[check].status for check in self.unit.correctness if check in self.verdicts}
        return lacks_something or statuses == {"error"}

    def shown_at(self, candidate: Candidate) -> "Assessed":
        """The same definition, on whichever line it now starts."""
        return replace(self, attempt=replace(self.attempt, candidate=candidate)) if self.attempt else self

    def has(self, status: Status) -> bool:
        return any(verdict.status == status for verdict in self._graded.values())

    @property
    def _graded(self) -> dict[Check, Verdict]:
        return {check: verdict for check, verdict in self.verdicts.items() if check.kind != "advice"}
