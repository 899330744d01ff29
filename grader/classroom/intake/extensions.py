"""An extension, as it is typed in the marks sheet or at the desk."""

from datetime import datetime
from fractions import Fraction

from grader.classroom.intake.sheets import DECIMAL
from grader.classroom.store.changes import Value, as_text
from grader.dates import between, parse_date
from grader.text import _

MOST_DAYS = 366


def parse_extension(text: str, deadline: datetime | None) -> Value:
    """A number of days, or the new deadline. Raises ValueError, with the reason."""
    extension: Fraction | datetime
    if not text or DECIMAL.fullmatch(text):
        days = extension = Fraction(text.replace(",", ".") or 0)
    elif deadline is None:
        raise ValueError(_("`{text}` is not a number of days. A date needs `late.deadline` in the rubric.", text=text))
    else:
        try:
            extension = parse_date(text)
            days = Fraction(between(deadline, extension).days)
        except ValueError as error:
            raise ValueError(f"{error}, or give a number of days.") from error
    if not 0 <= days <= MOST_DAYS:
        raise ValueError(_("`{text}` is before the deadline, or more than a year after it.", text=text))
    return Value(text=as_text(extension)) if isinstance(extension, datetime) else Value(extension or None)
