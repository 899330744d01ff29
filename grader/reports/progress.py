"""Shows what a long run is doing."""

import contextlib
import threading
from collections.abc import Callable, Iterator

from rich.console import Console
from rich.status import Status
from rich.text import Text

QUIET_SECONDS = 2.0


@contextlib.contextmanager
def after_a_while(console: Console | None = None) -> Iterator[Callable[[str], None]]:
    """Gives a function that is told each step. A short run shows nothing, and neither does one without a terminal."""
    status = Status("", console=console or Console(stderr=True))
    timer = threading.Timer(QUIET_SECONDS, status.start)
    if status.console.is_terminal and not status.console.is_jupyter:
        timer.start()
    try:
        yield lambda doing: status.update(Text(doing))
    finally:
        timer.cancel()
        if timer.is_alive():
            timer.join()
        status.stop()
