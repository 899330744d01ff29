"""A child's life: enter the scratch folder, load the student's code, then run probes until it is killed."""

import contextlib
import faulthandler
import functools
import importlib
import os
import pickle
import random
import signal
import sys
import tempfile
from collections.abc import Callable
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from grader.sandbox import wire
from grader.sandbox.child import standins
from grader.sandbox.child.attempts import Attempts
from grader.sandbox.child.counting import Counter
from grader.sandbox.child.loader import Loader
from grader.sandbox.child.subject import Namespace, Recorder, observed
from grader.sandbox.requests import Case, Enter, Load, Mode, Observe, Preload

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
        self._aliases: set[str] = set()
        self._symbols: dict[str, Any] = {}
        self._arrays: list[NDArray[Any]] = []
        self._rng = np.random.RandomState(0)
        self._unpack = functools.cache(pickle.loads)

    def send(self, body: Body) -> None:
        with contextlib.suppress(Exception):  # the student may have closed it
            sys.stdout.flush()
        self._outbox.write(wire.encode(body, self._arrays))
        self._outbox.flush()
        self._arrays = []

    def answer(self, request: Preload | Load | Observe) -> None:
        if isinstance(request, Preload):
            _preload(request.libraries)
            self.send({})
            return
        body = self._load(request) if isinstance(request, Load) else self._observe(request)
        self.send(body | {"aliases": sorted(self._aliases), "attempts": self._attempts.seen})

    def _load(self, request: Load) -> Body:
        self._request = request
        self._loader = Loader(request, announce=lambda origin, line: self.send({"running": [origin, line]}))
        self._counter = Counter(self._loader.builtins, self._loader.origins)
        self._attempts = Attempts(self._loader.origins)
        standins.install(self._aliases.add)
        self._seed_everything(0)
        body: Body = {"failures": self._loader.failures}
        for name, symbol in request.program.symbols.items():
            try:
                self._symbols[name] = self._loader.fetch(symbol)
            except BaseException as error:  # one that the unit only uses costs the checks that use it
                self._symbols[name] = error
                if name == request.entry.partition(".")[0]:
                    body["problem"] = self._loader.describe(error)
        return body

    def _observe(self, request: Observe) -> Body:
        is_measured = request.mode in ("time", "count")
        with standins.silence(self._loader.builtins) if is_measured else contextlib.nullcontext():
            return {"outcomes": [self._run(request.probe, case, request.mode) for case in request.cases]}

    def _run(self, probe: bytes, case: Case, mode: Mode) -> Body:
        recorder = Recorder(self._request.entry, self._request.tensors, mode)
        if mode != "time":
            self._seed_everything(case.seed ^ 1)
        self._rng.seed(case.seed)
        body: Body = {}
        try:
            result = self._unpack(probe)(_subject(self._symbols, recorder), self._rng, **case.sizes, **case.given)
            if mode == "count":
                body = self._counter.count(result)
            else:
                if callable(result):  # what came before it is set-up, and is not timed
                    recorder.seconds = 0
                    result = result()
                if callable(result):  # nor is reading the result out
                    recorder.seconds, result = recorder.seconds, result()
                body["values"] = self._values(result if isinstance(result, dict) else {"result": result})
        except BaseException as error:
            body = {"problem": self._loader.describe(error)}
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


def _preload(libraries: tuple[str, ...]) -> None:
    """Pay for heavy imports here, and not out of a check's time. A failure shows again where it matters."""
    for name in libraries:
        if name.partition(".")[0] not in standins.INERT_LIBRARIES:
            for module in (name.rpartition(".")[0], name):
                with contextlib.suppress(BaseException):
                    importlib.import_module(module)
