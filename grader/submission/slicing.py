"""Selects the top-level statements that a unit needs, so that training, plots and prompts are never run."""

import ast
import builtins
from collections import defaultdict
from collections.abc import Iterator, Mapping

from grader.submission.program import Module, Program, Symbol
from grader.submission.source import Source
from grader.submission.statements import DEFINITIONS, IMPORTS, Import, Statement
from grader.submission.tree import Tree, is_installed


def build_program(tree: Tree, symbols: Mapping[str, Symbol]) -> Program:
    """The first symbol is the unit's own."""
    paths = [symbol.path for symbol in symbols.values()]
    slicer = _Slicer(tree, next((path for path in paths if path in tree.own), paths[0]))
    slicer.follow([(symbol.path, symbol.name) for symbol in symbols.values()])
    modules, left_out = {}, []
    for path, kept in slicer.kept.items():
        source = tree.sources[path]
        statements = source.parsed.statements
        steps = tuple(statement.step for statement in statements if statement in kept)
        unreadable = None if source.is_notebook else next(iter(source.parsed.unreadable), None)
        modules[path] = Module(steps, slicer.links[path], unreadable)
        left_out += [(s.origin, s.node.lineno) for s in statements if s not in kept and _acts(s)]
    may_keep_state = any(_may_keep_state(each) for kept in slicer.kept.values() for each in kept)
    return Program(modules, dict(symbols), tuple(sorted(slicer.libraries)), may_keep_state, tuple(left_out))


class _Slicer:
    def __init__(self, tree: Tree, home: str) -> None:
        self._tree, self._home = tree, home
        self._providers: dict[str, dict[str, list[Statement]]] = {}
        self.kept: dict[str, set[Statement]] = defaultdict(set)
        self.links: dict[str, dict[str, str | None]] = defaultdict(dict)
        self.libraries: set[str] = set()

    def follow(self, wanted: list[tuple[str, str]]) -> None:
        seen: set[tuple[str, str]] = set()
        while wanted:
            if (need := wanted.pop()) in seen:
                continue
            seen.add(need)
            path, name = need
            if path not in self._providers:
                self._providers[path] = _providers(self._tree.sources[path])
            kept, providers = self.kept[path], self._providers[path]
            for statement in providers.get("*", []):
                for imported in statement.imports:
                    if target := self._tree.resolve(imported.module, path, self._home):
                        wanted.append((target, name))
            for statement in (*providers.get(name, []), *providers.get("*", [])):
                if statement not in kept:
                    kept.add(statement)
                    wanted += [(path, read) for read in statement.reads]
                    for imported in statement.imports:
                        wanted += self._link(path, imported)

    def _link(self, path: str, imported: Import) -> Iterator[tuple[str, str]]:
        """Record where an import leads, and yield what it needs from there."""
        module = self._tree.resolve(imported.module, path, self._home)
        whole = imported.module if imported.name is None else imported.as_submodule
        if imported.name is not None and module is not None:
            self.links[path][imported.module] = module
            yield module, imported.name
            if not module.endswith("__init__.py"):
                return
        if target := self._tree.resolve(whole, path, self._home):
            self.links[path].setdefault(imported.module, None)
            self.links[path][whole] = target
            yield target, "*"
            for statement in self._tree.sources[path].parsed.statements:
                yield from ((target, name) for name in statement.mentions)
        elif module is None and not whole.startswith(".") and is_installed(whole):
            self.libraries.add(whole.removesuffix(".*"))


def _providers(source: Source) -> dict[str, list[Statement]]:
    """For each name, the statements that give it its value. Those under `*` are always run."""
    statements = [s for s in source.parsed.statements if not _is_main_block(s)]
    imported = {name for s in statements if isinstance(s.node, IMPORTS) for name in s.binds}
    functions = {s.node.name: s for s in statements if isinstance(s.node, ast.FunctionDef)}
    providers: dict[str, list[Statement]] = defaultdict(list)
    for statement in statements:
        node, provided = statement.node, set(statement.binds)
        if isinstance(node, DEFINITIONS):
            called = {n.id for part in node.decorator_list for n in ast.walk(part) if isinstance(n, ast.Name)}
        else:
            if not _may_define(statement):
                provided -= _reused(statement, statements, source.is_notebook)
            provided |= statement.assigns | (statement.receivers - imported)
            called = set(statement.reads)
            is_setting = isinstance(node, ast.Expr) and any("set_default" in n for n in statement.mentions)
            if is_setting or any(each.name == "*" for each in statement.imports):
                provided.add("*")
        for function in (functions[name] for name in called & functions.keys()):
            provided |= function.assigns | (function.receivers - imported)
        for name in provided:
            providers[name].append(statement)
    return providers


def _reused(statement: Statement, statements: list[Statement], in_notebook: bool) -> set[str]:
    """Names that a later experiment takes over, though the definitions above rely on their first meaning."""
    reused = set()
    suspects = statement.binds if in_notebook else statement.binds & vars(builtins).keys()
    position = statements.index(statement) if suspects else 0
    for name in suspects:
        earlier = [each for each in statements[:position] if name in each.binds]
        readers = [n for n, each in enumerate(statements) if isinstance(each.node, DEFINITIONS) and name in each.reads]
        is_defined = any(isinstance(each.node, DEFINITIONS) for each in earlier)
        is_past_use = readers and max(readers) < position and not isinstance(statement.node, IMPORTS)
        if (in_notebook and is_defined) or (is_past_use and (earlier or name in vars(builtins))):
            reused.add(name)
    return reused


def _may_define(statement: Statement) -> bool:
    return any(isinstance(node, (*DEFINITIONS, ast.Lambda)) for node in ast.walk(statement.node))


def _may_keep_state(statement: Statement) -> bool:
    """A variable of the module or of a class, a decorator, a default that can change, or a global that is assigned."""

    def is_plain(node: ast.stmt) -> bool:
        if isinstance(node, ast.ClassDef):
            return all(map(is_plain, node.body))
        if isinstance(node, ast.FunctionDef):
            return not node.decorator_list and all(isinstance(each, ast.Constant) for each in node.args.defaults)
        return isinstance(node, (*IMPORTS, ast.Pass, ast.Expr))

    return not is_plain(statement.node) or bool(statement.assigns)


def _is_main_block(statement: Statement) -> bool:
    node = statement.node
    return isinstance(node, ast.If) and not node.orelse and ast.unparse(node.test) == "__name__ == '__main__'"


def _acts(statement: Statement) -> bool:
    node = statement.node
    if isinstance(node, DEFINITIONS + IMPORTS) or _is_main_block(statement):
        return False
    return any(isinstance(part, ast.Call | ast.While | ast.For | ast.Raise) for part in ast.walk(node))
