"""Notes when student code reaches for the network, a process or a private file.

This only informs the instructor. The guards do the blocking, and determined code can avoid being noted.
"""

import os
import sys
import traceback
from pathlib import Path
from types import FrameType
from typing import Any

from grader.sandbox.child.home import Home
from grader.sandbox.requests import HoldReason
from grader.submission.program import Place

PROCESS_EVENTS = ("subprocess.Popen", "os.fork", "os.system", "os.exec", "os.posix_spawn")
EVENTS: dict[str, HoldReason | None] = {
    **dict.fromkeys(("socket.__new__", "socket.getaddrinfo"), "network"),
    **dict.fromkeys(PROCESS_EVENTS, "process"),
    **dict.fromkeys(("os.kill", "os.killpg")),
}
PATH_EVENTS = frozenset({"open", "os.listdir", "os.scandir", "os.remove", "os.chmod"})
MAX_ATTEMPTS = 10


class BlockedAttempts:
    def __init__(self, home: Home) -> None:
        self.seen: list[str] = []
        self.latest: tuple[HoldReason, Place] | None = None
        self.skipped_a_shell_line = False
        self._home = home
        self._allowed = (*sys.path, str(home.folder.parent), os.devnull, "/proc/self/", "/sys/")
        sys.addaudithook(self._hear)

    def behind(self, error: BaseException, place: Place) -> HoldReason | None:
        """Why to hold an error that the sandbox may have caused: by blocking a call, or by skipping a shell line."""
        if self.latest and (isinstance(error, OSError) or self.latest[1] == place):
            return self.latest[0]
        return "process" if self.skipped_a_shell_line and isinstance(error, FileNotFoundError) else None

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in PATH_EVENTS and isinstance(arguments[0], str | Path):
            path = Path(arguments[0])
            if not path.is_absolute() or str(path).startswith(self._allowed) or not os.path.lexists(path.parent):
                return
            if any(frame.f_code.co_filename == str(path) for frame, _line in traceback.walk_stack(None)):
                return  # formatting a stack trace reads the source of each frame
            event = f"{event} {path}"[:200]
        elif event not in EVENTS:
            return
        if frame := self._students_frame():
            if hold_reason := EVENTS.get(event):
                self.latest = hold_reason, self._home.place(frame)
            if event not in self.seen and len(self.seen) < MAX_ATTEMPTS:
                self.seen.append(event)

    def _students_frame(self) -> FrameType | None:
        """The nearest one, or None during an import, so that a library's own accesses are not reported."""
        frame: FrameType | None = sys._getframe()
        while frame and not self._home.holds(frame.f_code.co_filename):
            if frame.f_code.co_filename.startswith("<frozen importlib"):
                return None
            frame = frame.f_back
        return frame
