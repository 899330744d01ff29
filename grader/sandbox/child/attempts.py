"""Notes when student code reaches for the network, a process or a private file.

This only informs the instructor. The guards do the blocking, and determined code can avoid being noted.
"""

import os
import sys
from pathlib import Path
from types import FrameType
from typing import Any

from grader.sandbox.child.home import Home
from grader.sandbox.requests import Obstacle

PROCESS_EVENTS = ("subprocess.Popen", "os.fork", "os.system", "os.exec", "os.posix_spawn")
EVENTS: dict[str, Obstacle | None] = {
    **dict.fromkeys(("socket.__new__", "socket.getaddrinfo"), "network"),
    **dict.fromkeys(PROCESS_EVENTS, "process"),
    **dict.fromkeys(("os.kill", "os.killpg")),
}
PATH_EVENTS = frozenset({"open", "os.listdir", "os.scandir", "os.remove", "os.chmod"})
MAX_ATTEMPTS = 10


class Attempts:
    def __init__(self, home: Home) -> None:
        self.seen: list[str] = []
        self.latest: Obstacle | None = None
        self._home = home
        self._allowed = (*sys.path, str(home.folder.parent), os.devnull, "/proc/self/", "/sys/")
        sys.addaudithook(self._hear)

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in PATH_EVENTS and isinstance(arguments[0], str | Path):
            path = Path(arguments[0])
            if not path.is_absolute() or str(path).startswith(self._allowed) or not os.path.lexists(path.parent):
                return
            event = f"{event} {path}"[:200]
        elif event not in EVENTS:
            return
        if self._is_by_student():
            self.latest = EVENTS.get(event) or self.latest
            if event not in self.seen and len(self.seen) < MAX_ATTEMPTS:
                self.seen.append(event)

    def _is_by_student(self) -> bool:
        """Libraries look around while they are being imported."""
        frame: FrameType | None = sys._getframe()
        while frame and not self._home.holds(frame.f_code.co_filename):
            if frame.f_code.co_filename.startswith("<frozen importlib"):
                return False
            frame = frame.f_back
        return frame is not None
