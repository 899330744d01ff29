"""One file of a hand-in, parsed only when it is needed."""

import ast
import contextlib
import io
import json
import re
import tokenize
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from grader.results import Excerpt, Location
from grader.submission import notebooks, parsing
from grader.submission.notebooks import NotebookCell
from grader.submission.parsing import Unparsed
from grader.submission.program import Script, Step
from grader.submission.statements import Statement, future_flags, split

NOTEBOOK = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"(cells|metadata|nbformat|nbformat_minor)"\s*:')
"""How a notebook starts, for one that was renamed to `.py`."""
DEFINED = [re.compile(rb"%s +((?:[\w\x80-\xff]|\\u[0-9a-fA-F]{4})+)" % word) for word in (b"def", b"class")]
"""A pattern that starts with plain letters is searched for many times faster than one with a choice."""
ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")
MAX_CODE_BYTES = 2 << 20
MAX_EXCERPT_LINES, MAX_LINE = 300, 200


@dataclass
class Parsed:
    cells: dict[str, NotebookCell] = field(default_factory=dict)
    """By origin."""
    statements: list[Statement] = field(default_factory=list)
    unreadable: str = ""
    """Why nothing of the file could be read."""


class Source:
    def __init__(self, path: str, content: bytes) -> None:
        self.path, self.content = path, content
        self.is_notebook = path.lower().endswith(".ipynb") or NOTEBOOK.match(content) is not None
        self.origin = as_origin(path)

    def __reduce__(self) -> tuple[type["Source"], tuple[str, bytes]]:
        """It travels without what was worked out from it, which holds compiled code."""
        return Source, (self.path, self.content)

    @cached_property
    def searchable(self) -> bytes:
        """Its bytes, for a quick search. A notebook is JSON, which Windows tools may save as UTF-16."""
        encoding = json.detect_encoding(self.content) if self.is_notebook else "utf-8"
        return self.content if encoding == "utf-8" else self.content.decode(encoding, "replace").encode()

    def may_define(self, names: Iterable[str]) -> bool:
        """A quick look at the bytes, which spares parsing most files."""
        return any(name.lower() in self._defined for name in names)

    @cached_property
    def _defined(self) -> frozenset[str]:
        return _defined_in(self.searchable)

    @cached_property
    def parsed(self) -> Parsed:
        if not self.content.strip():
            return Parsed()
        try:
            cells = notebooks.cells(self.content) if self.is_notebook else [NotebookCell(None, _decoded(self.content))]
            if sum(len(cell.text) for cell in cells) > MAX_CODE_BYTES:
                raise ValueError(f"more than {MAX_CODE_BYTES >> 20} MB of code")
        except (ValueError, LookupError) as error:
            return Parsed(unreadable=str(error))
        parsed, flags = Parsed(), 0
        for cell in cells:
            origin = self._origin_of(cell)
            parsed.cells[origin] = cell
            nodes = list(_unwrapped(self._nodes(cell.text)))
            flags |= future_flags(nodes)
            parsed.statements += split(nodes, origin, flags)
        return parsed

    def _origin_of(self, cell: NotebookCell) -> str:
        return self.origin if cell.number is None else f"{self.origin}#{cell.number}"

    def _nodes(self, text: str) -> Iterable[ast.stmt | Unparsed]:
        if self.is_notebook:
            return parsing.cell_statements(text)
        if notebooks.COLAB_REMARK in text:
            return parsing.one_by_one(notebooks.with_commented_magics(text))
        with contextlib.suppress(*parsing.PARSE_ERRORS):
            return parsing.parsed(self.content)
        return parsing.one_by_one(text)

    @cached_property
    def is_interactive(self) -> bool:
        """A notebook, or an export of one."""
        if self.is_notebook or any("get_ipython" in each.mentions for each in self.parsed.statements):
            return True
        return any(notebooks.EXPORT_MARK.search(cell.text) for cell in self.parsed.cells.values())

    def statements(self, in_order_run: bool = False) -> list[Statement]:
        if not (in_order_run and self.is_notebook):
            return self.parsed.statements
        cells = notebooks.in_order_run(list(self.parsed.cells.values()))
        turns = {self._origin_of(cell): turn for turn, cell in enumerate(cells)}
        statement_turns = []
        for statement in self.parsed.statements:
            statement_turns.append((turns[statement.origin], statement))
            if isinstance(statement.node, ast.Raise):
                turns[statement.origin] = -1  # the rest of the cell never ran
        return [statement for _turn, statement in sorted(statement_turns, key=lambda pair: pair[0])]

    @property
    def has_counts_out_of_order(self) -> bool:
        counts = [cell.count for cell in self.parsed.cells.values() if cell.count is not None]
        return counts != sorted(counts)

    def script(self, steps: Iterable[Step] | None = None) -> Script:
        """By default, all of it, as it stands on the page."""
        statements = self.parsed.statements
        climbs = max((imported.level for each in statements for imported in each.imports), default=0)
        cells = {origin: cell.text for origin, cell in self.parsed.cells.items()} if self.is_notebook else {}
        chosen = (each.step for each in statements) if steps is None else steps
        return Script(tuple(chosen), self.is_interactive, climbs, cells)

    def definition(self, name: str) -> Statement | None:
        """The last top-level `def` or `class` of a name, in its own letter case if there is one."""
        found = [
            statement
            for statement in self.parsed.statements
            for bound in statement.binds
            if bound.lower() == name.lower() and statement.defines(bound)
        ]
        exact = [statement for statement in found if name in statement.binds]
        # A function `sigmoid` is a helper, and not the class `Sigmoid` in another case.
        alike = [each for each in found if _is_class(each) == name[0].isupper()]
        readable = [each for each in exact or alike if not each.syntax_error]
        return next(reversed(readable or exact or alike), None)

    def locate(self, origin: str, line: int, columns: tuple[int, int] | None = None) -> Location:
        """`columns` count bytes, as Python's own do."""
        cell = self.parsed.cells[origin]
        code = "".join(cell.text.split("\n")[max(line - 1, 0) : max(line, 0)])
        code = notebooks.encodable(code)
        start, end = (len(code.encode()[:at].decode(errors="ignore").lstrip()) for at in columns or (0, 0))
        shown = code.strip()[:MAX_LINE]
        span = (start, end) if start < end <= len(shown) else None
        return Location(self.path, line, cell.number, shown, span, self._definition_at(origin, line))

    def _definition_at(self, origin: str, line: int) -> str:
        outer = _defined_around(line, (each.node for each in self.parsed.statements if each.origin == origin))
        method = _defined_around(line, outer.body) if isinstance(outer, ast.ClassDef) else None
        return ".".join(each.name for each in (outer, method) if each)

    def excerpt(self, origin: str, node: ast.stmt) -> Excerpt:
        lines = self.parsed.cells[origin].text.split("\n")[node.lineno - 1 : node.end_lineno]
        text = "\n".join(line[:300] for line in lines[:MAX_EXCERPT_LINES])
        return Excerpt(self.locate(origin, node.lineno), notebooks.encodable(text))


def as_origin(path: str) -> str:
    """As faulthandler prints a file's name."""
    return path.encode("ascii", "backslashreplace").decode()


def _defined_in(content: bytes) -> frozenset[str]:
    """The names after each `def` and `class`, in lower case. In a notebook, an accent may be an escape."""
    found = (each for pattern in DEFINED for each in pattern.findall(content))
    names = (each.decode(errors="replace") for each in found)
    return frozenset(ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), name).lower() for name in names)


def _defined_around(line: int, nodes: Iterable[object]) -> ast.FunctionDef | ast.ClassDef | None:
    for node in nodes:
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and node.lineno <= line <= (node.end_lineno or 0):
            return node
    return None


def _is_class(statement: Statement) -> bool:
    if statement.syntax_error:
        return statement.syntax_error.text.startswith("class")
    return isinstance(statement.node, ast.ClassDef)


def _decoded(content: bytes) -> str:
    """In the encoding that Python would use. A byte that does not fit it is kept, for the compiler to judge."""
    if b"\0" in content:
        raise ValueError("it holds null bytes, as a file saved as UTF-16 does")
    encoding = "utf-8-sig"
    with contextlib.suppress(SyntaxError):
        encoding = tokenize.detect_encoding(io.BytesIO(content).readline)[0]
    return io.TextIOWrapper(io.BytesIO(content), encoding, "surrogateescape").read()


def _unwrapped(nodes: Iterable[ast.stmt | Unparsed]) -> Iterator[ast.stmt | Unparsed]:
    """A cell that an export put into a string gives its statements, all on that string's line."""
    for node in nodes:
        if isinstance(node, Unparsed) or (python := notebooks.exported_cell(node)) is None:
            yield node
            continue
        for inner in parsing.cell_statements(python):
            if isinstance(inner, Unparsed):
                yield Unparsed(node.lineno, inner.text, inner.error, node.lineno)
                continue
            for part in ast.walk(inner):
                ast.copy_location(part, node)
            yield inner
