"""Lets Python's own machinery import the hand-in, from the project's root.

Python finds the files, and this module changes two things. A file that is found is run statement by statement. A
module that is not found is looked up in the program's links: it may have been renamed, or be left to the starter.
"""

import contextlib
import importlib
import os
import sys
from collections.abc import Iterator
from functools import partial
from importlib.machinery import BuiltinImporter, FileFinder, FrozenImporter, ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path, PurePosixPath
from types import ModuleType
from typing import Any

from grader.sandbox.child.home import Home
from grader.sandbox.child.loading.toplevel import TopLevel
from grader.submission.program import Program, Script
from grader.submission.source import Source

NEVER_SHADOWED = frozenset({"__main__", "encodings", "grader"})


class Importer:
    def __init__(self, program: Program, home: Home, top_level: TopLevel) -> None:
        self._program, self._home, self._top_level = program, home, top_level
        self._root = home.folder / program.root
        self._scripts = dict(program.scripts)
        self._modules: dict[str, ModuleType] = {}
        self._shadowed: dict[str, ModuleType] = {}
        self._library_path = list(sys.path)
        self.local_names: set[str] = set()

    def install(self) -> None:
        self._root.mkdir(parents=True, exist_ok=True)
        os.chdir(self._root)
        sys.path.insert(0, str(self._root))
        sys.path_hooks.insert(0, self._finder_for)
        sys.meta_path.append(self)
        for path in self._root.iterdir():
            if path.suffix == ".py" or (path / "__init__.py").is_file():
                self.local_names.add(path.stem)
        # A new interpreter would not have imported these yet, and so would find the student's.
        for name in (self.local_names & sys.modules.keys()) - NEVER_SHADOWED:
            if not (BuiltinImporter.find_spec(name) or FrozenImporter.find_spec(name)):
                self._shadowed |= _take_out({name})

    @contextlib.contextmanager
    def libraries_only(self) -> Iterator[None]:
        """Hide the student's modules while a probe is loaded, so that its `import random` gets the library."""
        theirs, path = _take_out(self.local_names & self._shadowed.keys()), list(sys.path)
        sys.modules.update(self._shadowed)
        sys.path[:] = self._library_path
        try:
            yield
        finally:
            sys.path[:] = path
            _take_out(self.local_names & self._shadowed.keys())
            sys.modules.update(theirs)

    def module(self, path: str) -> ModuleType:
        is_a_script = self._program.mode.as_main and path == self._program.home
        if path not in self._modules and (is_a_script or path.lower().endswith(".ipynb")):
            self.run_as_main(path)
        if path not in self._modules and (name := self._name_of(path)):
            with contextlib.suppress(Exception):  # the name may be a library's, or another file's
                importlib.import_module(name)
        if path not in self._modules:
            spec = self._spec(f"submission_{len(self._modules)}", path)
            sys.modules[spec.name] = module_from_spec(spec)
            self.execute(sys.modules[spec.name], path)
        return self._modules[path]

    def run_as_main(self, path: str) -> ModuleType:
        module = sys.modules["__main__"] = ModuleType("__main__")
        if not path.lower().endswith(".ipynb"):
            module.__file__ = str(self._home.folder / path)
        self._modules.setdefault(path, module)
        self.run_in(path, vars(module))
        return module

    def run_in(self, path: str, namespace: dict[str, Any]) -> None:
        if path not in self._scripts:
            source = Source(path, (self._home.folder / path).read_bytes())
            if source.parsed.unreadable:  # left to Python, which runs it or says why not
                exec(compile(source.content, self._home.folder / path, "exec"), namespace)
                return
            self._scripts[path] = source.script()
        self._allow_relative_imports(path, self._scripts[path], namespace)
        self._top_level.run(path, self._scripts[path], namespace)

    def forget(self, path: str) -> None:
        """A file was written, so what the parent read in it no longer holds."""
        self._scripts.pop(path, None)
        importlib.invalidate_caches()

    def execute(self, module: ModuleType, path: str) -> None:
        """A file that is reached under two names is one module, so that its classes are the same."""
        earlier = self._modules.get(path)
        if earlier and earlier.__name__ != module.__name__ and sys.modules.get(module.__name__) is module:
            sys.modules[module.__name__] = earlier
            return
        self._modules[path] = module
        try:
            self.run_in(path, vars(module))
        except BaseException:
            self._modules.pop(path, None)
            raise

    def find_spec(self, name: str, _path: object = None, _target: object = None) -> ModuleSpec | None:
        """Python asks this once its own search has failed."""
        links = self._program.links
        if name not in links:
            return None
        path = links[name]
        spec = self._spec(name, path) if path else ModuleSpec(name, None)
        if spec.submodule_search_locations is None and (not path or any(each.startswith(f"{name}.") for each in links)):
            spec.submodule_search_locations = []
        return spec

    def _finder_for(self, entry: str) -> FileFinder:
        folder = Path(entry).resolve()
        if not (folder.is_relative_to(self._home.folder) and folder.is_dir()):
            raise ImportError("not a folder of the hand-in")
        return FileFinder(str(folder), (partial(_StatementLoader, self, self._home), [".py"]))  # type: ignore[arg-type]

    def _spec(self, name: str, path: str) -> ModuleSpec:
        filename = str(self._home.folder / path)
        spec = spec_from_file_location(name, filename, loader=_StatementLoader(self, self._home, name, filename))
        assert spec is not None
        return spec

    def _name_of(self, path: str) -> str | None:
        file = PurePosixPath(path)
        if file.suffix != ".py" or not file.is_relative_to(self._program.root):
            return None
        parts = file.relative_to(self._program.root).with_suffix("").parts
        parts = parts[:-1] if parts[-1] == "__init__" else parts
        return ".".join(parts) if all(part.isidentifier() for part in parts) else None

    def _allow_relative_imports(self, path: str, script: Script, namespace: dict[str, Any]) -> None:
        """If a file has `from ..utils import x` and no such parent, put it in a package that is deep enough."""
        package, file = namespace.get("__package__") or "", self._home.folder / path
        depth = len(package.split(".")) if package else 0
        if not depth < script.climbs <= len(PurePosixPath(path).parts):
            return
        anchor = file.parents[script.climbs - 1]
        top = ModuleType(f"project_{len(self._modules)}")
        top.__path__ = [str(anchor)]
        sys.modules[top.__name__] = top
        package = ".".join([top.__name__, *file.parent.relative_to(anchor).parts])
        namespace.update(__package__=package, __spec__=self._spec(f"{package}.{file.stem}", path))


class _StatementLoader(SourceFileLoader):
    def __init__(self, importer: Importer, home: Home, name: str, filename: str) -> None:
        super().__init__(name, filename)
        self._importer, self._home = importer, home

    def exec_module(self, module: ModuleType) -> None:
        self._importer.execute(module, self._home.path_of(self.path))


def _take_out(packages: set[str]) -> dict[str, ModuleType]:
    names = [name for name in sys.modules if name.partition(".")[0] in packages] if packages else []
    return {name: sys.modules.pop(name) for name in names}
