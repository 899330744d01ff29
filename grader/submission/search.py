"""Finds the definition to grade, wherever the student put it."""

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import NamedTuple

from grader.results import Excerpt
from grader.submission import names, stubs
from grader.submission.program import Symbol
from grader.submission.source import Source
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

    def is_same_as(self, other: "Target") -> bool:
        """Two files may each have a definition of one name."""
        return self.name == other.name and (self.file == other.file or None in (self.file, other.file))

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
    node: ast.stmt | None = field(default=None, compare=False)
    """Its `def` or `class`."""

    def may_replace(self, stub: "Candidate") -> bool:
        """An untouched starter gives way even to what looks like a copy, but not to another assignment's project."""
        return self.rank.foreign == stub.rank.foreign and (stub.rank.stub or self.rank.stale == stub.rank.stale)

    def is_rival_of(self, best: "Candidate", is_unusable: bool) -> bool:
        """Whether it may be the one meant: the best cannot run, or wins only by a name or by a copy's number."""
        if is_unusable:
            return self.rank.unnamed == best.rank.unnamed and not self.rank.stub
        return (
            self.rank._replace(copy=best.rank.copy, misplaced=best.rank.misplaced, alias=best.rank.alias) == best.rank
        )


@dataclass(frozen=True)
class Search:
    tree: Tree
    aliases: dict[str, tuple[str, ...]]
    """Other accepted names, best first, by the lower-cased name that the assignment uses."""
    foreign: tuple[str, ...] = ()
    """Files that mark a project as a later assignment's."""
    chosen: tuple[str, ...] = ()
    """Files or folders that the instructor named."""

    def spellings(self, target: Target) -> tuple[str, ...]:
        """The names that the rubric accepts. Where the assignment sets the file, its own name is always one."""
        spellings = self.aliases.get(target.name.lower(), (target.name,))
        if target.file and target.name.lower() not in map(str.lower, spellings):
            spellings = (*spellings, target.name)
        if target.name[0].isupper():  # it is a class, however the rubric spells it
            return tuple(each[:1].upper() + each[1:] for each in spellings)
        return spellings

    def candidates(self, target: Target, near: str | None = None) -> list[Candidate]:
        """Every definition that could be the student's answer, best first."""
        spellings = self.spellings(target)
        found = [self.candidate(source, target, spellings, near) for source in self.tree.own.values()]
        if not any(found):  # it may be made by a call, or be another name for something
            found = [self._assigned(source, target, spellings, near) for source in self.tree.own.values()]
        return sorted(filter(None, found), key=lambda each: (each.rank, len(each.symbol.path)))

    def helper(self, target: Target, near: str) -> Symbol | None:
        """The student's version of something that a unit uses, or else the starter's."""
        if found := self.candidates(target, near):
            return found[0].symbol
        for path, source in self.tree.sources.items():
            if path.startswith(SUPPLIED) and source.definition(target.name):
                return Symbol(path, target.name)
        return None

    def candidate(
        self, source: Source, target: Target, spellings: tuple[str, ...], near: str | None = None
    ) -> Candidate | None:
        """One file's definition under the first of these names that it has."""
        is_named = _is_named(source, target)
        if not (is_named or source.may_define(spellings)):
            return None
        for alias, spelling in enumerate(spellings):
            if statement := source.definition(spelling):
                name = next(each for each in statement.binds if each.lower() == spelling.lower())
                node = stubs.member(statement.node, target.method)
                is_stub = stubs.is_untouched(node) or bool(statement.syntax_error and not is_named)
                rank = self._rank(source, target, near, alias, is_stub)
                return Candidate(Symbol(source.path, name), rank, source.excerpt(statement.origin, node), node)
            if is_named and any(spelling in each.binds for each in source.parsed.statements):
                return Candidate(Symbol(source.path, spelling), self._rank(source, target, near, alias, False), None)
        return None

    def _assigned(
        self, source: Source, target: Target, spellings: tuple[str, ...], near: str | None
    ) -> Candidate | None:
        for alias, spelling in enumerate(spellings):
            if not re.search(rb"%s *=" % re.escape(spelling.encode()), source.searchable):
                continue
            for statement in reversed(source.parsed.statements):
                if isinstance(statement.node, ast.Assign) and spelling in statement.binds:
                    excerpt = source.excerpt(statement.origin, statement.node)
                    rank = self._rank(source, target, near, alias, False)
                    return Candidate(Symbol(source.path, spelling), rank, excerpt)
        return None

    def _rank(self, source: Source, target: Target, near: str | None, alias: int, is_stub: bool) -> Rank:
        path, parts, is_named = source.path, names.module_parts(source.path), _is_named(source, target)
        expected = names.module_parts(target.file) if target.file else ()
        return Rank(
            unnamed=not any(PurePosixPath(path).is_relative_to(each) for each in self.chosen),
            far=0 if near is None or near == path else 1 + names.distance(near, path),
            stale=names.staleness(str(PurePosixPath(path).parent) if is_named else path),
            foreign=any(root == parts[: -len(expected)] for root in roots(self.tree.own, self.foreign)),
            stub=is_stub,
            misnamed=not is_named,
            misplaced=parts[-len(expected) :] != expected,
            alias=alias,
            notebook=source.is_notebook,
            copy=names.is_copy(path),
        )


def _is_named(source: Source, target: Target) -> bool:
    return target.file is not None and names.module_parts(source.path)[-1] == names.module_parts(target.file)[-1]


def roots(paths: Iterable[str], files: Iterable[str]) -> Iterator[tuple[str, ...]]:
    """The folder in which each of these project files is found, once for each time that it is."""
    for expected in map(names.module_parts, files):
        for parts in map(names.module_parts, paths):
            if parts[-len(expected) :] == expected:
                yield parts[: -len(expected)]
