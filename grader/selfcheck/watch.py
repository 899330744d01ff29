"""`python selfcheck.py --watch`: checks again at each save."""

import contextlib
import time
from collections.abc import Callable, Collection
from pathlib import Path

from grader.errors import GraderError
from grader.grading.memory import Memory
from grader.results import Result
from grader.selfcheck.handout import Handout
from grader.submission import listing
from grader.submission.files import is_code
from grader.text import _

PAUSE = 0.1


def watch(handout: Handout, units: Collection[str], show: Callable[[Result], None]) -> None:
    """Until Ctrl-C."""
    memory, checked, translate = Memory(), None, handout.translate
    with handout.opened() as context, contextlib.suppress(KeyboardInterrupt):
        while True:
            if (saved := _saves(handout.folder)) == checked:
                time.sleep(PAUSE)
                continue
            checked, start, memory.ran = saved, time.perf_counter(), []
            try:
                show(handout.graded(context, units, memory=memory))
            except GraderError as error:
                print(translate(error.args[0]))
            names = ", ".join(unit.id for unit in memory.ran) or "–"
            seconds = translate.number(round(time.perf_counter() - start, 1))
            print(translate(_("Checked in {seconds} s: {units}", seconds=seconds, units=names)))
            print(translate(_("Waiting for the next save. Press Ctrl-C to stop.")), end="\n\n", flush=True)


def _saves(folder: Path) -> dict[str, tuple[int, int]]:
    """An editor may have removed a file for a moment, to write it anew."""
    saves = {}
    with contextlib.suppress(OSError):
        for entry in listing.folder_entries(folder):
            if entry.kind == "file" and is_code(entry.name):
                saves[entry.name] = entry.size, (folder / entry.name).stat().st_mtime_ns
    return saves
