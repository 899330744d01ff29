"""Finds the explainers, and runs them."""

import importlib
import pkgutil
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, partial

from grader.checks.causes import Cause
from grader.checks.declare import Check, Unit
from grader.checks.mistakes import Mistake
from grader.explain import explainers
from grader.explain.assessment import Assessment
from grader.explain.failures import Failure, Failures
from grader.running.problems import grader_fault

ExplainOne = Callable[[Failure], Cause | None]
ExplainAll = Callable[[Failures], Iterable[Cause]]


class Stage(Enum):
    RESULTS = auto()
    """Looks at what one unit returned. It runs for each try of each definition, and so helps to choose among them."""
    CODE = auto()
    """Looks into the chosen definitions. It may be slow, and runs only if the rubric has `find_lines`."""
    UNITS = auto()
    """Relates the failures of several units. It runs last, and runs no code."""


@dataclass(frozen=True, eq=False)
class Explainer:
    stage: Stage
    order: int
    mistakes: Sequence[Mistake]
    """Those that it may name in any assignment."""
    explain: ExplainAll


def joint_explainer(stage: Stage, order: int, mistakes: Sequence[Mistake] = ()) -> Callable[[ExplainAll], Explainer]:
    """For a function that sees all the failures at once, and yields causes that may span several."""
    return lambda explain: Explainer(stage, order, mistakes, explain)


def explainer(stage: Stage, order: int, mistakes: Sequence[Mistake] = ()) -> Callable[[ExplainOne], Explainer]:
    """For a function that is given each failure whose mistake has no name yet, and returns its cause or None."""
    return lambda explain: Explainer(stage, order, mistakes, partial(_one_by_one, explain))


def _one_by_one(explain: ExplainOne, failures: Failures) -> Iterator[Cause]:
    for failure in failures:
        try:
            cause = explain(failure) if failure.explanation.mistake is None else None
        except Exception as error:
            cause = _not_graded(failure, error)
        if cause:
            yield cause


def _causes_by(explainer: Explainer, failures: Failures) -> Iterator[Cause]:
    try:
        yield from explainer.explain(failures)
    except Exception as error:
        yield from (_not_graded(failure, error) for failure in failures)


def _not_graded(failure: Failure, error: Exception) -> Cause:
    """An explainer that raises might have found a cause that earns points, so what it was given has no mark."""
    return Cause([failure.check], instead={failure.check: grader_fault(error, failure.harness.course)})


@cache
def all_explainers() -> list[Explainer]:
    names = (each.name for each in pkgutil.iter_modules(explainers.__path__, f"{explainers.__name__}."))
    members = (each for name in names for each in vars(importlib.import_module(name)).values())
    found = dict.fromkeys(each for each in members if isinstance(each, Explainer))  # one file may import another's
    return sorted(found, key=lambda each: each.order)


def general_mistakes() -> set[str]:
    """The ids that need no variant. A rubric may give each a credit."""
    return {mistake.id for each in all_explainers() for mistake in each.mistakes}


def explain(stage: Stage, assessments: Mapping[Unit, Assessment], scope: Collection[Check]) -> dict[Unit, Assessment]:
    """The same assessments, with the causes that a stage finds for the checks in `scope`."""
    explained = dict(assessments)
    for each in (each for each in all_explainers() if each.stage is stage):
        for cause in _causes_by(each, Failures(explained, scope)):
            for unit in {check.unit for check in cause.explains}:
                explained[unit] = explained[unit].with_cause(cause)
    return explained
