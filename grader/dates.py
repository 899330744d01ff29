"""Dates as people and learning platforms write them, in English and French."""

import re
from datetime import UTC, datetime, timedelta, timezone

from grader.submission.names import fold

MONTHS = "jan feb|fev mar apr|avr may|mai jun|juin jul|juil aug|aou sep oct nov dec".split()  # noqa: SIM905
TIME = re.compile(r"(?<![\d:])(\d{1,2}) ?[:h] ?(\d\d)?(?::(\d\d)(?:\.\d+)?)? ?([ap]m)?$")
ZONE = re.compile(r"(?P<clock>.*\d[:h]\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?) ?(?P<zone>\(?(?![ap]m$)[a-z+-].*)")
OFFSET = re.compile(r"(?:z|utc|gmt)? ?(?:(?P<sign>[+-])(?P<hours>[01]?\d)(?::?(?P<minutes>[0-5]\d))?)?")
NUMERIC = re.compile(r"(\d{1,4})[-/.](\d{1,2})[-/.](\d{1,4})")


def parse_date(typed: object) -> datetime:
    """A date alone means the end of that day. A zone is `Z`, `UTC` or an offset."""
    text = " ".join(fold(str(typed)).replace(",", " ").split())
    text = re.sub(r"(?<=\d)t(?=\d)", " ", text)
    zoned = None if TIME.search(text) and not re.search(r"[+-]\d\d:\d\d$", text) else ZONE.fullmatch(text)
    text, zone = (zoned["clock"], _zone(typed, zoned["zone"])) if zoned else (text, None)
    clock = TIME.search(text)
    hour, minute, second = (int(part or 0) for part in clock.groups()[:3]) if clock else (23, 59, 59)
    if clock and clock[4]:
        hour = hour % 12 + 12 * (clock[4] == "pm")
    date = re.sub(r" (a|at)$", "", text[: clock.start()].strip() if clock else text)
    try:
        return datetime(*_date(date), hour, minute, second, tzinfo=zone)
    except ValueError as error:
        problem = (
            "does not say which is the day, the month and the year"
            if isinstance(error, _UnclearError)
            else "is not a date"
        )
        raise ValueError(f"`{typed}` {problem}. Write it like 2026-10-06 23:59") from None


def _zone(typed: object, text: str) -> timezone:
    if not (offset := OFFSET.fullmatch(text.strip("()"))):
        raise ValueError(
            f"the time zone in `{typed}` is not understood. Write it as an offset: 2026-10-06 23:59 -04:00"
        )
    if not offset["sign"]:
        return UTC
    span = timedelta(hours=int(offset["hours"]), minutes=int(offset["minutes"] or 0))
    return timezone(-span if offset["sign"] == "-" else span)


def between(start: datetime, end: datetime) -> timedelta:
    """Dates with no zone are all in the same one, but nothing says which."""
    if (start.tzinfo is None) != (end.tzinfo is None):
        zoned, bare = (start, end) if start.tzinfo else (end, start)
        raise ValueError(f"`{zoned}` has a time zone and `{bare}` has none. Give both a zone, or neither")
    return end - start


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
