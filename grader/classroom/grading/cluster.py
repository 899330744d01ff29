"""Runs a batch's student code on a Dask cluster. The course and each hand-in travel with the task."""

import atexit
import contextlib
import logging
import pickle
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from grader.classroom.grading.running import Request, failed, run_handin
from grader.classroom.store.register import digest
from grader.course.course import Course, LoadedAssignment
from grader.errors import GraderError
from grader.grading.context import Context, open_context
from grader.grading.workers import Answer, Item
from grader.packaging import engine_files
from grader.reports.files import as_json, from_json
from grader.results import Result
from grader.rubric import Rubric
from grader.submission.files import Files
from grader.text import Language

FEWEST_IN_FLIGHT, PER_THREAD = 32, 2
"""How many hand-ins are on their way at once. Workers that join later find work waiting."""
SECONDS_TO_CONNECT = 20


@dataclass(frozen=True)
class Setup:
    """All that a worker needs beside the package and any data set."""

    course: Mapping[str, bytes]
    rubric: Rubric
    language: Language
    trust: bool
    grader: tuple[str, dict[str, str]]
    """The digest of the engine, and the versions of its libraries. A worker must have the same."""
    key: str

    @classmethod
    def of(cls, context: Context, trust: bool) -> "Setup":
        course, grader = _course_files(context.loaded), (_engine(), context.versions)
        settings = context.rubric, context.translate.language, trust, grader
        return cls(course, *settings, digest(context.loaded.stamp, settings))


def _course_files(loaded: LoadedAssignment) -> dict[str, bytes]:
    """With the assignments that extend it, by which a project for one of them is told from one for this."""
    paths = (path for each in (loaded, *loaded.later) for path in each.public_files + each.private_files)
    return {path.relative_to(loaded.course.root).as_posix(): path.read_bytes() for path in paths}


@cache
def _engine() -> str:
    return digest([content for name, content in engine_files() if name.endswith((".py", ".po"))])


class Cluster:
    """The client's side."""

    def __init__(self, client: Any, context: Context, trust: bool) -> None:
        def call(function: bytes, arguments: bytes) -> Any:
            """A local function travels whole. So only a running task needs the package, and can report its lack."""
            return pickle.loads(function)(*pickle.loads(arguments))

        self._client, self._context, self._call = client, context, call
        setup = Setup.of(context, trust)
        client.run(call, pickle.dumps(_opened_once), pickle.dumps([setup]))  # an unfit worker stops the batch here
        # As a task, it is sent once, and the scheduler can hand it out again if its worker dies.
        self._grade = client.submit(bytes, pickle.dumps(partial(_on_a_worker, setup)), pure=False)

    def run(self, request: Request) -> Result:
        from distributed import KilledWorker

        contents = replace(request.files, code={}), {path: each.content for path, each in request.files.code.items()}
        arguments = pickle.dumps([replace(request, files=Files({})), *contents])
        try:
            return from_json(self._client.submit(self._call, self._grade, arguments, pure=False).result())
        except KilledWorker:
            return failed(self._context, request.student, "Each worker that took this hand-in died.")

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


def _on_a_worker(setup: Setup, request: Request, files: Files, code: dict[str, bytes]) -> bytes:
    with _borrowed(setup) as context:
        return as_json(run_handin(context, replace(request, files=replace(files, code=Files.of(code).code))))


def _opened_once(setup: Setup) -> None:
    with _borrowed(setup):
        pass


_idle: list[tuple[str, Context, contextlib.ExitStack]] = []
"""A worker's contexts that no task is using. Dask gives a task nowhere else to keep one."""
_lock = threading.Lock()


@contextlib.contextmanager
def _borrowed(setup: Setup) -> Iterator[Context]:
    """Opening one runs the sandbox's self-test. Those of an earlier batch are closed."""
    with _lock:
        for entry in [each for each in _idle if each[0] != setup.key]:
            _idle.remove(entry)
            entry[2].close()
        entry = _idle.pop() if _idle else _opened(setup)
    try:
        yield entry[1]
    finally:
        with _lock:
            _idle.append(entry)


def _opened(setup: Setup) -> tuple[str, Context, contextlib.ExitStack]:
    with contextlib.ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="grader-course-")))
        for name, content in setup.course.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content)
        loaded = Course(root).load(setup.rubric.assignment)
        context = stack.enter_context(open_context(loaded, setup.rubric, language=setup.language, trust=setup.trust))
        if _comparable(_engine(), context.versions) != _comparable(*setup.grader):
            raise GraderError(
                f"A worker's grader ({context.versions}) is not the same as this one ({setup.grader[1]}), so its "
                "grades could differ. Install the same package and libraries on both."
            )
        kept = stack.pop_all()
        atexit.register(kept.close)
        return setup.key, context, kept


def _comparable(engine: str, versions: Mapping[str, str]) -> tuple[str, dict[str, list[str]]]:
    """A release that only mends bugs may differ."""
    return engine, {name: version.split(".")[:2] for name, version in versions.items()}
