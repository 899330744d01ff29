"""Reads an author's variants."""

from dataclasses import replace
from pathlib import Path

from grader.checks.declare import Assignment
from grader.checks.mistakes import Variant
from grader.course.yamlfile import YamlFile
from grader.rubric import Names, Section
from grader.text import Text


class _Form(Section):
    units: Names
    replace: dict[str, str]


class _VariantEntry(Section):
    hint: str = ""
    forms: list[_Form] = []  # noqa: RUF012  # pydantic copies it


def read_entries(path: Path) -> dict[str, _VariantEntry]:
    return YamlFile(path, verbatim={"replace"}).parse(dict[str, _VariantEntry])


def read_variants(path: Path, assignment: Assignment) -> list[Variant]:
    """The author's, then the contracts'. An entry with a contract's id adds forms to it, or rewords its hint."""
    stock = [variant for unit in assignment.units.values() for variant in unit.variants]
    if not path.exists():
        return stock
    file = YamlFile(path, verbatim={"replace"})
    stock_hints = {name: hint for unit in assignment.units.values() for name, hint in unit.hints.items()}
    variants: list[Variant] = []
    for name, entry in file.parse(dict[str, _VariantEntry]).items():
        hint = Text(" ".join(entry.hint.split())) if entry.hint else stock_hints.get(name)
        if hint is None or not (entry.forms or name in stock_hints):
            raise file.error((name,), f"`{'forms' if hint else 'hint'}` is missing. Add it, with a value.")
        for unit in assignment.units.values():
            if name in unit.hints:
                unit.hints[name] = hint
        stock = [replace(variant, hint=hint) if variant.id == name else variant for variant in stock]
        for index, form in enumerate(entry.forms):
            variants += _in_each_unit(
                Variant(name, hint, unit="", form=index, replace=form.replace), form.units, file, assignment
            )
    return variants + stock


def _in_each_unit(variant: Variant, units: list[str], file: YamlFile, assignment: Assignment) -> list[Variant]:
    place = (variant.id, "forms", variant.form)
    editable = [unit.id for unit in assignment.units.values() if unit.target]
    for unit in units:
        if unit not in editable:
            raise file.unknown((*place, "units"), "unit", unit, editable)
    return [replace(variant, unit=unit, place=f"{file.path}:{file.line(place)}") for unit in units]
