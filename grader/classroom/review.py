"""Ties each typed mark to the work that it was typed for, so that it never passes to other work unseen."""

from collections.abc import Mapping
from dataclasses import dataclass

from grader.classroom.intake.marks import CONFIRM, MarksRow, RowKey
from grader.classroom.intake.sheets import identity
from grader.classroom.store.register import Register, Sighting, Version


@dataclass(frozen=True)
class Review:
    is_stale: bool = False
    """The work has changed since a mark or an override was typed."""
    is_confirmed: bool = False
    """The instructor has confirmed the work as it now is."""


def review(row: RowKey, typed: MarksRow, now: Version, register: Register) -> Review:
    """A cell that is new was typed for what the last run showed. The register is brought up to date."""
    sightings = register.cells.setdefault(str(row), {})
    shown, cells = _last_shown(row, register) or now, _cells(typed)
    for column, value in cells.items():
        if column not in sightings or sightings[column].value != value:
            sightings[column] = Sighting(value, shown)
    is_confirmed = CONFIRM in cells and sightings[CONFIRM].version.is_same_as(now)
    marked = [column for column in cells if column != CONFIRM]
    for column in cells:
        if is_confirmed or sightings[column].version.is_same_as(now):
            sightings[column] = Sighting(cells[column], now)
    return Review(any(sightings[column].version != now for column in marked), is_confirmed)


def _cells(typed: MarksRow) -> Mapping[str, str]:
    cells = {**typed.marks, "override": typed.override, CONFIRM: typed.confirmation or None}
    return {column: str(value) for column, value in cells.items() if value is not None}


def _last_shown(row: RowKey, register: Register) -> Version | None:
    """For a new hand-in, what a row with its id meant before: a student who had none, or `007` for `7`."""
    if not row.is_member:
        alike = (known for key, known in register.handins.items() if identity(key) == identity(row.id))
        own = register.handins.get(row.id)
        if version := (own and own.version) or next((known.version for known in alike if known.version), None):
            return version
    return register.people.get(row.id)
