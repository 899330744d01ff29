"""A batch in the terminal."""

import contextlib
import shlex
from collections.abc import Callable, Iterator
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from grader.classroom.batch import Summary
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
    everyone, moved = summary.everyone, summary.moved
    graded = sum(each.score is not None for each in everyone)
    lines = [
        f"{graded} of {len(everyone)} students have a grade. "
        f"Code was run for {summary.ran} of {summary.handins} hand-ins."
    ]
    if moved:
        lines += ["Grades that moved:", *(f"  {each.person.label}: {why}" for each, why in moved[:MAX_MOVED])]
    if len(moved) > MAX_MOVED:
        lines.append(f"  and {len(moved) - MAX_MOVED} more, in index.html")
    if summary.concerns:
        lines += ["Needs you:", *(f"  {each.title}: {each.count}" for each in summary.concerns)]
        lines.append(f"To settle these in the browser: grader mark {shlex.quote(str(out))}")
    print(
        "\n".join(printable(line.replace("\n", " ")) for line in [*lines, *summary.remarks, *map(str, summary.files)])
    )
