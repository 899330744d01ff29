"""Installs PyTorch when it is first needed, if asked to. It is far too large to install for everyone."""

import importlib
import subprocess
import sys
from collections.abc import Callable
from importlib.util import find_spec
from typing import TypeVar

import click

from grader.errors import NeedsTorchError

T = TypeVar("T")

install_option = click.option(
    "--install-torch", is_flag=True, help="Install PyTorch with pip if the assignment or a hand-in needs it."
)


def with_torch_if_needed(run: Callable[[], T], is_wanted_by: Callable[[T], bool], may_install: bool) -> T:
    """`is_wanted_by` tells from the outcome whether some hand-in was held for lack of it."""
    if not may_install or find_spec("torch"):
        return run()
    try:
        if not is_wanted_by(outcome := run()):
            return outcome
    except NeedsTorchError:
        pass
    _install()
    return run()


def _install() -> None:
    from grader.packaging import requirement_of

    click.echo("PyTorch is needed. It is being installed, which happens once and may take some minutes.", err=True)
    if subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", requirement_of("torch")]).returncode:
        raise click.ClickException("PyTorch could not be installed. pip says why, above.")
    importlib.invalidate_caches()
