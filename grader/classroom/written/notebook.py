"""A notebook as a reader sees it: every cell, with its saved outputs."""

import json
import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from grader.submission.notebooks import encodable

ESCAPE_SEQUENCE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")

Bundle = Mapping[str, str]
"""One output, or one attachment, by media type. Of what is neither text nor a picture, only the type is kept."""


@dataclass(frozen=True)
class DisplayedCell:
    number: int
    kind: str
    """`markdown`, `code` or `raw`."""
    text: str
    outputs: tuple[Bundle, ...] = ()
    attachments: Mapping[str, Bundle] = field(default_factory=dict)


def read_notebook(content: bytes) -> list[DisplayedCell]:
    """Raises ValueError if it cannot be read."""
    try:
        notebook = json.loads(content)
        if "worksheets" in notebook:
            import nbformat

            with warnings.catch_warnings(action="ignore"):
                notebook = nbformat.reads(json.dumps(notebook), as_version=4)  # type: ignore[no-untyped-call]
        return [_cell(number, cell) for number, cell in enumerate(notebook["cells"], start=1)]
    except Exception as error:  # whatever a malformed field leads to
        raise ValueError(encodable(str(error))[:200]) from error


def _cell(number: int, cell: Mapping[str, Any]) -> DisplayedCell:
    attachments = {name: _bundle(data) for name, data in (cell.get("attachments") or {}).items()}
    outputs = tuple(map(_output, cell.get("outputs") or ()))
    return DisplayedCell(number, str(cell["cell_type"]), _text(cell.get("source", "")), outputs, attachments)


def _output(output: Mapping[str, Any]) -> Bundle:
    if "data" in output:
        return _bundle(output["data"])
    printed = "\n".join(output["traceback"]) if "traceback" in output else _text(output.get("text", ""))
    # A progress bar writes its line again after each carriage return.
    lines = ESCAPE_SEQUENCE.sub("", encodable(printed)).split("\n")
    return {"text/plain": "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)}


def _bundle(data: Mapping[str, Any]) -> Bundle:
    return {encodable(kind): _text(data[kind]) if kind.startswith(("text/", "image/")) else "" for kind in data}


def _text(lines: str | list[str]) -> str:
    return encodable("".join(lines)).replace("\r\n", "\n")
