"""A hand-in beside the starter, and which of their files an import is meant to lead to."""

import posixpath
import sys
from collections import defaultdict
from collections.abc import Mapping
from enum import IntEnum, auto
from functools import cache
from importlib.util import find_spec
from pathlib import PurePosixPath
from typing import NamedTuple

from grader.results import Location
from grader.submission import names
from grader.submission.files import Files
from grader.submission.program import Copy, Program
from grader.submission.source import Source

SUPPLIED = "(starter)/"
"""The folder in which the starter's files appear, when they fill in for absent ones."""

LIBRARIES = sys.stdlib_module_names | {"numpy", "torch"}
"""A file of one of these names is meant only if it lies at the project's root, where Python finds it."""


def as_starter(files: Mapping[str, str]) -> Mapping[str, Source]:
    return Files.of({SUPPLIED + path: text for path, text in files.items()}).code


@cache
def is_installed(module: str) -> bool:
    try:
        spec = find_spec(module.partition(".")[0])
    except ValueError:  # `__main__`, and modules that were made by hand
        return False
    return spec is not None and spec.origin is not None


class Tree:
    def __init__(
        self, files: Files, starter: Mapping[str, Source] | None = None, data: Mapping[str, bytes] | None = None
    ) -> None:
        """`data` holds the course's data files, by their paths in the reference."""
        self._data = {} if data is None else data
        self.files, self.own, self.starter = files, files.code, starter or {}
        self.sources = {**self.own, **self.starter}
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        for path, source in self.sources.items():
            if not source.is_notebook:
                self._by_stem[_dotted(path)[-1]].append(path)

    def copy(self, program: Program, expected: str | None) -> Copy:
        """The whole hand-in, with the starter's files that a unit reaches, and the course's data that it lacks.

        The data lies where it does in the reference, seen from the unit's file, which has the path `expected` there.
        """
        supplied = {path: self.sources[path].content for path in program.scripts if path not in self.own}
        start = posixpath.dirname(expected) if expected and expected.lower().endswith(".ipynb") else ""
        for path, content in self._data.items():
            place = posixpath.normpath(posixpath.join(program.root, posixpath.relpath(path, start or ".")))
            if not place.startswith("../"):
                supplied[place] = content
        return Copy(supplied | self.files.contents, self.files.folders)

    def locate(self, origin: str, line: int, columns: tuple[int, int] | None = None) -> Location | None:
        """Turn a place that a child reported into one in the student's files, if it is one."""
        for source in self.sources.values():
            if origin.startswith(source.origin) and origin in source.parsed.cells:
                return source.locate(origin, line, columns)
        return None

    def root_of(self, path: str, expected: str | None) -> str:
        """The folder from which a file is meant to be imported. `expected` is its path in the starter."""
        source, folder = self.sources[path], PurePosixPath(path).parent
        if source.is_notebook:
            return str(folder)
        packages = _folders(expected) if expected else ()
        if packages and _folders(path)[-len(packages) :] == packages:
            return str(PurePosixPath(*folder.parts[: -len(packages)]))
        imports = [imported for statement in source.parsed.statements for imported in statement.imports]
        imported_packages = {each.module.partition(".")[0] for each in imports if "." in each.module}
        climbs = max((each.level for each in imports), default=0)
        while folder.name.isidentifier():
            if not (climbs > 0 or folder.name in imported_packages or f"{folder}/__init__.py" in self.sources):
                break
            folder, climbs = folder.parent, climbs - 1
        return str(folder)

    def at_root(self, module: str, root: str) -> str | None:
        """The file that Python itself finds for a module's name."""
        stem = PurePosixPath(root, *module.split("."))
        return next((path for path in (f"{stem}/__init__.py", f"{stem}.py") if path in self.own), None)

    def resolve(self, module: str, importer: str, home: str) -> str | None:
        """The file that is meant by a module's name, in `importer`, while grading the file `home`."""
        parts = tuple(names.fold(part) for part in module.split(".") if part)
        level = len(module) - len(module.lstrip("."))
        if not level and module.partition(".")[0] in LIBRARIES:
            return None
        if level:
            parts = _dotted(importer.removeprefix(SUPPLIED), package=False)[:-level] + parts
        if not parts:
            return None
        near = home if importer.startswith(SUPPLIED) else importer
        namesakes = [path for path in self._by_stem.get(parts[-1], []) if path != importer]
        found = [_Match.of(path, module, parts, near, home) for path in namesakes]
        best = min(found, default=None)
        if best is None or (not level and best.fit not in (Fit.VISIBLE, Fit.STARTER) and is_installed(module)):
            return None
        if best.fit is Fit.STARTER:  # in a flat hand-in, the student's file lies beside the one that imports it
            beside = (each for each in found if each.path in self.own and _folders(each.path) == _folders(home))
            best = min(beside, default=best)
        return best.path


class Fit(IntEnum):
    """How well a file's path fits a module's name. Lower is better."""

    VISIBLE = auto()
    """The whole name fits, from a folder above the importer."""
    ELSEWHERE = auto()
    STARTER = auto()
    NAME_ONLY = auto()
    NAME_IN_THE_STARTER = auto()


class _Match(NamedTuple):
    """Lower is better, and earlier fields count first."""

    fit: Fit
    is_not_being_graded: bool
    distance: int
    staleness: int
    is_copy: bool
    is_respelt: bool
    length: int
    path: str

    @classmethod
    def of(cls, path: str, module: str, parts: tuple[str, ...], near: str, home: str) -> "_Match":
        dotted, is_supplied = _dotted(path), path.startswith(SUPPLIED)
        root = dotted[: -len(parts)]
        if dotted[-len(parts) :] != parts:
            fit = Fit.NAME_IN_THE_STARTER if is_supplied else Fit.NAME_ONLY
        elif is_supplied:
            fit = Fit.STARTER
        else:
            fit = Fit.VISIBLE if module.startswith(".") or _folders(near)[: len(root)] == root else Fit.ELSEWHERE
        is_respelt = PurePosixPath(path).stem != module.rpartition(".")[2]
        distance, staleness = names.distance(near, path), names.staleness(path)
        return cls(fit, path != home, distance, staleness, names.is_copy(path), is_respelt, len(path), path)


def _dotted(path: str, package: bool = True) -> tuple[str, ...]:
    parts = names.module_parts(path)
    return parts[:-1] if package and parts[-1] == "__init__" and len(parts) > 1 else parts


def _folders(path: str) -> tuple[str, ...]:
    return names.module_parts(path)[:-1]
