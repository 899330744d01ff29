"""Messages that are written once, in English, and translated when a result is made."""

import dataclasses
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, Literal, Self, TypeVar, get_args

T = TypeVar("T")
Language = Literal["en", "fr"]
LANGUAGES: tuple[Language, ...] = get_args(Language)
LOCALE = Path(__file__).with_name("locale")


class Text(str):
    """A formatted message that remembers its template. Backticks mark code."""

    template: str
    values: dict[str, Any]

    def __new__(cls, template: str, /, **values: Any) -> Self:
        text = super().__new__(cls, template.format(**values) if values else template)
        text.template, text.values = template, values
        return text


_ = Text


def joined(parts: Iterable[str], separator: str = " ") -> Text:
    """Join messages so that each can still be translated."""
    values = {f"part{index}": part for index, part in enumerate(parts)}
    return Text(separator.join(f"{{{name}}}" for name in values), **values)


class Translator:
    """Looks messages up in gettext catalogues: the engine's, then `<language>.po` in each folder given."""

    def __init__(self, language: Language, folders: Iterable[Path] = ()) -> None:
        self.language = language
        self.catalogue: dict[str, str] = {}
        for folder in (LOCALE, *folders):
            if (path := folder / f"{language}.po").is_file():
                import polib

                entries = polib.pofile(str(path), encoding="utf-8").translated_entries()
                self.catalogue.update((entry.msgid, entry.msgstr) for entry in entries)

    def gettext(self, template: str, /, **values: Any) -> str:
        translated = self.catalogue.get(template, template)
        return translated.format(**self(values)) if values else translated

    def __call__(self, data: T) -> T:
        """Translate every `Text` in a tree of dataclasses, tuples and dicts."""
        node: Any = data
        if isinstance(node, Text):
            node = self.gettext(node.template, **node.values)
        elif isinstance(node, tuple):
            node = tuple(map(self, node))
        elif isinstance(node, dict):
            node = {key: self(value) for key, value in node.items()}
        elif dataclasses.is_dataclass(node) and not isinstance(node, type):
            node = dataclasses.replace(node, **self(vars(node)))
        return node

    def number(self, value: float) -> str:
        """Write points as the language does: 8.25 or 8,25."""
        digits = f"{value:.2f}".rstrip("0").rstrip(".")
        return digits.replace(".", ",") if self.language == "fr" else digits


@cache
def translator(language: Language) -> Translator:
    """For the engine's own messages."""
    return Translator(language)
