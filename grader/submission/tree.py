"""A hand-in beside the starter, and which of their files an import is meant to lead to."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import PurePosixPath

from grader.results import Location
from grader.submission import names
from grader.submission.files import Files
from grader.submission.program import Copy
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
    def __init__(self, files: Files, starter: Mapping[str, Source] | None = None) -> None:
        self.files, self.own = files, files.code
        self.sources = {**self.own, **(starter or {})}
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        for path, source in self.sources.items():
            if not source.is_notebook:
                self._by_stem[_dotted(path)[-1]].append(path)

    def copy(self, reached: Iterable[str]) -> Copy:
        """The whole hand-in, and those of the starter's files that a unit reaches."""
        supplied = {path: self.sources[path].content for path in reached if path not in self.own}
        return Copy(supplied | self.files.contents, self.files.folders)

    def locate(self, origin: str, line: int) -> Location | None:
        """Turn a place that a child reported into one in the student's files, if it is one."""
        for source in self.sources.values():
            if origin.startswith(source.origin) and origin in source.parsed.cells:
                return source.locate(origin, line)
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
        above = {_folders(near)[:depth] for depth in range(len(_folders(near)) + 1)}

        def rank(path: str) -> tuple[int, bool, int, int, bool, bool, int]:
            dotted = _dotted(path)
            if dotted[-len(parts) :] != parts:
                fit = 3 + path.startswith(SUPPLIED)  # the right name in another folder
            elif path.startswith(SUPPLIED):
                fit = 2
            else:
                fit = 0 if level or dotted[: -len(parts)] in above else 1
            exact = PurePosixPath(path).stem == module.rpartition(".")[2]
            far, stale = names.distance(near, path), names.staleness(path)
            return fit, path != home, far, stale, names.is_copy(path), not exact, len(path)

        best = min((path for path in self._by_stem.get(parts[-1], []) if path != importer), key=rank, default=None)
        if best is None or (not level and rank(best)[0] not in (0, 2) and is_installed(module)):
            return None
        supplied = SUPPLIED + "/".join(filter(None, module.split("."))) + ".py"
        if best == supplied:
            # In a flat hand-in, the student's file lies beside the one that imports it.
            beside = (p for p in self._by_stem[parts[-1]] if p in self.own and _folders(p) == _folders(home))
            return min((p for p in beside if p != importer), key=rank, default=best)
        return best


def _dotted(path: str, package: bool = True) -> tuple[str, ...]:
    parts = names.module_parts(path)
    return parts[:-1] if package and parts[-1] == "__init__" and len(parts) > 1 else parts


def _folders(path: str) -> tuple[str, ...]:
    return names.module_parts(path)[:-1]
