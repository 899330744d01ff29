"""The engine as files to copy, for places where it cannot be installed: a handout, a container."""

import re
from collections.abc import Collection, Iterator
from importlib import metadata
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent


def engine_files(without: Collection[str] = ()) -> Iterator[tuple[str, bytes]]:
    """Never with the bundled course, or with bytecode. `without` names files or folders of the package."""
    for top in sorted(path for path in PACKAGE.iterdir() if path.name not in {*without, "bundled"}):
        for path in sorted([top, *top.rglob("*")]):
            inner = path.relative_to(PACKAGE)
            if path.is_file() and "__pycache__" not in inner.parts and inner.as_posix() not in without:
                yield path.relative_to(PACKAGE.parent).as_posix(), path.read_bytes()


def requirements(extras: Collection[str] = (), only: Collection[str] | None = None) -> str:
    """The package's own ranges, as a requirements file."""
    lines = []
    for line in metadata.requires("nn-grader") or []:
        plain, _, extra = line.partition("; extra == ")
        is_wanted = extra.strip("'\"") in extras if extra else only is None or re.split(r"[<>=;]", plain)[0] in only
        if is_wanted:
            lines.append(f"{plain}\n")
    return "".join(lines)


def requirement_of(extra: str) -> str:
    """For an extra that has one."""
    return requirements([extra], only=()).strip()
