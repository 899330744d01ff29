"""`grader grade`."""

import os
import sys
from functools import partial
from pathlib import Path
from typing import Any

import click

from grader.cli import options
from grader.cli.installing import install_option, with_torch_if_needed
from grader.sandbox.interpreter import starting_early
from grader.text import Language


@click.command()
@click.argument("path", type=options.PATH)
@options.assignment_option
@options.rubric_option
@click.option("--out", type=options.PATH, help="Where to write the reports. Default: out/NAME.")
@click.option("--unit", "units", metavar="ID", multiple=True, help="Report on this unit only.")
@click.option("--use", metavar="FILE", multiple=True, help="The file or folder to grade, where several could be.")
@click.option("--verbose", is_flag=True, help="Show each check's inputs and outputs.")
@install_option
@options.trust_option
@options.course_option
@options.language_option
def grade(
    path: Path,
    assignment: str | None,
    rubric: Path | None,
    out: Path | None,
    units: tuple[str, ...],
    use: tuple[str, ...],
    verbose: bool,
    install_torch: bool,
    trust: bool,
    course: Path | None,
    lang: Language | None,
) -> None:
    """Grade one hand-in: a folder, an archive, a .py file or a notebook."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # idle threads spin, on the core that the fork server needs
    if sys.platform == "linux" and not trust:
        click.get_current_context().with_resource(starting_early(["grader.contracts"]))

    from grader.course.course import find_course
    from grader.course.recognition import choose_rubric
    from grader.grading.pipeline import grade as grade_files
    from grader.places.choosing import open_place
    from grader.reports.files import REPORT_FILES, report_folder, write_reports
    from grader.reports.output import OutputFolder
    from grader.reports.progress import after_a_while
    from grader.reports.terminal import print_summary
    from grader.results import Result
    from grader.submission.handin import open_handin

    handin = open_handin(path)
    folder = report_folder(out, handin.name, away_from=handin.path)
    options.adopt_unlisted(folder, *REPORT_FILES)
    output = OutputFolder(folder)
    output.claim(REPORT_FILES)
    loaded, rules = choose_rubric(find_course(course), assignment, rubric, [handin.files])
    private = [handin.path, folder, *filter(None, [rubric])]

    def run() -> Result:
        with (
            open_place(loaded, rules, language=lang, trust=trust, private=private) as place,
            after_a_while() as progress,
        ):
            settings: dict[str, Any] = {"only": units or None, "use": use, "verbose": verbose, "threads": None}
            if place.is_here:
                settings["progress"] = progress
            else:
                progress("Grading in a container")
            return place.grade(partial(grade_files, files=handin.files, student=handin.name, **settings))

    result = with_torch_if_needed(run, lambda it: any(flag.is_for_lack_of_torch for flag in it.flags), install_torch)
    write_reports(result, output)
    output.tidy()
    print_summary(result, verbose=verbose)
    click.echo(click.format_filename(folder / "report.html"))
    if result.faulted:
        raise SystemExit(1)
