"""Which of a hand-in's files, and which part of each, answers a manual item. When unsure, it gives more."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property

from grader.classroom.store.register import Passage, digest
from grader.classroom.written.figures import Figure, figure_in
from grader.classroom.written.kept import NOTEBOOK, PDF, Work, suffix
from grader.classroom.written.notebook import DisplayedCell, read_notebook
from grader.classroom.written.render import Renderer
from grader.classroom.written.sections import AnswerSection, Outline
from grader.rubric import Rubric
from grader.submission.names import COPY_SUFFIX, fold, staleness
from grader.text import Translator, _

AN_ASSIGNMENT = re.compile(r"(?<![a-z])(?:tp|tme|td|hw|lab|assignment|devoir)[ _-]?0*(\d+)")


@dataclass(frozen=True)
class AnswerPart:
    """Some of one file. The HTML is safe, and a PDF has none."""

    path: str
    html: str = ""
    cell: int | None = None
    following: str = ""
    next_heading: str = ""
    may_go_on: bool = False
    can_be_opened: bool = True

    @property
    def is_a_pdf(self) -> bool:
        return suffix(self.path) == PDF


@dataclass
class WrittenAnswer:
    parts: list[AnswerPart] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    """Why more is shown than the answer, or less."""
    figure: Figure | None = None
    prose: str = ""
    """The Markdown under the heading, to compare with others'."""
    passage: Passage = field(default_factory=Passage)


Answers = dict[str, WrittenAnswer]


class Finder:
    def __init__(self, work: Work, rubric: Rubric, translate: Translator, unread: Sequence[str] = ()) -> None:
        """`unread` lists the files that are beyond the limits of a hand-in."""
        self._work, self._rubric, self._translate = work, rubric, translate
        self._unread = [path for path in unread if suffix(path) in (PDF, ".md")]
        self._outlines: dict[str, Outline] = {}

    def answers(self) -> dict[str, WrittenAnswer]:
        return {name: self._answer(name) for name in self._rubric.manual}

    def _answer(self, name: str) -> WrittenAnswer:
        item = self._rubric.manual[name]
        heading, answer = item.heading or item.title or name, WrittenAnswer()
        paths = self._named(item.file, answer) or self._documents()
        is_named = bool(item.file and not answer.notices)
        with_the_heading = [path for path in paths if self._sections(path, heading)]
        found = self._most_likely(with_the_heading)
        if found:
            self._add_sections(answer, found, heading)
            answer.parts += map(AnswerPart, self._pdfs_mentioned(answer.prose))
        else:
            self._add_whole(answer, self._most_likely(paths), heading, is_named)
        is_certain = (found or is_named) and not self._unread
        text = digest([self._substance(part, heading) for part in answer.parts]) if is_certain else ""
        answer.passage = Passage(digest(heading, item.file)[:8], text)
        if len(self._most_likely(with_the_heading or paths)) < len(with_the_heading or paths):
            answer.notices.append(_("Files that are named after another assignment were left out."))
        answer.notices += self._unreadable(self._most_likely(paths))
        if item.figure:
            answer.figure = figure_in(self._printed(found or self._most_likely(paths)), item.figure)
        answer.notices = list(map(self._translate, answer.notices))
        return answer

    def _substance(self, part: AnswerPart, heading: str) -> object:
        """Its cells and pictures, wherever they lie. Of the code that follows, only the outputs count."""
        pictures = re.findall(r'src="(data:[^"]*)"', part.html + part.following)
        if part.cell is None:
            return self._work[part.path], pictures
        sections = self._sections(part.path, heading)
        own = [(cell.text, cell.outputs) for section in sections for cell in section.cells]
        following = [cell.outputs if cell.kind == "code" else cell.text for each in sections for cell in each.following]
        return own, following, pictures

    def _named(self, patterns: Sequence[str], answer: WrittenAnswer) -> list[str]:
        named = [path for path in self._work if any(_fits(path, pattern) for pattern in patterns)]
        if patterns and not named:
            answer.notices.append(_("No file is named `{name}`, so all were searched.", name=", ".join(patterns)))
        return named

    def _documents(self) -> list[str]:
        return [path for path in self._work if suffix(path) in (NOTEBOOK, PDF, ".md")]

    def _most_likely(self, paths: list[str]) -> list[str]:
        """Without those of another assignment, unless there is nothing else. An old copy comes last."""
        ours = set(AN_ASSIGNMENT.findall(self._rubric.assignment))

        def is_of_another(path: str) -> bool:
            named = set(AN_ASSIGNMENT.findall(fold(path)))
            return bool(ours and named and not ours & named)

        return sorted([path for path in paths if not is_of_another(path)] or paths, key=staleness)

    def _add_sections(self, answer: WrittenAnswer, paths: list[str], heading: str) -> None:
        for path in paths:
            render = Renderer(self._work, path, self._translate).cells
            for section in self._sections(path, heading):
                cells, following = section.cells, render(section.following)
                answer.parts.append(
                    AnswerPart(path, render(cells), cells[0].number, following, section.next_heading, section.may_go_on)
                )
                answer.prose += "".join(f"{cell.text}\n" for cell in cells if cell.kind == "markdown")
        if len(answer.parts) > 1:
            answer.notices.append(
                _("This heading was found in {count} places. All are shown.", count=len(answer.parts))
            )

    def _pdfs_mentioned(self, prose: str) -> list[str]:
        """As in "see the PDF". An address on the web is the statement's."""
        is_mentioned = "pdf" in re.sub(r"https?://\S+", "", prose.lower())
        return self._most_likely([path for path in self._work if suffix(path) == PDF and is_mentioned])

    def _add_whole(self, answer: WrittenAnswer, paths: list[str], heading: str, is_named: bool) -> None:
        for path in paths:
            html = "" if suffix(path) == PDF else Renderer(self._work, path, self._translate).whole(with_anchors=False)
            answer.parts.append(AnswerPart(path, html))
        if not paths:
            answer.notices.append(_("The hand-in has no notebook, Markdown file or PDF."))
        elif any(suffix(path) == NOTEBOOK or (suffix(path) != PDF and not is_named) for path in paths):
            answer.notices.append(_("The heading “{heading}” was not found, so all is shown.", heading=heading))

    def _unreadable(self, paths: list[str]) -> Iterator[str]:
        if any(suffix(path) == NOTEBOOK and self._cells[path] is None for path in paths):
            yield _("A notebook is damaged, and could not be searched. It is among the files of the hand-in.")
        if self._unread:
            yield _("A document is too large to be shown. Open it in the download.")

    def _sections(self, path: str, heading: str) -> list[AnswerSection]:
        if not (cells := self._cells.get(path)):
            return []
        if path not in self._outlines:
            headings = [item.heading or item.title or name for name, item in self._rubric.manual.items()]
            self._outlines[path] = Outline(cells, headings)
        return self._outlines[path].sections(heading)

    @cached_property
    def _cells(self) -> dict[str, list[DisplayedCell] | None]:
        """None for a notebook that cannot be read."""
        cells: dict[str, list[DisplayedCell] | None] = {}
        for path, content in self._work.items():
            if suffix(path) == ".md":
                cells[path] = [
                    DisplayedCell(1, "markdown", content.decode("utf-8-sig", "replace").replace("\r\n", "\n"))
                ]
            elif suffix(path) == NOTEBOOK:
                try:
                    cells[path] = read_notebook(content)
                except ValueError:
                    cells[path] = None
        return cells

    def _printed(self, paths: list[str]) -> Iterator[str]:
        """The likeliest file comes last."""
        for path in reversed(paths):
            if suffix(path) == ".txt":
                yield self._work[path].decode("utf-8-sig", "replace")
            for cell in self._cells.get(path) or ():
                yield from (output.get("text/plain", "") for output in cell.outputs)


def _fits(path: str, pattern: str) -> bool:
    """By the end of the path, whatever the letter case, and whatever a browser added to a second copy."""
    stem, dot, ending = fold(path).rpartition(".")
    wanted = fold(pattern.strip()).replace("\\", "/").replace("[", "[[]")
    spellings = (f"/{fold(path)}", f"/{COPY_SUFFIX.sub('', stem)}{dot}{ending}", f"/{stem}")
    return any(fnmatchcase(spelling, f"*/{wanted}") for spelling in spellings)
