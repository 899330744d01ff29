"""Gives verdicts their points. The arithmetic is exact, and each figure is rounded once."""

import dataclasses
import math
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Any, TypeVar

from grader.checks.declare import Assignment
from grader.course.rubric import Rubric
from grader.results import UNDECIDED, CheckResult, Result, UnitResult

T = TypeVar("T", CheckResult, UnitResult, Result)


def rounded(points: Fraction) -> float:
    """To two decimals, halves upwards."""
    return math.floor(points * 100 + Fraction(1, 2)) / 100


class Scores:
    """Needs no student code, so a stored result can be scored again under other points and credits."""

    def __init__(self, verdicts: Mapping[str, CheckResult], assignment: Assignment, rubric: Rubric) -> None:
        self._verdicts, self._checks, self._rubric = verdicts, assignment.checks, rubric
        self._points = {name: rubric.points(self._checks[name]) for name in verdicts}

    def possible(self, names: Iterable[str]) -> Fraction:
        return sum((self._points[name] for name in names), Fraction(0))

    def earned(self, names: Iterable[str]) -> Fraction:
        return sum((self._points[name] * self._share(name) for name in names), Fraction(0))

    def is_decided(self, names: Iterable[str]) -> bool:
        return not any(self._verdicts[name].status in UNDECIDED and self._points[name] for name in names)

    def figures(self, names: list[str]) -> dict[str, float | None]:
        score = rounded(self.earned(names)) if self.is_decided(names) else None
        return {"score": score, "max_score": rounded(self.possible(names))}

    def _share(self, name: str) -> Fraction:
        verdict = self._verdicts[name]
        if verdict.status == "passed" or verdict.waived:
            return Fraction(1)
        if verdict.status == "blocked":
            causes = verdict.blocked_by
            is_missing = any(self._verdicts[cause].status == "missing" for cause in causes)
            if is_missing or not causes:
                return Fraction(0)
            if possible := self.possible(causes):
                return self.earned(causes) / possible
            return sum(map(self._share, causes), Fraction(0)) / len(causes)
        return self._rubric.credit.get(verdict.diagnosis or "", Fraction(0))


def verdicts_of(result: Result) -> dict[str, CheckResult]:
    return {f"{unit.id}.{check.id}": check for unit in result.units for check in unit.checks}


def score(
    result: Result, assignment: Assignment, rubric: Rubric, only: Iterable[str] | None = None
) -> Result:
    """`only` names the units to keep."""
    scores = Scores(verdicts_of(result), assignment, rubric)
    units, everything = [], []
    for unit in (unit for unit in result.units if only is None or unit.id in only):
        names = [f"{unit.id}.{check.id}" for check in unit.checks]
        checks = (
            _with(check, scores.figures([name])) for name, check in zip(names, unit.checks, strict=True)
        )
        units.append(_with(unit, scores.figures(names) | {"checks": tuple(checks)}))
        everything += names
    return _with(
        result,
        scores.figures(everything) | {"units": tuple(units), "earned": rounded(scores.earned(everything))},
    )


def _with(record: T, changes: Mapping[str, Any]) -> T:
    return dataclasses.replace(record, **changes)
