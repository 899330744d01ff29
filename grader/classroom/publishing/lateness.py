"""How late a hand-in is."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from fractions import Fraction

from grader.classroom.intake.download import Entry
from grader.classroom.intake.marks import MarksRow
from grader.classroom.intake.roster import Person
from grader.course.dates import between
from grader.errors import GraderError

MINUTE, HOUR, DAY = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)


def days_late(entry: Entry, members: Sequence[Person], deadline: datetime | None, typed: MarksRow) -> Fraction | None:
    """After any extension. None if it is marked late, and nothing says by how much."""
    uploaders = [each for each in members if each.own_entry is entry and (each.submitted or each.late_by)]
    try:
        return _days_late(entry, uploaders or members, deadline, typed)
    except ValueError as error:
        raise GraderError(f"The lateness of {entry.name} cannot be worked out: {error}.") from error


def _days_late(entry: Entry, members: Sequence[Person], deadline: datetime | None, typed: MarksRow) -> Fraction | None:
    late, extension = typed.days_late, typed.extension
    if isinstance(extension, datetime):
        spans = [between(extension, each.submitted) for each in members if each.submitted]
        if spans and late is None:
            return _days(min(spans))
        extension = _days(between(deadline or extension, extension))
    if late is None:
        spans = [span for each in members if (span := _delay(each, deadline)) is not None]
        late = _days(min(spans)) if spans else None
    if late is None:
        return None if entry.is_late else Fraction(0)
    return max(late - extension, Fraction(0))


def _delay(person: Person, deadline: datetime | None) -> timedelta | None:
    """Moodle's status knows of exceptions, but keeps only its two largest units. The dates may supply the rest."""
    stated, due = person.late_by, person.due or deadline
    if stated == timedelta() or not (person.submitted and due):
        return stated
    by_dates = between(due, person.submitted)
    if stated is None:
        return by_dates
    dropped = DAY if stated >= 365 * DAY else HOUR if stated >= DAY else MINUTE
    return by_dates if stated < by_dates <= stated + dropped else stated


def _days(span: timedelta) -> Fraction:
    return Fraction(max(int(span.total_seconds()), 0), 86400)
