"""Options that several commands share."""

import os
import sys
from pathlib import Path

import click

from grader.text import LANGUAGES

PATH = click.Path(path_type=Path)

course_option = click.option(
    "--course", type=PATH, help="The course's folder. Default: this folder if it is one, else the bundled course."
)
language_option = click.option(
    "--lang", type=click.Choice(LANGUAGES, case_sensitive=False), help="The language of what students read."
)
assignment_option = click.option("--assignment", metavar="ID", help="Default: recognised from the files.")
rubric_option = click.option("--rubric", type=PATH, help="A rubric to use in place of the assignment's own.")
trust_option = click.option("--trust", is_flag=True, help="Run the code without the sandbox.")
jobs_option = click.option(
    "--jobs",
    type=click.IntRange(min=1),
    default=len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count(),
    help="How many to grade at once. Default: one for each core.",
)


def adopt_unlisted(folder: Path, *names: str) -> None:
    """Lets a command replace these files if an earlier release wrote them. The migration is slow to import."""
    from grader.reports.output import OutputFolder

    if unlisted := [name for name in names if (folder / name).exists() and not OutputFolder(folder).has_listed(name)]:
        from grader.classroom.migration import adopt_files

        adopt_files(folder, [folder / name for name in unlisted])
