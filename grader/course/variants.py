"""Reads an author's variants, and applies them to the reference's text."""

import contextlib
import difflib
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from grader.checks.declare import Assignment
from grader.checks.variants import Variant, Wrapper, Wrappers
from grader.course.rubric import Names, Section
from grader.course.yamlfile import YamlFile
from grader.errors import AuthoringError
from grader.submission.files import Files
from grader.submission.search import Search, Target
from grader.submission.tree import Tree
from grader.text import Text

TOKEN = re.compile(r"\w+|\s+|.")


class _Form(Section):
    units: Names
    replace: dict[str, str]


class _Entry(Section):
    hint: str = ""
    forms: list[_Form] = []  # noqa: RUF012  # pydantic copies it


def read_variants(path: Path, assignment: Assignment) -> list[Variant]:
    """The author's, then the contracts'. An entry with a contract's id adds forms to it, or rewords its hint."""
    stock = [variant for unit in assignment.units.values() for variant in unit.variants]
    if not path.exists():
        return stock
    file = YamlFile(path, verbatim={"replace"})
    stock_hints = {name: hint for unit in assignment.units.values() for name, hint in unit.hints.items()}
    variants: list[Variant] = []
    for name, entry in file.parse(dict[str, _Entry]).items():
        hint = Text(" ".join(entry.hint.split())) if entry.hint else stock_hints.get(name)
        if hint is None or not (entry.forms or name in stock_hints):
            raise file.error((name,), f"`{'forms' if hint else 'hint'}` is missing. Add it, with a value.")
        for unit in assignment.units.values():
            if name in unit.hints:
                unit.hints[name] = hint
        stock = [replace(variant, hint=hint) if variant.id == name else variant for variant in stock]
        for index, form in enumerate(entry.forms):
            variants += _in_each_unit(Variant(name, "", index, hint, form.replace), form.units, file, assignment)
    return variants + stock


def _in_each_unit(variant: Variant, units: list[str], file: YamlFile, assignment: Assignment) -> list[Variant]:
    place = (variant.id, "forms", variant.form)
    editable = [unit.id for unit in assignment.units.values() if unit.target]
    for unit in units:
        if unit not in editable:
            raise file.unknown((*place, "units"), "unit", unit, editable)
    return [replace(variant, unit=unit, place=f"{file.path}:{file.line(place)}") for unit in units]


def wrappers_of(assignment: Assignment, variants: Iterable[Variant]) -> Wrappers:
    """What the contracts' variants put around the reference, by the name of the function or class."""
    wrappers: dict[str, tuple[Wrapper, ...]] = {}
    for variant in variants:
        target = assignment.units[variant.unit].target
        if variant.wrapper and target:
            wrappers[target.name] = (*wrappers.get(target.name, ()), variant.wrapper)
    return wrappers


def apply_variants(files: Mapping[str, str], assignment: Assignment, variants: Iterable[Variant]) -> dict[str, str]:
    """Each text to replace must occur exactly once in its unit's definition. A contract's variant replaces none."""
    edited = dict(files)
    for variant in variants:
        target = assignment.units[variant.unit].target
        if variant.replace and target:
            try:
                edited = _applied(edited, target, variant)
            except AuthoringError:  # an earlier variant may have changed the very text
                edited = _merged(files, edited, _applied(files, target, variant), variant)
    return edited


def _applied(files: Mapping[str, str], target: Target, variant: Variant) -> dict[str, str]:
    path, start, end = _span(files, target)
    lines = files[path].split("\n")
    body = "\n".join(lines[start:end])
    for old, new in variant.replace.items():
        if (count := body.count(old)) != 1:
            raise AuthoringError(f"{variant.place}: `{old}` occurs {count} times in `{target.qualified}`, not once.")
        line = body[: body.index(old)].rpartition("\n")[2] + old
        indent = " " * (len(line) - len(line.lstrip()))
        body = body.replace(old, new.rstrip("\n").replace("\n", "\n" + indent))
    text = "\n".join([*lines[:start], body, *lines[end:]])
    try:
        compile(text, path, "exec")
    except SyntaxError as error:
        raise AuthoringError(f"{variant.place}: the edit leaves `{path}` with a syntax error: {error.msg}.") from error
    return {**files, path: text}


def _merged(
    base: Mapping[str, str], first: Mapping[str, str], second: Mapping[str, str], variant: Variant
) -> dict[str, str]:
    """Both edits, where they change different words of one line."""
    (path,) = (path for path in base if second[path] != base[path])
    words = TOKEN.findall(base[path])
    edits = sorted({*_edits(words, first[path]), *_edits(words, second[path])})
    text, done = "", 0
    for start, end, new in edits:
        if start < done:
            break
        text, done = text + "".join(words[done:start]) + new, end
    else:
        text += "".join(words[done:])
        with contextlib.suppress(SyntaxError):
            compile(text, path, "exec")
            return {**first, path: text}
    raise AuthoringError(f"{variant.place}: `{variant.id}` changes the same words as the variant before it.")


def _edits(words: list[str], text: str) -> list[tuple[int, int, str]]:
    """The common start and end are cut first, since difflib is slow on a whole file."""
    other = TOKEN.findall(text)
    same = _shared(words, other)
    tail = _shared(words[same:][::-1], other[same:][::-1])
    old, new = words[same : len(words) - tail], other[same : len(other) - tail]
    changes = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return [(same + i, same + j, "".join(new[k:m])) for tag, i, j, k, m in changes if tag != "equal"]


def _shared(first: list[str], second: list[str]) -> int:
    """How many words they start with in common."""
    count = 0
    while count < min(len(first), len(second)) and first[count] == second[count]:
        count += 1
    return count


def _span(files: Mapping[str, str], target: Target) -> tuple[str, int, int]:
    for candidate in Search(Tree(Files.of(files)), {}).candidates(target):
        if excerpt := candidate.excerpt:
            return excerpt.start.file, excerpt.start.line - 1, excerpt.start.line + excerpt.text.count("\n")
    raise AuthoringError(f"The reference does not define `{target.qualified}`.")
