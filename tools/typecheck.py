"""Runs mypy on the source.

An assignment's id may hold a dash, which mypy does not accept in a package's name, so the assignments are
checked in a copy. Each reference is checked as a project of its own, on top of those that it extends.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from grader.course.course import Course

ROOT = Path(__file__).resolve().parents[1]


def mypy(folder: Path, *targets: str, search: tuple[Path, ...] = (ROOT,)) -> bool:
    options = ["--explicit-package-bases", f"--config-file={ROOT}/pyproject.toml", f"--cache-dir={ROOT}/.mypy_cache"]
    environment = os.environ | {"MYPYPATH": os.pathsep.join(map(str, search))}
    command = [sys.executable, "-m", "mypy", *options, *targets]
    return subprocess.run(command, cwd=folder, env=environment, check=False).returncode == 0


def main() -> bool:
    course = Course(ROOT)
    passed = [mypy(ROOT, "grader", "tools", "benchmarks")]
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(ROOT / "assignments", Path(scratch, "assignments"))
        for name in course.ids:
            (copy / name).rename(copy / name.replace("-", "_"))
        passed.append(mypy(Path(scratch), "assignments"))
    for name in course.ids:
        folders = tuple(ROOT / "reference" / each.id for each in reversed(course.load(name).lineage))
        passed.append(mypy(folders[0], ".", search=folders))
    return all(passed)


if __name__ == "__main__":
    sys.exit(not main())
