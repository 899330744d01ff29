"""Splits code into top-level statements, so that a syntax error costs only the one that holds it."""

import ast
import contextlib
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

from grader.submission import notebooks

MAX_ERRORS = 200
MAX_JOINS = 300
# Null bytes and absurd nesting are refused with the last three.
PARSE_ERRORS = (SyntaxError, ValueError, RecursionError, MemoryError)
STARTS_STATEMENT = re.compile(r"(?!(else|elif|except|finally)\b)[^\s#)\]}]")
STARTS_DEFINITION = re.compile(r"(async +def|def|class) +\w+ *[(:\[]")
IS_UNFINISHED = re.compile("never closed|unterminated triple|unterminated string|unexpected EOF")


@dataclass(frozen=True)
class Unparsed:
    """A top-level statement that Python refuses."""

    first_line: int
    text: str
    error: BaseException
    error_line: int


def parsed(code: str | bytes) -> list[ast.stmt]:
    """Text that was decoded with `surrogateescape` goes back to bytes, which Python accepts in a comment."""
    if isinstance(code, str) and notebooks.encodable(code) != code:
        code = code.encode("utf-8", "surrogateescape")
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(code).body


def cell_statements(text: str) -> list[ast.stmt | Unparsed]:
    with contextlib.suppress(*PARSE_ERRORS):
        return [*parsed(text)]
    with contextlib.suppress(Exception):  # IPython gives up in several ways
        text = notebooks.without_magics(text)
        return [*parsed(text)]
    return list(one_by_one(text))


def one_by_one(text: str) -> Iterator[ast.stmt | Unparsed]:
    """For text that does not parse whole."""
    blocks = _blocks(text)
    start, line, errors = 0, 1, 0
    while start < len(blocks):
        end, outcome = _shortest_statement(blocks, start)
        if isinstance(outcome, list):
            yield from (ast.increment_lineno(node, line - 1) for node in outcome)
        else:
            errors += 1
            end = len(blocks) if errors > MAX_ERRORS else end
            error_line = line - 1 + (getattr(outcome, "lineno", None) or 1)
            yield Unparsed(line, notebooks.encodable("".join(blocks[start:end])), outcome, error_line)
        line += sum(block.count("\n") for block in blocks[start:end])
        start = end


def _blocks(text: str) -> list[str]:
    """Cut before each line that could start a top-level statement. It may also lie in a string or in brackets."""
    blocks: list[list[str]] = [[]]
    is_decorated = False
    for line in text.split("\n"):
        if STARTS_STATEMENT.match(line):
            if not is_decorated:
                blocks.append([])
            is_decorated = line.startswith("@") or (is_decorated and not STARTS_DEFINITION.match(line))
        blocks[-1].append(f"{line}\n")
    return ["".join(lines) for lines in blocks]


def _shortest_statement(blocks: list[str], start: int) -> tuple[int, list[ast.stmt] | BaseException]:
    """Where it ends, and its nodes or its error. Blocks are joined while a bracket or a string is open."""
    first = outcome = _attempt(blocks[start])
    end = start + 1
    while isinstance(outcome, BaseException) and IS_UNFINISHED.search(str(outcome)):
        is_in_string = "triple" in str(outcome)
        if end == min(len(blocks), start + MAX_JOINS) or (STARTS_DEFINITION.match(blocks[end]) and not is_in_string):
            return start + 1, first
        end += 1
        outcome = _attempt("".join(blocks[start:end]))
    if isinstance(outcome, list):
        return end, outcome
    # A string may rightly span blocks. If it swallows a definition, or a bracket does anything, it was never closed.
    spans_a_string = "triple" in str(first) and not any(map(STARTS_DEFINITION.match, blocks[start + 1 : end]))
    return (end, outcome) if spans_a_string else (start + 1, first)


def _attempt(text: str) -> list[ast.stmt] | BaseException:
    try:
        return parsed(text)
    except PARSE_ERRORS as error:
        if notebooks.LINE_MAGIC.search(text):
            with contextlib.suppress(Exception):
                return parsed(notebooks.without_magics(text))
        return error
