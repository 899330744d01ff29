"""Measuring and removing a folder that student code has had its way with."""

import contextlib
import os
import shutil
import stat
import subprocess
from pathlib import Path

MAX_ENTRIES = 2_000


def is_over(folder: Path, pid: int, limit: int) -> bool:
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
                    if (entries := entries + 1) > MAX_ENTRIES:
                        return True
                    size += entry.stat(follow_symlinks=False).st_size
                    folders += [entry.path] if entry.is_dir(follow_symlinks=False) else []
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            return True
    return size > limit


def remove_folder(folder: Path) -> None:
    with contextlib.suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
    if os.name == "posix" and folder.exists():  # made unreadable, or nested too deep for Python
        for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
            subprocess.run([*command, "--", folder], capture_output=True, check=False)
