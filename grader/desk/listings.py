"""Which lines of a hand-in the desk lists."""

from collections.abc import Collection, Iterator

from grader.reports.code import CodeLine, marked_in, numbered
from grader.results import Excerpt, Location, Result, UnitResult
from grader.submission.source import Source

CONTEXT = 3
"""How many lines are shown around a marked one that lies outside its unit."""


def lines_of(source: Source, marked: Collection[Location] = ()) -> Iterator[CodeLine]:
    """Of a module, or of a notebook's code cells."""
    for cell in source.parsed.cells.values():
        yield from numbered(Excerpt(Location(source.path, 1, cell.number), cell.text.rstrip("\n")), marked)


def lines_of_unit(unit: UnitResult, sources: Collection[Source]) -> list[CodeLine]:
    """Its definition, and the marked lines of its helpers."""
    marked, shown = marked_in([unit]), set[tuple[str, int | None, int]]()
    if unit.source:
        shown.update((unit.source.start.file, unit.source.start.cell, line) for line in unit.source.lines)
    for file, cell, line in {each.position for each in marked} - shown:
        shown.update((file, cell, near) for near in range(line - CONTEXT, line + CONTEXT + 1))
    files = {file for file, _cell, _line in shown}
    lines = (line for source in sources if source.path in files for line in lines_of(source, marked))
    return [line for line in lines if line.place.position in shown]


def most_telling_file(result: Result) -> str | None:
    """The first that has a marked line, or else a unit that fails, or else any unit."""
    by_faults = sorted(result.units, key=lambda unit: not unit.faults)
    places = [*marked_in(result.units), *(unit.source.start for unit in by_faults if unit.source)]
    return places[0].file if places else None
