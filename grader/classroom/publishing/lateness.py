"""How late a hand-in is."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from fractions import Fraction

from grader.classroom.intake.roster import Person
from grader.classroom.store.decisions import Decided
from grader.classroom.store.graded import HandIn
from grader.dates import between
from grader.errors import GraderError
from grader.rubric import Rubric

MINUTE, HOUR, DAY = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)


def require_comparable_dates(people: Sequence[Person], rubric: Rubric) -> None:
    for person in people:
        try:
            _delay(person, rubric.late.deadline if rubric.late else None)
        except ValueError as error:
            raise GraderError(f"The lateness of {person.name} cannot be worked out: {error}.") from error


def days_late(handin: HandIn, members: Sequence[Person], rubric: Rubric, decided: Decided) -> Fraction | None:
    """After any extension. None if it is marked late and nothing says by how much, or if its dates do not compare."""
    uploaders = [each for each in members if each.upload == handin.id and (each.submitted or each.late_by)]
    try:
        late = _days_late(uploaders or members, rubric.late.deadline if rubric.late else None, decided)
    except ValueError:
        return None
    return Fraction(0) if late is None and not handin.is_late else late


def _days_late(members: Sequence[Person], deadline: datetime | None, decided: Decided) -> Fraction | None:
    late, extension = decided.days_late, decided.extension
    if isinstance(extension, datetime):
        spans = [between(extension, each.submitted) for each in members if each.submitted and late is None]
        if spans:
            return _days(min(spans))
        extension = _days(between(deadline or extension, extension))
    if late is None:
        spans = [span for each in members if (span := _delay(each, deadline)) is not None]
        late = _days(min(spans)) if spans else None
    return None if late is None else max(late - extension, Fraction(0))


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
