"""Writes and reads results on disk."""

import contextlib
import tempfile
from collections.abc import Iterator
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
        raise GraderError(f"{chosen} is inside what is being graded, which is never written to. Choose another --out.")
    return Path(tempfile.mkdtemp(prefix="report-"))


def write_reports(result: Result, folder: Path) -> None:
    """`result.json` comes last, so its presence means that the report beside it is complete."""
    write_whole(folder / "report.html", render_report(result).encode())
    write_result(result, folder / "result.json")


def write_result(result: Result, path: Path) -> None:
    write_whole(path, _JSON.dump_json(result) + b"\n")


def read_result(path: Path) -> Result:
    return _JSON.validate_json(path.read_bytes())


def write_whole(path: Path, content: bytes) -> None:
    with writing_whole(path) as draft:
        draft.write_bytes(content)


@contextlib.contextmanager
def writing_whole(path: Path) -> Iterator[Path]:
    """An interrupted write leaves the old file, or none, and never half of the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
