"""The part of a hand-in that a marker reads, kept as it was when it was graded."""

import zipfile
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from grader.reports.output import writing_whole
from grader.submission.files import Files
from grader.submission.source import Source

KEPT = "work.zip"
NOTEBOOK, PDF = ".ipynb", ".pdf"
DOCUMENTS = (NOTEBOOK, PDF, ".md", ".txt")
IMAGE_TYPES = {
    **{".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg"},
    **{".gif": "image/gif", ".svg": "image/svg+xml", ".webp": "image/webp"},
}
LARGEST_TEXT = 2 << 20
"""A text file beyond this is data."""
MOST_PICTURES = 30
"""Among more than these, a picture is data, unless a document names it."""

Work = Mapping[str, bytes]


def suffix(path: str) -> str:
    return PurePosixPath(path).suffix.lower()


def readable(files: Files) -> dict[str, bytes]:
    """The code, the documents, and the pictures."""
    work = {path: source.content for path, source in files.code.items()}
    for path, content in files.data.items():
        if suffix(path) == PDF or (suffix(path) in DOCUMENTS and len(content) <= LARGEST_TEXT):
            work[path] = content
    texts = [unquote(work[path]).casefold() for path in work if suffix(path) in (NOTEBOOK, ".md")]
    pictures = [path for path in files.data if suffix(path) in IMAGE_TYPES]
    for path in pictures:
        if len(pictures) <= MOST_PICTURES or any(PurePosixPath(path).name.casefold() in text for text in texts):
            work[path] = files.data[path]
    return dict(sorted(work.items()))


def keep(work: Work, folder: Path) -> None:
    with writing_whole(folder / KEPT) as draft, zipfile.ZipFile(draft, "w") as archive:
        for path, content in work.items():
            archive.writestr(zipfile.ZipInfo(path), content)


def kept_paths(folder: Path) -> list[str]:
    with zipfile.ZipFile(folder / KEPT) as archive:
        return archive.namelist()


def read_kept(folder: Path) -> dict[str, bytes]:
    with zipfile.ZipFile(folder / KEPT) as archive:
        return {path: archive.read(path) for path in archive.namelist()}


def read_sources(folder: Path) -> list[Source]:
    """The modules and the notebooks."""
    return [Source(path, content) for path, content in read_kept(folder).items() if suffix(path) in (".py", NOTEBOOK)]
