"""Dates as people and learning platforms write them, in English and French."""

import re
from datetime import datetime

from grader.submission.names import fold

MONTHS = "jan feb|fev mar apr|avr may|mai jun|juin jul|juil aug|aou sep oct nov dec".split()  # noqa: SIM905
TIME = re.compile(r"(?<![\d:])(\d{1,2}) ?[:h] ?(\d\d)?(?::(\d\d)(?:\.\d+)?)? ?([ap]m)?$")
NUMERIC = re.compile(r"(\d{1,4})[-/.](\d{1,2})[-/.](\d{1,4})")


def parse_moment(typed: object) -> datetime:
    """A date alone means the end of that day. There is no zone: all dates are read in the same one."""
    text = " ".join(fold(str(typed)).replace(",", " ").split())
    text = re.sub(r"(?<=\d)t(?=\d)", " ", text)
    clock = TIME.search(text)
    hour, minute, second = (int(part or 0) for part in clock.groups()[:3]) if clock else (23, 59, 59)
    if clock and clock[4]:
        hour = hour % 12 + 12 * (clock[4] == "pm")
    date = re.sub(r" (a|at)$", "", text[: clock.start()].strip() if clock else text)
    try:
        return datetime(*_date(date), hour, minute, second)
    except ValueError as error:
        problem = (
            "does not say which is the day, the month and the year"
            if isinstance(error, _UnclearError)
            else "is not a date"
        )
        raise ValueError(f"`{typed}` {problem}. Write it like 2026-10-06 23:59") from None


class _UnclearError(ValueError):
    pass


def _date(text: str) -> tuple[int, int, int]:
    if numeric := NUMERIC.fullmatch(text):
        first, second, last = map(int, numeric.groups())
        if first > 1000:
            return first, second, last
        if last < 1000 or (first != second and max(first, second) <= 12):
            raise _UnclearError
        return last, min(first, second), max(first, second)
    # The month is the last word, since `mardi` starts like `mars`.
    word = "".join(re.findall(r"(?<!\d)\b[a-z]{3,}", text)[-1:])
    (month,) = (number for number, starts in enumerate(MONTHS, 1) if re.match(starts, word))
    day, year = sorted(map(int, re.findall(r"\d+", text)))
    if year < 1000:
        raise _UnclearError
    return year, month, day
