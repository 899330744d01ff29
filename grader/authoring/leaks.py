"""Searches a handout for anything that gives a solution away."""

import ast
import contextlib
import html
import re
import zipfile
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from grader.authoring.public import definition_of, withheld_checks
from grader.course.course import LoadedAssignment
from grader.course.markers import USUAL
from grader.course.masters.notebook import master_cells
from grader.course.solution import MARKER, REGION, fingerprint, read_solution, read_starter
from grader.errors import AuthoringError
from grader.rubric import Rubric
from grader.submission.source import Source

TELLING = 30
"""Fewer characters of code than this, spaces aside, can be the same by chance."""
SHORTEST_SEED = 8


def leaks(folder: Path, loaded: LoadedAssignment, rubric: Rubric) -> Iterator[str]:
    files = dict(_contents(folder))
    yield from (f"{name} is bytecode." for name in files if name.endswith(".pyc"))
    without_prose = files | dict(_code_of_notebooks(folder))
    for what, code in _secrets(loaded, rubric):
        searched = files if may_not_be_quoted(code) else without_prose
        yield from (f"{name} holds {what}." for name, text in searched.items() if is_copied(code, text))
    seed = rubric.seed or fingerprint(loaded.solution)
    yield from (
        f"{name} holds the grading seed."
        for name, text in files.items()
        if len(seed) >= SHORTEST_SEED and squeezed(seed) in text
    )


def _secrets(loaded: LoadedAssignment, rubric: Rubric) -> Iterator[tuple[str, str]]:
    course = loaded.course
    for name in course.ids:
        starter = read_starter(course.root / "reference" / name)
        for path, text in read_solution(course.root / "reference" / name).items():
            for place, code in withheld_code(path, text, starter.get(path, "")):
                yield f"the solution at reference/{name}/{path}{place}", code
    for variant in loaded.variants:
        yield f"the code of the variant at {variant.place}", "\n".join(variant.replace.values())
    for check in withheld_checks(loaded, rubric):
        text = check.place.file.read_text("utf-8")
        if node := definition_of(check, text):
            body = "\n".join(ast.get_source_segment(text, statement) or "" for statement in node.body[1:])
            yield f"the hidden check {check.name}", "" if _is_repeated(body, text) else body


def withheld_code(path: str, text: str, starter: str) -> Iterator[tuple[str, str]]:
    """Each marked region of a module, or else each run of lines that the starter lacks, with its place."""
    source = Source(path, text.encode())
    if not source.is_notebook and REGION.search(text) and not MARKER.search(starter):
        for region in REGION.finditer(text):
            yield f":{len(text[: region.start()].splitlines()) + 1}", region[2]
        return
    texts = [cell.text for cell in Source(path, starter.encode()).parsed.cells.values()]
    given = {line.strip() for text in texts for line in text.split("\n")}
    however_wrapped = squeezed(re.sub(r"(?m)#.*$", "", "\n".join(texts)))

    def is_in_the_starter(line: str) -> bool:
        return line.strip() in given or (len(code := squeezed(line)) > TELLING and code in however_wrapped)

    visible = _visible_tests(path, text) if source.is_notebook else set()
    for cell in (each for each in source.parsed.cells.values() if each.number not in visible):
        numbered = ((number, line) for number, line in enumerate(cell.text.split("\n"), start=1) if line.strip())
        for is_given, run in groupby(numbered, key=lambda each: is_in_the_starter(each[1])):
            numbers, lines = zip(*run, strict=True)
            if not is_given:
                yield f"{f', cell {cell.number}' if cell.number else ''}:{numbers[0]}", "\n".join(lines)


def _visible_tests(path: str, text: str) -> set[int]:
    """otter-grader takes them out of the notebook, though they are no secret."""
    with contextlib.suppress(AuthoringError):  # it has markers of its own, and so is not otter's
        return {
            cell.number
            for cell in master_cells(path, text, USUAL)
            if cell.is_test and cell.starter is None and not cell.hidden_lines
        }
    return set()


def may_not_be_quoted(code: str) -> bool:
    """A notebook's prose may give a single line, as in "call `dZ = relu_backward(dA, cache)`"."""
    return sum(bool(line.partition("#")[0].strip()) for line in code.split("\n")) > 1


def is_copied(code: str, squeezed_text: str) -> bool:
    """One line may be a supplied neighbour's, or a formula in the statement; most of a block is a copy."""
    lines = list(dict.fromkeys(filter(None, map(squeezed, re.sub(r"(?m)#.*$", "", code).split("\n")))))
    found = sum(len(line) for line in lines if len(line) > 8 and line in squeezed_text)
    return found >= max(TELLING, 0.6 * sum(map(len, lines)))


def _is_repeated(code: str, text: str) -> bool:
    """Whether visible checks in the same file say much the same."""
    lines = [line for line in map(squeezed, code.split("\n")) if line]
    return any(squeezed(text).count(line) > 1 for line in lines)


def _contents(folder: Path) -> Iterable[tuple[str, str]]:
    for path in (path for path in folder.rglob("*") if path.is_file()):
        name = path.relative_to(folder).as_posix()
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                yield from ((f"{name}/{entry}", _as_code(archive.read(entry))) for entry in archive.namelist())
        else:
            yield name, _as_code(path.read_bytes())


def _code_of_notebooks(folder: Path) -> Iterator[tuple[str, str]]:
    for path in folder.rglob("*.ipynb"):
        cells = Source(path.name, path.read_bytes()).parsed.cells.values()
        yield path.relative_to(folder).as_posix(), squeezed("\n".join(cell.text for cell in cells))


def _as_code(content: bytes) -> str:
    """Undoes what a page or a notebook does to code."""
    return squeezed(html.unescape(content.decode(errors="ignore")).replace('\\"', '"'))


def squeezed(text: str) -> str:
    return "".join(text.replace("'", '"').split())
