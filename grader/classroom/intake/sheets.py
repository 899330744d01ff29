"""Tables as Excel, LibreOffice and learning platforms save them."""

import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from fractions import Fraction
from pathlib import Path
from typing import Any

from grader.errors import GraderError
from grader.submission.names import fold

MAX_BYTES = 50 << 20
MAX_ROWS = 100_000
MAX_TITLE_ROWS = 20
OWN_COLUMN = "#"
"""A heading that starts with this is the instructor's own, and is not read."""
DECIMAL = re.compile(r"\+?(\d{1,6}([.,]\d{0,17})?|[.,]\d{1,17})([eE][-+]?0?\d)?")


def label(text: str) -> str:
    """A heading without case, accents, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", fold(text))


def identity(text: str) -> str:
    """An id as it survives a spreadsheet, which drops leading zeros, and may add decimals or a quote."""
    text = " ".join(unicodedata.normalize("NFC", text).removeprefix("'").split()).casefold()
    number = re.fullmatch(r"(\d+)([.,]0+)?", text)
    return number[1].lstrip("0") or "0" if number else text


def inert(text: str, guard: str = "'") -> str:
    """Text that a spreadsheet will not take for a formula."""
    return guard + text if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r")) else text


def as_one_cell(text: str) -> str:
    """Inert, even for a spreadsheet that splits on semicolons or tabs, and so starts a new cell inside it."""
    return re.sub(r"(?<=[;\t\r\n])(?=[\s\"]*[=+\-@])", "'", inert(text))


def written(score: float | Fraction | None) -> str:
    """With a dot, which every platform reads in every language. No score is a blank, never 0."""
    return "" if score is None else f"{float(score):.2f}".rstrip("0").rstrip(".")


@dataclass
class Sheet:
    path: Path
    rows: list[list[str]]
    header: int
    delimiter: str = ","
    encoding: str = "utf-8"
    byte_order_mark: str = "\ufeff"
    newline: str = "\r\n"

    @property
    def headings(self) -> list[str]:
        return self.rows[self.header]

    def column(self, *names: str) -> int | None:
        """The first of these names that is a heading."""
        labels = ["" if heading.strip().startswith(OWN_COLUMN) else label(heading) for heading in self.headings]
        for name in map(label, names):
            if labels.count(name) > 1:
                raise self.error(self.header, labels.index(name), "this heading is there twice. Keep one.")
            if name in labels:
                return labels.index(name)
        return None

    def body(self) -> Iterator[int]:
        """The rows that hold something, other than the header again."""
        for row in range(self.header + 1, len(self.rows)):
            cells = self.rows[row]
            extra = cells[len(self.headings) :]
            if "".join(cells).strip() and ("".join(extra).strip() or (extra and self.delimiter == ",")):
                problem = "this row is longer than the header. Is a decimal comma or a comment missing its quotes?"
                raise self.error(row, len(self.headings), problem)
            if "".join(cells).strip() and cells != self.headings:
                yield row

    def cell(self, row: int, column: int | None) -> str:
        return self.rows[row][column].strip() if column is not None and column < len(self.rows[row]) else ""

    def number(self, row: int, column: int | None) -> Fraction | None:
        if column is None or not (text := self.cell(row, column)):
            return None
        if not DECIMAL.fullmatch(text := text.removeprefix("'")):
            raise self.error(row, column, f"`{text}` is not a number of 0 or more. Write it like 1.5 or 1,5.")
        return Fraction(text.replace(",", "."))

    def error(self, row: int, column: int, problem: str) -> GraderError:
        from openpyxl.utils import get_column_letter

        heading = f" ({self.cell(self.header, column)})" if self.cell(self.header, column) else ""
        return GraderError(f"{self.path}, row {row + 1}, column {get_column_letter(column + 1)}{heading}: {problem}")

    def as_csv(self) -> bytes:
        text = self.byte_order_mark + write_csv(self.rows, self.delimiter, self.newline)
        return text.encode(self.encoding, "replace")


def write_csv(rows: Iterable[Sequence[str]], delimiter: str = ",", newline: str = "\r\n") -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=newline).writerows(rows)
    return text.getvalue()


def read_sheet(path: Path, keys: Sequence[str]) -> Sheet:
    """The header is the first row with one of the `keys`. The separator is the one that shows the most of it."""
    if path.stat().st_size > MAX_BYTES:
        raise GraderError(f"{path} is larger than {MAX_BYTES >> 20} MB.")
    wanted, found = set(map(label, keys)), []
    for sheet in _worksheets(path) if zipfile.is_zipfile(path) else _readings(path):
        for index, cells in enumerate(sheet.rows[:MAX_TITLE_ROWS]):
            if wanted & set(map(label, cells)):
                sheet.header = index
                found.append(sheet)
                break
    if not found:
        raise GraderError(f"{path} has no column `{keys[0]}`. It should be a CSV or xlsx file with a header row.")
    if len(found) > 1 and zipfile.is_zipfile(path):
        raise GraderError(f"{path} has several sheets with a column `{keys[0]}`. Keep one.")
    return max(found, key=lambda sheet: len(sheet.headings))


def _readings(path: Path) -> Iterator[Sheet]:
    from bs4.dammit import UnicodeDammit

    csv.field_size_limit(MAX_BYTES)  # a cell of Moodle's online text can pass the default
    content = path.read_bytes()
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"])  # Excel's plain CSV is the second
    text, encoding = decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
    mark = "\ufeff" if content != text.encode(encoding, "replace") else ""
    for delimiter in ",;\t":
        try:
            rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))
        except csv.Error:
            continue
        yield Sheet(path, rows, 0, delimiter, encoding, mark, "\r\n" if "\r\n" in text else "\n")


def _worksheets(path: Path) -> Iterator[Sheet]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive, warnings.catch_warnings(action="ignore"):
            if sum(info.file_size for info in archive.infolist()) > 4 * MAX_BYTES:
                raise ValueError("it is too large")
            values, formulas = (
                openpyxl.load_workbook(io.BytesIO(path.read_bytes()), data_only=flag) for flag in (True, False)
            )
    except Exception as error:  # openpyxl raises whatever a malformed part leads to
        raise GraderError(f"{path} cannot be read ({error}). Save it as xlsx or CSV.") from error
    for shown, typed in zip(values.worksheets, formulas.worksheets, strict=True):
        if shown.max_row * shown.max_column > 100 * MAX_ROWS:
            raise GraderError(f"{path} has too many cells. Delete the empty rows and columns that are formatted.")
        pairs = zip(shown.iter_rows(), typed.iter_rows(), strict=True)
        yield Sheet(path, [list(map(_as_text, *pair)) for pair in pairs], 0)


def _as_text(shown: Any, typed: Any) -> str:
    """A formula that was never computed, a percentage and a date come out as text that is no number."""
    value = typed.value if shown.value is None and shown.data_type == "n" else shown.value
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, int | float) and not isinstance(value, bool):
        return f"{100 * value:g}%" if "%" in shown.number_format else f"{value:.15g}"
    return "" if value is None else str(value)
