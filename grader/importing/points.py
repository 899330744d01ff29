"""The points of a master that has no metadata, from headings such as "Problem 2 (5 points)"."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from grader.course.masters.cells import MasterCell, is_code, text_of
from grader.importing.answers import Answer
from grader.importing.master import Master

POINTS = re.compile(r"(?im)^(?:#|\*\*).*?[(\[]\s*(\d+(?:[.,]\d+)?)\s*(?:points?|pts?|marks?)\.?\s*[)\]]")


def points_in_headings(master: Master, answers: Sequence[Answer]) -> Iterator[tuple[Fraction, list[Answer]]]:
    """A section's points are shared among its answers. It gives the written ones their share as it goes."""
    for path in (each for each in master.solved if each in master.cells):
        cells, parsed = master.cells[path], master.tree.own[path].parsed.cells
        headings = [(cell.number, points) for cell in cells if (points := _points_in(cell))]
        for (start, points), (stop, _next) in pairwise([*headings, (len(cells) + 1, Fraction(0))]):
            own = [
                it for it in answers if it.path == path and start <= (parsed[it.statement.origin].number or 0) < stop
            ]
            written = [
                at for at, it in enumerate(cells) if it.is_written and it.points is None and start <= it.number < stop
            ]
            share = points / (len(own) + len(written) or 1)
            for at in written:
                cells[at] = replace(cells[at], points=share)
            yield from ((share, [each]) for each in own)


def _points_in(cell: MasterCell) -> Fraction | None:
    found = POINTS.findall(text_of(cell.raw)) if cell.raw and not is_code(cell.raw) else []
    return Fraction(found[-1].replace(",", ".")) if found else None
