"""A batch on a real scheduler and workers, on loopback."""

import pytest
from distributed import Client, LocalCluster

from grader.classroom.batch import run_batch
from grader.classroom.grading import cluster as clusters
from grader.classroom.options import BatchOptions
from grader.course.course import Course
from grader.errors import GraderError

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
    monkeypatch.setattr(clusters, "_engine", lambda: "another")

    with pytest.raises(GraderError, match="is not the same as this one"):
        evening.run(cluster=cluster.scheduler_address)


def test_a_worker_whose_sandbox_fails_takes_no_work(evening):
    def open_the_sandbox():
        from grader.sandbox import selftest

        selftest.ways_out = lambda *_arguments: ["read a private file"]

    hand_in_a_class(evening, 2)
    with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as own, Client(own) as client:
        client.run(open_the_sandbox)
        with pytest.raises(GraderError, match="cannot be confined"):
            evening.run(cluster=own.scheduler_address)

    assert not (evening.out / "students").exists()
