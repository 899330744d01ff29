"""Follows a unit through a hand-in's files, and says what a child is to run of each."""

import dataclasses
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePosixPath

from grader.submission.planning import needs
from grader.submission.program import DISPLAY_LIBRARIES, Extent, LoadMode, Program, Script, Symbol
from grader.submission.search import Target
from grader.submission.statements import DEFINITIONS, Import, Statement
from grader.submission.tree import SUPPLIED, Tree

LIGHT_LIBRARIES = sys.stdlib_module_names | {"numpy"}
GPU = re.compile(rb"cuda|\bmps\b")
DISPLAYS = re.compile("|".join(DISPLAY_LIBRARIES).encode())

Need = tuple[str, str]
"""A file, and a name that is looked up in it."""


def plan_program(
    tree: Tree, symbols: Mapping[Target, Symbol], mode: LoadMode, is_live: bool, reads: Iterable[str] = ()
) -> Program:
    """`symbols` says where each of a unit's targets was found, its own first. `reads` are more names beside that."""
    own = next((target for target, symbol in symbols.items() if symbol.path in tree.own), next(iter(symbols)))
    home, is_a_slice = symbols[own].path, mode.extent is Extent.NEEDED
    planner = _Planner(tree, home, tree.root_of(home, own.file), mode)
    wanted = [(symbol.path, symbol.name) for symbol in symbols.values()]
    planner.follow(
        [*wanted, *((home, name) for name in reads), *((path, name) for path in mode.after for _path, name in wanted)]
    )
    if not is_a_slice:
        planner.reach_everything()
    scripts, left_out = {}, []
    for path in planner.needed:
        if tree.sources[path].parsed.unreadable:
            continue
        scripts[path], unrun = planner.script(path, symbols.values())
        left_out += unrun
    needed = (statement for statements in planner.needed.values() for statement in statements)
    text = b"\n".join(tree.sources[path].searchable for path in scripts)
    return Program(
        scripts,
        {target.name: symbol for target, symbol in symbols.items()},
        home,
        planner.root,
        planner.links,
        mode,
        imitates_displays=is_a_slice and DISPLAYS.search(text) is not None,
        hides_the_gpu=mode.has_asked_for_a_gpu or ((is_live or not is_a_slice) and GPU.search(text) is not None),
        may_keep_state=not is_a_slice or any(map(needs.may_keep_state, needed)),
        is_complete=not left_out,
        leaves_out_a_change_in_use=planner.leaves_out_a_change_in_use,
        left_out=tuple(statement.place for statement in left_out if statement.acts),
    )


class _Planner:
    def __init__(self, tree: Tree, home: str, root: str, mode: LoadMode) -> None:
        self._tree, self._home, self.root, self._mode = tree, home, root, mode
        self._providers: dict[str, dict[str, list[Statement]]] = {}
        self._wanted: dict[str, set[str]] = defaultdict(set)
        self._mentions: dict[str, set[str]] = defaultdict(set)
        self._modules: dict[str, set[str]] = defaultdict(set)
        self.needed: dict[str, set[Statement]] = {}
        self.links: dict[str, str | None] = {}
        self.leaves_out_a_change_in_use = False

    def follow(self, wanted: list[Need]) -> None:
        while wanted:
            path, name = wanted.pop()
            if name in self._wanted[path]:
                continue
            self._wanted[path].add(name)
            if path not in self._providers:
                self._providers[path], self.needed[path] = self._providers_in(path), set()
                wanted += [(each, needs.ALWAYS) for each in (path, *self._packages_of(path))]
            wanted += self._needs_behind(path, name)

    def _needs_behind(self, path: str, name: str) -> Iterator[Need]:
        providers = self._providers[path]
        for statement in providers.get(needs.ALWAYS, []):
            for imported in statement.imports:
                if imported.name == "*" and (target := self._resolve(imported.module, path)):
                    yield target, name
        for statement in providers.get(name, []):
            if statement not in self.needed[path]:
                self.needed[path].add(statement)
                yield from ((path, read) for read in statement.reads)
                for imported in statement.imports:
                    yield from self._needs_of_import(path, imported)
                # Any attribute that it names may be that of a module which the file imports.
                self._mentions[path] |= statement.mentions
                yield from ((module, each) for module in self._modules[path] for each in statement.mentions)

    def _needs_of_import(self, path: str, imported: Import) -> Iterator[Need]:
        member_of, module = self._targets(path, imported)
        if member_of and imported.name:
            yield member_of, imported.name
        if module and module not in self._modules[path]:
            self._modules[path].add(module)
            yield from ((module, name) for name in (needs.ALWAYS, *self._mentions[path]))

    def _targets(self, path: str, imported: Import) -> tuple[str | None, str | None]:
        """The file that a name is taken from, and the file that is imported as a module."""
        if imported.name is None:
            return None, self._resolve(imported.module, path)
        member_of = self._resolve(imported.module, path)
        if member_of and not member_of.endswith("__init__.py"):
            return member_of, None
        return member_of, self._resolve(imported.as_submodule, path)

    def _resolve(self, module: str, importer: str) -> str | None:
        """The file behind a module's name. Where Python would not find it, the child is told."""
        absolute = self._absolute(module, importer)
        if absolute and (found := self._tree.at_root(absolute, self.root)):
            return found
        meant = self._tree.resolve(module, importer, self._home)
        if meant and absolute:
            self.links[absolute] = self.links.get(absolute) or meant
            while absolute := absolute.rpartition(".")[0]:
                self.links.setdefault(absolute, None)
        return meant

    def _absolute(self, module: str, importer: str) -> str | None:
        """None for a relative import that leaves the project."""
        level = len(module) - len(module.lstrip("."))
        if not level:
            return module
        folder = PurePosixPath(importer).parent
        root = SUPPLIED if importer.startswith(SUPPLIED) else self.root
        packages = folder.relative_to(root).parts if folder.is_relative_to(root) else ()
        if level > len(packages):
            return None
        return ".".join([*packages[: len(packages) - level + 1], *filter(None, [module[level:]])])

    def reach_everything(self) -> None:
        """Add the files that the other statements import too."""
        waiting = list(self.needed)
        while waiting:
            path = waiting.pop()
            running = (each for each in self._statements(path) if not self._is_dormant(each, path))
            imports = (imported for statement in running for imported in statement.imports)
            for target in {target for imported in imports for target in self._targets(path, imported) if target}:
                unseen = [each for each in (target, *self._packages_of(target)) if each not in self.needed]
                self.needed.update({each: set() for each in unseen})
                waiting += unseen

    def script(self, path: str, symbols: Iterable[Symbol]) -> tuple[Script, list[Statement]]:
        """What is to run of a file, and what is left out."""
        source, statements = self._tree.sources[path], self._statements(path)
        spoiling: list[Statement] = []
        if self._mode.extent is Extent.AS_DEFINED and source.is_interactive:
            names = [each.name for each in symbols if each.path == path]
            spoiling = needs.later_changes(statements, list(filter(None, map(source.definition, names))))
            last_use = max((needs.last_uses(statements).get(name, 0) for name in names), default=0)
            self.leaves_out_a_change_in_use |= any(statements.index(each) < last_use for each in spoiling)
        steps, left_out = [], []
        for statement in statements:
            is_needed = statement in self.needed[path]
            is_run = is_needed or self._mode.extent is not Extent.NEEDED or self._is_free(statement, path)
            if is_run and statement not in spoiling:
                steps.append(dataclasses.replace(statement.step, is_needed=is_needed))
            else:
                left_out.append(statement)
        return source.script(steps), left_out

    def _is_free(self, statement: Statement, path: str) -> bool:
        """Whether a statement that is not needed takes no time, and cannot disturb those that are."""
        if self._is_dormant(statement, path):
            return True
        if isinstance(statement.node, DEFINITIONS) or statement.syntax_error:
            return True
        if statement.acts or statement.binds & self._wanted[path]:
            return False
        return all(each.module.partition(".")[0] in LIGHT_LIBRARIES for each in statement.imports)

    def _providers_in(self, path: str) -> dict[str, list[Statement]]:
        statements = [each for each in self._statements(path) if not self._is_dormant(each, path)]
        return needs.providers(statements, self._tree.sources[path].is_interactive)

    def _is_dormant(self, statement: Statement, path: str) -> bool:
        """Whether it is under `if __name__ == "__main__"`, in a file that is imported and so never runs it."""
        is_a_script = self._mode.as_main and path == self._home
        runs_as_main = is_a_script or path in self._mode.after or self._tree.sources[path].is_notebook
        return statement.is_in_main_block and not runs_as_main

    def _statements(self, path: str) -> list[Statement]:
        return self._tree.sources[path].statements(self._mode.in_order_run)

    def _packages_of(self, path: str) -> list[str]:
        """The `__init__.py` files that Python runs on its way to a module."""
        if self._tree.sources[path].is_notebook:
            return []
        folders = (folder for folder in PurePosixPath(path).parents if PurePosixPath(self.root) in folder.parents)
        return [file for folder in folders if (file := f"{folder}/__init__.py") in self._tree.sources]
