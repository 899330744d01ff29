"""Grades one submission, unit by unit."""

import dataclasses
from collections.abc import Collection, Iterator
from typing import Any

from grader.checks.declare import Check, Unit
from grader.errors import GraderError
from grader.grading.choice import mark_unit
from grader.grading.consequences import moved_factors
from grader.grading.exam import Exam
from grader.grading.judging import verdict
from grader.grading.marking import Marker
from grader.grading.notes import loading_notes, quoted
from grader.grading.scoring import score
from grader.results import CheckResult, Evidence, Flag, Result, Status, UnitResult
from grader.submission.files import Files
from grader.submission.names import find_typed
from grader.submission.search import Search
from grader.submission.tree import Tree
from grader.text import _


def grade(
    exam: Exam,
    files: Files,
    student: str,
    *,
    only: Collection[str] | None = None,
    use: Collection[str] = (),
    verbose: bool = False,
) -> Result:
    """`only` names the units to report on. `use` names files or folders to prefer where there is a choice."""
    for name in (name for name in only or () if name not in exam.rubric.units):
        known = ", ".join(exam.rubric.units)
        raise GraderError(_("There is no unit `{name}`. The units are: {units}.", name=name, units=known))
    tree, chosen = Tree(files, exam.starter), tuple(find_typed(name, files.code) for name in use)
    marker = Marker(exam, Search(tree, exam.rubric.aliases, exam.material.foreign, chosen), verbose)
    for unit in _with_prerequisites(exam.units, only):
        marker.keep(unit, mark_unit(marker, unit))
    for unit in _with_prerequisites(exam.units, _combining(exam, marker)):  # a factor may only have moved
        if unit not in marker.kept:
            marker.keep(unit, mark_unit(marker, unit))

    kept = {unit: marker.kept[unit] for unit in exam.units if unit in marker.kept}
    scaled = {name for each in kept.values() for name in each.scaled}
    verdicts = marker.verdicts | moved_factors(exam.material.assignment.checks, marker.verdicts, scaled)
    units = []
    for unit, marked in kept.items():
        checks = tuple(_shown(exam, check, verdicts[check.name]) for check in unit.checks)
        units.append(UnitResult(unit.id, unit.title, checks, source=marked.source, output=marked.output))
    runs = [(each.program, each.loading) for each in kept.values() if each.program]
    notes = [*loading_notes(tree, runs, marker.findings, exam.rubric.sandbox_limits)]
    notes += dict.fromkeys(note for each in kept.values() for note in each.notes)
    flags = tuple(dict.fromkeys(_flags(marker)))
    return _result(exam, student, only, units=tuple(units), notes=tuple(notes), flags=flags, digest=files.digest)


def ungraded(exam: Exam, student: str, status: Status, flag: Flag, message: str) -> Result:
    """The result for a hand-in that could not be graded at all."""
    units = tuple(
        UnitResult(unit.id, unit.title, tuple(verdict(check, status, message) for check in unit.checks))
        for unit in exam.units
    )
    return _result(exam, student, None, units=units, flags=(flag,))


def _result(exam: Exam, student: str, only: Collection[str] | None, **details: Any) -> Result:
    result = Result(
        assignment=exam.material.id,
        title=exam.material.assignment.title,
        student=student,
        language=exam.translate.language,
        confined=exam.launcher.confined,
        versions=exam.versions,
        **details,
    )
    return exam.translate(score(result, exam.material.assignment, exam.rubric, only))


def _with_prerequisites(units: list[Unit], only: Collection[str] | None) -> list[Unit]:
    needed = {unit for unit in units if only is None or unit.id in only}
    for unit in reversed(units):
        if unit in needed:
            needed |= {each.unit for check in unit.checks for each in check.prerequisites}
    return [unit for unit in units if unit in needed]


def _combining(exam: Exam, marker: Marker) -> list[str]:
    """The units with a gradient check that rests on a check which is off by a factor."""
    scaled = {name for each in marker.kept.values() for name in each.scaled}
    gradients = (check for unit in exam.units for check in unit.checks if check.kind == "gradient")
    return [check.unit.id for check in gradients if any(each.name in scaled for each in check.prerequisites)]


def _shown(exam: Exam, check: Check, result: CheckResult) -> CheckResult:
    if not exam.rubric.hides(check):
        return result
    is_general = result.status in ("blocked", "missing", "not_graded")
    message = result.message if is_general else _("This check is hidden, so its details are not shown.")
    return dataclasses.replace(result, hidden=True, message=message, advice="", evidence=Evidence())


def _flags(marker: Marker) -> Iterator[Flag]:
    yield from (flag for each in marker.kept.values() for flag in each.flags)
    slow = [unit.id for unit, each in marker.kept.items() if any(v.status == "timeout" for v in each.verdicts.values())]
    if slow:
        yield Flag("timeout", _("Ran out of time: {units}.", units=quoted(slow)))
    if attempts := sorted(marker.findings.attempts):
        yield Flag("sandbox", _("The code tried to use: {attempts}.", attempts=quoted(attempts)))
