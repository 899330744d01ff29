"""Where else an answer may be, when it is not where it should be."""

import ast
import difflib
import re
from collections.abc import Collection, Iterator
from pathlib import PurePosixPath

from grader.results import Excerpt
from grader.submission import names, stubs
from grader.submission.files import RENAMED_CODE
from grader.submission.program import Symbol
from grader.submission.search import Candidate, Search, Target
from grader.submission.source import Source
from grader.submission.statements import DEFINITIONS, Statement
from grader.submission.tree import Tree

CLOSE = 0.8
"""The share of their letters that two names must have in common."""
SHORTEST_PART = 3
DEFINED_NAME = re.compile(rb"(?:def|class) +([\w\x80-\xff]+)")


def near_misses(search: Search, target: Target, taken: Collection[str]) -> list[Candidate]:
    """Definitions whose name is almost one that the rubric accepts, closest first. `taken` names are others'."""
    accepted = [_letters(spelling) for spelling in search.spellings(target)]
    excluded = {name.lower() for name in (*taken, *search.spellings(target))}
    found: list[tuple[float, Candidate]] = []
    for source in search.tree.own.values():
        for name in {each.decode(errors="replace") for each in DEFINED_NAME.findall(source.searchable)}:
            closeness = max(_closeness(_letters(name), each) for each in accepted)
            if closeness < CLOSE or name.lower() in excluded:
                continue
            candidate = search.candidate(source, target, (name,))
            if not (candidate and candidate.node) or candidate.rank.stub:
                continue
            is_same_kind = target.method or isinstance(candidate.node, ast.ClassDef) == target.name[0].isupper()
            if is_same_kind:
                found.append((-closeness, candidate))
    found.sort(key=lambda pair: (pair[0], pair[1].rank, pair[1].symbol.path, pair[1].symbol.name))
    return [candidate for _closeness, candidate in found]


def _letters(name: str) -> str:
    return names.fold(name).replace("_", "")


def _closeness(name: str, accepted: str) -> float:
    is_within = len(accepted) >= SHORTEST_PART and accepted in name
    return max(difflib.SequenceMatcher(None, name, accepted).ratio(), CLOSE if is_within else 0)


def unreadable_files(tree: Tree) -> list[str]:
    unreadable = [path for path, source in tree.own.items() if source.parsed.unreadable]
    return [*tree.files.unopened, *unreadable]


def unread_files(search: Search, target: Target, beside_a_stub: bool) -> list[str]:
    """Files that are not named as code, but hold the answer's name.

    Beside a stub the name proves little, since a report or a statement may quote it: the file must hold more.
    """
    files, spellings = search.tree.files, search.spellings(target)
    found = [path for path in files.uncopied if RENAMED_CODE.search(path)]
    for path, content in files.data.items():
        if beside_a_stub:
            is_a_lead = Source(path, content).may_define(spellings) and _holds_work(search, target, content)
        else:
            is_a_lead = Source(path, content).may_define(spellings) or _is_renamed(path, target.file)
        if is_a_lead:
            found.append(path)
    return found


def _is_renamed(path: str, expected: str | None) -> bool:
    name = names.fold(PurePosixPath(path).name)
    return expected is not None and name.startswith(f"{names.fold(PurePosixPath(expected).name)}.")


def _holds_work(search: Search, target: Target, content: bytes) -> bool:
    source = Source("unread.ipynb" if content.lstrip().startswith(b"{") else "unread.py", content)
    candidate = search.candidate(source, target, search.spellings(target))
    return candidate is not None and any(stubs.methods(candidate.node).values())


def patches(tree: Tree, symbols: Collection[Symbol]) -> dict[str, list[Statement]]:
    """By file, the statements that change a definition from outside, as `Dense.forward = forward` does."""
    found: dict[str, list[Statement]] = {}
    for symbol in symbols:
        name = re.escape(symbol.name.encode())
        sign = re.compile(rb"%s(\.\w+)? *=[^=]|(setattr|@[\w.]+)\([\w.]*%s\b|: *%s *[,)]" % (name, name, name))
        for path, source in tree.own.items():
            is_current = names.staleness(path) <= names.staleness(symbol.path)
            if path == symbol.path or not is_current or not sign.search(source.searchable):
                continue
            if changing := [each for each in source.parsed.statements if _changes(each, symbol.name)]:
                found.setdefault(path, []).extend(changing)
    return found


def _changes(statement: Statement, name: str) -> bool:
    node = statement.node
    if isinstance(node, DEFINITIONS):
        return bool(node.decorator_list) and name in statement.reads and not isinstance(node, ast.ClassDef)
    return any(name in changed.split(".") for changed in _changed_attributes(node))


def _changed_attributes(statement: ast.stmt) -> Iterator[str]:
    for node in ast.walk(statement):
        match node:
            case ast.Attribute(ctx=ast.Store()):
                yield ast.unparse(node)
            case ast.Call(ast.Name("setattr"), [owner, *_rest]):
                yield ast.unparse(owner)


def attached(source: Source, statements: list[Statement], target: Target) -> Excerpt | None:
    """The function that these statements put in the target's place."""
    attribute = target.method or target.name
    for statement in reversed(statements):
        definition: Statement | None = None
        match statement.node:
            case ast.FunctionDef(name) if name == attribute:
                definition = statement
            case ast.Assign([ast.Attribute(attr=name)], ast.Name(function)) if name == attribute:
                definition = source.definition(function)
            case ast.Expr(ast.Call(_, [_, ast.Constant(name), ast.Name(function)])) if name == attribute:
                definition = source.definition(function)
        if definition:
            return source.excerpt(definition.origin, definition.node)
    return None
