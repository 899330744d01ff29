"""For the checks on how a result is got, which count only if the result is right, or wrong in a known way."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from grader.checks.types.base import Cases, Panel
from grader.checks.variants import Variants
from grader.checks.verdicts import JudgedCase, Verdict, from_claims
from grader.sandbox.replies import Outcomes, first_problem

if TYPE_CHECKING:
    from grader.checks.declare import Check


@dataclass(frozen=True)
class Run:
    cases: Cases
    turn: int
    outcomes: Outcomes


def verdict_on_results(check: "Check", runs: Iterable[Run], panel: Panel) -> Verdict:
    """It passes if each result is the reference's, or that of a variant which the unit is known to follow."""
    slips: dict[str, None] = {}
    for run in runs:
        if problem := first_problem(run.outcomes):
            return panel.of_problem(problem)
        opinions = _opinions(replace(check, cases=run.cases), run, panel)
        for index, case in enumerate(opinions[()]):
            excuses = [_excuse(opinions, index, position) for position in range(len(case.claims))]
            if None in excuses:
                return replace(from_claims([case]), cases=())
            needed = (variant.id for variants in excuses for variant in variants or ())
            slips.update(dict.fromkeys(name for name in needed if not panel.is_accepted(name)))
    return Verdict("passed", slips=tuple(slips))


def _opinions(check: "Check", run: Run, panel: Panel) -> dict[Variants, list[JudgedCase]]:
    """The cases as judged against the reference, then against each variant, until one explains them all."""
    opinions: dict[Variants, list[JudgedCase]] = {}
    for variants in ((), *panel.followed):
        if cases := panel.cases(check, run.outcomes, variants, run.turn):
            opinions[variants] = cases
            if all(case.passed for case in cases):
                break
    return opinions


def _excuse(opinions: dict[Variants, list[JudgedCase]], case: int, claim: int) -> Variants | None:
    """The variants under which one claim holds. The loss may follow one, and its gradient another."""
    count = len(opinions[()][case].claims)
    for variants, cases in opinions.items():
        is_comparable = len(cases[case].claims) == count
        if cases[case].passed if not is_comparable else cases[case].claims[claim].holds:
            return variants
    return None
