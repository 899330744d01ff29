"""A reference solution's files, and the starter that is left when its marked regions are taken out."""

import hashlib
import re
from collections.abc import Mapping
from pathlib import Path

from grader.course.markers import OURS
from grader.course.masters.notebook import master_cells, student_notebook
from grader.errors import AuthoringError
from grader.submission.files import is_code
from grader.submission.listing import is_debris

REGION = re.compile(r"^( *)#+ *BEGIN SOLUTION[ #]*\n(.*?)^ *#+ *END SOLUTION[ #]*\n", re.MULTILINE | re.DOTALL)
MARKER = re.compile(r"# *(BEGIN|END) SOLUTION")


def read_solution(folder: Path) -> dict[str, str]:
    """Its modules and notebooks."""
    files = {name: path.read_text("utf-8").rstrip("\n") + "\n" for name, path in _files_in(folder) if is_code(name)}
    if not files:
        raise AuthoringError(f"{folder}: there is no reference solution here.")
    return files


def read_data(folder: Path) -> dict[str, bytes]:
    return {name: path.read_bytes() for name, path in _files_in(folder) if not is_code(name)}


def read_starter(folder: Path) -> dict[str, str]:
    """A file in the folder `ID.starter` stands for the solution's of that name. An empty one withholds it."""
    written_out, files = dict(_files_in(folder.with_name(f"{folder.name}.starter"))), {}
    for name, text in read_solution(folder).items():
        if name not in written_out:
            files[name] = starter(folder / name, text)
        elif own := written_out[name].read_text("utf-8"):
            files[name] = own
    return files


def starter(path: Path, text: str) -> str:
    """A region in a function becomes a stub. One at the top level of a module, such as a helper, just goes."""
    if path.suffix.lower() == ".ipynb":
        return student_notebook(text, master_cells(str(path), text, OURS))
    unpaired = REGION.sub(lambda region: "\n" + region[2] + "\n", text)
    if marker := MARKER.search(unpaired):
        line = unpaired[: marker.start()].count("\n") + 1
        raise AuthoringError(f"{path}:{line}: `{marker[0]}` has no partner, or is not alone on its line.")
    stubbed = REGION.sub(lambda region: f"{region[1]}raise NotImplementedError\n" if region[1] else "", text)
    return re.sub(r"\n{4,}", "\n\n\n", stubbed).rstrip("\n") + "\n"


def fingerprint(files: Mapping[str, str]) -> str:
    return hashlib.sha256(repr(sorted(files.items())).encode()).hexdigest()


def _files_in(folder: Path) -> list[tuple[str, Path]]:
    named = ((path.relative_to(folder).as_posix(), path) for path in sorted(folder.rglob("*")) if path.is_file())
    return [(name, path) for name, path in named if not is_debris(name)]
