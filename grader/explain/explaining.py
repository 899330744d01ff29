"""Finds the explainers, and runs them."""

import importlib
import pkgutil
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache

from grader.checks.causes import Cause
from grader.checks.declare import Check, Unit
from grader.checks.mistakes import Mistake
from grader.explain import explainers
from grader.explain.assessment import Assessment
from grader.explain.failures import Failures
from grader.running.problems import grader_fault

Explain = Callable[[Failures], Iterable[Cause]]


class Stage(Enum):
    RESULTS = auto()
    """Looks at what one unit returned. It runs for each try of each definition, and so helps to choose among them."""
    CODE = auto()
    """Looks into the chosen definitions. It may be slow, and runs only if the rubric has `find_lines`."""
    UNITS = auto()
    """Relates the failures of several units. It runs last, and runs no code."""


@dataclass(frozen=True)
class Explainer:
    stage: Stage
    order: int
    mistakes: Sequence[Mistake]
    explain: Explain


def explainer(stage: Stage, order: int, mistakes: Sequence[Mistake] = ()) -> Callable[[Explain], Explainer]:
    """`mistakes` are those that it may name in any assignment."""
    return lambda explain: Explainer(stage, order, mistakes, explain)


@cache
def all_explainers() -> list[Explainer]:
    names = (each.name for each in pkgutil.iter_modules(explainers.__path__, f"{explainers.__name__}."))
    members = (each for name in names for each in vars(importlib.import_module(name)).values())
    return sorted((each for each in members if isinstance(each, Explainer)), key=lambda each: each.order)


def general_mistakes() -> set[str]:
    """The ids that need no variant. A rubric may give each a credit."""
    return {mistake.id for each in all_explainers() for mistake in each.mistakes}


def explain(stage: Stage, assessments: Mapping[Unit, Assessment], scope: Collection[Check]) -> dict[Unit, Assessment]:
    """The same assessments, with the causes that a stage finds for the checks in `scope`."""
    explained = dict(assessments)
    for each in (each for each in all_explainers() if each.stage is stage):
        failures = Failures(explained, scope)
        try:
            causes = list(each.explain(failures))
        except Exception as error:
            faults = {failure.check: grader_fault(error, failure.harness.course) for failure in failures}
            causes = [Cause(faults, instead=faults)]
        if causes:
            explained = {unit: assessment.with_causes(causes) for unit, assessment in explained.items()}
    return explained
