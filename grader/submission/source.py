"""One file of a hand-in, parsed only when it is needed."""

import ast
import re
import warnings
from dataclasses import dataclass, field
from functools import cached_property
from importlib.util import decode_source

from grader.results import Excerpt, Location
from grader.submission import notebooks
from grader.submission.program import Unreadable
from grader.submission.statements import DEFINITIONS, Statement, split

MAX_CODE_BYTES = 1 << 20
MAX_EXCERPT_LINES = 300


@dataclass
class Parsed:
    statements: list[Statement] = field(default_factory=list)
    texts: dict[str, tuple[int | None, str]] = field(default_factory=dict)
    """The cell number and the text behind each origin."""
    unreadable: list[Unreadable] = field(default_factory=list)


class Source:
    def __init__(self, path: str, content: bytes) -> None:
        self.path, self.content = path, content
        self.is_notebook = path.lower().endswith(".ipynb")
        self.origin = path.encode("ascii", "backslashreplace").decode()  # as faulthandler prints it

    @cached_property
    def parsed(self) -> Parsed:
        parsed = Parsed()
        try:
            cells = notebooks.cells(self.content) if self.is_notebook else {None: decode_source(self.content)}
            if sum(map(len, cells.values())) > MAX_CODE_BYTES:
                raise ValueError(f"more than {MAX_CODE_BYTES >> 20} MB of code")
        except (ValueError, SyntaxError, LookupError) as error:
            line = self.content[: getattr(error, "start", 0)].count(b"\n") + 1
            parsed.unreadable.append(Unreadable(self.origin, line, f"{type(error).__name__}: {error}"))
            parsed.texts[self.origin] = (None, "")
            return parsed
        for cell, text in cells.items():
            origin = self.origin if cell is None else f"{self.origin}#{cell}"
            parsed.texts[origin] = (cell, text)
            try:
                parsed.statements += self._statements(text, origin)
            except SyntaxError as error:
                reason = f"{type(error).__name__}: {error.msg}"
                parsed.unreadable.append(Unreadable(origin, error.lineno or 1, reason))
            except (ValueError, RecursionError, MemoryError) as error:  # a null byte; absurd nesting
                parsed.unreadable.append(Unreadable(origin, 1, f"{type(error).__name__}: {error}"))
        return parsed

    def _statements(self, text: str, origin: str) -> list[Statement]:
        with warnings.catch_warnings(action="ignore"):
            try:
                tree = ast.parse(text)
            except SyntaxError:
                if not self.is_notebook:
                    raise
                tree = ast.parse(notebooks.without_magics(text))
        return list(split(tree, origin))

    @property
    def is_unreadable(self) -> bool:
        """Whether the whole file is lost, and not just a cell."""
        return any(error.origin == self.origin for error in self.parsed.unreadable)

    def may_define(self, names: tuple[str, ...]) -> bool:
        """A quick look at the bytes, which spares parsing most files."""
        choices = b"|".join(re.escape(name.encode()) for name in names)
        return re.search(rb"(?:def|class) +(?:%s)\b" % choices, self.content, re.IGNORECASE) is not None

    def definition(self, name: str) -> Statement | None:
        """The last top-level `def` or `class` of a name, in its own letter case if there is one."""
        found = [
            statement
            for statement in self.parsed.statements
            for bound in statement.binds
            if bound.lower() == name.lower() and _defines(statement.node, bound)
        ]
        exact = [statement for statement in found if name in statement.binds]
        # A function `sigmoid` is a helper, and not the class `Sigmoid` in another case.
        alike = [each for each in found if isinstance(each.node, ast.ClassDef) == name[0].isupper()]
        return next(reversed(exact or alike), None)

    def broken_definition(self, name: str) -> Unreadable | None:
        """The error in the last cell that tries to define a name, unless a later cell does define it."""
        pattern = re.compile(rf"^(def|class) +{re.escape(name)}\b", re.IGNORECASE | re.MULTILINE)
        origins = [origin for origin, (_cell, text) in self.parsed.texts.items() if pattern.search(text)]
        errors = self.parsed.unreadable
        if self.is_unreadable:
            return errors[0]
        return next((error for error in errors if error.origin in origins[-1:]), None)

    def locate(self, origin: str, line: int) -> Location:
        cell, text = self.parsed.texts[origin]
        code = "".join(text.split("\n")[max(line - 1, 0) : max(line, 0)])
        return Location(self.path, line, cell, code.strip()[:200])

    def excerpt(self, origin: str, node: ast.stmt) -> Excerpt:
        lines = self.parsed.texts[origin][1].split("\n")[node.lineno - 1 : node.end_lineno]
        text = "\n".join(line[:300] for line in lines[:MAX_EXCERPT_LINES])
        return Excerpt(self.locate(origin, node.lineno), text)


def member(node: ast.stmt, method: str | None) -> ast.stmt:
    """A class's own method of that name, or else the whole definition."""
    body = node.body if isinstance(node, ast.ClassDef) else []
    return next((part for part in reversed(body) if getattr(part, "name", "") == method), node)


def _defines(node: ast.stmt, name: str) -> bool:
    if isinstance(node, DEFINITIONS):
        return True
    return any(isinstance(part, DEFINITIONS) and part.name == name for part in ast.walk(node))
