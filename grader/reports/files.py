"""Writes and reads results on disk."""

import os
import tempfile
from pathlib import Path

from pydantic import TypeAdapter

from grader.errors import GraderError
from grader.reports.page import render_report
from grader.results import Result

_JSON = TypeAdapter(Result)


def report_folder(chosen: Path | None, name: str, away_from: Path) -> Path:
    """Reports never go inside what is being graded."""
    folder = chosen or Path("out", name)
    if not folder.resolve().is_relative_to(away_from):
        return folder
    if chosen:
        raise GraderError(
            f"{chosen} is inside what is being graded, which is never written to. Choose another --out."
        )
    return Path(tempfile.mkdtemp(prefix="report-"))


def write_reports(result: Result, folder: Path) -> None:
    """`result.json` comes last, so its presence means that the report beside it is complete."""
    page, data = render_report(result).encode(), _JSON.dump_json(result, indent=1) + b"\n"
    write_whole(folder / "report.html", page)
    write_whole(folder / "result.json", data)


def read_result(path: Path) -> Result:
    return _JSON.validate_json(path.read_bytes())


def write_whole(path: Path, content: bytes) -> None:
    """An interrupted write leaves the old file, or none, and never half of the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
