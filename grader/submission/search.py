"""Finds the definition to grade, wherever the student put it."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import NamedTuple

from grader.results import Excerpt
from grader.submission import names
from grader.submission.program import Symbol, Unreadable
from grader.submission.source import Source, member
from grader.submission.tree import SUPPLIED, Tree


@dataclass(frozen=True)
class Target:
    """A function, a class or a method, written `folder/file.py:Class.method`. The file is optional."""

    file: str | None
    name: str
    method: str | None

    @classmethod
    def parse(cls, text: str) -> "Target":
        file, _colon, qualified = text.rpartition(":")
        name, _dot, method = qualified.partition(".")
        return cls(file or None, name, method or None)

    @property
    def qualified(self) -> str:
        return f"{self.name}.{self.method}" if self.method else self.name


class Rank(NamedTuple):
    """Lower is better, and earlier fields count first."""

    unnamed: bool
    far: int
    stale: int
    foreign: bool
    stub: bool
    misnamed: bool
    misplaced: bool
    alias: int
    notebook: bool
    copy: bool


@dataclass(frozen=True)
class Candidate:
    symbol: Symbol
    rank: Rank
    excerpt: Excerpt | None
    unreadable: Unreadable | None

    def may_replace(self, stub: "Candidate") -> bool:
        """An untouched starter gives way even to what looks like a copy, but not to another assignment's project."""
        return self.rank.foreign == stub.rank.foreign and (stub.rank.stub or self.rank.stale == stub.rank.stale)

    def is_rival_of(self, best: "Candidate", of_stub: bool) -> bool:
        """Whether the student may have meant this one: the best one is empty, or this is a numbered copy of it."""
        if of_stub:
            return self.rank.unnamed == best.rank.unnamed and not self.rank.stub
        return self.rank._replace(copy=False, misplaced=best.rank.misplaced) == best.rank


@dataclass(frozen=True)
class Search:
    tree: Tree
    aliases: dict[str, tuple[str, ...]]
    """Other accepted names, best first, by the lower-cased name that the assignment uses."""
    foreign: tuple[str, ...] = ()
    """Files that mark a project as a later assignment's."""
    chosen: tuple[str, ...] = ()
    """Files or folders that the instructor named."""

    def candidates(self, target: Target, near: str | None = None) -> list[Candidate]:
        """Every definition that could be the student's answer, best first."""
        spellings = self.aliases.get(target.name.lower(), (target.name,))
        if target.name[0].isupper():  # it is a class, however the rubric spells it
            spellings = tuple(each[:1].upper() + each[1:] for each in spellings)
        found = [self._candidate(source, target, spellings, near) for source in self.tree.own.values()]
        return sorted(filter(None, found), key=lambda each: (each.rank, len(each.symbol.path)))

    def helper(self, target: Target, near: str) -> Symbol | None:
        """The student's version of something that a unit uses, or else the starter's."""
        if found := self.candidates(target, near):
            return found[0].symbol
        supplied = (source for path, source in self.tree.sources.items() if path.startswith(SUPPLIED))
        paths = (s.path for s in supplied if s.may_define((target.name,)) and s.definition(target.name))
        return next((Symbol(path, target.name) for path in paths), None)

    def _candidate(
        self, source: Source, target: Target, spellings: tuple[str, ...], near: str | None
    ) -> Candidate | None:
        path, parts = source.path, names.module_parts(source.path)
        expected = names.module_parts(target.file) if target.file else ()
        named = parts[-1:] == expected[-1:]
        if not named and not source.may_define(spellings):
            return None
        for alias, spelling in enumerate(spellings):
            statement, unreadable = source.definition(spelling), source.broken_definition(spelling)
            bound = named and any(spelling in each.binds for each in source.parsed.statements)
            if not (statement or bound or (unreadable and (named or source.may_define((spelling,))))):
                continue
            name, excerpt, stub = spelling, None, False
            if statement and not unreadable:
                name = next(each for each in statement.binds if each.lower() == spelling.lower())
                node = member(statement.node, target.method)
                excerpt, stub = source.excerpt(statement.origin, node), _is_stub(node)
            rank = Rank(
                unnamed=not any(PurePosixPath(path).is_relative_to(each) for each in self.chosen),
                far=0 if near is None or near == path else 1 + names.distance(near, path),
                stale=names.staleness(str(PurePosixPath(path).parent) if named else path),
                foreign=any(root == parts[: -len(expected)] for root in roots(self.tree.own, self.foreign)),
                stub=stub or (unreadable is not None and not named),
                misnamed=not named,
                misplaced=parts[-len(expected) :] != expected,
                alias=alias,
                notebook=source.is_notebook,
                copy=names.is_copy(path),
            )
            return Candidate(Symbol(path, name), rank, excerpt, unreadable)
        return None


def roots(paths: Iterable[str], files: Iterable[str]) -> Iterator[tuple[str, ...]]:
    """The folder in which each of these project files is found, once for each time that it is."""
    for expected in map(names.module_parts, files):
        for parts in map(names.module_parts, paths):
            if parts[-len(expected) :] == expected:
                yield parts[: -len(expected)]


def _is_stub(node: ast.stmt) -> bool:
    last = getattr(node, "body", [node])[-1]
    return isinstance(last, ast.Pass) or (isinstance(last, ast.Raise) and "NotImplemented" in ast.unparse(last))
