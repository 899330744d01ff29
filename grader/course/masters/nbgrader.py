"""A notebook with comment markers, and with nbgrader's metadata where it has any."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from grader.course.markers import (
    HIDDEN_TESTS,
    PROMPT,
    STUB,
    MarkerError,
    Markers,
    regions,
    with_gaps,
    without_regions,
)
from grader.course.masters.cells import YOUR_ANSWER, MasterCell, RawCell, is_code, text_of

MARK_SCHEME = Markers("BEGIN MARK SCHEME", "END MARK SCHEME")
IN_PROSE = Markers(r"BEGIN SOLUTION|^# SOLUTION\s*$", "END SOLUTION")
LABELLED_ANSWER = re.compile(r"(?ims)^[#*_> ]*(solution|answer|réponse|corrigé)[*_ ]*[:.][*_]*\s.*")
"""It runs to the end of its cell."""


def read(cells: Sequence[RawCell], markers: Markers) -> Iterator[MasterCell]:
    for number, raw in enumerate(cells, start=1):
        try:
            yield _read(number, raw, markers)
        except MarkerError as error:
            raise MarkerError(f"cell {number}, line {error.args[0]}", error.args[1]) from error


def _read(number: int, raw: RawCell, markers: Markers) -> MasterCell:
    roles = raw.get("metadata", {}).get("nbgrader", {})
    is_answer, is_graded, is_task = (bool(roles.get(each)) for each in ("solution", "grade", "task"))
    points = Fraction(str(roles.get("points") or 0)) if is_graded or is_task else None
    text, is_written = text_of(raw), is_task or (is_answer and is_graded)
    cell = MasterCell(number, raw, text, is_written=is_written, points=points, name=str(roles.get("grade_id", "")))
    if not is_code(raw):
        question = without_regions(text, MARK_SCHEME, in_prose=True)
        prose = without_regions(question, markers if markers.is_strict else IN_PROSE, True, YOUR_ANSWER)
        if prose == question and not roles:
            prose = LABELLED_ANSWER.sub(YOUR_ANSWER, prose)
        if prose != question and not roles:
            cell = replace(cell, is_written=True)
        return replace(cell, starter=YOUR_ANSWER if is_answer and prose == text else prose)
    hidden = frozenset(at + 1 for region in regions(text.split("\n"), HIDDEN_TESTS) for at in region)
    shown = without_regions(text, HIDDEN_TESTS)
    starter = with_gaps(shown, markers)
    if is_answer and starter == shown and not _only_prepares(shown):
        starter = f"{PROMPT}\n{STUB}"
    is_test = (is_graded and not is_answer) or bool(hidden)
    return replace(cell, starter=starter, is_test=is_test, hidden_lines=hidden)


def _only_prepares(code: str) -> bool:
    """Imports and constants are no solution, whatever the metadata says, and the cells below need them."""
    lines = (line.partition("#")[0].strip() for line in code.split("\n"))
    has_imports = "import " in code
    return has_imports and all(not it or it.startswith(("import ", "from ", "%")) or _is_a_constant(it) for it in lines)


def _is_a_constant(line: str) -> bool:
    return line.partition("=")[0].strip().isupper() and "(" not in line
