"""The summary that fits one screen, and the full account of one unit for an appeal."""

import shutil
import textwrap
from collections.abc import Iterator

from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text as Styled

from grader.reports.fixes import Fix, first_fixes
from grader.reports.words import (
    check_badge,
    deductions,
    is_repeat,
    needs_expected_prefix,
    points,
    printable,
    uncovered_note,
    unit_badge,
)
from grader.results import CheckResult, Result, UnitResult
from grader.text import Translator, _

SCREEN_LINES = 24
TRANSCRIPT_LINES = 60
COLOURS = {"passed": "green", "blocked": "yellow", "pending": "cyan", "not_graded": "cyan", "marked": "cyan"}


def print_summary(result: Result, *, verbose: bool = False) -> None:
    translate = Translator(result.language)
    parts = list(_summary(result, translate))
    parts += [part for unit in result.units for part in _account(unit, result, translate)] if verbose else []
    Console(highlight=False).print(Group(*parts))


def _plain(text: str, style: str = "") -> Styled:
    """Student text is never markup, and never moves the cursor."""
    return Styled(printable(text), style)


def _line(text: str, style: str = "") -> Styled:
    line = _plain(" ".join(text.split()), style)
    line.no_wrap, line.overflow = True, "ellipsis"
    return line


def _summary(result: Result, translate: Translator) -> Iterator[RenderableType]:
    yield _line(f"{result.name or result.student} – {result.title}", "bold")
    table = Table.grid(padding=(0, 2))
    table.add_column()
    table.add_column(justify="right")
    for unit in result.units:
        badge = unit_badge(unit, result)
        label = _plain(translate(badge.label), COLOURS.get(badge.style, "red"))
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
    width = max(shutil.get_terminal_size().columns - 1, 40)
    for number, fix in enumerate(first_fixes(result), start=1):
        check = fix.check
        said = " ".join(filter(None, (check.evidence.finding, check.hint or translate(fix.message))))
        names_the_loop = check.kind == "vectorization" and check.evidence.location is not None
        advice = check.message if names_the_loop or _is_forbidden(check) else said
        lines = textwrap.wrap(advice, width, initial_indent=" " * 3, subsequent_indent=" " * 3, max_lines=5)
        places = [_cut(f"   {translate(place.label)}: {place.code}", width) for place in fix.lines]
        if number == 1:
            yield _plain(translate(_("Fix these first")), "bold")
        if (room := room - 1 - len(lines) - len(places)) < 0 and number > 1:
            return
        yield _line(f"{number}. {_heading(fix, result, translate)}")
        yield _plain("\n".join([*places, *lines]))


def _cut(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 1]}…"


def _is_forbidden(check: CheckResult) -> bool:
    return check.diagnosis == "forbidden-call"


def _heading(fix: Fix, result: Result, translate: Translator) -> str:
    units, status = ", ".join(unit.id for unit in fix.units), translate(check_badge(fix.check, result).label)
    is_about_the_whole_unit = fix.check.status == "missing" or _is_forbidden(fix.check)
    return f"{units} [{status}] {'' if is_about_the_whole_unit else _title(fix.check, translate)}"


def _title(check: CheckResult, translate: Translator) -> str:
    return f"{translate(_('Expected:'))} {check.title}" if needs_expected_prefix(check) else check.title


def _account(unit: UnitResult, result: Result, translate: Translator) -> Iterator[RenderableType]:
    """A line for each check, and then the inputs and outputs of those that show a mistake."""
    yield _plain("")
    for check in unit.checks:
        label, score = translate(check_badge(check, result).label), points(check.score, check.max_score, translate)
        yield _plain(f"{unit.id}.{check.id}: {label}, {score}")
    yield from (_plain(f"−{translate.number(each.points)}  {each.reason}") for each in deductions(unit))
    for at, check in enumerate(unit.checks):
        if check.status != "passed" and not is_repeat(check, unit.checks[:at]):
            yield _plain(f"\n{unit.id}.{check.id}: {_title(check, translate)}", "bold")
            texts = check.message, check.evidence.finding, check.hint, check.advice
            yield from map(_plain, filter(None, (*texts, _start_of(check.evidence.transcript, translate))))
    if unit.output:
        yield _plain(f"\n{translate(_('What your code printed'))}", "bold")
        yield _plain(_start_of(unit.output, translate))


def _start_of(text: str, translate: Translator) -> str:
    lines = text.splitlines()
    rest = [translate(_("… The report has the rest."))] if len(lines) > TRANSCRIPT_LINES else []
    return "\n".join([*lines[:TRANSCRIPT_LINES], *rest])
