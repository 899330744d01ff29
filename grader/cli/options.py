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
    default=len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1,
    help="How many to grade at once. Default: one for each core.",
)
