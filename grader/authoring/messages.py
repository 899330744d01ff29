"""Finds what students will read, and what a catalogue lacks of it."""

import ast
import string
from collections.abc import Iterable, Iterator
from pathlib import Path

import polib

from grader.course.course import LoadedAssignment
from grader.text import LANGUAGES, Language, Translator


def marked_in(paths: Iterable[Path]) -> Iterator[str]:
    """The literals that Python files pass to `_`."""
    for path in paths:
        for node in ast.walk(ast.parse(path.read_bytes())):
            match node:
                case ast.Call(func=ast.Name(id="_"), args=[ast.Constant(value=str(message))]):
                    yield message


def messages_of(loaded: LoadedAssignment) -> list[str]:
    units, checks = loaded.assignment.units.values(), loaded.assignment.checks.values()
    modules = [*loaded.folder.parent.glob("*.py"), *loaded.folder.rglob("*.py")]
    messages = [
        loaded.assignment.title,
        *(each.title for each in (*units, *checks)),  # type: ignore[attr-defined]
        *(label for check in checks for label in check.type.labels),
        *(variant.hint for variant in loaded.variants),
        *marked_in(sorted(modules)),
    ]
    return list(dict.fromkeys(getattr(message, "template", message) for message in messages))


def untranslated(messages: Iterable[str], translate: Translator) -> list[str]:
    """Messages that are absent, or whose translation has other placeholders."""
    known = translate.catalogue
    return [each for each in messages if each not in known or _fields(each) != _fields(known[each])]


def missing_translations(loaded: LoadedAssignment) -> Iterator[tuple[Path, str]]:
    """For each catalogue that the assignment has, the entries to add. One with none is in one language."""
    language: Language
    for language in LANGUAGES:
        if (path := loaded.folder / f"{language}.po").exists():
            missing = untranslated(messages_of(loaded), Translator(language, loaded.catalogues))
            if missing:
                yield path, "\n".join(str(polib.POEntry(msgid=message)) for message in missing)


def _fields(message: str) -> set[str | None]:
    try:
        return {field for _text, field, _format, _conversion in string.Formatter().parse(message)} - {None}
    except ValueError:  # a lone brace, in a title or a hint
        return set()
