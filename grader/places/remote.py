"""Carries a course to a cluster's worker or into a container, and runs jobs on it there."""

import atexit
import contextlib
import hashlib
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path

from grader.course.course import Course, LoadedAssignment
from grader.errors import AuthoringError, GraderError
from grader.grading.context import Context, open_context
from grader.packaging import engine_files
from grader.places.handins import Request, failed
from grader.places.place import Place
from grader.reports.files import as_json, from_json
from grader.results import Result
from grader.rubric import Rubric
from grader.text import Language

DATA = "data sets"


class WorkerDiedError(GraderError):
    pass


class Remote(Place):
    is_here = False

    def grade(self, job: Callable[[Context], Result]) -> Result:
        return from_json(self.call(partial(_as_json, job)))

    def run(self, request: Request) -> Result:
        try:
            return super().run(request)
        except WorkerDiedError as error:
            return failed(self.context, request.student, str(error))


def _as_json(job: Callable[[Context], Result], context: Context) -> bytes:
    return as_json(job(context))


@dataclass(frozen=True)
class Setup:
    """All that a worker needs beside the package."""

    course: Mapping[str, bytes]
    rubric: Rubric
    language: Language
    trust: bool
    is_in_a_container: bool
    """Its data sets then travel with it. A cluster's workers have their own."""
    grader: tuple[str, dict[str, str]]
    """The digest of the engine, and the versions of its libraries. A worker must have the same."""
    stamp: str

    @classmethod
    def of(cls, context: Context, trust: bool = False, is_in_a_container: bool = False) -> "Setup":
        loaded = context.loaded
        files = _course_files(loaded) | (dict(_data_sets(loaded)) if is_in_a_container else {})
        grader = engine_digest(), context.versions
        return cls(files, context.rubric, context.translate.language, trust, is_in_a_container, grader, loaded.stamp)

    @cached_property
    def key(self) -> str:
        return repr((self.stamp, self.rubric, self.language, self.trust, self.grader))


def _course_files(loaded: LoadedAssignment) -> dict[str, bytes]:
    """With the assignments that extend it, by which a project for one of them is told from one for this."""
    paths = (path for each in (loaded, *loaded.later) for path in each.public_files + each.private_files)
    return {path.relative_to(loaded.course.root).as_posix(): path.read_bytes() for path in paths}


def _data_sets(loaded: LoadedAssignment) -> Iterator[tuple[str, bytes]]:
    for name, folder in loaded.folders.items():
        for path in filter(Path.is_file, folder.rglob("*")):
            yield f"{DATA}/{name}/{path.relative_to(folder).as_posix()}", path.read_bytes()


@cache
def engine_digest() -> str:
    code = (content for name, content in engine_files() if name.endswith((".py", ".po")))
    return hashlib.sha256(b"\0".join(code)).hexdigest()


def on_a_worker(setup: Setup, job: Callable[[Context], bytes]) -> bytes:
    with _borrowed(setup) as context:
        try:
            return job(context)
        except AuthoringError as error:
            raise AuthoringError(context.loaded.course.with_short_paths(str(error))) from error


def nothing(_context: Context) -> bytes:
    """The job that only shows a worker to be fit."""
    return b""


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
        loaded, rubric = Course(root).load(setup.rubric.assignment), setup.rubric
        if setup.is_in_a_container:
            rubric = rubric.model_copy(update={"data": {name: str(root / DATA / name) for name in rubric.data}})
        context = stack.enter_context(
            open_context(loaded, rubric, language=setup.language, trust=setup.trust, disposable=setup.is_in_a_container)
        )
        if not _is_the_same_grader(setup, context):
            raise GraderError(
                f"A worker's grader ({context.versions}) is not the same as this one ({setup.grader[1]}), so its "
                "grades could differ. Install the same package and libraries on both."
            )
        kept = stack.pop_all()
        atexit.register(kept.close)
        return setup.key, context, kept


def _is_the_same_grader(setup: Setup, context: Context) -> bool:
    """A release that only mends bugs may differ."""
    engine, versions = setup.grader
    pairs = ((version, context.versions.get(name, "")) for name, version in versions.items())
    return engine == engine_digest() and all(one.split(".")[:2] == other.split(".")[:2] for one, other in pairs)
