"""Writes and reads results on disk."""

import tempfile
from pathlib import Path

from pydantic import TypeAdapter

from grader.errors import GraderError
from grader.reports.output import OutputFolder
from grader.reports.page import render_report
from grader.results import Result

REPORT_FILES = ("report.html", "result.json")
_JSON = TypeAdapter(Result)


def report_folder(chosen: Path | None, name: str, away_from: Path) -> Path:
    """Reports never go inside what is being graded."""
    folder = chosen or Path("out", name)
    if not folder.resolve().is_relative_to(away_from):
        return folder
    if chosen:
        raise GraderError(f"{chosen} is inside what is being graded, which is never written to. Choose another --out.")
    return Path(tempfile.mkdtemp(prefix="report-"))


def write_reports(result: Result, out: OutputFolder, folder: str = "") -> None:
    """`result.json` comes last, so its presence means that the report beside it is complete."""
    page, data = (folder + name for name in REPORT_FILES)
    out.claim([data])
    out.write(page, render_report(result).encode())
    out.write(data, _JSON.dump_json(result, exclude={"units": {"__all__": {"signature"}}}) + b"\n")


def as_json(result: Result) -> bytes:
    return _JSON.dump_json(result) + b"\n"


def read_result(path: Path) -> Result:
    return from_json(path.read_bytes())


def from_json(content: bytes) -> Result:
    return _JSON.validate_json(content)
