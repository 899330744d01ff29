"""Runs jobs in containers. One has no network and no folder of this machine's, and gets all it needs as input."""

import contextlib
import pickle
import secrets
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial
from pathlib import Path
from typing import IO, Any, cast

from grader.errors import GraderError
from grader.grading.context import Context
from grader.grading.workers import Answer, Item
from grader.places.images import Engine
from grader.places.inside import Ending, receive, send
from grader.places.remote import Remote, Setup, WorkerDiedError, nothing, on_a_worker
from grader.results import Result

MOST_CONTAINERS, SECONDS_TO_END = 6, 5
POWERS = ("CHOWN", "DAC_OVERRIDE", "FOWNER", "KILL", "SETGID", "SETUID", "SYS_PTRACE")
"""The worker needs these to give each child a user of its own, and to watch it. A child has none."""
OPTIONS = (
    *("--rm", "--interactive", "--pull=never", "--network=none", "--log-driver=none"),
    *("--security-opt=no-new-privileges", "--cap-drop=ALL", *(f"--cap-add={each}" for each in POWERS)),
    "--volume=nn-grader-keys:/root/.cache",  # the engine's own storage, for the answer keys
)
FURTHER_OPTIONS = {"podman": ["--security-opt=proc-opts=hidepid=2"]}


class Container:
    """It runs one job at a time, as `worker(job)`."""

    def __init__(self, engine: Engine, image: str, worker: Callable[[Any], bytes]) -> None:
        self.image, self._engine, self._name = image, engine, f"nn-grader-{secrets.token_hex(6)}"
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [engine.command, "run", f"--name={self._name}", *OPTIONS, *FURTHER_OPTIONS.get(engine.name, ()), image],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            start_new_session=True,  # Ctrl-C is ours to handle
        )
        self._input, self._output = cast(IO[bytes], self._process.stdin), cast(IO[bytes], self._process.stdout)
        self._unsent = [pickle.dumps(worker)]

    @property
    def is_new(self) -> bool:
        return bool(self._unsent)

    def call(self, job: Callable[[Any], bytes]) -> bytes:
        messages, self._unsent = [*self._unsent, pickle.dumps(job)], []
        try:
            for message in messages:
                send(self._input, message)
            reply = receive(self._output)
        except (EOFError, OSError, ValueError) as error:
            raise WorkerDiedError(f"The container stopped. {self._last_words()}") from error
        if reply.startswith(Ending.REFUSED):
            raise GraderError(reply[1:].decode(errors="replace"))
        return reply[1:]

    def _last_words(self) -> str:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(SECONDS_TO_END)
        self._log.seek(0)
        said = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
        return said or "It may have lacked memory: give the engine more, or lower --jobs."

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._input.close()
        try:
            self._process.wait(SECONDS_TO_END)
        except subprocess.TimeoutExpired:
            self._engine.succeeds("rm", "--force", self._name)
            self._process.kill()


class Containers(Remote):
    """They start as they are needed, one for each job that runs at once."""

    def __init__(self, context: Context, engine: Engine, jobs: int) -> None:
        super().__init__(context, min(jobs, MOST_CONTAINERS))
        self._engine, self._course = engine, context.loaded.course.root
        self._worker = partial(on_a_worker, Setup.of(context, is_in_a_container=True))
        self._has_torch = "torch" in context.loaded.libraries(context.rubric)
        self._image, self._lock = "", threading.Lock()
        self._all: list[Container] = []
        self._idle: list[Container] = []
        self._is_closed = False

    def call(self, job: Callable[[Context], bytes]) -> bytes:
        container = self._borrowed()
        if container.is_new:
            try:
                container.call(nothing)
            except WorkerDiedError as error:  # no hand-in is to blame, so the batch stops
                raise GraderError(str(error)) from error
        reply = container.call(job)
        self._idle.append(container)
        return reply

    def grade(self, job: Callable[[Context], Result]) -> Result:
        """A hand-in that is held for lack of PyTorch is graded again, in an image that has it."""
        had_torch, result = self._has_torch, super().grade(job)
        if had_torch or not any(flag.is_for_lack_of_torch for flag in result.flags):
            return result
        with self._lock:
            if not self._has_torch:
                self._has_torch, self._image = True, ""
        return super().grade(job)

    def map(self, work: Callable[[Item], Answer], items: Sequence[Item]) -> Iterator[tuple[Item, Answer]]:
        pool = ThreadPoolExecutor(self._jobs)
        try:
            waiting = {pool.submit(work, item): item for item in items}
            yield from ((waiting.pop(future), future.result()) for future in as_completed(waiting))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _borrowed(self) -> Container:
        with self._lock:
            if self._is_closed:
                raise GraderError("The run was stopped.")
            self._image = self._image or self._engine.image(self._course, self._has_torch)
            while self._idle:
                if (container := self._idle.pop()).image == self._image:
                    return container
                container.close()
            self._all.append(Container(self._engine, self._image, self._worker))
            return self._all[-1]

    def close(self) -> None:
        self._is_closed = True
        with ThreadPoolExecutor() as pool:
            list(pool.map(Container.close, self._all))


def in_a_container(engine: Engine, course: Path, with_torch: bool, worker: Callable[[Any], bytes], job: Any) -> bytes:
    """For a job that has no course yet."""
    with contextlib.closing(Container(engine, engine.image(course, with_torch), worker)) as container:
        return container.call(job)
