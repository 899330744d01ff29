"""Who may talk to the desk, and what it does when the folder is not as it should be."""

import http.client
from urllib.parse import urlsplit

import psutil
import pytest
from filelock import FileLock, Timeout

from grader.classroom.batch import run_batch
from grader.classroom.options import BatchOptions
from grader.classroom.publishing.publish import LOCK
from grader.course.course import Course
from tests.desk.visiting import Visit
from tests.support import grader


@pytest.fixture
def desk(evening, start_desk):
    evening.hand_in({"a/loss.py": evening.right, "b/loss.py": evening.slip})
    evening.run()
    return start_desk(evening.out)


def ask(desk, path, method="GET", key=None, **headers):
    link = urlsplit(desk.link)
    connection = http.client.HTTPConnection(link.hostname, link.port, timeout=60)
    body, headers["Content-Type"] = "{}" if method == "POST" else None, "application/json"
    connection.request(method, (link.path if key is None else key) + path, body, headers)
    return connection.getresponse()


def test_it_listens_on_loopback_and_needs_its_key_its_host_and_its_origin(desk):
    own = f"http://{urlsplit(desk.link).netloc}"
    listening = [each for each in psutil.Process(desk.process.pid).net_connections() if each.status == "LISTEN"]
    refused = [
        ask(desk, "", key="/"),
        ask(desk, "download/grades.csv", key="/wrong/"),
        ask(desk, "", Host="desk.example"),
        ask(desk, "", Origin="http://desk.example"),
        ask(desk, "sync", "POST"),
        ask(desk, "sync", "POST", Origin="null"),
        ask(desk, "sync", "POST", Origin="http://127.0.0.1:1"),
    ]
    allowed = [ask(desk, ""), ask(desk, "sync", "POST", Origin=own)]

    assert [each.laddr.ip for each in listening] == ["127.0.0.1"]
    assert [each.status for each in (*refused, *allowed)] == [403] * len(refused) + [200, 200]
    assert "default-src 'none'; script-src 'self'" in allowed[0].headers["Content-Security-Policy"]


def test_only_the_batchs_own_files_are_handed_out(desk):
    statuses = [ask(desk, f"download/{name}").status for name in ("grades.csv", "desk.sqlite", "..%2Fclass")]

    assert statuses == [200, 404, 404]


def test_an_old_file_is_refused_with_the_reason(desk, evening):
    evening.type_marks("student,override,reason\na,99,Why not\n")
    response = ask(desk, "download/grades.csv")

    assert (response.status, "99 is more than 10" in response.read().decode()) == (409, True)


def test_with_the_cache_deleted_it_asks_for_a_batch_and_no_mark_is_lost(evening, start_desk):
    evening.hand_in({"a/loss.py": evening.right, "b/loss.py": evening.slip})
    evening.run()
    Visit(evening.out).submit("a", "Save", "override", points="3", text="Why")
    (evening.out / ".state").rename(evening.folder / "gone")

    assert "Run `grader batch`" in grader("mark", evening.out, "--no-browser").stderr
    evening.run()
    assert evening.grades == {"a": "3", "b": "7.5"}


def test_a_first_batch_holds_the_lock(evening):
    evening.hand_in({"a/loss.py": evening.right, "b/loss.py": evening.slip})
    tries = []

    def try_the_lock(_done, _total):
        with pytest.raises(Timeout):
            FileLock(evening.out / LOCK).acquire(timeout=0)
        tries.append("refused")

    run_batch(Course(evening.folder / "course"), BatchOptions(evening.folder / "class", evening.out), try_the_lock)

    assert tries == ["refused"] * 2


def test_a_folder_that_is_no_batchs_is_refused(tmp_path):
    assert "is not the output folder of a batch" in grader("mark", tmp_path, "--no-browser").stderr
