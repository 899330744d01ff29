"""Holds a rubric against the assignment that it is for."""

import re
from collections.abc import Iterable

from grader.checks.declare import Assignment, Unit
from grader.course.yamlfile import KeyPath, YamlFile
from grader.explain.explaining import general_mistakes
from grader.rubric import Rubric

MARKS_COLUMNS = ("student", "name", "override", "reason", "comment", "extension", "days_late", "use")
"""A manual item is a column of the marks sheet, beside these."""


def validate(rubric: Rubric, file: YamlFile, assignment: Assignment, variants: set[str]) -> None:
    units = assignment.units
    targets = {target.name.lower() for unit in units.values() for target in unit.targets}
    _require_known(file, ("units",), "unit", rubric.units, units)
    _require_known(file, ("without",), "unit", rubric.without, units)
    _require_known(file, ("accept",), "variant", rubric.accept, variants)
    _require_known(file, ("credit",), "variant or diagnosis", rubric.credit, variants | general_mistakes())
    _require_known(file, ("hidden",), "unit or check", rubric.hidden, {*units, *map(str.lower, assignment.checks)})
    _require_known(file, ("names",), "function or class", rubric.names, targets)
    _require_known(file, ("data",), "data set", rubric.data, assignment.datasets)
    for name in rubric.manual:
        if name in units or name in MARKS_COLUMNS or not re.fullmatch(r"\w+", name):
            raise file.error(("manual", name), "this name is taken, or is not one word. Use one such as `q1`.")
    parts = {None, *(units[name].part for name in rubric.units)}
    for unit in (unit for unit in units.values() if unit.part in parts):
        _validate_unit(rubric, file, unit)
    if rubric.caps.other > rubric.caps.slip:
        caps = f"`other` is {float(rubric.caps.other):g} and `slip` {float(rubric.caps.slip):g}"
        raise file.error(("caps",), f"{caps}, so a slip would cost more than a grave mistake. Lower `other`.")
    if not any(rules.points for rules in rubric.units.values()):
        raise file.error(("units",), "the points add up to 0. Give a unit some.")


def _validate_unit(rubric: Rubric, file: YamlFile, unit: Unit) -> None:
    if unit.id in rubric.without:
        if unit.id in rubric.units:
            raise file.error(("units", unit.id), "this unit is also under `without`. Keep one of the two.")
        return
    if unit.id not in rubric.units:
        fix = f"Add `{unit.id}: 1`, or leave the unit out with `without: [{unit.id}]`."
        raise file.error(("units",), f"`{unit.id}` has no points. {fix}")
    rules = rubric.units[unit.id]
    ids = [check.id.lower() for check in unit.checks]
    _require_known(file, ("units", unit.id, "checks"), "check", rules.checks, ids)
    if rules.points and not any(map(rubric.weight, unit.checks)):
        raise file.error(("units", unit.id), "it has points, but no check has weight. Give one a weight.")


def _require_known(file: YamlFile, place: KeyPath, what: str, names: Iterable[str], choices: Iterable[str]) -> None:
    for index, name in enumerate(names):
        if name not in choices:
            raise file.unknown((*place, name if isinstance(names, dict) else index), what, name, choices)
