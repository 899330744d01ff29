"""A child's life: enter the scratch folder, load the student's code, then run probes until it is killed."""

import contextlib
import faulthandler
import os
import pickle
import random
import signal
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from grader.sandbox import wire
from grader.sandbox.child.counting import Counter
from grader.sandbox.child.disguises import silence
from grader.sandbox.child.progress import Progress
from grader.sandbox.child.runtime import Runtime
from grader.sandbox.child.subject import Namespace, Recorder, observed
from grader.sandbox.requests import HANDIN, Case, Enter, Load, Mode, Observe

Body = dict[str, Any]


def serve(requests: int, replies: int, output: int, confine: Callable[[Enter], None] | None = None) -> None:
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for descriptor in (1, 2):
        os.dup2(output, descriptor)
    sys.stdout = sys.stderr = os.fdopen(1, "w", 1, encoding="utf-8", errors="replace", closefd=False)
    inbox, outbox = os.fdopen(requests, "rb"), os.fdopen(replies, "wb")
    worker = _Worker(outbox)
    if not inbox.peek():  # it was started ahead of need, and is not needed
        return
    _enter(pickle.load(inbox), confine)
    faulthandler.enable(output, all_threads=False)
    if sys.platform != "win32":
        faulthandler.register(signal.SIGUSR1, output, all_threads=False)
    worker.send({"pid": os.getpid()})
    with contextlib.suppress(EOFError):
        while True:
            worker.answer(pickle.load(inbox))
    for descriptor in (1, 2, output):
        os.close(descriptor)


def _enter(request: Enter, confine: Callable[[Enter], None] | None) -> None:
    os.chdir(request.scratch)
    os.environ.update(HOME=request.scratch, TMPDIR=request.scratch, USERPROFILE=request.scratch)
    tempfile.tempdir = request.scratch
    sys.argv[:] = [""]
    if confine:
        confine(request)


class _Worker:
    def __init__(self, outbox: IO[bytes]) -> None:
        self._outbox = outbox
        self._symbols: dict[str, Any] = {}
        self._arrays: list[NDArray[Any]] = []
        self._rng = np.random.RandomState(0)
        self._probes: dict[bytes, Callable[..., Any]] = {}

    def send(self, body: Body, arrays: Sequence[NDArray[Any]] = ()) -> None:
        self._outbox.write(wire.encode(body, arrays))
        self._outbox.flush()

    def answer(self, request: Load | Observe) -> None:
        self._arrays = []
        body = self._load(request) if isinstance(request, Load) else self._observe(request)
        with contextlib.suppress(Exception):  # the student may have closed it
            sys.stdout.flush()
        self.send(body | self._runtime.account(), self._arrays)

    def _load(self, request: Load) -> Body:
        self._request = request
        self._runtime = Runtime(request, Path.cwd() / HANDIN, Progress(self.send))
        self._counter = Counter(self._runtime.home)
        self._seed_everything(0)
        self._runtime.start()
        body: Body = {}
        for name, symbol in request.program.symbols.items():
            try:
                self._symbols[name] = self._runtime.fetch(symbol)
            except BaseException as error:  # one that the unit only uses costs the checks that use it
                self._symbols[name] = error
                if name == request.entry.partition(".")[0]:
                    body["problem"] = self._runtime.troubles.describe(error).as_reply()
        return body

    def _observe(self, request: Observe) -> Body:
        is_measured = request.mode in ("time", "count")
        with silence(self._runtime.home) if is_measured else contextlib.nullcontext():
            return {"outcomes": [self._run(request.probe, case, request.mode) for case in request.cases]}

    def _probe(self, packed: bytes) -> Callable[..., Any]:
        if packed not in self._probes:
            with self._runtime.importer.libraries_only():
                self._probes[packed] = pickle.loads(packed)
        return self._probes[packed]

    def _run(self, probe: bytes, case: Case, mode: Mode) -> Body:
        recorder = Recorder(self._request.entry, self._request.tensors, mode)
        if mode != "time":
            self._seed_everything(case.seed ^ 1)
        self._runtime.troubles.start_afresh()

        def start() -> Any:
            self._rng.seed(case.seed)
            return self._probe(probe)(_subject(self._symbols, recorder), self._rng, **case.sizes, **case.given)

        body: Body = {}
        try:
            if mode == "count":
                body = self._counter.count(start)
            else:
                result = start()
                if callable(result):  # what came before it is set-up, and is not timed
                    recorder.seconds = 0
                    result = result()
                if callable(result):  # nor is reading the result out
                    recorder.seconds, result = recorder.seconds, result()
                body["values"] = self._values(result if isinstance(result, dict) else {"result": result})
        except BaseException as error:
            body = {"problem": self._runtime.troubles.describe(error).as_reply()}
        return body | recorder.summary()

    def _values(self, observation: dict[str, Any]) -> dict[str, int | str]:
        values: dict[str, int | str] = {}
        for name, value in observation.items():
            plain = observed(value)
            if isinstance(plain, str):
                values[name] = plain
            else:
                values[name] = len(self._arrays)
                self._arrays.append(plain)
        return values

    @staticmethod
    def _seed_everything(seed: int) -> None:
        random.seed(seed)
        np.random.seed(seed)
        if generator := getattr(sys.modules.get("torch"), "default_generator", None):
            generator.manual_seed(seed)


def _subject(symbols: dict[str, Any], recorder: Recorder) -> Any:
    """The one thing under test, or a namespace of several."""
    namespace = Namespace(symbols, recorder)
    return getattr(namespace, next(iter(symbols))) if len(symbols) == 1 else namespace
