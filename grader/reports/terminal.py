"""The summary that fits one screen, and the full account of one unit for an appeal."""

import shutil
import textwrap
from collections.abc import Iterator

from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text as Styled

from grader.reports.words import STATUS_LABELS, first_fixes, points, printable, uncovered_note, unit_status
from grader.results import Result, Status, UnitResult
from grader.text import Translator, _

SCREEN_LINES = 24
COLOURS: dict[Status, str] = {"passed": "green", "blocked": "yellow", "pending": "cyan", "not_graded": "cyan"}


def print_summary(result: Result, *, verbose: bool = False) -> None:
    translate = Translator(result.language)
    parts = list(_summary(result, translate))
    parts += [part for unit in result.units for part in _account(unit, translate)] if verbose else []
    Console(highlight=False).print(Group(*parts))


def _plain(text: str, style: str = "") -> Styled:
    """Student text is never markup, and never moves the cursor."""
    return Styled(printable(text), style)


def _line(text: str, style: str = "") -> Styled:
    line = _plain(" ".join(text.split()), style)
    line.no_wrap, line.overflow = True, "ellipsis"
    return line


def _summary(result: Result, translate: Translator) -> Iterator[RenderableType]:
    yield _line(f"{result.student} – {result.title}", "bold")
    table = Table.grid(padding=(0, 2))
    table.add_column()
    table.add_column(justify="right")
    for unit in result.units:
        status = unit_status(unit)
        label = _plain(translate(STATUS_LABELS[status]), COLOURS.get(status, "red"))
        table.add_row(_plain(unit.id), points(unit.score, unit.max_score, translate), label)
    table.add_row(translate(_("Total")), points(result.score, result.max_score, translate), style="bold")
    yield Padding(table, (0, 2), expand=False)
    if result.uncovered:
        yield _plain(translate(uncovered_note(result, translate)))
    yield from _fixes(result, translate, room=SCREEN_LINES - len(result.units) - 4 - bool(result.uncovered))
    for flag in (flag for flag in result.flags if flag.reason != "timeout"):
        yield _plain(f"! {flag.detail}", "cyan")


def _fixes(result: Result, translate: Translator, room: int) -> Iterator[RenderableType]:
    """As many as fit whole, and always the first."""
    width = shutil.get_terminal_size().columns - 1
    for number, fix in enumerate(first_fixes(result), start=1):
        check = fix.check
        names_the_loop = check.kind == "vectorization" and check.evidence.location is not None
        advice = check.message if names_the_loop else check.hint or check.message
        lines = textwrap.wrap(advice, max(width, 40), initial_indent=" " * 3, subsequent_indent=" " * 3, max_lines=5)
        if number == 1:
            yield _plain(translate(_("Fix these first")), "bold")
        if (room := room - 1 - len(lines)) < 0 and number > 1:
            return
        units, status = ", ".join(unit.id for unit in fix.units), translate(STATUS_LABELS[check.status])
        yield _line(f"{number}. {units} [{status}] {check.title}")
        yield _plain("\n".join(lines))


def _account(unit: UnitResult, translate: Translator) -> Iterator[RenderableType]:
    for check in unit.checks:
        score = points(check.score, check.max_score, translate)
        yield _plain(f"\n{unit.id}.{check.id}: {translate(STATUS_LABELS[check.status])}, {score}", "bold")
        texts = check.title, check.message, check.score_reason, check.hint, check.advice, check.evidence.transcript
        for text in filter(None, texts):
            yield _plain(text)
    if unit.output:
        yield _plain(f"\n{translate(_('What your code printed'))}", "bold")
        yield _plain(unit.output)
