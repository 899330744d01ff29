"""The command line: arguments in, exit status out. Each command imports what it needs when it runs."""

import atexit
import gc
import io
import signal
import sys
from typing import Any

import click

from grader import __version__
from grader.cli.authoring import import_assignment, list_assignments, new, release, verify
from grader.cli.classroom import batch, gradescope, mark
from grader.cli.grade import grade
from grader.cli.options import course_option, language_option
from grader.errors import GraderError

OBJECTS_BETWEEN_COLLECTIONS = 100_000
"""With Python's own 700, the collector goes over the imported modules again and again."""


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except GraderError as error:
            raise click.ClickException(str(error)) from error
        except OSError as error:
            raise click.ClickException(f"{error.filename or 'System error'}: {error.strerror or error}.") from error


@click.group(
    cls=_Commands, commands=[grade, batch, mark, gradescope, release, verify, new, import_assignment, list_assignments]
)
@course_option
@language_option
@click.version_option(__version__, prog_name="grader")
@click.pass_context
def main(context: click.Context, /, **shared: Any) -> None:
    """Grade hand-written neural-network code."""
    given = {name: value for name, value in shared.items() if value is not None}
    context.default_map = dict.fromkeys(main.commands, given)  # these two may come before the command, or after
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # nothing is gained by a last collection
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
