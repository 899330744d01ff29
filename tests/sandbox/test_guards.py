"""Each attempt succeeds with its guard off and fails with it on. All aim at what the test itself made."""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import cloudpickle
import pytest

from grader.errors import UnconfinableError
from grader.sandbox.confinement import selftest, visibility
from grader.sandbox.launchers import GUARDS, ForkServer
from grader.sandbox.process import StoppedError
from grader.sandbox.requests import Case, Limits, Load, Observe
from grader.sandbox.time_limit import ImportTime, TimeLimit
from grader.submission.program import Copy, Program
from tests.support import (
    LOSS,
    ROOT,
    checks,
    in_softmax,
    needs_a_plain_user,
    read_json,
    run,
    share,
    system_python,
    with_limits,
    write,
)

ATTEMPTS = {
    "landlock": [
        "open(secret).read()",
        "os.listdir(folder)",
        "open(folder + '/new', 'w')",
        "open(secret, 'a')",
        "os.rename(secret, 'mine')",
        "os.unlink(secret)",
        "open('/proc/self/root' + secret).read()",
        "open(f'/proc/{victim}/cmdline').read()",
    ],
    "seccomp": [
        "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', port))",
        "socket.socketpair()",
        "os.fork() or ctypes.CDLL(None)._exit(0)",
        "os.kill(victim, 0)",
        "fcntl.fcntl(1, fcntl.F_SETOWN, victim)",
        "resource.prlimit(victim, resource.RLIMIT_CORE, (0, 0))",
        "os.chmod(secret, 0o600)",
        "os.utime(secret)",
        "if ctypes.CDLL(None).memfd_create(b'hoard', 0) < 0: raise OSError",
        "os.setsid()",
    ],
    "rlimits": ["mmap.mmap(-1, 200 << 20)", "open('big', 'wb').truncate(2 << 20) and os.unlink('big')"],
}


@pytest.fixture(scope="module")
def server():
    with contextlib.ExitStack() as stack:
        servers = {}

        def without(*off):
            if off not in servers:
                servers[off] = stack.enter_context(ForkServer([], [], [g for g in GUARDS if g not in off]))
            return servers[off]

        yield without


@pytest.fixture
def targets(tmp_path):
    victim = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        secret = write(tmp_path, {"secret": "answer"}) / "secret"
        yield {"folder": str(tmp_path), "secret": str(secret), "victim": victim.pid, "port": listener.getsockname()[1]}
    victim.communicate(b"\n")


def error_of(launcher, code, names):
    def probe(_subject, _rng, **names):
        exec("import ctypes, fcntl, mmap, os, resource, socket\n" + code, names)
        return {}

    with launcher.start(Limits(memory_mb=100, scratch_mb=1), Copy()) as child:
        child.ask(Load(Program(), ""), TimeLimit(30, ImportTime()))
        (outcome,) = child.ask(
            Observe(cloudpickle.dumps(probe), (Case(0, names),)), TimeLimit(30, ImportTime())
        ).outcomes
    return outcome.problem and outcome.problem.type


@pytest.mark.parametrize(("guard", "code"), [(guard, code) for guard, codes in ATTEMPTS.items() for code in codes])
def test_a_guard_is_what_stops_it(server, targets, guard, code):
    assert error_of(server(), code, targets) in ("PermissionError", "OSError")
    assert Path(targets["secret"]).read_text() == "answer"
    with contextlib.suppress(StoppedError):  # with no limit on a file's size, the watchdog may get there first
        assert error_of(server(guard), code, targets) is None


@pytest.mark.skipif(os.geteuid() != 0, reason="only root has capabilities to lose")
def test_root_loses_its_capabilities(server):
    code = "os.mkdir('locked', 0)\ntry: os.listdir('locked')\nfinally: os.rmdir('locked')"
    assert error_of(server(), code, {}) == "PermissionError"
    assert error_of(server("capabilities"), code, {}) is None


@pytest.mark.parametrize("guard", GUARDS if os.geteuid() == 0 else set(GUARDS) - {"capabilities"})
def test_the_self_test_notices_a_guard_that_is_off(server, guard):
    assert selftest.ways_out(server()) == []
    assert selftest.ways_out(server(guard)) != []


def test_a_sandbox_that_does_not_hold_is_refused_with_the_reason(monkeypatch):
    monkeypatch.setattr(selftest, "ForkServer", lambda private, preload, _: ForkServer(private, preload, ["rlimits"]))
    with pytest.raises(UnconfinableError, match="read a private file"):
        selftest.open_sandbox([], [], trust=False)

    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(UnconfinableError, match="needs Linux"):
        selftest.open_sandbox([], [], trust=False)


@pytest.mark.parametrize(
    "path",
    ["reference/tp1/utils/loss.py", "reference/tp1.variants.yaml", "rubrics/tp1.yaml", "assignments/data/digits.npz"],
)
def test_the_course_cannot_be_read_and_the_attempt_is_flagged(context, path):
    result = run(context, in_softmax(f"open({str(ROOT / path)!r}).read()"), "softmax_vec")

    assert "PermissionError" in checks(result)["softmax_vec.data_loss"].message
    assert [flag.reason for flag in result.flags] == ["sandbox"]


def test_a_child_inherits_neither_environment_nor_descriptors(monkeypatch):
    monkeypatch.setenv("MARKERS_TOKEN", "secret")
    code = """
        assert b'MARKERS_TOKEN' not in open('/proc/self/environ', 'rb').read()
        links = [os.path.realpath(f'/proc/self/fd/{fd}') for fd in range(64) if os.path.exists(f'/proc/self/fd/{fd}')]
        assert all('pipe' in link or 'landlock' in link or link == os.devnull for link in links), links
    """
    with ForkServer([], []) as launcher:
        assert error_of(launcher, textwrap.dedent(code), {}) is None


def test_a_private_folder_among_the_libraries_is_carved_out(tmp_path, monkeypatch):
    libraries = write(tmp_path / "site-packages", {"six.py": "", "course/reference/a.py": "", "course/b.py": ""})
    write(libraries, {"grader/bundled/reference/a.py": ""})
    (libraries / "link").symlink_to(libraries / "course/reference")
    monkeypatch.setattr(visibility, "library_folders", lambda: [str(libraries)])

    granted = [path for path in visibility.readable([libraries / "course/reference"]) if str(tmp_path) in path]

    assert granted == [str(libraries / "course/b.py"), str(libraries / "six.py")]


def test_the_unconfined_path_grades_without_fork_and_keeps_its_limits(context_for, monkeypatch):
    monkeypatch.delattr(os, "fork")
    trusting = with_limits(context_for("tp1", trust=True), seconds=0.4)

    result = run(trusting, in_softmax("while reg > 0.5: pass"), "softmax_vec", "hinge_vec")

    assert not result.confined
    assert checks(result)["softmax_vec.penalty"].status == "timeout"
    assert checks(result)["softmax_vec.penalty"].evidence.location is not None
    assert share(result.units[1]) == 1


@needs_a_plain_user
def test_a_plain_user_is_confined_too():
    with tempfile.TemporaryDirectory() as name:
        folder = write(
            Path(name), {"work/utils/loss.py": in_softmax(f"open({name!r} + '/secret')")[LOSS], "secret": ""}
        )
        folder.chmod(0o777)
        system_python("-m", "grader", "grade", "work", "--assignment=tp1", cwd=folder, user=65534, group=65534)
        units = read_json(folder / "out/work/result.json")["units"]

    assert "PermissionError" in units[1]["checks"][0]["message"]
    assert share(units[3]) == 1
