"""A child's life: enter the scratch folder, load the student's code, then run probes until it is killed."""

import contextlib
import faulthandler
import gc
import os
import pickle
import random
import signal
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np

from grader.sandbox.child.counting import WorkCounter
from grader.sandbox.child.disguises import silence
from grader.sandbox.child.forbidden import forbidding
from grader.sandbox.child.loading.runtime import Runtime
from grader.sandbox.child.loading.timekeeper import Timekeeper
from grader.sandbox.child.subject import CallLog, Namespace, observed
from grader.sandbox.child.swaps import Swapper
from grader.sandbox.replies import Label, Outcome, Reply, encode_reply
from grader.sandbox.requests import HANDIN, Case, Enter, Load, Observe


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
    worker.send(Reply(pid=os.getpid()))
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
    sys.dont_write_bytecode = True
    gc.enable()
    if confine:
        confine(request)


class _Worker:
    def __init__(self, outbox: IO[bytes]) -> None:
        self._outbox = outbox
        self._symbols: dict[str, Any] = {}
        self._rng = np.random.RandomState(0)
        self._probes: dict[bytes, Callable[..., Any]] = {}

    def send(self, reply: Reply) -> None:
        self._outbox.write(encode_reply(reply))
        self._outbox.flush()

    def answer(self, request: Load | Observe) -> None:
        reply = self._load(request) if isinstance(request, Load) else self._observe(request)
        with contextlib.suppress(Exception):  # the student may have closed it
            sys.stdout.flush()
        self.send(reply)

    def _load(self, request: Load) -> Reply:
        self._request = request
        wrappers = pickle.loads(request.wrappers) if request.wrappers else {}
        self._runtime = Runtime(request, Path.cwd() / HANDIN, Timekeeper(self.send))
        self._counter = WorkCounter(self._runtime.home)
        self._swapper = Swapper(self._runtime.home)
        self._seed_everything(0)
        self._runtime.start()
        problem = None
        for name, symbol in request.program.symbols.items():
            try:
                self._symbols[name] = self._runtime.fetch(symbol)
                for wrapper in wrappers.get(name, ()):
                    self._symbols[name] = wrapper(self._symbols[name])
            except BaseException as error:  # one that the unit only uses costs the checks that use it
                self._symbols[name] = error
                if name == request.entry.partition(".")[0]:
                    problem = self._runtime.describe(error)
        return self._runtime.reply(problem=problem)

    def _observe(self, request: Observe) -> Reply:
        is_shown, outcomes = request.mode in ("plain", "verbose"), []
        watchers = {"survey": self._swapper.surveyed, "record": self._swapper.recorded}
        with contextlib.nullcontext() if is_shown else silence(self._runtime.home):
            for case in request.cases:
                run = partial(self._run, request, case)
                with self._swapper.swapped(case.swaps):
                    outcomes.append(watchers[request.mode](run) if request.mode in watchers else run())
        return self._runtime.reply(tuple(outcomes))

    def _probe(self, packed: bytes) -> Callable[..., Any]:
        if packed not in self._probes:
            with self._runtime.importer.libraries_only():
                self._probes[packed] = pickle.loads(packed)
        return self._probes[packed]

    def _run(self, request: Observe, case: Case) -> Outcome:
        mode, is_live = request.mode, self._request.is_live
        log = CallLog(self._request.entry, self._request.tensors, mode)
        if mode != "time":
            self._seed_everything(case.seed ^ 1)
        self._runtime.problems.start_afresh()

        def start() -> Any:
            self._rng.seed(case.seed)
            subject = _subject(self._symbols, None if is_live or request.gives_home else log)
            home = (
                {"home": vars(self._runtime.importer.module(self._request.program.home))} if request.gives_home else {}
            )
            probe = partial(self._probe(request.probe), subject, self._rng, **case.sizes, **case.given, **home)
            return log.timed(probe) if is_live or request.gives_home else probe()

        try:
            with forbidding(request.forbidden, self._runtime.home):
                outcome = self._counter.count(start) if mode == "count" else _finished(start(), log, is_live)
        except BaseException as error:
            outcome = Outcome(problem=self._runtime.describe(error))
        return log.added_to(outcome)

    @staticmethod
    def _seed_everything(seed: int) -> None:
        random.seed(seed)
        np.random.seed(seed)
        if generator := getattr(sys.modules.get("torch"), "default_generator", None):
            generator.manual_seed(seed)


def _finished(result: Any, log: CallLog, is_live: bool) -> Outcome:
    """A probe may return the call to measure, and that may return a function which reads the result out."""
    if callable(result):
        log.seconds = 0  # what came before was set-up
        result = log.timed(result) if is_live else result()
    if callable(result):
        measured = log.seconds
        result = result()
        log.seconds = measured
    named = result if isinstance(result, dict) else {"result": result}
    labels = tuple(name for name in named if isinstance(name, Label))
    return Outcome(values={str(name): observed(value) for name, value in named.items()}, labels=labels)


def _subject(symbols: dict[str, Any], log: CallLog | None) -> Any:
    """The one thing under test, or a namespace of several."""
    namespace = Namespace(symbols, log)
    return getattr(namespace, next(iter(symbols))) if len(symbols) == 1 else namespace
