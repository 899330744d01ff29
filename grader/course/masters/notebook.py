"""A solved notebook's cells, and the notebook that is left for students."""

import json
from collections.abc import Iterable
from typing import Any

from grader.course.markers import MarkerError, Markers
from grader.course.masters import nbgrader, otter
from grader.course.masters.cells import MasterCell, RawCell, is_code
from grader.errors import AuthoringError


def master_cells(path: str, text: str, markers: Markers) -> list[MasterCell]:
    try:
        cells = json.loads(text)["cells"]
        return list(otter.read(cells) if otter.is_for_otter(cells) else nbgrader.read(cells, markers))
    except MarkerError as error:
        raise AuthoringError(f"{path}, {error.args[0]}: {error.args[1]}") from error
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise AuthoringError(f"{path} cannot be read as a notebook of format 4: {error!r}.") from error


def student_notebook(text: str, cells: Iterable[MasterCell]) -> str:
    """No output is kept, since any may show what a solution gives."""
    return with_cells(text, [_as_given(cell.raw, cell.starter) for cell in cells if cell.starter is not None])


def with_cells(text: str, cells: list[RawCell]) -> str:
    notebook: dict[str, Any] = json.loads(text)
    metadata = {key: value for key, value in notebook.get("metadata", {}).items() if key != "widgets"}
    return json.dumps(notebook | {"cells": cells, "metadata": metadata}, indent=1, ensure_ascii=False) + "\n"


def _as_given(raw: RawCell, text: str) -> RawCell:
    cell = raw | {"source": text.splitlines(keepends=True)}
    if is_code(raw):
        return cell | {"outputs": [], "execution_count": None}
    attachments = {name: each for name, each in raw.get("attachments", {}).items() if name in text}
    return cell | {"attachments": attachments} if "attachments" in raw else cell
