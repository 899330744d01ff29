"""`grader batch`, `grader mark` and `grader gradescope`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from grader.cli import options
from grader.cli.installing import install_option, with_torch_if_needed
from grader.text import Language


@click.command()
@click.argument("path", type=options.PATH)
@options.assignment_option
@options.rubric_option
@click.option("--out", type=options.PATH, help="Where to write. Default: out/NAME.")
@click.option(
    "--roster", "rosters", type=options.PATH, multiple=True, help="A class list, Moodle worksheet or Canvas gradebook."
)
@click.option(
    "--marks", type=options.PATH, help="The marks sheet. Default: marks.xlsx or marks.csv in the output folder."
)
@click.option("--earlier", type=options.PATH, multiple=True, help="An earlier year's hand-ins, to look for copies in.")
@click.option("--column", metavar="TITLE", help="The column of the Canvas gradebook that gets the grades.")
@click.option(
    "--same-class", "is_same_class", is_flag=True, help="The output folder is this class's, whatever it seems."
)
@options.jobs_option
@click.option("--cluster", metavar="ADDRESS", help="Run the code on the workers of this Dask scheduler.")
@install_option
@options.trust_option
@options.course_option
@options.language_option
def batch(
    path: Path, out: Path | None, course: Path | None, lang: Language | None, install_torch: bool, **settings: Any
) -> None:
    """Grade a class: a folder of hand-ins, or a zip from Moodle or Canvas."""
    from grader.classroom.batch import run_batch
    from grader.classroom.console import print_batch, progress_bar
    from grader.classroom.intake.belonging import class_name
    from grader.classroom.options import BatchOptions
    from grader.course.course import find_course
    from grader.reports.files import report_folder

    download = path.expanduser().resolve()
    # A second download of the same class finds the marks of the first.
    name = class_name(download)
    folder = report_folder(out or Path("out", name), name, away_from=download)
    with progress_bar() as progress:
        run = partial(
            run_batch, find_course(course), BatchOptions(download, folder, language=lang, **settings), progress
        )
        try:
            summary = with_torch_if_needed(run, lambda summary: summary.lacks_torch, install_torch)
        except KeyboardInterrupt:
            click.echo("What was graded is kept. Run the same command to go on.", err=True)
            raise
    print_batch(summary, folder)
    if any(each.status == "not graded" for each in summary.book.rows):
        raise SystemExit(1)


@click.command()
@click.argument("folder", metavar="DIR", type=options.PATH)
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="Default: any that is free.")
@click.option("--browser/--no-browser", default=True, help="Whether to open the desk in the browser.")
@click.option("--trust", is_flag=True, help="Grade a chosen file without the sandbox, if the batch ran without it too.")
@options.course_option
def mark(folder: Path, port: int, browser: bool, trust: bool, course: Path | None) -> None:
    """Open the marking desk on a batch's output folder."""
    from grader.desk.server import serve

    serve(folder.expanduser().resolve(), port, course, trust=trust, opens_a_browser=browser)


@click.command()
@click.argument("assignment", metavar="ID")
@options.rubric_option
@click.option("--out", type=options.PATH, help="The zip to write. Default: out/ID-gradescope.zip.")
@options.course_option
@options.language_option
def gradescope(
    assignment: str, rubric: Path | None, out: Path | None, course: Path | None, lang: Language | None
) -> None:
    """Write an autograder zip for Gradescope. It holds the solutions."""
    from grader.classroom.gradescope import export
    from grader.course.course import find_course
    from grader.course.recognition import choose_rubric

    found = find_course(course)
    loaded, _rules = choose_rubric(found, assignment, rubric)
    path = out or Path("out", f"{loaded.id}-gradescope.zip")
    path = path / f"{loaded.id}-gradescope.zip" if path.suffix != ".zip" else path
    options.adopt_unlisted(path.parent, path.name)
    export(loaded, rubric or found.rubric_path(assignment), lang, path)
    click.echo(path)
