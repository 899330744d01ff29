"""Keeps the start and the end of what a child prints, however much that is."""

import re
import threading
import time
from io import BufferedReader

from grader.text import _, joined

# What faulthandler writes on a crash, or when asked where the child is.
DUMP = re.compile(rb"(?:Fatal Python error: (?P<fatal>.{1,80})\n\n)?Stack \(most recent call first\):")
FRAME = re.compile(r'^  File "(.*)", line (\d{1,9}) in ', re.MULTILINE)
DUMP_BYTES = 32 << 10


class Capture:
    def __init__(self, pipe: BufferedReader, limit: int) -> None:
        self._pipe, self._half = pipe, limit // 2
        self._head = self._tail = b""
        self._total = 0
        self._thread = threading.Thread(target=self._drain, daemon=True)
        self._thread.start()
        self.frames: list[tuple[str, int]] = []
        """Where the child was when it ended, innermost first."""
        self.fatal = ""
        self.text = ""

    def _drain(self) -> None:
        with self._pipe:
            while chunk := self._pipe.read1(1 << 16):
                self._total += len(chunk)
                self._head += chunk[: self._half - len(self._head)]
                self._tail = (self._tail + chunk)[-(self._half + DUMP_BYTES) :]

    def wait_for_dump(self) -> None:
        for _attempt in range(25):
            begun = DUMP.search(self._tail)
            time.sleep(0.01)
            if begun:
                return

    def wait_for_end(self, seconds: float) -> None:
        self._thread.join(seconds)

    def finish(self, stopped: bool) -> None:
        """Call once the child is dead."""
        self.wait_for_end(5)
        tail, total = self._tail, self._total
        if stopped and (dump := DUMP.search(tail)):
            frames = FRAME.findall(tail[dump.end() :].decode(errors="replace"))
            self.frames = [(origin, int(line)) for origin, line in frames]
            self.fatal = (dump["fatal"] or b"").decode(errors="replace")[:100]
            tail, total = tail[: dump.start()], total - (len(tail) - dump.start())
        if total <= 2 * self._half:
            whole = self._head[: total - len(tail)] + tail
            self.text = whole.decode(errors="replace")
        else:
            gap = _("[… {count} bytes of output left out …]", count=total - 2 * self._half)
            head, end = (part.decode(errors="replace") for part in (self._head, tail[-self._half :]))
            self.text = joined([head, gap, end], "\n")
