import io
import time

import pytest
from rich.console import Console

from grader.reports import progress


@pytest.mark.parametrize(
    ("is_a_terminal", "quiet_seconds", "is_shown"), [(True, 0, True), (True, 60, False), (False, 0, False)]
)
def test_only_a_long_run_in_a_terminal_says_what_it_is_doing(monkeypatch, is_a_terminal, quiet_seconds, is_shown):
    monkeypatch.setattr(progress, "QUIET_SECONDS", quiet_seconds)
    monkeypatch.setenv("TERM", "xterm")
    screen = io.StringIO()
    with progress.after_a_while(Console(file=screen, force_terminal=is_a_terminal)) as doing:
        doing("Checking [dense]")
        time.sleep(0.2)

    assert ("Checking [dense]" in screen.getvalue()) == is_shown
