"""The comments that mark a solution in a piece of code, and the gap that is left without it."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from grader.submission.parsing import Unparsed, cell_statements

STUB, PROMPT = "raise NotImplementedError", "# YOUR CODE HERE"


class MarkerError(ValueError):
    """Its arguments are a line's number and what is wrong there."""


@dataclass(frozen=True)
class Markers:
    """Patterns for lines that hold nothing but a comment."""

    opening: str
    closing: str
    is_strict: bool = True
    """Otherwise an end with no start follows a `TODO` banner or is a repeat, and a prompt needs no end."""

    @classmethod
    def spelt(cls, opening: str, closing: str) -> "Markers":
        return cls(re.escape(opening.strip("# ")), re.escape(closing.strip("# ")))


OURS = Markers("BEGIN SOLUTION", "END SOLUTION")
HIDDEN_TESTS = Markers("BEGIN HIDDEN TESTS", "END HIDDEN TESTS")
USUAL = Markers(
    r"(BEGIN|START)( OF)?( YOUR)? (SOLUTION|CODE)|YOUR CODE HERE|=== *YOUR CODE|^\s*#+ *SOLUTION\s*$",
    r"END( OF)?( YOUR)? (SOLUTION|CODE)",
    is_strict=False,
)
INLINE = re.compile(r"(?m)^( *)(?![ #])([\w, .\[\]'\"]+ = |return )?.*# ?SOLUTION( NO PROMPT)? *$")
RULE = re.compile(r"\s*# *=+\s*")
TEMPLATE = re.compile(r"\s*#+ *TEMPLATE\s*$")


def regions(lines: list[str], markers: Markers, in_prose: bool = False) -> Iterator[range]:
    """The positions of each region's lines, with its two markers."""
    start: int | None = None
    banner: int | None = None
    for at, line in enumerate(lines):
        is_a_remark = in_prose or line.lstrip().startswith("#")
        if start is not None and not is_a_remark and _is_past_a_prompt(lines[start], line, markers):
            yield range(start, at)
            start = None
        is_a_closing_rule = start is not None and "=== YOUR CODE" in lines[start] and RULE.fullmatch(line)
        if is_a_closing_rule or (is_a_remark and re.search(markers.closing, line)):
            if start is None and markers.is_strict:
                raise MarkerError(at + 1, f"`{line.strip()}` has no partner, or is not alone on its line.")
            if (first := banner if start is None else start) is not None:
                yield range(first, at + 1)
            start = banner = None
        elif is_a_remark and re.search(markers.opening, line):
            if start is not None and markers.is_strict:
                break
            start = at if start is None else start
        elif is_a_remark and ("TODO" in line or banner == at - 1):
            banner = at
    if start is not None:
        yield _unclosed(lines, start, markers)


def _unclosed(lines: list[str], start: int, markers: Markers) -> range:
    if not _is_a_prompt(lines[start], markers):
        raise MarkerError(start + 1, f"`{lines[start].strip()}` has no partner, or is not alone on its line.")
    return range(start, len(lines))


def without_regions(text: str, markers: Markers, in_prose: bool = False, instead: str | None = None) -> str:
    lines = text.split("\n")
    for region in reversed(list(regions(lines, markers, in_prose))):
        lines[region.start : region.stop] = [] if instead is None else [instead]
    return "\n".join(lines)


def with_gaps(text: str, markers: Markers, at_the_top: str = STUB) -> str:
    """Each solution gives way to a stub that fits its place. `at_the_top` is the stub outside any definition.

    A line that ends in `# SOLUTION` is one too.
    """
    lines = text.split("\n")
    gaps = [(region, list(_gap(lines, region, at_the_top))) for region in regions(lines, markers)]
    for region, gap in reversed(gaps):
        lines[region.start : region.stop] = gap
    return INLINE.sub(lambda line: "" if line[3] else f"{line[1]}{line[2] or ''}...", "\n".join(lines))


def _gap(lines: list[str], region: range, at_the_top: str) -> Iterator[str]:
    """Markers that speak to the student stay. A commented template is the stub."""
    opening, inside = lines[region.start], lines[region.start + 1 : region.stop]
    code = [at for at in region if lines[at].strip() and not lines[at].lstrip().startswith("#")]
    indent = _indent(lines[code[0]] if code else opening)
    template = next((inside[at + 1 : -1] for at, line in enumerate(inside) if TEMPLATE.match(line)), None)
    if template is not None:
        yield from (re.sub("# ?", "", line, count=1) for line in template)
        return
    if "NO PROMPT" in opening:
        return
    yield indent + PROMPT if "SOLUTION" in opening else opening
    stub = _stub_at(lines, region, code[0] if code else region.start, at_the_top)
    if stub and _parses([*lines[: region.start], indent + stub, *lines[region.stop :]]):
        yield indent + stub
    if "SOLUTION" not in opening + lines[region[-1]] and re.search(USUAL.closing, lines[region[-1]]):
        yield lines[region[-1]]


def _stub_at(lines: list[str], region: range, first: int, at_the_top: str) -> str:
    statements = (each for each in cell_statements("\n".join(lines)) if not isinstance(each, Unparsed))
    definitions = (it for each in statements for it in ast.walk(each) if isinstance(it, ast.FunctionDef | ast.ClassDef))
    around = [each for each in definitions if each.lineno <= region.start and first < (each.end_lineno or 0)]
    if not around:
        return STUB if _indent(lines[first]) else at_the_top
    return STUB if isinstance(around[-1], ast.FunctionDef) else "pass"


def _parses(lines: list[str]) -> bool:
    """A gap may lie inside an expression, where no statement can stand."""
    return not any(isinstance(each, Unparsed) for each in cell_statements("\n".join(lines)))


def _is_a_prompt(line: str, markers: Markers) -> bool:
    needs_no_end = "YOUR CODE HERE" in line or line.strip() == "# SOLUTION"
    return not markers.is_strict and needs_no_end and not re.search("BEGIN|START", line)


def _is_past_a_prompt(opening: str, line: str, markers: Markers) -> bool:
    """With no end, the solution goes on to the end of its block."""
    return _is_a_prompt(opening, markers) and bool(line.strip()) and len(_indent(line)) < len(_indent(opening))


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]
