"""Who may talk to the desk, and what it does when the folder is not as it should be."""

import http.client
from urllib.parse import urlsplit

import psutil
import pytest

from tests.support import grader


@pytest.fixture
def desk(evening, start_desk):
    evening.hand_in({"a/loss.py": evening.right, "b/loss.py": evening.slip})
    evening.run()
    return start_desk(evening.out)


def ask(desk, path, method="GET", key=None, **headers):
    link = urlsplit(desk.link)
    connection = http.client.HTTPConnection(link.hostname, link.port, timeout=60)
    connection.request(method, (link.path if key is None else key) + path, headers=headers)
    return connection.getresponse()


def test_it_listens_on_loopback_and_needs_its_key_its_host_and_its_origin(desk):
    own = f"http://{urlsplit(desk.link).netloc}"
    listening = [each for each in psutil.Process(desk.process.pid).net_connections() if each.status == "LISTEN"]
    refused = [
        ask(desk, "", key="/"),
        ask(desk, "download/grades.csv", key="/wrong/"),
        ask(desk, "", Host="desk.example"),
        ask(desk, "", Origin="http://desk.example"),
        ask(desk, "settings", "POST"),
        ask(desk, "settings", "POST", Origin="null"),
        ask(desk, "settings", "POST", Origin="http://127.0.0.1:1"),
    ]
    allowed = [ask(desk, ""), ask(desk, "settings", "POST", Origin=own)]

    assert [each.laddr.ip for each in listening] == ["127.0.0.1"]
    assert [each.status for each in (*refused, *allowed)] == [403] * len(refused) + [200, 200]
    assert "default-src 'none'; script-src 'self'" in allowed[0].headers["Content-Security-Policy"]


def test_only_the_batchs_own_files_are_handed_out(desk):
    statuses = [ask(desk, f"download/{name}").status for name in ("grades.csv", ".class.json", "..%2Fclass")]

    assert statuses == [200, 404, 404]


def test_an_old_file_is_refused_with_the_reason(desk, evening):
    evening.type_marks("student,override,reason\na,99,Why not\n")
    response = ask(desk, "download/grades.csv")

    assert (response.status, "99 is more than 10" in response.read().decode()) == (409, True)


def test_it_opens_after_the_cache_is_deleted(evening, start_desk):
    evening.hand_in({"a/loss.py": evening.right, "b/loss.py": evening.slip})
    evening.run()
    (evening.out / ".state").rename(evening.folder / "gone")

    assert "2 of 2 students" in ask(start_desk(evening.out), "").read().decode()


def test_a_folder_that_is_no_batchs_is_refused(tmp_path):
    assert "is not the output folder of a batch" in grader("mark", tmp_path, "--no-browser").stderr
