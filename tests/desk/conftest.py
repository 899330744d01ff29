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


@pytest.fixture
def marker(browser):
    """Opens a link in a browser of its own. Each request then takes `latency` milliseconds longer."""
    contexts, errors = [], []

    def opened(link, latency=0, **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", errors.append)
        page.goto(link)
        if latency:
            network = page.context.new_cdp_session(page)
            network.send("Network.enable")
            speeds = {"downloadThroughput": -1, "uploadThroughput": -1}
            network.send("Network.emulateNetworkConditions", {"offline": False, "latency": latency, **speeds})
        return page

    yield opened
    for each in contexts:
        each.close()
    assert errors == []
