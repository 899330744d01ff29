"""Reads a YAML file that a person typed, and blames each mistake on its line."""

import difflib
import re
import typing
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, TypeAdapter, ValidationError
from yaml._yaml import CParser
from yaml.composer import Composer
from yaml.resolver import BaseResolver

from grader.errors import AuthoringError

T = TypeVar("T")
KeyPath = tuple[str | int, ...]
Entry = tuple[yaml.Node, yaml.Node]
DECIMALS = re.compile(r"\d\S*( %)?")
MAX_BYTES = 1 << 20
MAX_NODES = 50_000
MAX_DEPTH = 20


class _Loader(Composer, CParser, BaseResolver):
    """libyaml's parser, which is ten times as fast, under Python's composer, which deep nesting cannot crash."""

    def __init__(self, text: bytes) -> None:
        CParser.__init__(self, text)
        Composer.__init__(self)
        BaseResolver.__init__(self)


class YamlFile:
    """Every scalar is read as text, so that YAML never guesses: `1e-4` and `no` mean what their key needs.

    Keys are read without regard to letter case, except beneath those in `verbatim`.
    """

    def __init__(self, path: Path, verbatim: Iterable[str] = ()) -> None:
        self.path, self._verbatim = path, set(verbatim)
        self._lines: dict[KeyPath, int] = {}
        try:
            if path.stat().st_size > MAX_BYTES:
                raise AuthoringError(f"{path}: the file is larger than {MAX_BYTES >> 20} MB.")
            root = _Loader(path.read_bytes()).get_single_node()
        except OSError as error:
            raise AuthoringError(f"{path}: {error.strerror}.") from error
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            advice = "Indent with spaces, and put text that holds `: ` in quotes."
            raise AuthoringError(f"{path}:{line}: this is not valid YAML ({error.problem}). {advice}") from error
        except (yaml.YAMLError, RecursionError) as error:
            raise AuthoringError(f"{path}: this cannot be read as YAML text. Save it as UTF-8.") from error
        self._data = {} if root is None else self._plain(root, ())

    def parse(self, shape: type[T]) -> T:
        try:
            return TypeAdapter(shape).validate_python(self._data)
        except ValidationError as invalid:
            # A misspelt key is also a missing one, and the misspelling is the better message.
            error = min(invalid.errors(), key=lambda each: each["type"] != "extra_forbidden")
        place = error["loc"]
        if error["type"] == "extra_forbidden":
            raise self.unknown(place, "key", str(place[-1]), _keys_at(shape, place[:-1]))
        if error["type"] == "missing":
            raise self.error(place[:-1], f"`{place[-1]}` is missing. Add it, with a value.")
        message = error["msg"].removeprefix("Value error, ")
        if error["type"] in ("model_type", "dict_type"):
            keys = _keys_at(shape, place) if error["type"] == "model_type" else []
            message = "this should be indented `key: value` lines, with a space after each colon"
            message += f". The keys are: {', '.join(keys)}" if keys else ""
        raise self.error(place, f"{message[0].lower()}{message[1:]}.")

    def line(self, place: KeyPath) -> int:
        return next((self._lines[place[:n]] for n in range(len(place), 0, -1) if place[:n] in self._lines), 1)

    def error(self, place: KeyPath, message: str) -> AuthoringError:
        where = ".".join(part for part in place if isinstance(part, str))
        return AuthoringError(f"{self.path}:{self.line(place)}: {where + ': ' if where else ''}{message}")

    def unknown(self, place: KeyPath, what: str, name: str, known: Iterable[str]) -> AuthoringError:
        return self.error(place, f"unknown {what} `{name}`. {suggestion(name, known)}")

    def _plain(self, node: yaml.Node, place: KeyPath) -> Any:
        if len(self._lines) > MAX_NODES or len(place) > MAX_DEPTH:
            raise AuthoringError(
                f"{self.path}: the file is too deeply nested, or too long once its anchors are expanded."
            )
        if isinstance(node, yaml.ScalarNode):
            return node.value
        if isinstance(node, yaml.SequenceNode):
            self._lines.update({(*place, n): item.start_mark.line + 1 for n, item in enumerate(node.value)})
            return [self._plain(item, (*place, n)) for n, item in enumerate(node.value)]
        mapping = {}
        is_verbatim = bool(place) and place[-1] in self._verbatim
        for key_node, value in _with_decimal_commas(node.value):
            key = str(key_node.value) if is_verbatim else str(key_node.value).strip().lower()
            first = self._lines.get((*place, key))
            self._lines[*place, key] = key_node.start_mark.line + 1
            if first:
                raise self.error((*place, key), f"this key is already on line {first}. Keep one of the two.")
            if not _is_absent(value):  # `key:` with nothing after it is as if absent
                mapping[key] = self._plain(value, (*place, key))
        return mapping


def _is_absent(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and node.value == "" and not node.style


def _with_decimal_commas(entries: list[Entry]) -> list[Entry]:
    """To YAML, `{points: 0,5}` is worth 0, and has a second key `5` with no value."""
    joined: list[Entry] = []
    for key, value in entries:
        is_a_bare_number = _is_absent(value) and DECIMALS.fullmatch(str(key.value))
        if is_a_bare_number and joined and isinstance(before := joined[-1][1], yaml.ScalarNode):
            joined[-1] = joined[-1][0], yaml.ScalarNode(before.tag, f"{before.value},{key.value}")
        else:
            joined.append((key, value))
    return joined


def suggestion(name: str, known: Iterable[str]) -> str:
    choices = sorted(known)
    if close := difflib.get_close_matches(name, choices, 1):
        return f"Did you mean `{close[0]}`?"
    return f"Use one of: {', '.join(choices)}." if choices else "There is none to choose from."


def _keys_at(shape: Any, place: KeyPath) -> list[str]:
    for part in place:
        is_model = isinstance(shape, type) and issubclass(shape, BaseModel)
        shape = shape.model_fields[part].annotation if is_model else typing.get_args(shape)[-1]
        while typing.get_origin(shape) is typing.Annotated or type(None) in typing.get_args(shape):
            shape = typing.get_args(shape)[0]
    return list(shape.model_fields)
