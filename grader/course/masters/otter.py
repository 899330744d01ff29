"""A notebook that was written for otter-grader's `assign`."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

import yaml

from grader.course.markers import OURS, MarkerError, Markers, with_gaps, without_regions
from grader.course.masters.cells import YOUR_ANSWER, MasterCell, RawCell, is_code, text_of

BOUNDARY = re.compile(
    r"\s*(?:```otter\s*)?#+ *(?:(BEGIN|END) (QUESTION|PROMPT|SOLUTION|TESTS)|ASSIGNMENT CONFIG)", re.I
)
TEST_CONFIG = re.compile(r"""(?s)\A\s*(?:\"{3}|'{3}) *# BEGIN TEST CONFIG(.*?)(?:\"{3}|'{3});? *# END TEST CONFIG""")
VANISHING = re.compile(r"(?m)^.*# ?(BEGIN PROMPT|END PROMPT|SEED|IGNORE) *(\n|\Z)")
IGNORED = Markers("BEGIN IGNORE", "END IGNORE")


def is_for_otter(cells: Sequence[RawCell]) -> bool:
    return any((found := _boundary(cell)) and (found[2] or "").upper() == "QUESTION" for cell in cells)


@dataclass
class _Question:
    config: dict[str, Any]
    cells: list[MasterCell] = field(default_factory=list)
    has_a_prompt: bool = False

    def with_points(self) -> Iterator[MasterCell]:
        """The last cell of a manual question stands for its answer."""
        name, tests = str(self.config.get("name", "")), [each for each in self.cells if each.is_test]
        points = dict(zip((each.number for each in tests), self._points_of(tests), strict=True))
        for cell in self.cells:
            yield replace(cell, name=name, points=points.get(cell.number))
        if self.config.get("manual"):
            worth = Fraction(0) if tests else Fraction(str(self.config.get("points", 1)))
            yield MasterCell(self.cells[-1].number, {}, None, is_written=True, points=worth, name=name)

    def _points_of(self, tests: list[MasterCell]) -> list[Fraction]:
        """Tests with no points of their own share what is left."""
        total = self.config.get("points")
        if isinstance(total, list) and len(total) == len(tests):
            return [Fraction(str(each)) for each in total]
        given, unset = sum(each.points or 0 for each in tests), sum(each.points is None for each in tests)
        if isinstance(total, dict):
            total = total.get("each", 1) * len(tests)
        left = Fraction(str(total)) - given if isinstance(total, int | float) else Fraction(not given)
        return [max(left, Fraction(0)) / unset if each.points is None else each.points for each in tests]


def read(cells: Sequence[RawCell]) -> Iterator[MasterCell]:
    question, block = None, ""
    for number, raw in enumerate(cells, start=1):
        found = _boundary(raw)
        word, kind = ((found[1] or "").upper(), (found[2] or "").upper()) if found else ("", "")
        if kind == "QUESTION" and (word == "BEGIN") == (question is not None):
            raise MarkerError(f"cell {number}", f"`# {word} QUESTION` has no partner.")
        if found and kind == "QUESTION" and word == "BEGIN":
            question = _Question(_config(text_of(raw)[found.end() :].strip("`\n"), number))
        block = (kind if word == "BEGIN" else "") if found else block
        cell = MasterCell(number, raw, None) if found else _inside(number, raw, block, question)
        if question is None:
            yield cell
            continue
        question.cells.append(cell)
        question.has_a_prompt |= block == "PROMPT"
        if (word, kind) == ("END", "QUESTION"):
            yield from question.with_points()
            question = None
    if question:
        raise MarkerError(f"cell {question.cells[0].number}", "`# BEGIN QUESTION` has no partner.")


def _boundary(cell: RawCell) -> re.Match[str] | None:
    text = text_of(cell)
    is_fenced = cell["cell_type"] == "markdown" and text.lstrip().startswith("```otter")
    return BOUNDARY.match(text) if cell["cell_type"] == "raw" or is_fenced else None


def _config(text: str, number: int) -> dict[str, Any]:
    try:
        return dict(yaml.safe_load(text) or {})
    except (yaml.YAMLError, TypeError, ValueError) as error:
        raise MarkerError(f"cell {number}", "its settings are not YAML.") from error


def _inside(number: int, raw: RawCell, block: str, question: _Question | None) -> MasterCell:
    text = text_of(raw)
    if re.match(r"\s*#+ ?IGNORE\b", text):
        return MasterCell(number, raw, None)
    if block == "TESTS":
        return _test(number, raw) if is_code(raw) else MasterCell(number, raw, None)
    if is_code(raw):
        return MasterCell(number, raw, _without_solutions(text))
    if block != "SOLUTION" or "otter_include" in raw.get("metadata", {}).get("tags", ()):
        return MasterCell(number, raw, text)
    is_asked = question is not None and (question.has_a_prompt or question.cells[-1].starter == YOUR_ANSWER)
    return MasterCell(number, raw, None if is_asked else YOUR_ANSWER)


def _without_solutions(code: str) -> str:
    """In any cell, so that a solution outside its block does not go out."""
    gapped = with_gaps(without_regions(code, IGNORED), OURS, at_the_top="...")
    return VANISHING.sub("", gapped)


def _test(number: int, raw: RawCell) -> MasterCell:
    """Its saved output is what it must show, unless it is a function to call."""
    text = text_of(raw)
    config = _config(found[1], number) if (found := TEST_CONFIG.match(text)) else {}
    is_hidden = config.get("hidden", bool(re.match(r"\s*#.*\bhidden\b", text, re.I)))
    outputs = (each.get("text") or each.get("data", {}).get("text/plain", "") for each in raw.get("outputs", ()))
    shown = "\n".join("".join(each).rstrip("\n") for each in outputs)
    return MasterCell(
        number,
        raw,
        None,
        is_test=True,
        hidden_lines=frozenset(range(1, text.count("\n") + 2) if is_hidden else ()),
        expected=shown or (None if _only_asserts(text) else "True"),
        points=Fraction(str(config["points"])) if config.get("points") is not None else None,
    )


def _only_asserts(code: str) -> bool:
    """A test that was saved with no output, and ends in a condition, must find it true."""
    try:
        body = ast.parse(code).body
    except SyntaxError:
        return True
    return "assert" in code or not (body and isinstance(body[-1], ast.Expr))
