"""Runs a batch's student code on a Dask cluster. The course and each hand-in travel with the task."""

import contextlib
import logging
import pickle
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import partial
from typing import Any

from grader.errors import GraderError
from grader.grading.context import Context
from grader.grading.workers import Answer, Item
from grader.places.remote import Remote, Setup, WorkerDiedError, nothing, on_a_worker

FEWEST_IN_FLIGHT, PER_THREAD = 32, 2
"""How many hand-ins are on their way at once. Workers that join later find work waiting."""
SECONDS_TO_CONNECT = 20


class Cluster(Remote):
    """The client's side."""

    def __init__(self, client: Any, context: Context, trust: bool) -> None:
        def call(function: bytes, arguments: bytes) -> Any:
            """A local function travels whole. So only a running task needs the package, and can report its lack."""
            return pickle.loads(function)(*pickle.loads(arguments))

        super().__init__(context)
        self._client, self._call = client, call
        worker = pickle.dumps(partial(on_a_worker, Setup.of(context, trust)))
        client.run(call, worker, pickle.dumps([nothing]))  # an unfit worker stops the batch here
        # As a task, it is sent once, and the scheduler can hand it out again if its worker dies.
        self._worker = client.submit(bytes, worker, pure=False)

    def call(self, job: Callable[[Context], bytes]) -> bytes:
        from distributed import KilledWorker

        try:
            return self._client.submit(self._call, self._worker, pickle.dumps([job]), pure=False).result()
        except KilledWorker as error:
            raise WorkerDiedError("Each worker that took this hand-in died.") from error

    def map(self, work: Callable[[Item], Answer], items: Sequence[Item]) -> Iterator[tuple[Item, Answer]]:
        """`work` runs here, on threads that spend their time waiting for `run`. Their number follows the workers'."""
        pool, unsent, has_said_so = ThreadPoolExecutor(len(items) or 1), list(reversed(items)), False
        waiting: dict[Future[Answer], Item] = {}
        try:
            while unsent or waiting:
                threads = sum(self._client.nthreads().values())
                while unsent and len(waiting) < max(PER_THREAD * threads, FEWEST_IN_FLIGHT):
                    item = unsent.pop()
                    waiting[pool.submit(work, item)] = item
                done = wait(waiting, timeout=1, return_when=FIRST_COMPLETED).done
                if not (done or threads or has_said_so):
                    print("Waiting for a worker to join the cluster. Ctrl+C stops the batch.", file=sys.stderr)
                has_said_so = not threads and (has_said_so or not done)
                for future in done:
                    yield waiting.pop(future), future.result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


@contextlib.contextmanager
def connected(address: str, context: Context, trust: bool) -> Iterator[Cluster]:
    try:
        import dask
        from distributed import Client
        from distributed.comm.core import CommClosedError
    except ImportError as error:
        raise GraderError("A cluster needs Dask. Install the package again with its extra `cluster`.") from error
    try:
        client: Any = Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise GraderError(f"No Dask scheduler answers at {address}: {error}") from error
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
        try:
            yield Cluster(client, context, trust)
        except ImportError as error:
            raise GraderError(f"A worker lacks a package ({error}). Install the same ones as here.") from error
        except Exception as error:  # a lost scheduler has many kinds, by what was under way
            if client.status == "running" and not isinstance(error, CommClosedError):
                raise
            logging.getLogger("distributed.client").disabled = True  # it would print its failure to reconnect
            raise GraderError(
                f"The scheduler at {address} was lost. Run this again: what was graded is kept."
            ) from error
