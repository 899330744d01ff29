"""The part of a notebook that lies under a question's heading."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

from markdown_it import MarkdownIt

from grader.classroom.written.notebook import DisplayedCell
from grader.submission.names import fold

AN_ANSWER = re.compile(r"((votre|notre|ma|nos|your|our|my) )?(reponses?|answers?|solutions?)\b")
A_QUESTION = re.compile(r"question ?\d")
MARKUP = re.compile(r"<[^<>]{0,200}>|^[\s#>*_]+")
ENDS_A_LABEL = re.compile(r"$| ?[-–—:.)(*_]")
"""What follows `Question 1` in a label, and not in a sentence that starts with it."""
LOWEST_LEVEL = 6
CELLS_AFTER = 3
WORDS_IN_A_PLACEHOLDER = 10


@dataclass(frozen=True)
class AnswerSection:
    cells: list[DisplayedCell]
    following: list[DisplayedCell]
    """What comes next, under another heading. It may be the rest of the answer."""
    next_heading: str = ""

    @property
    def may_go_on(self) -> bool:
        """A question reads like an answer, so only words under a label such as "Answer:" show that one was given."""
        lines = [line for cell in self.cells for line in cell.text.split("\n")]
        for at, line in enumerate(lines):
            words = plain(MARKUP.sub("", line))
            if (label := AN_ANSWER.match(words)) and ENDS_A_LABEL.match(words, label.end()):
                return len(" ".join([words[label.end() :], *lines[at + 1 :]]).split()) <= WORDS_IN_A_PLACEHOLDER
        return True


@dataclass(frozen=True)
class _Line:
    """A line of Markdown that is not code."""

    cell: int
    """Its cell's position, from 0."""
    number: int
    text: str
    level: int
    """Of a heading, or 0."""

    @property
    def plain(self) -> str:
        return plain(MARKUP.sub("", self.text))

    def starts(self, title: str) -> bool:
        rest = self.plain.removeprefix(title)
        goes_on = re.match(r"[^\W_]|[.,]\d", rest) or (not title[-1].isdigit() and re.match(r" \d", rest))
        return self.plain.startswith(title) and not goes_on and bool(self.level or ENDS_A_LABEL.match(rest))


def plain(text: str) -> str:
    """`Question  1`, `QUESTION 1` and `Question1` are one heading."""
    return re.sub(r"(?<=[a-z])(?=\d)", " ", " ".join(fold(text).split()))


class Outline:
    def __init__(self, cells: Sequence[DisplayedCell], titles: Collection[str]) -> None:
        """`titles` are those of all the questions that the notebook may hold."""
        self._cells = cells
        self._lines = [line for at, cell in enumerate(cells) if cell.kind == "markdown" for line in _lines(at, cell)]
        cleaned = sorted({_title(title) for title in titles} - {""}, key=len, reverse=True)
        self._starts: dict[_Line, str] = {}
        for title in cleaned:
            lines = [line for line in self._lines if line not in self._starts and line.starts(title)]
            # Where a question has a heading, a line in mid-cell that names it is only a mention.
            has_a_heading = any(line.level for line in lines)
            self._starts |= {line: title for line in lines if line.level or not (has_a_heading and line.number)}
        for line in [line for line in self._starts if self._refers_back(line)]:
            del self._starts[line]

    def sections(self, title: str) -> list[AnswerSection]:
        return [self._from(line) for line, its_title in self._starts.items() if its_title == _title(title)]

    def _refers_back(self, line: _Line) -> bool:
        """It names a question that has begun already, in the cell of another's heading."""
        earlier = [each for each in self._starts if (each.cell, each.number) < (line.cell, line.number)]
        has_begun = any(self._starts[each] == self._starts[line] for each in earlier)
        return not line.level and has_begun and any(each.level and each.cell == line.cell for each in earlier)

    def _from(self, start: _Line) -> AnswerSection:
        later = self._lines[self._lines.index(start) + 1 :]
        end = next((line for line in later if self._ends(start, line)), None)
        if end is None or self._is_a_question(end):
            return AnswerSection(self._between(start, end), [])
        next_question = next((line for line in later if self._is_a_question(line)), None)
        following = self._between(end, next_question)[:CELLS_AFTER]
        return AnswerSection(self._between(start, end), following, end.text.strip("# "))

    def _ends(self, start: _Line, line: _Line) -> bool:
        """In the question's own cell, any other heading is the student's."""
        if self._is_a_question(line):
            is_a_part_of_it = line not in self._starts and line.level > start.level > 0 and _is_under(line, start)
            return not is_a_part_of_it
        is_as_high = 0 < line.level <= (start.level or LOWEST_LEVEL)
        return is_as_high and line.cell != start.cell and not AN_ANSWER.match(line.plain)

    def _is_a_question(self, line: _Line) -> bool:
        return line in self._starts or bool(line.level and A_QUESTION.match(line.plain))

    def _between(self, start: _Line, end: _Line | None) -> list[DisplayedCell]:
        cells = list(self._cells[start.cell : end.cell + 1 if end else None])
        if end:
            cells[-1] = replace(cells[-1], text="\n".join(cells[-1].text.split("\n")[: end.number]))
        cells[0] = replace(cells[0], text="\n".join(cells[0].text.split("\n")[start.number :]))
        return [cell for cell in cells if cell.text.strip() or cell.outputs]


def _is_under(line: _Line, start: _Line) -> bool:
    """As `Question 1.2` and `Question 1 b` are under `Question 1`."""
    numbers = (re.findall(r"\d+", each.plain)[:1] for each in (line, start))
    return next(numbers) == next(numbers)


def _title(title: str) -> str:
    return plain(title).strip("#*_:. ")


def _lines(at: int, cell: DisplayedCell) -> Iterator[_Line]:
    code: set[int] = set()
    levels: dict[int, int] = {}
    for token in _parser().parse(cell.text.replace("\r", " ")):
        if token.map and token.type == "fence":
            code.update(range(*token.map))
        elif token.map and token.type == "heading_open" and token.map[1] - token.map[0] <= 2:
            levels[token.map[0]] = int(token.tag[1])
    for number, text in enumerate(cell.text.split("\n")):
        if number not in code and text.strip():
            in_html = re.match(r"\s*<h([1-6])\b", text, re.IGNORECASE)
            yield _Line(at, number, text[:300], int(in_html[1]) if in_html else levels.get(number, 0))


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt().disable("inline")
