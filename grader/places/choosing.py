"""Picks the place: a cluster if one is named, else this machine if it has a sandbox, else a container."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from grader.course.course import LoadedAssignment
from grader.errors import UnconfinableError
from grader.grading.context import open_context, open_for_reports, require_torch
from grader.places.images import CHOSEN_ENGINE, Engine
from grader.places.place import Place
from grader.rubric import Rubric
from grader.sandbox.confinement.selftest import open_sandbox
from grader.sandbox.launchers import Launcher
from grader.text import Language


@contextlib.contextmanager
def open_place(
    loaded: LoadedAssignment,
    rubric: Rubric,
    *,
    language: Language | None = None,
    trust: bool = False,
    private: Iterable[Path] = (),
    cluster: str | None = None,
    jobs: int = 1,
) -> Iterator[Place]:
    with contextlib.ExitStack() as stack:
        if cluster:
            from grader.places.cluster import connected

            context = stack.enter_context(open_for_reports(loaded, rubric, language))
            yield stack.enter_context(connected(cluster, context, trust))
            return
        try:
            _require_this_machine(trust)
            opened = open_context(loaded, rubric, language=language, trust=trust, private=private)
            place = Place(stack.enter_context(opened), jobs)
        except UnconfinableError as error:
            from grader.places.containers import Containers

            context = stack.enter_context(open_for_reports(loaded, rubric, language))
            place = stack.enter_context(contextlib.closing(Containers(context, Engine.find(str(error)), jobs)))
        yield place


def with_a_sandbox(job: Callable[[Launcher], bytes], course: Path, preload: Sequence[str], trust: bool) -> bytes:
    """For a job that makes a course, and so has no context."""
    try:
        _require_this_machine(trust)
        require_torch(preload, "This assignment")
        launcher = open_sandbox([course], preload, trust=trust)
    except UnconfinableError as error:
        from grader.places.containers import in_a_container

        return in_a_container(Engine.find(str(error)), course, "torch" in preload, partial(_confined, preload), job)
    with launcher:
        return job(launcher)


def _confined(preload: Sequence[str], job: Callable[[Launcher], bytes]) -> bytes:
    with open_sandbox([], preload, trust=False, disposable=True) as launcher:
        return job(launcher)


def _require_this_machine(trust: bool) -> None:
    if not trust and os.environ.get(CHOSEN_ENGINE):
        raise UnconfinableError(f"{CHOSEN_ENGINE} asks for a container.")
    if not trust and sys.platform != "linux":
        raise UnconfinableError("On this system, student code runs in a container.")
