"""A fork server that starts before its settings are known."""

import psutil

from grader.sandbox.confinement.selftest import ways_out
from grader.sandbox.interpreter import starting_early
from grader.sandbox.launchers import ForkServer


def started_since(before):
    return set(psutil.Process().children()) - before


def test_the_early_server_is_the_one_used_and_its_guards_hold(tmp_path):
    (tmp_path / "solution.py").write_text("secret")
    before = set(psutil.Process().children())
    with starting_early(["grader.contracts"]), ForkServer([tmp_path], []) as server:
        assert ways_out(server, [tmp_path]) == []
        assert len(started_since(before)) == 1


def test_an_early_server_that_is_not_used_is_ended():
    before = set(psutil.Process().children())
    with starting_early([]):
        assert len(started_since(before)) == 1
    assert started_since(before) == set()
