"""Notes when student code reaches for the network, a process or a private file.

This only informs the instructor. The guards do the blocking, and determined code can avoid being noted.
"""

import os
import sys
from pathlib import Path
from typing import Any

EVENTS = frozenset(
    {"socket.__new__", "socket.getaddrinfo", "subprocess.Popen"}
    | {"os.fork", "os.system", "os.exec", "os.posix_spawn", "os.kill", "os.killpg"}
)
PATH_EVENTS = frozenset({"open", "os.listdir", "os.scandir", "os.remove", "os.chmod"})
MAX_ATTEMPTS = 10


class Attempts:
    def __init__(self, origins: frozenset[str]) -> None:
        self.seen: list[str] = []
        self._origins = origins
        self._allowed = (*sys.path, str(Path.cwd()), os.devnull, "/proc/self/", "/sys/")
        sys.addaudithook(self._hear)

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in PATH_EVENTS and isinstance(arguments[0], str | Path):
            path = Path(arguments[0])
            if not path.is_absolute() or str(path).startswith(self._allowed) or not os.path.lexists(path.parent):
                return
            event = f"{event} {path}"[:200]
        elif event not in EVENTS:
            return
        if event not in self.seen and len(self.seen) < MAX_ATTEMPTS and self._is_by_student():
            self.seen.append(event)

    def _is_by_student(self) -> bool:
        """Libraries look around while they are being imported."""
        frame: Any = sys._getframe()
        while frame and frame.f_code.co_filename not in self._origins:
            if frame.f_code.co_filename.startswith("<frozen importlib"):
                return False
            frame = frame.f_back
        return frame is not None
