"""Searches a handout for anything that gives a solution away."""

import ast
import html
import re
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from grader.authoring.public import definition_of, withheld_checks
from grader.course.course import LoadedAssignment
from grader.course.solution import REGION, fingerprint, read_solution
from grader.rubric import Rubric

TELLING = 30
"""Fewer characters of code than this, spaces aside, can be the same by chance."""
SHORTEST_SEED = 8


def leaks(folder: Path, loaded: LoadedAssignment, rubric: Rubric) -> Iterator[str]:
    files = dict(_contents(folder))
    yield from (f"{name} is bytecode." for name in files if name.endswith(".pyc"))
    for what, code in _secrets(loaded, rubric):
        lines = list(dict.fromkeys(filter(None, map(_squeezed, re.sub(r"(?m)#.*$", "", code).split("\n")))))
        for name, text in files.items():
            # One line may be a supplied neighbour's, or a formula in the statement; most of a block is a copy.
            found = sum(len(line) for line in lines if len(line) > 8 and line in text)
            if found >= max(TELLING, 0.6 * sum(map(len, lines))):
                yield f"{name} holds {what}."
    seed = rubric.seed or fingerprint(loaded.solution)
    yield from (
        f"{name} holds the grading seed."
        for name, text in files.items()
        if len(seed) >= SHORTEST_SEED and _squeezed(seed) in text
    )


def _secrets(loaded: LoadedAssignment, rubric: Rubric) -> Iterator[tuple[str, str]]:
    course = loaded.course
    for name in course.ids:
        for path, text in read_solution(course.root / "reference" / name).items():
            for region in REGION.finditer(text):
                line = text.count("\n", 0, region.start()) + 1
                yield f"the solution at reference/{name}/{path}:{line}", region[2]
    for variant in loaded.variants:
        yield f"the code of the variant at {variant.place}", "\n".join(variant.replace.values())
    for check in withheld_checks(loaded, rubric):
        text = check.place.file.read_text("utf-8")
        if node := definition_of(check, text):
            body = "\n".join(ast.get_source_segment(text, statement) or "" for statement in node.body[1:])
            yield f"the hidden check {check.name}", "" if _is_repeated(body, text) else body


def _is_repeated(code: str, text: str) -> bool:
    """Whether visible checks in the same file say much the same."""
    lines = [line for line in map(_squeezed, code.split("\n")) if line]
    return any(_squeezed(text).count(line) > 1 for line in lines)


def _contents(folder: Path) -> Iterable[tuple[str, str]]:
    for path in (path for path in folder.rglob("*") if path.is_file()):
        name = path.relative_to(folder).as_posix()
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                yield from ((f"{name}/{entry}", _as_code(archive.read(entry))) for entry in archive.namelist())
        else:
            yield name, _as_code(path.read_bytes())


def _as_code(content: bytes) -> str:
    """Undoes what a page or a notebook does to code."""
    return _squeezed(html.unescape(content.decode(errors="ignore")).replace('\\"', '"'))


def _squeezed(text: str) -> str:
    return "".join(text.replace("'", '"').split())
