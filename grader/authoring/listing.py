"""What a course holds, under the names that a rubric uses."""

import textwrap
from collections.abc import Iterator
from typing import Any

from grader.checks.declare import Check
from grader.checks.space import Space
from grader.course.course import Course, LoadedAssignment
from grader.rubric import Rubric
from grader.text import Language, Translator

INDENTS: dict[str, Any] = {"initial_indent": " " * 23, "subsequent_indent": " " * 31, "break_on_hyphens": False}


def describe_course(course: Course, language: Language) -> Iterator[str]:
    for loaded in map(course.load, course.ids):
        rubric = course.rubric(course.rubric_path(loaded.id))
        title = Translator(language, loaded.catalogues)(loaded.assignment.title)
        yield f"{loaded.id:12} {float(rubric.total):4g} points  {len(rubric.units):2} units  {title}"


def describe_assignment(loaded: LoadedAssignment, rubric: Rubric, language: Language) -> Iterator[str]:
    translate = Translator(language, loaded.catalogues)
    for unit in (unit for unit in loaded.assignment.units.values() if unit.id in rubric.units):
        yield f"{unit.id}: {translate(unit.title)} ({float(rubric.units[unit.id].points):g} points)"
        if unit.target:
            yield f"  grades: {unit.target.qualified}{f', in {unit.target.file}' if unit.target.file else ''}"
        for check in unit.checks:
            figures = f"{check.kind:13} weight {float(rubric.weight(check)):<4g}"
            threshold = f" (threshold {rubric.threshold_of(check):g})" if check.threshold else ""
            only_with = f" (with `data.{check.on.name}`, weight {check.weight:g})" if check.on else ""
            yield f"  {check.id:20} {figures} {translate(check.title)}{threshold}{only_with}"
            if varied := [translate(each) for each in _varied_by(check)]:
                yield textwrap.fill("varies: " + ", ".join(varied).replace("`", ""), 120, **INDENTS)
        if variants := dict.fromkeys(
            [*(variant.id for variant in loaded.variants if variant.unit == unit.id), *unit.hints]
        ):
            yield f"  variants: {', '.join(variants)}"


def _varied_by(check: Check) -> list[str]:
    """A space's choices, or else the entries that differ among the check's cases."""
    if isinstance(check.cases, Space):
        return [choice.words for choice in check.cases.tried]
    names = dict.fromkeys(name for case in check.cases for name in case)
    return [name for name in names if len({repr(case.get(name)) for case in check.cases}) > 1]
