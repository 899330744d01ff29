"""A batch on a real scheduler and workers, on loopback."""

import contextlib
import os
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import pytest
from distributed import Client, LocalCluster

from grader.classroom.batch import run_batch
from grader.classroom.options import BatchOptions
from grader.course.course import Course
from grader.errors import GraderError
from grader.places import remote
from grader.places.cluster import Cluster
from tests.support import write

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as running:
        yield running


def hand_in_a_class(evening, count):
    forms = [
        evening.right,
        evening.slip,
        "def squared_loss(:",
        evening.right.replace("    N =", "    open('/etc/passwd')\n    N ="),
    ]
    evening.hand_in({f"s{at}/loss.py": forms[at % len(forms)] for at in range(count)} | {"none/a.pdf": "No code."})


def test_the_grades_are_those_of_a_local_run_though_a_worker_is_killed(evening, cluster):
    hand_in_a_class(evening, 12)
    evening.run()
    out, killed = evening.folder / "on the cluster", []

    def kill_a_busy_worker(done, _total):
        if done == 3:
            with Client(cluster, set_as_default=False) as client:
                busy = next(address for address, tasks in client.processing().items() if tasks)
            killed.append(
                next(each for each in cluster.workers.values() if each.worker_address == busy).process.process
            )
            killed[0].kill()

    options = BatchOptions(evening.folder / "class", out, cluster=cluster.scheduler_address)
    summary = run_batch(Course(evening.folder / "course"), options, kill_a_busy_worker)

    assert (summary.ran, len(killed)) == (12, 1)
    assert (out / "grades.csv").read_bytes() == (evening.out / "grades.csv").read_bytes()
    assert b"PermissionError" in (out / "students/s3/result.json").read_bytes()


def test_a_rerun_here_runs_nothing_again(evening, cluster):
    hand_in_a_class(evening, 2)

    assert (evening.run(cluster=cluster.scheduler_address).ran, evening.run().ran) == (2, 0)


def test_a_worker_with_another_grader_is_refused(evening, cluster, monkeypatch):
    hand_in_a_class(evening, 2)
    monkeypatch.setattr(remote, "engine_digest", lambda: "another")

    with pytest.raises(GraderError, match="is not the same as this one"):
        evening.run(cluster=cluster.scheduler_address)


def test_a_worker_whose_sandbox_fails_takes_no_work(evening):
    def open_the_sandbox():
        from grader.sandbox.confinement import selftest

        selftest.ways_out = lambda *_arguments: ["read a private file"]

    hand_in_a_class(evening, 2)
    with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as own, Client(own) as client:
        client.run(open_the_sandbox)
        with pytest.raises(GraderError, match="cannot be confined"):
            evening.run(cluster=own.scheduler_address)

    assert not (evening.out / ".state/students").exists()


@pytest.fixture
def start(tmp_path):
    """Starts a module as a process, which ends with the test."""
    write(tmp_path / "lacking", {"grader.py": "raise ModuleNotFoundError(\"No module named 'grader'\")"})
    with contextlib.ExitStack() as stack:

        def started(*command, lacks_the_package=False, stderr=subprocess.DEVNULL):
            environment = os.environ | ({"PYTHONPATH": str(tmp_path / "lacking")} if lacks_the_package else {})
            command = [sys.executable, "-m", *map(str, command)]
            process = subprocess.Popen(command, cwd=tmp_path, env=environment, stderr=stderr, text=True)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield started


class Parts:
    """A scheduler without the package, and the workers and the batch that a test adds to it."""

    def __init__(self, start, evening):
        self._start, self._evening, file = start, evening, evening.folder / "scheduler.json"
        where = ("--host", "127.0.0.1", "--port", 0, "--dashboard-address", "127.0.0.1:0", "--scheduler-file", file)
        self.scheduler = start("dask", "scheduler", *where, lacks_the_package=True)
        with Client(scheduler_file=str(file), set_as_default=False) as client:
            self.address = client.scheduler.address

    def worker(self, **options):
        where = ("--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0")
        worker = self._start("dask", "worker", self.address, *where, "--no-nanny", "--nthreads", 1, **options)
        with Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(1, timeout=60)
        return worker

    def batch(self):
        options = ("--course", "course", "--out", self._evening.out, "--cluster", self.address)
        batch = self._start("grader", "batch", "class", *options, stderr=subprocess.PIPE)
        watchdog = threading.Timer(90, batch.kill)
        watchdog.daemon = True
        watchdog.start()
        return batch


@pytest.fixture
def parts(start, evening):
    hand_in_a_class(evening, 2)
    return Parts(start, evening)


def test_it_says_once_that_it_waits_and_a_late_worker_grades_even_a_large_hand_in(parts, evening):
    evening.hand_in({"s0/report.pdf": os.urandom(15 << 20)})
    batch = parts.batch()
    assert batch.stderr.readline().startswith("Waiting for a worker")

    parts.worker()

    assert (batch.stderr.read(), batch.wait()) == ("", 0)
    assert (evening.grades["s0"], evening.grades["s1"]) == ("10", "7.5")


def test_it_says_that_it_waits_when_the_last_worker_leaves(parts, evening):
    evening.hand_in({f"slow{at}/loss.py": "def squared_loss(p, t):\n    while True: pass" for at in range(4)})
    worker, batch = parts.worker(), parts.batch()
    while not (evening.out / ".state/students").exists() and batch.poll() is None:
        time.sleep(0.1)

    worker.kill()

    assert batch.stderr.readline().startswith("Waiting for a worker")


@pytest.mark.parametrize("stop", ["terminate", "kill"])
def test_a_lost_scheduler_gets_one_line(parts, stop):
    batch = parts.batch()
    batch.stderr.readline()

    getattr(parts.scheduler, stop)()

    (line,) = batch.stderr.readlines()
    assert ("was lost" in line, batch.wait()) == (True, 1)


@pytest.mark.parametrize("joins_late", [False, True])
def test_a_worker_without_the_package_gets_one_line(parts, joins_late):
    if joins_late:
        batch = parts.batch()
        batch.stderr.readline()
    parts.worker(lacks_the_package=True)
    if not joins_late:
        batch = parts.batch()

    (line,) = batch.stderr.readlines()
    assert ("A worker lacks a package (No module named 'grader')" in line, batch.wait()) == (True, 1)


def test_workers_that_join_late_are_all_given_work(context):
    workers, all_at_once = {}, threading.Barrier(100)
    client = SimpleNamespace(run=lambda *_: None, submit=lambda *_, **__: None, nthreads=lambda: dict(workers))

    def work(_item):
        workers["late"] = 100
        return all_at_once.wait(timeout=10)

    assert len(list(Cluster(client, context, False).map(work, range(100)))) == 100
