import contextlib
import signal
import subprocess
import sys
from dataclasses import dataclass

import pytest

from tests.classroom.conftest import evening  # noqa: F401


@dataclass
class Running:
    process: subprocess.Popen
    link: str

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(60)


@pytest.fixture
def start_desk():
    """Runs `grader mark` on a folder."""
    with contextlib.ExitStack() as stack:

        def start(folder):
            command = [sys.executable, "-m", "grader", "mark", folder, "--no-browser"]
            process = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
            stack.callback(process.kill)
            return Running(process, process.stdout.readline().strip())

        yield start
