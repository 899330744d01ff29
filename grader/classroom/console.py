"""A batch in the terminal."""

import contextlib
import shlex
from collections.abc import Callable, Iterator
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from grader.classroom.batch import Summary
from grader.classroom.intake.marks import BLANK
from grader.classroom.publishing.concerns import FLAGS
from grader.classroom.publishing.publish import INDEX, files_of
from grader.classroom.store.changes import Kind
from grader.reports.words import printable

MAX_MOVED = 15


@contextlib.contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None]]:
    """It has no thread of its own, since workers are forked while it is shown."""
    console = Console(stderr=True)
    columns = BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(
        *columns, console=console, auto_refresh=False, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total, refresh=done % (total // 200 + 1) == 0)


def print_batch(summary: Summary, out: Path) -> None:
    book, moved = summary.book, summary.moved
    graded = sum(row.exact is not None for row in book.rows)
    lines = [
        f"{graded} of {len(book.rows)} students have a grade. "
        f"Code was run for {summary.ran} of {len(book.handins)} hand-ins."
    ]
    if moved:
        lines += ["Grades that moved:", *(f"  {each.person.label}: {why}" for each, why in moved[:MAX_MOVED])]
    if len(moved) > MAX_MOVED:
        lines.append(f"  and {len(moved) - MAX_MOVED} more, in index.html")
    if summary.concerns:
        lines += ["Needs you:", *(f"  {each.title}: {each.count}" for each in summary.concerns)]
        faults = (each for each in summary.concerns if each.title == FLAGS["fault"][0])
        lines += [f"The grader's first failure: {each.items[0][1]}" for each in faults]
        lines.append(f"To settle these in the browser: grader mark {shlex.quote(str(out))}")
    files = [*(out / name for name in (INDEX, *files_of(book))), summary.plan.sheet or out / BLANK]
    print("\n".join(printable(line.replace("\n", " ")) for line in [*lines, *remarks(summary), *map(str, files)]))


def remarks(summary: Summary) -> Iterator[str]:
    """What the instructor may not have meant, or may not expect."""
    plan, book = summary.plan, summary.book
    listed = [each for each in plan.people if each.is_listed]
    if listed and not any(each.upload for each in listed):
        example = plan.entries[0].id
        yield f"No hand-in matches the roster. Its `id`, `login` or `team` must name one, such as `{example}`."
    has_dates = any(each.submitted or each.late_by is not None for each in plan.people)
    if plan.rubric.late and not has_dates and plan.entries[0].layout != "canvas":
        yield "Nothing says when work was handed in, so only `days_late` in the marks sheet makes it late."
    if not plan.rubric.late and any(each.by_hand.days_late != 0 for each in book.handins.values()):
        yield "Some work is late, which costs nothing: the rubric has no `late` policy."
    filled = [change.cell for change in book.decisions.log.filled()]
    for name in sorted({cell.item for cell in filled if cell.kind is Kind.MARK} - set(plan.rubric.manual)):
        yield f"The desk keeps marks for `{name}`, which do not count: the rubric has no such manual item."
    if plan.sheet is None and any(cell.in_sheet for cell in filled):
        yield f"What was typed in an earlier marks sheet still counts. To change it, type in {BLANK}."
    for upload in plan.uploads:
        yield f"{upload.name} has the grades under `{upload.roster.sheet.headings[upload.column]}`."
        for maximum in {each for each in upload.maxima.values() if each and each != plan.rubric.total}:
            yield f"They are scaled to be out of {float(maximum):g}."
