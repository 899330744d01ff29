"""The course as a handout may hold it: starters for solutions, hints without their edits, no hidden check."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from grader.checks.declare import Check
from grader.course.course import Material
from grader.course.rubric import Rubric
from grader.course.solution import read_solution, starter
from grader.errors import AuthoringError
from grader.submission.listing import is_debris
from grader.text import Language


def public_course(material: Material, rubric: Rubric, language: Language) -> Iterator[tuple[str, bytes]]:
    root, withheld = material.course.root, withheld_checks(material, rubric)
    for path in assignment_files(material):
        ours = [check for check in withheld if Path(check.place.rpartition(":")[0]) == path]
        content = _without(path.read_text("utf-8"), ours).encode() if ours else path.read_bytes()
        yield path.relative_to(root).as_posix(), content
    for each in material.lineage:
        for name, text in read_solution(root / "reference" / each.id).items():
            yield f"reference/{each.id}/{name}", starter(text).encode()
    yield f"reference/{material.id}.variants.yaml", _dump(_hints(material))
    yield f"rubrics/{material.id}.yaml", _dump(_public_rubric(material, rubric) | {"language": language})


def assignment_files(material: Material) -> list[Path]:
    """Those that all assignments share, then its own and those of the ones that it extends."""
    shared = material.folder.parent
    found = [*shared.glob("*.py"), *shared.glob("*.po"), *shared.glob("data/**/*")]
    found += [path for each in material.lineage for path in each.folder.rglob("*") if path.suffix != ".md"]
    return [path for path in sorted(found) if path.is_file() and not is_debris(path.relative_to(shared).as_posix())]


def withheld_checks(material: Material, rubric: Rubric) -> list[Check]:
    """The hidden checks whose function no visible check shares."""
    course, by_place = material.course, defaultdict(list)
    for each in material.lineage:
        rules = rubric if each is material else course.rubric(course.rubric_path(each.id))
        for check in each.assignment.checks.values():
            by_place[check.place].append((check, rules.hides(check)))
    return [twins[0][0] for twins in by_place.values() if all(is_hidden for _check, is_hidden in twins)]


def definition_of(check: Check, text: str) -> ast.FunctionDef | None:
    line = int(check.place.rpartition(":")[2])
    functions = (node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.FunctionDef))
    return next((node for node in functions if node.decorator_list and node.decorator_list[0].lineno == line), None)


def _without(text: str, checks: list[Check]) -> str:
    """Leaves each check's name, since others may be declared to come after it."""
    lines = text.split("\n")
    for check in sorted(checks, key=lambda each: -int(each.place.rpartition(":")[2])):
        match node := definition_of(check, text):
            case ast.FunctionDef(decorator_list=[ast.Call(func=ast.Attribute(value=unit)) as decorator]):
                shell = [f"@{ast.unparse(unit)}.matches_reference()", f"def {node.name}():", '    """Hidden."""']
                lines[decorator.lineno - 1 : node.end_lineno] = [" " * node.col_offset + line for line in shell]
            case _:
                raise AuthoringError(f"{check.place}: to be hidden, a check needs one decorator, `@unit.method(...)`.")
    return "\n".join(lines)


def _hints(material: Material) -> dict[str, Any]:
    entries: dict[str, Any] = {}
    for variant in material.variants:
        forms = entries.setdefault(variant.id, {"hint": str(variant.hint), "forms": []})["forms"]
        forms += [{"units": [], "replace": {}} for _ in range(len(forms), variant.form + 1)]
        forms[variant.form]["units"].append(variant.unit)
    return entries


def _public_rubric(material: Material, rubric: Rubric) -> dict[str, Any]:
    """Each unit is worth what its visible checks are worth."""
    data = rubric.model_dump(mode="json", exclude={"seed", "manual", "late"}, exclude_none=True)
    for name, unit in material.assignment.units.items():
        visible = [check for check in unit.checks if name in rubric.units and not rubric.hides(check)]
        if visible:
            rules = data["units"][name]
            rules["points"] = str(sum(rubric.points(unit)[check.name] for check in visible))
            rules["checks"] = {check.id: rules["checks"][check.id] for check in visible if check.id in rules["checks"]}
        elif data["units"].pop(name, None):
            data["without"].append(name)
    return data | {"hidden": [name for name in rubric.hidden if name not in material.secret_checks]}


def _dump(data: dict[str, Any]) -> bytes:
    return yaml.safe_dump(data, allow_unicode=True, sort_keys=False, encoding="utf-8")
