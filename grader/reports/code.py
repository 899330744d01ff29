"""Code as a report and the desk show it: numbered lines, with those that the grader marked."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from markupsafe import Markup
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer

from grader.reports.fixes import marked_lines
from grader.reports.words import printable
from grader.results import Excerpt, Location, UnitResult

_LEXER, _FORMATTER = PythonLexer(stripnl=False), HtmlFormatter(nowrap=True)


@dataclass(frozen=True)
class CodeLine:
    place: Location
    html: Markup
    is_marked: bool


def highlighted(code: str) -> Markup:
    return Markup(highlight(printable(code), _LEXER, _FORMATTER).removesuffix("\n"))


def lines_of_definition(unit: UnitResult) -> list[CodeLine]:
    return list(numbered(unit.source, marked_in([unit]))) if unit.source else []


def marked_in(units: Collection[UnitResult]) -> list[Location]:
    checks = (check for unit in units for check in unit.faults if check.status != "blocked")
    return [place for check in checks for place in marked_lines(check)]


def numbered(excerpt: Excerpt, marked: Collection[Location]) -> Iterator[CodeLine]:
    positions, start = {each.position for each in marked}, excerpt.start
    for number, code, html in zip(
        excerpt.lines, excerpt.text.split("\n"), highlighted(excerpt.text).split("\n"), strict=False
    ):
        place = Location(start.file, number, start.cell, code)
        yield CodeLine(place, Markup(html), place.position in positions)
