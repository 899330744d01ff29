"""The course as a handout may hold it: starters for solutions, hints without their edits, no hidden check."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from grader.checks.declare import Check
from grader.course.course import LoadedAssignment
from grader.course.solution import MARKER, read_starter
from grader.course.variants import read_entries
from grader.errors import AuthoringError
from grader.rubric import Rubric
from grader.text import Language


def public_course(loaded: LoadedAssignment, rubric: Rubric, language: Language) -> Iterator[tuple[str, bytes]]:
    root, withheld = loaded.course.root, withheld_checks(loaded, rubric)
    for path in assignment_files(loaded):
        ours = [check for check in withheld if check.place.file == path]
        content = _without(path.read_text("utf-8"), ours).encode() if ours else path.read_bytes()
        yield path.relative_to(root).as_posix(), content
    for each in loaded.lineage:
        for name, text in read_starter(root / "reference" / each.id).items():
            if name not in loaded.left_out:
                yield f"reference/{each.id}/{name}", text.encode()
                if MARKER.search(text) or name.lower().endswith(".ipynb"):  # which is then read as it is
                    yield f"reference/{each.id}.starter/{name}", text.encode()
    yield f"reference/{loaded.id}.variants.yaml", _dump(_hints(loaded))
    yield f"rubrics/{loaded.id}.yaml", _dump(_public_rubric(loaded, rubric) | {"language": language})


def assignment_files(loaded: LoadedAssignment) -> list[Path]:
    """Without the statements, which go out as pages, or anything else that lies loose in `assignments/`."""
    shared = loaded.folder.parent

    def is_for_the_checks(path: Path) -> bool:
        if any(path.is_relative_to(each.folder) for each in loaded.lineage):
            return path.suffix != ".md"
        return path.is_relative_to(shared / "data") or (path.parent == shared and path.suffix in (".py", ".po"))

    return list(filter(is_for_the_checks, loaded.public_files))


def withheld_checks(loaded: LoadedAssignment, rubric: Rubric) -> list[Check]:
    """The hidden checks whose function no visible check shares. A contract's has no code of the author's."""
    course, hidden, by_place = loaded.course, set[Check](), defaultdict(list)
    for each in loaded.lineage:
        hidden |= each.hidden_checks(rubric if each.id == loaded.id else course.rubric(course.rubric_path(each.id)))
        for check in each.assignment.checks.values():
            if not check.is_from_a_contract:
                by_place[check.place].append(check)
    return [twins[0] for twins in by_place.values() if hidden.issuperset(twins)]


def definition_of(check: Check, text: str) -> ast.FunctionDef | None:
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.FunctionDef) and [each.lineno for each in node.decorator_list[:1]] == [
            check.place.line
        ]:
            return node
    return None


def _without(text: str, checks: list[Check]) -> str:
    """Leaves each check's name, since others may be declared to come after it."""
    lines = text.split("\n")
    for check in sorted(checks, key=lambda each: -each.place.line):
        match node := definition_of(check, text):
            case ast.FunctionDef(decorator_list=[ast.Call(func=ast.Attribute(value=unit)) as decorator]):
                shell = [f"@{ast.unparse(unit)}.matches_reference()", f"def {node.name}():", '    """Hidden."""']
                lines[decorator.lineno - 1 : node.end_lineno] = [" " * node.col_offset + line for line in shell]
            case _:
                raise AuthoringError(f"{check.place}: to be hidden, a check needs one decorator, `@unit.method(...)`.")
    return "\n".join(lines)


def _hints(loaded: LoadedAssignment) -> dict[str, Any]:
    """The author's variants file, with each form's replacements taken out."""
    entries = read_entries(loaded.variants_path) if loaded.variants_path.exists() else {}
    return {
        name: {"hint": entry.hint, "forms": [{"units": form.units, "replace": {}} for form in entry.forms]}
        for name, entry in entries.items()
    }


def _public_rubric(loaded: LoadedAssignment, rubric: Rubric) -> dict[str, Any]:
    """Each unit is worth what its visible checks are worth."""
    data = rubric.model_dump(
        mode="json", exclude={"seed", "manual", "late", "data", "automatic", "show_fixes"}, exclude_none=True
    )
    hidden = loaded.hidden_checks(rubric)
    for name in rubric.units:
        unit, rules = loaded.assignment.units[name], data["units"][name]
        visible = {check.id.lower(): check for check in unit.checks if check not in hidden}
        rules["points"] = str(sum(rubric.points(unit)[check.name] for check in visible.values()))
        rules["checks"] = {check_id: each for check_id, each in rules["checks"].items() if check_id in visible}
        for check in unit.checks:
            if check in hidden and check.name not in loaded.secret_checks:
                rules["checks"][check.id] = {"weight": "0"}
        if not visible:
            del data["units"][name]
            data["without"].append(name)
    return data | {"hidden": [name for name in rubric.hidden if name not in loaded.secret_checks]}


def _dump(data: dict[str, Any]) -> bytes:
    return yaml.safe_dump(data, allow_unicode=True, sort_keys=False, encoding="utf-8")
