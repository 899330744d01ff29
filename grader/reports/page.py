"""The HTML report: one file, with no script and no outside request."""

import re
from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup, escape

from grader import __version__
from grader.cache import cache_folder
from grader.reports import charts, fixes, words
from grader.reports.code import highlighted, lines_of_definition
from grader.results import Location, Result
from grader.text import Language, translator

CODE = re.compile(r"`([^`]+)`")


def render_report(result: Result) -> str:
    return environment(result.language).get_template("report.html").render(result=result)


@cache
def environment(language: Language, *packages: str) -> jinja2.Environment:
    """`packages` have templates too, which build on these."""
    translate = translator(language)
    compiled = cache_folder(f"templates-{__version__}-{jinja2.__version__}")
    pages = jinja2.Environment(
        bytecode_cache=jinja2.FileSystemBytecodeCache(str(compiled)) if compiled else None,
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(name) for name in (*packages, "grader.reports")]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        finalize=_finalize,
    )
    pages.filters.update(prose=prose, number=translate.number)
    pages.globals.update(
        _=translate.gettext,
        translate=translate,
        words=words,
        charts=charts,
        fixes=fixes,
        marked_code=_marked_code,
        source_lines=lines_of_definition,
        points=lambda scored: words.points(scored.score, scored.max_score, translate),
    )
    return pages


def prose(text: str) -> Markup:
    """Escaped, with what lies between backticks set as code."""
    return Markup(CODE.sub(r"<code>\1</code>", str(escape(words.printable(text)))))


def _finalize(value: Any) -> Any:
    return words.printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _marked_code(place: Location) -> Markup:
    """One line, with the part at fault underlined."""
    if place.span is None:
        return highlighted(place.code)
    start, end = place.span
    before, inside, after = map(highlighted, (place.code[:start], place.code[start:end], place.code[end:]))
    return Markup(f"{before}<u>{inside}</u>{after}")
