"""A reference solution's files, and the starter that is left when its marked regions are taken out."""

import ast
import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath

from grader.course.markers import OURS
from grader.course.masters.cells import text_of
from grader.course.masters.notebook import master_cells, student_notebook
from grader.errors import AuthoringError
from grader.submission.files import is_code
from grader.submission.listing import is_debris
from grader.submission.source import Source

REGION = re.compile(r"^( *)#+ *BEGIN SOLUTION[ #]*\n(.*?)^ *#+ *END SOLUTION[ #]*\n", re.MULTILINE | re.DOTALL)
MARKER = re.compile(r"# *(BEGIN|END) SOLUTION")
HAS_SOLUTIONS = re.compile(r'BEGIN SOLUTION|"solution": *true')


def read_solution(folder: Path) -> dict[str, str]:
    """Its modules, and those of its notebooks that say what students get of them. Any other may be all solution."""
    texts = {name: path.read_text("utf-8").rstrip("\n") + "\n" for name, path in _files_in(folder) if is_code(name)}
    written_out = dict(_files_in(_starter_of(folder)))
    files = {
        name: text
        for name, text in texts.items()
        if not _is_a_notebook(name) or name in written_out or HAS_SOLUTIONS.search(text)
    }
    if not files:
        raise AuthoringError(f"{folder}: there is no reference solution here, in a module or in a marked notebook.")
    return files


def read_data(folder: Path) -> dict[str, bytes]:
    others = {name: path for name, path in _files_in(folder) if not is_code(name)}
    return {name: others[name].read_bytes() for name in named_in(read_solution(folder), others)} if others else {}


def named_in(solution: Mapping[str, str], paths: Iterable[str]) -> Iterator[str]:
    """Each file whose name is in a string or in a notebook's prose, or whose folder is a string of its own."""
    statements = (each for path, text in solution.items() for each in Source(path, text.encode()).parsed.statements)
    constants = (node for each in statements for node in ast.walk(each.node) if isinstance(node, ast.Constant))
    strings = {each.value for each in constants if isinstance(each.value, str)}
    cells = (cell for path, text in solution.items() if _is_a_notebook(path) for cell in json.loads(text)["cells"])
    said = "\n".join([*strings, *(text_of(cell) for cell in cells if cell["cell_type"] == "markdown")])
    folders = tuple(f"/{name}" for text in strings if (name := text.strip("./*")))
    for path in map(PurePosixPath, paths):
        if path.name in said or any(f"/{parent}".endswith(folders) for parent in path.parents if parent.name):
            yield str(path)


def read_starter(folder: Path) -> dict[str, str]:
    """A file in the folder `ID.starter` stands for the solution's of that name. An empty one withholds it."""
    written_out, files = dict(_files_in(_starter_of(folder))), {}
    for name, text in read_solution(folder).items():
        if name not in written_out:
            files[name] = starter(folder / name, text)
        elif own := written_out[name].read_text("utf-8"):
            files[name] = own
    return files


def starter(path: Path, text: str) -> str:
    """A region in a function becomes a stub. One at the top level of a module, such as a helper, just goes."""
    if _is_a_notebook(path.name):
        return student_notebook(text, master_cells(str(path), text, OURS))
    unpaired = REGION.sub(lambda region: "\n" + region[2] + "\n", text)
    if marker := MARKER.search(unpaired):
        line = unpaired[: marker.start()].count("\n") + 1
        raise AuthoringError(f"{path}:{line}: `{marker[0]}` has no partner, or is not alone on its line.")
    stubbed = REGION.sub(lambda region: f"{region[1]}raise NotImplementedError\n" if region[1] else "", text)
    return re.sub(r"\n{4,}", "\n\n\n", stubbed).rstrip("\n") + "\n"


def fingerprint(files: Mapping[str, str]) -> str:
    return hashlib.sha256(repr(sorted(files.items())).encode()).hexdigest()


def _is_a_notebook(name: str) -> bool:
    return name.lower().endswith(".ipynb")


def _starter_of(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.starter")


def _files_in(folder: Path) -> list[tuple[str, Path]]:
    named = ((path.relative_to(folder).as_posix(), path) for path in sorted(folder.rglob("*")) if path.is_file())
    return [(name, path) for name, path in named if not is_debris(name)]
