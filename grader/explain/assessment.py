"""All that is known of one unit: a verdict for each check, and the causes of those that failed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from grader.checks.causes import Cause, Explanation
from grader.checks.declare import Check, Unit
from grader.checks.mistakes import Variants
from grader.checks.verdicts import Verdict
from grader.results import Status
from grader.running.harness import Harness
from grader.sandbox.session import Loading
from grader.submission.search import Candidate


@dataclass(frozen=True)
class Assessment:
    unit: Unit
    checks: Mapping[Check, Explanation] = field(default_factory=dict)
    harness: Harness | None = None
    """None if no code was run."""
    candidate: Candidate | None = None
    output: str = ""
    loading: Loading = Loading()  # noqa: RUF009  # it is frozen
    notes: tuple[str, ...] = ()

    def with_verdicts(self, verdicts: Mapping[Check, Verdict]) -> "Assessment":
        added = {check: Explanation(check, verdict) for check, verdict in verdicts.items()}
        return replace(self, checks={**self.checks, **added})

    def with_cause(self, cause: Cause) -> "Assessment":
        explained = (each for check, each in self.checks.items() if check in cause.explains)
        added = {each.check: replace(each, found=(*each.found, cause)) for each in explained}
        return replace(self, checks={**self.checks, **added})

    @property
    def verdicts(self) -> dict[Check, Verdict]:
        """The verdict that counts for each check, other than those of the kind `advice`."""
        return {check: each.verdict for check, each in self.checks.items() if check.kind != "advice"}

    @property
    def followed(self) -> list[Variants]:
        return list(dict.fromkeys(each.variants for each in self.checks.values() if each.variants))

    @property
    def quality(self) -> tuple[float, float]:
        """To choose between tries: the weight of the checks that pass, then of those that a variant explains.

        The weights are the author's. The rubric's have no part in it, so new points never call for a new run.
        """
        passed = [check for check, verdict in self.verdicts.items() if verdict.passed]
        explained = [check for check in self.verdicts if check not in passed and self.checks[check].variants]
        return round(sum(each.weight for each in passed), 6), round(sum(each.weight for each in explained), 6)

    @property
    def is_missing(self) -> bool:
        return bool(self.checks) and all(each.verdict.status == "missing" for each in self.checks.values())

    @property
    def is_perfect(self) -> bool:
        return all(verdict.passed for verdict in self.verdicts.values())

    @property
    def is_held(self) -> bool:
        return self.has("pending")

    def has(self, status: Status) -> bool:
        return any(verdict.status == status for verdict in self.verdicts.values())


def all_alike(unit: Unit, checks: Iterable[Check], verdict: Verdict) -> Assessment:
    """For a unit whose code cannot be run, or is not worth running."""
    return Assessment(unit).with_verdicts(dict.fromkeys(checks, verdict))
