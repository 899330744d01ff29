"""Variants: named, small changes to the reference, which stand for a convention or a mistake."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from grader.checks.declare import Assignment
from grader.course.rubric import Names, Section
from grader.course.yamlfile import YamlFile
from grader.errors import AuthoringError
from grader.submission.files import Files
from grader.submission.search import Search, Target
from grader.submission.tree import Tree
from grader.text import Text


class _Form(Section):
    units: Names
    replace: dict[str, str]


class _Entry(Section):
    hint: str
    forms: list[_Form]


@dataclass(frozen=True)
class Variant:
    """One form of a named variant, in one unit."""

    id: str
    unit: str
    form: int
    hint: str = field(compare=False)
    replace: Mapping[str, str] = field(default_factory=dict, compare=False)
    place: str = field(default="", compare=False)


def read_variants(path: Path, assignment: Assignment) -> list[Variant]:
    if not path.exists():
        return []
    file = YamlFile(path, verbatim={"replace"})
    editable = [unit.id for unit in assignment.units.values() if unit.target]
    variants = []
    for name, entry in file.parse(dict[str, _Entry]).items():
        for index, form in enumerate(entry.forms):
            place = (name, "forms", index)
            for unit in form.units:
                if unit not in editable:
                    raise file.unknown((*place, "units"), "unit", unit, editable)
                hint = Text(" ".join(entry.hint.split()))
                variants.append(Variant(name, unit, index, hint, form.replace, f"{path}:{file.line(place)}"))
    return variants


def apply_variants(files: Mapping[str, str], assignment: Assignment, variants: Iterable[Variant]) -> dict[str, str]:
    """Each text to replace must occur exactly once in its unit's definition."""
    edited = dict(files)
    for variant in variants:
        target = assignment.units[variant.unit].target
        assert target is not None
        path, start, end = _span(edited, target)
        lines = edited[path].split("\n")
        body = "\n".join(lines[start:end])
        for old, new in variant.replace.items():
            if (count := body.count(old)) != 1:
                raise AuthoringError(
                    f"{variant.place}: `{old}` occurs {count} times in `{target.qualified}`, not once."
                )
            line = body[: body.index(old)].rpartition("\n")[2] + old
            body = body.replace(old, new.rstrip("\n").replace("\n", "\n" + " " * (len(line) - len(line.lstrip()))))
        edited[path] = "\n".join([*lines[:start], body, *lines[end:]])
        try:
            compile(edited[path], path, "exec")
        except SyntaxError as error:
            raise AuthoringError(
                f"{variant.place}: the edit leaves `{path}` with a syntax error: {error.msg}."
            ) from error
    return edited


def _span(files: Mapping[str, str], target: Target) -> tuple[str, int, int]:
    tree = Tree(Files.of(files))
    for candidate in Search(tree, {}).candidates(target):
        if excerpt := candidate.excerpt:
            return excerpt.start.file, excerpt.start.line - 1, excerpt.start.line + excerpt.text.count("\n")
    raise AuthoringError(f"The reference does not define `{target.qualified}`.")
