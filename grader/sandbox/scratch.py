"""A child's folder: filling it, then measuring and removing it once student code has had its way with it."""

import contextlib
import errno
import os
import shutil
import stat
import subprocess
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from grader.submission.program import Copy

MAX_ENTRIES = 2_000


@dataclass(frozen=True)
class Room:
    size: int
    entries: int


def lay_out(copy: Copy, folder: Path, spare_bytes: int) -> Room:
    """Write the copy of a hand-in. It takes nothing from what the student's code may write."""
    named = [*map(PurePosixPath, copy.folders), *(PurePosixPath(path).parent for path in copy.files)]
    folders = {each for path in set(named) for each in (path, *path.parents)} | {PurePosixPath()}
    for each in sorted(folders):
        with contextlib.suppress(OSError):  # an archive can hold names that a disk cannot
            (folder / each).mkdir()
    for path, content in copy.files.items():
        try:
            (folder / path).write_bytes(content)
        except OSError as error:
            if error.errno == errno.ENOSPC:
                raise
    size = sum(map(len, copy.files.values()))
    return Room(size + spare_bytes, len(folders) + len(copy.files) + MAX_ENTRIES)


def is_over(folder: Path, pid: int, room: Room) -> bool:
    """Whether a child's files, those deleted but still open included, exceed a size or cannot be counted."""
    size, entries, folders = 0, 0, [str(folder)]
    with contextlib.suppress(OSError):  # only Linux has this folder, and the child may be gone
        for entry in os.scandir(f"/proc/{pid}/fd"):
            with contextlib.suppress(OSError):
                status = entry.stat()
                size += status.st_size if stat.S_ISREG(status.st_mode) and not status.st_nlink else 0
    while folders:
        try:
            with os.scandir(folders.pop()) as listing:
                for entry in listing:
                    if (entries := entries + 1) > room.entries:
                        return True
                    size += entry.stat(follow_symlinks=False).st_size
                    folders += [entry.path] if entry.is_dir(follow_symlinks=False) else []
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            return True
    return size > room.size


def remove_folder(folder: Path) -> None:
    with contextlib.suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
    if os.name == "posix" and folder.exists():  # made unreadable, or nested too deep for Python
        for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
            subprocess.run([*command, "--", folder], capture_output=True, check=False)
