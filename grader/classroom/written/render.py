"""Turns the cells of a notebook, or a whole file, into HTML that is safe to show."""

import base64
import contextlib
import posixpath
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, partial
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markupsafe import Markup

from grader.classroom.written.formulas import around_formulas
from grader.classroom.written.kept import IMAGE_TYPES, NOTEBOOK, Work, suffix
from grader.classroom.written.notebook import Bundle, DisplayedCell, read_notebook
from grader.classroom.written.safe_html import if_it_is_a_tag, made_safe
from grader.reports.code import highlighted
from grader.reports.words import printable
from grader.submission.names import fold
from grader.text import Translator, _

LONGEST_OUTPUT = 100_000
"""Of what a cell printed beyond this, the middle is left out, and the page says so."""
LONGEST_FORMATTED = 500_000
"""Longer Markdown or code is shown whole, as plain text."""


@dataclass(frozen=True)
class Renderer:
    work: Work
    path: str
    translate: Translator

    def whole(self, with_anchors: bool = True) -> Markup:
        """Any file but a PDF. A notebook that cannot be read is shown as the text that it is."""
        kind, content = suffix(self.path), self.work[self.path]
        if kind in IMAGE_TYPES:
            return self._image(_address(IMAGE_TYPES[kind], content))
        text = content.decode("utf-8-sig", "replace").replace("\r\n", "\n")
        if kind == NOTEBOOK:
            try:
                return self.cells(read_notebook(content), with_anchors)
            except ValueError:
                return self._as_typed(text)
        return self.cells([DisplayedCell(1, {".md": "markdown", ".py": "code"}.get(kind, "raw"), text)])

    def cells(self, cells: Iterable[DisplayedCell], with_anchors: bool = False) -> Markup:
        pattern = Markup('<div class="cell" id="cell-{0}">{1}</div>' if with_anchors else '<div class="cell">{1}</div>')
        return Markup("\n").join(pattern.format(cell.number, self._cell(cell)) for cell in cells)

    def _cell(self, cell: DisplayedCell) -> Markup:
        """One that is too long, or that a parser gives up on, is shown as it was typed, with a notice."""
        if len(cell.text) <= LONGEST_FORMATTED:
            with contextlib.suppress(Exception):  # each parser has its own kinds
                return self._formatted(cell)
        return self._as_typed(cell.text) + Markup().join(map(self._plain_output, cell.outputs))

    def _as_typed(self, text: str) -> Markup:
        return self._notice(_("[This could not be formatted, and is shown as it was typed.]")) + _plain(text)

    def _notice(self, message: str) -> Markup:
        return Markup('<p class="left-out">{}</p>').format(printable(self.translate(message)))

    def _formatted(self, cell: DisplayedCell) -> Markup:
        if cell.kind == "markdown":
            return self._markdown(cell.text, cell)
        source = _numbered(cell.text) if cell.kind == "code" else _plain(cell.text)
        return source + Markup().join(self._output(output, cell) for output in cell.outputs)

    def _markdown(self, text: str, cell: DisplayedCell) -> Markup:
        html = around_formulas(printable(text), _markdown().render)
        return made_safe(html, partial(self._picture, cell), self.translate)

    def _output(self, output: Bundle, cell: DisplayedCell) -> Markup:
        """In its richest form that can be shown."""
        forms = (("text/markdown", self._markdown), ("text/latex", self._markdown), ("text/html", self._table))
        for kind, render in () if _picture_in(output) else forms:
            if 0 < len(output.get(kind, "")) <= LONGEST_FORMATTED and (shown := render(output[kind], cell)).strip():
                return Markup('<div class="output">{}</div>').format(shown)
        return self._plain_output(output)

    def _plain_output(self, output: Bundle) -> Markup:
        """Its picture. Or else its text, and a notice that names any richer form, such as a widget."""
        if address := _picture_in(output):
            return self._image(address)
        richer = ", ".join(kind for kind in output if kind != "text/plain")
        notice = self._notice(_("[Not shown here: {name}]", name=richer[:200])) if richer else Markup()
        return self._printed(output.get("text/plain", "")) + notice

    def _table(self, html: str, cell: DisplayedCell) -> Markup:
        """Empty if nothing is left of it. A script may have drawn more than is left, so it leaves a notice."""
        shown = made_safe(printable(html), partial(self._picture, cell), self.translate)
        notice = self._notice(_("[Not shown here: {name}]", name="script")) if "<script" in html.lower() else Markup()
        return shown + notice if shown.striptags() or "<img" in shown else Markup()

    def _printed(self, text: str) -> Markup:
        if (excess := len(text) - LONGEST_OUTPUT) > 0:
            gap = self.translate(_("[{count} characters of this output are left out.]", count=excess))
            text = f"{text[: LONGEST_OUTPUT // 2]}\n{gap}\n{text[-LONGEST_OUTPUT // 2 :]}"
        return Markup('<pre class="output" tabindex="0">{}</pre>').format(printable(text)) if text.strip() else Markup()

    def _image(self, address: str) -> Markup:
        return Markup('<img class="output" src="{}" alt="{}">').format(address, self.translate(_("A picture")))

    def _picture(self, cell: DisplayedCell, source: str) -> str | None:
        if source.startswith("data:image/"):
            return source
        name = unquote(source)
        for key, attached in cell.attachments.items():
            if name == f"attachment:{unquote(key)}":
                return _picture_in(attached)
        path = posixpath.normpath(posixpath.join(posixpath.dirname(self.path), name.replace("\\", "/")))
        if path not in self.work:  # the student's own system may not tell letter cases apart
            path = next((each for each in self.work if fold(each) == fold(path)), path)
        kind = IMAGE_TYPES.get(suffix(path))
        return _address(kind, self.work[path]) if kind and path in self.work else None


def _numbered(code: str) -> Markup:
    line = Markup('<span class="line" data-line="{}">{}</span>')
    lines = (line.format(*each) for each in enumerate(highlighted(code).split("\n"), start=1))
    return Markup('<pre class="source">{}</pre>').format(Markup().join(lines))


def _plain(text: str) -> Markup:
    return Markup("<pre>{}</pre>").format(printable(text))


def _picture_in(bundle: Bundle) -> str | None:
    """A notebook stores an output's SVG as text, and any other picture in base 64."""
    for kind in IMAGE_TYPES.values():
        if content := bundle.get(kind):
            is_text = "<" in content
            return _address(kind, content.encode()) if is_text else f"data:{kind};base64,{''.join(content.split())}"
    return None


def _address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """That is left to the sanitiser, since this would show a picture in SVG as its address."""
        return True


@cache
def _markdown() -> MarkdownIt:
    markdown = _Markdown().enable(["table", "strikethrough"])
    markdown.add_render_rule("html_inline", lambda _renderer, tokens, at, *_rest: if_it_is_a_tag(tokens[at].content))
    return markdown
