"""A function that reads a student's file gives its result, or None within the limits."""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import pytest

from grader.sandbox.limited import within_limits

limited = partial(within_limits, seconds=10, memory=100 << 20)


@pytest.mark.parametrize(
    "pool", [ThreadPoolExecutor, partial(ProcessPoolExecutor, mp_context=multiprocessing.get_context("fork"))]
)
def test_it_works_from_threads_and_from_forked_workers(pool):
    with pool(2) as workers:
        assert list(workers.map(partial(limited, bytes.upper), [b"a\r\n\0", b"b"])) == [b"A\r\n\0", b"B"]


@pytest.mark.parametrize(
    ("code", "result"),
    [
        ("(b'x' * (20 << 20), __import__('time').sleep(0.5), b'done')[-1]", b"done"),
        ("(b'x' * (130 << 20), __import__('time').sleep(0.5), b'done')[-1]", None),
        ("(len(bytes(400 << 20)), b'done')[-1]", None),
        ("1 / 0", None),
    ],
)
def test_too_much_memory_or_an_error_gives_nothing(code, result):
    assert limited(eval, code.encode()) == result


def test_too_much_time_gives_nothing_even_in_one_long_call():
    start = time.monotonic()

    assert limited(eval, b"sum(range(2 * 10**9))", seconds=1) is None
    assert time.monotonic() - start < 5
