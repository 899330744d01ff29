"""Spreads grading over the cores. Workers are forked once the reference has run, and share its fork server."""

import contextlib
import ctypes
import multiprocessing
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

from grader.errors import GraderError
from grader.grading.context import Context

Item = TypeVar("Item")
Answer = TypeVar("Answer")
PR_SET_PDEATHSIG = 1

_job: Callable[[int], Any]
"""Set in each worker. It reaches them through the fork, since a context cannot be pickled."""


def in_workers(
    context: Context, work: Callable[[Item], Answer], items: Sequence[Item], jobs: int
) -> Iterator[tuple[Item, Answer]]:
    """Like `forked`, with the reference run first, so that no worker needs to."""
    if _would_fork(items, jobs):
        for check in (check for unit in context.units for check in unit.checks):
            with contextlib.suppress(Exception):  # it fails again in the worker, which reports it
                context.key.expected(check)
        context.key.close()
    return forked(work, items, jobs)


def _would_fork(items: Sequence[object], jobs: int) -> bool:
    return min(jobs, len(items)) > 1 and sys.platform == "linux"


def forked(work: Callable[[Item], Answer], items: Sequence[Item], jobs: int) -> Iterator[tuple[Item, Answer]]:
    """Yield each item with its answer, as they finish. Without Linux's fork, they run one by one."""
    if not _would_fork(items, jobs):
        yield from ((item, work(item)) for item in items)
        return
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(
        min(jobs, len(items)), multiprocessing.get_context("fork"), _start, (lambda index: work(items[index]),)
    )
    try:
        waiting = {pool.submit(_run, index): item for index, item in enumerate(items)}
        for future in as_completed(waiting):
            yield waiting.pop(future), future.result()
    except BrokenProcessPool as error:
        raise GraderError("A worker was killed, perhaps for lack of memory. Run the command again.") from error
    finally:
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()
        pool.shutdown(cancel_futures=True)


def _start(job: Callable[[int], Any]) -> None:
    global _job
    _job = job
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


def _run(index: int) -> Any:
    return _job(index)
