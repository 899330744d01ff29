"""Two hand-ins, with the parts that count as shared marked in each."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from markupsafe import Markup

from grader.classroom.similarity.code import Lines, traits_of_code
from grader.classroom.similarity.profile import read_profile
from grader.classroom.similarity.traits import Trait, traits_of_prose
from grader.classroom.written.kept import read_kept
from grader.classroom.written.store import read_answers
from grader.reports.code import highlighted
from grader.submission.source import Source

CONTEXT = 3
"""How many lines are shown around one that is marked."""

Runs = list[tuple[str, bool]]
"""A text in pieces, each shared or not."""


@dataclass(frozen=True)
class ShownLine:
    number: int
    code: Markup
    anchor: str
    twin: str | None
    """The anchor of the other's line that is most like it."""
    follows_a_gap: bool


@dataclass(frozen=True)
class SharedBlock:
    path: str
    cell: int | None
    lines: list[ShownLine]


@dataclass(frozen=True)
class SideBySide:
    code: tuple[list[SharedBlock], list[SharedBlock]]
    answers: dict[str, tuple[Runs, Runs]]
    mistakes: list[str]


class _Side:
    def __init__(self, state: Path, letter: str) -> None:
        work, self.profile = read_kept(state), read_profile(state)
        self._letter, self._sources = letter, [Source(path, work[path]) for path in self.profile.paths]
        self.traits = traits_of_code(self._sources)
        self.prose = {name: answer.prose for name, answer in read_answers(state).items()}

    def anchor(self, path: str, cell: int | None, number: int) -> str:
        return f"{self._letter}{self.profile.paths.index(path)}-{cell or 0}-{number}"

    def blocks(self, twins: Mapping[str, str]) -> Iterator[SharedBlock]:
        for source in self._sources:
            for cell in source.parsed.cells.values():
                anchors = [self.anchor(source.path, cell.number, at + 1) for at in range(cell.text.count("\n") + 1)]
                marked = [at for at, anchor in enumerate(anchors) if anchor in twins]
                shown = {near for at in marked for near in range(at - CONTEXT, at + CONTEXT + 1)}
                lines = [
                    ShownLine(at + 1, code, anchor, twins.get(anchor), at > 0 and at - 1 not in shown)
                    for at, (code, anchor) in enumerate(zip(highlighted(cell.text).split("\n"), anchors, strict=False))
                    if at in shown
                ]
                if lines:
                    yield SharedBlock(source.path, cell.number, lines)


def side_by_side(first: Path, second: Path, ignored: Collection[Trait]) -> SideBySide:
    one, other, left_out = _Side(first, "a"), _Side(second, "b"), set(ignored)
    shared = (one.traits.keys() & other.traits.keys()) - left_out
    answers = {}
    for name in (name for name in one.prose if name in other.prose):
        texts = one.prose[name], other.prose[name]
        if words := (traits_of_prose(texts[0]).keys() & traits_of_prose(texts[1]).keys()) - left_out:
            answers[name] = _runs(texts[0], words), _runs(texts[1], words)
    mistakes = (
        words for each, words in one.profile.mistakes.items() if each in other.profile.mistakes.keys() - left_out
    )
    code = list(one.blocks(_twins(one, other, shared))), list(other.blocks(_twins(other, one, shared)))
    return SideBySide(code, answers, list(dict.fromkeys(mistakes)))


def _twins(side: _Side, other: _Side, shared: Collection[Trait]) -> dict[str, str]:
    votes: dict[Lines, Counter[Lines]] = defaultdict(Counter)
    for each in sorted(shared):
        for lines in side.traits[each]:
            votes[lines].update(other.traits[each][:10])
    twins = {}
    for lines, counts in votes.items():
        twin = counts.most_common(1)[0][0]
        for number in range(lines.first, lines.last + 1):
            twins[side.anchor(lines.path, lines.cell, number)] = other.anchor(twin.path, twin.cell, twin.first)
    return twins


def _runs(text: str, shared: Collection[Trait]) -> Runs:
    spans = sorted(span for each, its_spans in traits_of_prose(text).items() if each in shared for span in its_spans)
    runs: Runs = []
    done = 0
    for start, end in spans:
        runs += [(text[done:start], False), (text[max(start, done) : end], True)]
        done = end
    return [run for run in (*runs, (text[done:], False)) if run[0]]
