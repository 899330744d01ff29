"""The desk's child process: `python -m grader.desk.rerun OUT [--course DIR] [--trust]`."""

from pathlib import Path

import click

from grader.classroom.batch import run_again
from grader.errors import GraderError


@click.command()
@click.argument("out", type=click.Path(path_type=Path))
@click.option("--course", type=click.Path(path_type=Path))
@click.option("--trust", is_flag=True)
def main(out: Path, course: Path | None, trust: bool) -> None:
    try:
        run_again(out, course, trust)
    except (GraderError, OSError) as error:
        raise SystemExit(str(error)) from error


if __name__ == "__main__":
    main()
