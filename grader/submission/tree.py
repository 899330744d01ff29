"""A hand-in's files, and which of them an import leads to."""

import hashlib
import sys
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from importlib.util import find_spec
from pathlib import PurePosixPath

from grader.results import Location
from grader.submission import names
from grader.submission.files import CODE
from grader.submission.source import Source

SUPPLIED = "(starter)/"
"""The folder in which the starter's files appear, when they fill in for absent ones."""

NEVER_LOCAL = sys.stdlib_module_names | {"numpy", "torch"}


def as_sources(files: Mapping[str, bytes], folder: str = "") -> dict[str, Source]:
    return {folder + path: Source(folder + path, content) for path, content in files.items()}


def text_sources(files: Mapping[str, str], folder: str = "") -> dict[str, Source]:
    return as_sources({path: text.encode() for path, text in files.items()}, folder)


def is_installed(module: str) -> bool:
    spec = find_spec(module.partition(".")[0])
    return spec is not None and spec.origin is not None


class Tree:
    def __init__(self, own: Mapping[str, Source], starter: Mapping[str, Source] | None = None) -> None:
        self.own = {path: source for path, source in own.items() if path.lower().endswith(CODE)}
        self.unopened = [path for path in own if path not in self.own]
        self.sources = {**self.own, **(starter or {})}
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        for path, source in self.sources.items():
            if not source.is_notebook:
                self._by_stem[_dotted(path)[-1]].append(path)

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256()
        for path, source in sorted(self.own.items()):
            digest.update(f"{path}\0{len(source.content)}\0".encode() + source.content)
        return digest.hexdigest()

    def locate(self, origin: str, line: int) -> Location | None:
        """Turn a place that a child reported into one in the student's files, if it is one."""
        for source in self.sources.values():
            if origin.startswith(source.origin) and origin in source.parsed.texts:
                return source.locate(origin, line)
        return None

    def resolve(self, module: str, importer: str, home: str) -> str | None:
        """The file behind a module name, for an import in `importer`, while grading the file `home`."""
        parts = tuple(names.fold(part) for part in module.split(".") if part)
        level = len(module) - len(module.lstrip("."))
        if not level and module.partition(".")[0] in NEVER_LOCAL:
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
